/* Adds to the histograms of calls, traps and interrupt requests. */
#pragma once
#include "count/counters.h"

enum { RVP_EXACT_LATENCIES = 2 * RVP_LATENCY_ROW };

/* For a value below the histogram's ceiling. */
static RVP_ALWAYS_INLINE void rvp_latency_add_usual(struct rvp_counters *counters,
                                                    struct rvp_latency_counts *latency,
                                                    uint64_t value) {
  latency->sum += value;
  if (value < RVP_EXACT_LATENCIES) {
    latency->exact[value]++;
    return;
  }
  if (RVP_UNLIKELY(value - 1 < latency->min - 1)) latency->min = value;
  uint32_t bucket = rvp_latency_bucket(value), *row = &latency->rows[bucket / RVP_LATENCY_ROW];
  /* There are rows enough for every histogram to use all of its own. Row 0 is nobody's. */
  if (RVP_UNLIKELY(!*row)) *row = ++counters->latency_row_count;
  counters->latency_rows[*row][bucket % RVP_LATENCY_ROW]++;
}

/* For any value, which began at the moment `at`. True if it is the greatest so far. */
static inline bool rvp_latency_add(struct rvp_counters *counters,
                                   struct rvp_latency_counts *latency, uint64_t value,
                                   uint64_t at) {
  if (!latency->exact) {
    latency->rows[0] = ++counters->latency_row_count;
    latency->rows[1] = ++counters->latency_row_count;
    latency->exact =
        (uint64_t *)counters->latency_rows + (size_t)latency->rows[0] * RVP_LATENCY_ROW;
  }
  bool is_greatest = value >= latency->ceiling;
  if (is_greatest) {
    latency->ceiling = value + 1;
    latency->max_at = at;
  }
  rvp_latency_add_usual(counters, latency, value);
  return is_greatest;
}
