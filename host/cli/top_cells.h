/* The columns that the tables of rvprof top share. */
#pragma once
#include "cli/top_sections.h"
#include "export/table.h"

/* After a blank line. Of `count` rows, at most `rows` were added. False without memory. */
bool rvp_top_print(struct rvp_text_table *table, uint32_t count, uint64_t rows);

/* A cost, and its share of the `whole`. */
void rvp_top_cost_columns(struct rvp_text_table *table, const struct rvp_top *top);
void rvp_top_cost(struct rvp_text_table *table, const struct rvp_top *top, const uint64_t *cost,
                  const uint64_t *whole);

/* The least, the mean, percentiles and the greatest of a `figure`, such as "latency". */
void rvp_top_spread_columns(struct rvp_text_table *table, const struct rvp_profile *profile,
                            const char *figure);
void rvp_top_spread(struct rvp_text_table *table, const struct rvp_profile *profile,
                    const struct rvp_latency *latency);

void rvp_top_stamp(struct rvp_text_table *table, struct rvp_stamp stamp);
