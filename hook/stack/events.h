/* What the moves tell the history. */
#pragma once
#include "stack/state.h"

static inline bool rvp_events_are_wanted(const struct rvp_rules *rules) {
  return rules->history.ring.first || rules->history.listener;
}

/* Appends an event of the frame with this index, at the time `now` of the latest hart. */
void rvp_events_append(struct rvp_rules *rules, const struct rvp_stack *stack,
                       enum rvp_event_kind kind, uint32_t index);

/* Opens or closes the running stack's frames in the history, if the region has begun or ended since
 * it last ran. */
void rvp_events_follow_region(struct rvp_rules *rules);

/* Copies the ring, and notes the frames that are open at `moment`. Only new events are copied. */
void rvp_history_keep(struct rvp_rules *rules, uint64_t moment);
