#include <inttypes.h>
#include <math.h>

#include "cli/sweep_report.h"
#include "export/table.h"
#include "profile/number.h"

static const char *plural(uint32_t count) { return count == 1 ? "" : "s"; }

static bool write_ranking(const struct rvp_sweep *sweep, const struct rvp_ranking *ranking,
                          FILE *stream) {
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "Self %s", sweep->metric);
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "%%");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "Total %s", sweep->metric);
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "Calls");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Function");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "File");
  for (uint32_t i = 0; i < ranking->count; i++) {
    const struct rvp_function_cost *cost = &ranking->functions[i];
    rvp_text_table_cell(&table, "%" PRIu64, cost->self[sweep->slot]);
    rvp_text_table_cell(&table, "%s",
                        rvp_format_percent(cost->self[sweep->slot], ranking->cost).text);
    rvp_text_table_cell(&table, "%" PRIu64, cost->total[sweep->slot]);
    rvp_text_table_cell(&table, "%" PRIu64, cost->calls);
    rvp_text_table_cell(&table, "%s", cost->shown_name);
    rvp_text_table_cell(&table, "%s", rvp_path_tail(cost->file, 2));
  }
  return rvp_text_table_print(&table, (struct rvp_style){0}, stream);
}

static void add_statistic(struct rvp_text_table *table, int statistic, long double value) {
  if (isnan(value))
    rvp_text_table_cell(table, "-");
  else if (statistic == RVP_DRIFT)
    rvp_text_table_cell(table, "%+.2Lf%%", value * 100);
  else if (statistic == RVP_RELATIVE_STANDARD_ERROR)
    rvp_text_table_cell(table, "%.2Lf%%", value * 100);
  else
    rvp_text_table_cell(table, "%.*Lf", value == floorl(value) ? 0 : value < 10 ? 3 : 1, value);
}

static bool write_group(const struct rvp_sweep *sweep, const struct rvp_group *group,
                        FILE *stream) {
  static const char *const headings[RVP_STATISTIC_COUNT] = {"Median",  "Mean", "Minimum",
                                                            "Maximum", "RSE",  "Drift"};
  (void)fprintf(stream, "\nOver %" PRIu32 " run%s", group->run_count, plural(group->run_count));
  if (group->value)
    (void)fprintf(stream, " with %s=%s", sweep->group_by, group->value);
  else if (sweep->group_by)
    (void)fprintf(stream, " without the label %s", sweep->group_by);
  (void)fputs(":\n", stream);

  struct rvp_text_table table = {0};
  for (int i = 0; i < RVP_STATISTIC_COUNT; i++)
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "%s", headings[i]);
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "Runs");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Total, or self %s of", sweep->metric);
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "File");
  for (uint32_t row = 0; row < group->spread_count; row++) {
    const struct rvp_spread *spread = &group->spreads[row];
    for (int i = 0; i < RVP_STATISTIC_COUNT; i++)
      add_statistic(&table, i, spread->statistics.of[i]);
    rvp_text_table_cell(&table, "%" PRIu32, spread->runs);
    rvp_text_table_cell(&table, "%s", spread->shown_name ? spread->shown_name : spread->name);
    rvp_text_table_cell(&table, "%s", spread->file ? rvp_path_tail(spread->file, 2) : "");
  }
  return rvp_text_table_print(&table, (struct rvp_style){0}, stream);
}

static bool write_run(const struct rvp_sweep *sweep, const struct rvp_sweep_run *run,
                      FILE *stream) {
  (void)fprintf(stream, "\nRun %s", run->path);
  for (uint32_t i = 0; i < run->label_count; i++)
    (void)fprintf(stream, ", %s=%s", run->labels[i].key, run->labels[i].value);
  for (uint32_t i = 0; i < run->total_count; i++)
    (void)fprintf(stream, "%s%s %s", i ? ", " : ": ", rvp_format_value(run->totals[i].value).text,
                  run->totals[i].name);
  (void)fputc('\n', stream);
  if (run->ending_note) (void)fprintf(stream, "Its %s\n", run->ending_note);
  for (uint32_t i = 0; i < run->warnings.count; i++)
    (void)fprintf(stream, "Warning: %s\n", run->warnings.items[i]);
  return write_ranking(sweep, &run->top, stream);
}

bool rvp_write_report_text(const struct rvp_sweep *sweep, FILE *stream) {
  for (uint32_t i = 0; i < sweep->failures.count; i++)
    (void)fprintf(stream, "Left out: %s\n", sweep->failures.items[i]);
  (void)fprintf(stream, "The sum of %" PRIu32 " run%s: %" PRIu64 " %s\n", sweep->run_count,
                plural(sweep->run_count), sweep->top.cost, sweep->metric);
  bool ok = write_ranking(sweep, &sweep->top, stream);
  for (uint32_t i = 0; ok && i < sweep->group_count; i++)
    ok = write_group(sweep, &sweep->groups[i], stream);
  for (uint32_t i = 0; ok && i < sweep->run_count; i++)
    ok = write_run(sweep, &sweep->runs[i], stream);
  return ok;
}
