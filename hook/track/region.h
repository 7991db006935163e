/* Which part of the run is counted. Stacks are followed outside it too. */
#pragma once
#include "track/state.h"

/* Marks the functions that the options name. */
bool rvp_region_open(struct rvp_tracker *tracker, struct rvp_error *error);

/* Fixes --from and --to, once the first record has shown whether there are cycles. */
void rvp_region_set_windows(struct rvp_tracker *tracker);

/* Takes up any change in the region's conditions, for the latest hart. */
void rvp_region_update_gate(struct rvp_tracker *tracker);

/* The first edge of a window that lies beyond `position`, or INT64_MAX. */
static inline int64_t rvp_window_next_edge(struct rvp_window window, int64_t position) {
  return position < window.from ? window.from : position < window.to ? window.to : INT64_MAX;
}

/* Whether the step from `position` to the next lies inside. */
static inline bool rvp_window_holds(struct rvp_window window, int64_t position) {
  return window.from <= position && position < window.to;
}

static inline void rvp_region_note_entry(struct rvp_tracker *tracker, uint32_t function) {
  unsigned marks = tracker->marks[function] & (RVP_MARK_START | RVP_MARK_STOP);
  if (!RVP_UNLIKELY(marks)) return;
  /* A function that both starts and stops it is a switch. */
  tracker->region.is_started = marks == (RVP_MARK_START | RVP_MARK_STOP)
                                   ? !tracker->region.is_started
                                   : marks == RVP_MARK_START;
  rvp_region_update_gate(tracker);
}

/* Whether what the hart's top frame runs is counted. */
static inline bool rvp_region_holds(const struct rvp_hart_state *hart) {
  return hart->is_gate_open && hart->top->is_inside;
}
