#include "cli/top_cells.h"

#include <inttypes.h>

#include "profile/lookup.h"
#include "profile/number.h"

bool rvp_top_print(struct rvp_text_table *table, uint32_t count, uint64_t rows) {
  putchar('\n');
  if (!rvp_text_table_print(table, rvp_style_of(stdout), stdout)) return false;
  if (count > rows) printf("and %" PRIu64 " more\n", count - rows);
  return true;
}

void rvp_top_cost_columns(struct rvp_text_table *table, const struct rvp_top *top) {
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "%s", top->profile->metric_names[top->metric]);
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "share");
  if (top->profile->has_cycles) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "IPC");
  if (rvp_has_time(top->profile)) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "time");
}

void rvp_top_cost(struct rvp_text_table *table, const struct rvp_top *top, const uint64_t *cost,
                  const uint64_t *whole) {
  rvp_text_table_cell(table, "%" PRIu64, cost[top->metric]);
  rvp_text_table_cell(table, "%s", rvp_format_percent(cost[top->metric], whole[top->metric]).text);
  if (top->profile->has_cycles)
    rvp_text_table_cell(table, "%s",
                        rvp_format_ratio(cost[RVP_INSTRUCTIONS], cost[RVP_CYCLES]).text);
  if (rvp_has_time(top->profile))
    rvp_text_table_cell(table, "%s",
                        rvp_format_time(cost[RVP_CYCLES], top->profile->clock_hz).text);
}

void rvp_top_spread_columns(struct rvp_text_table *table, const struct rvp_profile *profile,
                            const char *figure) {
  static const char *const others[] = {"mean", "p50", "p95", "p99"};
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "min %s", figure);
  for (size_t i = 0; i < RVP_LENGTH(others); i++)
    rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "%s", others[i]);
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "max %s", figure);
  if (rvp_has_time(profile)) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "max time");
}

void rvp_top_spread(struct rvp_text_table *table, const struct rvp_profile *profile,
                    const struct rvp_latency *latency) {
  static const unsigned percents[] = {50, 95, 99};
  if (!latency->count) {
    for (size_t i = 0; i < 3 + RVP_LENGTH(percents) + rvp_has_time(profile); i++)
      rvp_text_table_cell(table, "-");
    return;
  }
  rvp_text_table_cell(table, "%" PRIu64, latency->min);
  rvp_text_table_cell(table, "%s",
                      rvp_format_real((double)latency->sum / (double)latency->count, 1).text);
  for (size_t i = 0; i < RVP_LENGTH(percents); i++)
    rvp_text_table_cell(table, "%" PRIu64, rvp_latency_percentile(latency, percents[i]));
  rvp_text_table_cell(table, "%" PRIu64, latency->max);
  if (rvp_has_time(profile))
    rvp_text_table_cell(table, "%s", rvp_format_time(latency->max, profile->clock_hz).text);
}

void rvp_top_stamp(struct rvp_text_table *table, struct rvp_stamp stamp) {
  if (stamp.is_known)
    rvp_text_table_cell(table, "%" PRIu64, stamp.moment);
  else
    rvp_text_table_cell(table, "-");
}
