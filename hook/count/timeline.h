/* The timeline: a fixed number of periods, which double in length whenever they run out. */
#pragma once
#include "count/counters.h"

/* Gives the top frame's function the time since the last charge. Call it before any move. */
static inline void rvp_timeline_charge(struct rvp_counters *counters,
                                       const struct rvp_hart_counts *hart, bool is_counting,
                                       uint64_t now) {
  uint64_t until = counters->timeline.charged_until;
  counters->timeline.charged_until = now;
  if (is_counting) rvp_counted_top(hart)->counts->period_cost -= until - now;
}

/* Lists the running function among those that can be the hottest. */
static inline void rvp_timeline_note_function(struct rvp_counters *counters) {
  const struct rvp_counted_frame *top = rvp_counted_top(counters->hart);
  if (top->counts->is_on_timeline) return;
  top->counts->is_on_timeline = true;
  counters->timeline.charged[counters->timeline.charged_count++] = top->function;
}

static inline void rvp_timeline_note_depth(struct rvp_counters *counters, uint32_t depth) {
  if (RVP_UNLIKELY(depth > counters->timeline.open.max_depth))
    counters->timeline.open.max_depth = depth;
}

/* Whom the hart's time goes to, unless it sleeps. */
static inline uint32_t rvp_timeline_owner(const struct rvp_hart_counts *hart) {
  if (hart->stack->interrupts) return RVP_TO_INTERRUPTS;
  uint32_t task = hart->stack->task;
  return task < RVP_PERIOD_OWNERS - RVP_TO_FIRST_TASK ? RVP_TO_FIRST_TASK + task : RVP_TO_OTHERS;
}

/* Closes the open period if it is full. Its instructions and cycles must be up to date. */
void rvp_timeline_advance(struct rvp_counters *counters);

/* Gives a copy of the open period its leaders. */
void rvp_timeline_find_leaders(const struct rvp_counters *counters,
                               struct rvp_period_counts *period);
