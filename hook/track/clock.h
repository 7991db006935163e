/* Each hart's time, and what goes by it: the timeline's periods, and --from and --to. */
#pragma once
#include "track/state.h"

/* The first record shows whether there are cycles, and so what --from and --to mean. */
void rvp_clock_open(struct rvp_tracker *tracker, const struct rvprof_record *first);

/* Starts the clock of the latest hart, which is new. */
void rvp_clock_add_hart(struct rvp_tracker *tracker, const struct rvprof_record *first);

/* Time goes by another hart from here on. `previous` may be NULL. */
void rvp_clock_turn_to_hart(struct rvp_tracker *tracker, struct rvp_tracked_hart *previous);

/* The cycles since the hart's previous record. Its time stands still until they are spent. */
uint64_t rvp_clock_take_gap(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* Moves the hart's time on by cycles that are nobody's cost. */
void rvp_clock_skip(struct rvp_tracker *tracker, uint64_t cycles);

/* Lets an instruction stand for a cycle, while the source's clock has never moved. */
void rvp_clock_tick_without_cycles(struct rvp_tracker *tracker);

/* Brings the timeline up to date. Call it before the hart, or whether it is counted, changes. */
void rvp_clock_settle(struct rvp_tracker *tracker);

/* Tells the counters whether the windows, and the user, allow counting now. */
void rvp_clock_update_window(struct rvp_tracker *tracker);

/* Lets the fast path run only up to the next instruction or cycle at which something is due. */
void rvp_clock_set_next_check(struct rvp_tracker *tracker);

/* The first edge of a window that lies beyond `position`, or INT64_MAX. */
static inline int64_t rvp_window_next_edge(struct rvp_window window, int64_t position) {
  return position < window.from ? window.from : position < window.to ? window.to : INT64_MAX;
}

/* Whether the step from `position` to the next lies inside. */
static inline bool rvp_window_holds(struct rvp_window window, int64_t position) {
  return window.from <= position && position < window.to;
}
