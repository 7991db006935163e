/* The timeline: a fixed number of periods, which double in length whenever they run out. */
#pragma once
#include "track/state.h"

/* Gives the top frame's function the time since the last charge. Call it before the stack changes.
 */
static inline void rvp_timeline_charge_counted(struct rvp_tracker *tracker, uint64_t now) {
  tracker->hart->top->counts->period_cost += now - tracker->timeline.charged_until;
  tracker->timeline.charged_until = now;
}

/* The same, whether the latest record was counted or not. */
static inline void rvp_timeline_charge(struct rvp_tracker *tracker, uint64_t now) {
  if (tracker->hart->is_counting) rvp_timeline_charge_counted(tracker, now);
  tracker->timeline.charged_until = now;
}

/* Lists the top frame's function among those that can be the hottest. */
static inline void rvp_timeline_note_function(struct rvp_tracker *tracker) {
  const struct rvp_frame *top = tracker->hart->top;
  if (top->counts->is_on_timeline) return;
  top->counts->is_on_timeline = true;
  tracker->timeline.charged[tracker->timeline.charged_count++] = top->function;
}

static inline void rvp_timeline_note_depth(struct rvp_tracker *tracker, uint32_t depth) {
  if (RVP_UNLIKELY(depth > tracker->timeline.open.max_depth))
    tracker->timeline.open.max_depth = depth;
}

/* Brings the open period up to date. Call it before the hart, or whether it is counted, changes. */
void rvp_timeline_settle(struct rvp_tracker *tracker);

/* Starts measuring from the present, for a hart that has just become the latest. */
void rvp_timeline_restart(struct rvp_tracker *tracker);

/* Closes the open period if it is full. Call rvp_timeline_settle first. */
void rvp_timeline_advance(struct rvp_tracker *tracker);

/* A copy of the open period, with its leaders. */
struct rvp_period_counts rvp_timeline_open_period(const struct rvp_tracker *tracker);
