/* Which part of the run is counted. Stacks are followed outside it too. */
#pragma once
#include "count/counters.h"

/* Marks the functions and addresses that --start, --stop, --only and --history name. */
bool rvp_region_open(struct rvp_counters *counters, struct rvp_codes *codes,
                     struct rvp_error *error);

/* Takes up any change in the region's conditions, for the latest hart. */
static inline void rvp_region_update_gate(struct rvp_counters *counters) {
  struct rvp_hart_counts *hart = counters->hart;
  bool is_open = counters->is_started && hart->is_in_window;
  if (hart->is_gate_open && !is_open && ++counters->epoch == 0) counters->epoch = 1;
  hart->is_gate_open = is_open;
}

/* A place that both starts and stops the region is a switch. */
static inline void rvp_region_note_edge(struct rvp_counters *counters, bool starts, bool stops) {
  if (!starts && !stops) return;
  counters->is_started = starts && !(stops && counters->is_started);
  rvp_region_update_gate(counters);
}

/* Whether what the hart's top frame runs is counted. */
static inline bool rvp_region_holds(const struct rvp_hart_counts *hart) {
  return hart->is_gate_open && rvp_counted_top(hart)->is_inside;
}
