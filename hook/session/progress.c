#include "session/progress.h"

#include <inttypes.h>

#include "export/table.h"
#include "profile/number.h"
#include "support/terminal.h"

enum { BAR_LENGTH = 16, HOTTEST_ROWS = 15 };

static void print_scaled(double amount, FILE *stream) {
  static const char *const units[] = {"", " k", " M", " G", " T"};
  size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < RVP_LENGTH(units); unit++) amount /= 1000;
  (void)fprintf(stream, "%s%s", rvp_format_real(amount, unit ? 1 : 0).text, units[unit]);
}

static void print_bar(double done, double seconds, FILE *stream) {
  (void)fputc('[', stream);
  for (int i = 0; i < BAR_LENGTH; i++)
    (void)fputc(i < (int)(done * BAR_LENGTH) ? '#' : '.', stream);
  uint64_t left = (uint64_t)(seconds * (1 - done) / done + 0.5);
  (void)fprintf(stream, "] %2d%%, %" PRIu64 ":%02" PRIu64 " left, ", (int)(done * 100), left / 60,
                left % 60);
}

void rvp_print_pace(const struct rvp_pace *pace, FILE *stream) {
  if (pace->fraction_done > 0 && pace->fraction_done <= 1)
    print_bar(pace->fraction_done, pace->seconds, stream);
  print_scaled((double)pace->instructions, stream);
  (void)fputs(" instructions, ", stream);
  print_scaled(pace->per_second, stream);
  (void)fprintf(stream, "/s, in %s\n", pace->function);
}

/* Fills `hottest`, costliest first, and returns their number. */
static size_t find_hottest(const struct rvp_profile *profile, uint32_t metric,
                           const struct rvp_function *hottest[HOTTEST_ROWS + 1]) {
  size_t count = 0;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    if (function->kind != RVP_OUT_OF_LINE || !function->self[metric]) continue;
    size_t place = count;
    for (; place && hottest[place - 1]->self[metric] < function->self[metric]; place--)
      hottest[place] = hottest[place - 1];
    hottest[place] = function;
    count += count < HOTTEST_ROWS;
  }
  return count;
}

bool rvp_print_hottest(const struct rvp_profile *profile, FILE *stream) {
  uint32_t metric = rvp_default_metric(profile);
  const struct rvp_function *hottest[HOTTEST_ROWS + 1];
  size_t count = find_hottest(profile, metric, hottest);

  struct rvp_table table = {0};
  rvp_table_column(&table, RVP_NUMBER_COLUMN, "self");
  rvp_table_column(&table, RVP_NUMBER_COLUMN, "total");
  rvp_table_column(&table, RVP_OPTIONAL_COLUMN, "self %s", profile->metric_names[metric]);
  rvp_table_column(&table, RVP_OPTIONAL_COLUMN, "calls");
  rvp_table_column(&table, RVP_TEXT_COLUMN, "function");
  for (size_t i = 0; i < count; i++) {
    uint64_t self = hottest[i]->self[metric], whole = profile->totals[metric];
    rvp_table_cell(&table, "%s", rvp_format_percent(self, whole).text);
    rvp_table_cell(&table, "%s", rvp_format_percent(hottest[i]->total[metric], whole).text);
    rvp_table_cell(&table, "%" PRIu64, self);
    rvp_table_cell(&table, "%" PRIu64, hottest[i]->calls);
    rvp_table_cell(&table, "%s", hottest[i]->name);
  }
  unsigned columns = rvp_terminal_size(stderr).columns;
  return rvp_table_print(&table, (struct rvp_style){.width = columns ? columns - 1 : 0}, stream);
}
