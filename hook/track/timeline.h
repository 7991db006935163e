/* The timeline: a fixed number of periods, which double in length whenever they run out. */
#pragma once
#include "track/state.h"

/* Gives the latest record's function the time since it was last called. */
static inline void rvp_timeline_charge(struct rvp_tracker *tracker, uint64_t now) {
  struct rvp_timeline *timeline = &tracker->timeline;
  const struct rvp_hart_state *hart = tracker->hart;
  uint64_t cost = now - timeline->charged_until;
  timeline->charged_until = now;
  if (!hart->is_counting || !cost) return;
  uint64_t *sum = &tracker->functions[hart->function].period_cost;
  if (RVP_UNLIKELY(!*sum)) timeline->charged[timeline->charged_count++] = hart->function;
  *sum += cost;
}

/* Brings the open period up to date. Call it before the hart, or whether it is counted, changes. */
void rvp_timeline_settle(struct rvp_tracker *tracker);

/* Starts measuring from the present, for a hart that has just become the latest. */
void rvp_timeline_restart(struct rvp_tracker *tracker);

/* Closes the open period if it is full. Call rvp_timeline_settle first. */
void rvp_timeline_advance(struct rvp_tracker *tracker);

/* A copy of the open period, with its leaders. */
struct rvp_period_counts rvp_timeline_open_period(const struct rvp_tracker *tracker);
