#include "stack/events.h"

#include "count/counters.h"

void rvp_events_append(struct rvp_rules *rules, const struct rvp_stack *stack,
                       enum rvp_event_kind kind, uint32_t index) {
  struct rvp_history *history = &rules->history;
  const struct rvp_hart_counts *hart = rules->counters->hart;
  /* A task that was parked inside the region may leave it long after it has ended. */
  uint64_t moment =
      rules->hart->is_shown ? rules->now + hart->offsets.skew : rules->hart->hidden_at;
  struct rvp_event event = {moment, stack->frames[index].function, kind, stack->lane};
  if (history->await_room) history->await_room(history->reader);
  if (history->ring.first)
    rvp_ring_append(&history->ring, moment, event.function, kind, &event.lane);
  if (history->listener) history->listener(history->context, &event, rules->hart->id, index);
}

void rvp_events_follow_region(struct rvp_rules *rules) {
  const struct rvp_hart_counts *counts = rules->counters->hart;
  struct rvp_hart_state *hart = rules->hart;
  struct rvp_stack *stack = hart->stack;
  if (!stack || !rvp_events_are_wanted(rules)) return;
  if (hart->is_shown && !counts->is_gate_open) hart->hidden_at = rules->now + counts->offsets.skew;
  hart->is_shown = counts->is_gate_open;
  if (stack->is_shown == hart->is_shown) return;
  stack->is_shown = hart->is_shown;
  uint32_t depth = stack->depth < rules->max_depth ? stack->depth : rules->max_depth;
  for (uint32_t step = 0; step < depth; step++) {
    uint32_t index = stack->is_shown ? step : depth - 1 - step;
    if (!counts->stack->frames[index].is_inside) continue;
    stack->frames[index].is_shown = stack->is_shown;
    rvp_events_append(rules, stack, stack->is_shown ? RVP_EVENT_FIND : RVP_EVENT_LEAVE, index);
  }
}

void rvp_history_keep(struct rvp_rules *rules, uint64_t moment) {
  struct rvp_history *history = &rules->history;
  const struct rvp_ring *ring = &history->ring;
  struct rvp_ring *kept = &history->kept;
  uint64_t count = rvp_ring_count(ring), capacity = (uint64_t)(kept->end - kept->first);
  uint64_t number = rvp_ring_count(kept);
  if (count - number > capacity) number = count - capacity;
  for (; number < count; number++) *rvp_ring_at(kept, number) = *rvp_ring_at(ring, number);
  kept->next = rvp_ring_at(kept, count);
  kept->laps = count / capacity;

  history->closer_count = 0;
  for (const struct rvp_stack *stack = rules->stacks; stack < rules->stacks + rules->stack_count;
       stack++) {
    uint64_t end = stack->is_shown && !stack->hart->is_shown ? stack->hart->hidden_at : moment;
    for (uint32_t index = stack->depth; index-- > 0;)
      if (stack->frames[index].is_shown)
        history->closers[history->closer_count++] =
            (struct rvp_event){end, stack->frames[index].function, RVP_EVENT_LEAVE, stack->lane};
  }
}
