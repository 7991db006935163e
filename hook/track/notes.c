#include "track/notes.h"

#include "count/masking.h"
#include "count/region.h"
#include "count/tasks.h"
#include "stack/events.h"

void rvp_note_watches(struct rvp_tracker *tracker, const struct rvp_code *to) {
  const struct rvp_tracked_hart *hart = tracker->hart;
  rvp_region_note_edge(&tracker->counters, to->watches & RVP_STARTS_REGION,
                       to->watches & RVP_STOPS_REGION);
  rvp_events_follow_region(&tracker->rules);
  /* A block that is counted whole leaves the registers behind, as an indirect call's may be. */
  bool has_arguments = !hart->registers_read_at || hart->registers_read_at == tracker->retired;
  if (to->watches & RVP_CALLS_KERNEL && has_arguments)
    rvp_tasks_note_kernel_call(&tracker->counters, tracker->codes.facts[to->function].kernel_call,
                               hart->state.x);
}

static struct rvp_arc_end latest_end(const struct rvp_tracker *tracker) {
  return (struct rvp_arc_end){rvp_latest_code(tracker, tracker->hart)->index,
                              tracker->hart->state.top->function};
}

struct rvp_passes *rvp_note_arc(struct rvp_tracker *tracker, const struct rvp_code *from,
                                bool was_counting, bool is_return, bool has_trapped) {
  const struct rvp_tracked_hart *hart = tracker->hart;
  struct rvp_arc_end to = latest_end(tracker);
  struct rvp_arc_end taken = {hart->state.taken.code, hart->state.taken.function};
  bool is_by_trap = has_trapped || hart->state.has_entered_trap ||
                    (from && from->instruction.flow == RVP_FLOW_TRAP_RETURN);
  bool has_jumped = taken.code != RVP_NONE && hart->state.taken_to != RVP_NONE;
  if (!has_jumped && !is_by_trap) return &tracker->no_arc;
  bool has_outcome = has_jumped && was_counting && !is_return &&
                     rvp_code_at(&tracker->codes, taken.code)->instruction.flow != RVP_FLOW_RETURN;
  bool is_counted = hart->counts.is_counting && to.code != RVP_NONE;
  if (has_outcome && (is_by_trap || !is_counted))
    rvp_arcs_add(&tracker->counters, RVP_ARC_DEFERRED, taken,
                 (struct rvp_arc_end){hart->state.taken_to, RVP_NONE});
  if (!is_counted) return &tracker->no_arc;
  enum rvp_arc_kind kind = is_by_trap ? RVP_ARC_TRAP : has_outcome ? RVP_ARC_TAKEN : RVP_ARC_RETURN;
  return rvp_arcs_add(&tracker->counters, kind, taken, to);
}

void rvp_note_shared_cycle(struct rvp_tracker *tracker) {
  struct rvp_arc_end to = latest_end(tracker);
  if (tracker->hart->counts.is_counting && to.code != RVP_NONE)
    rvp_arcs_add(&tracker->counters, RVP_ARC_SHARED, RVP_NO_ARC_END, to);
}

void rvp_note_masking_by_trap(struct rvp_tracker *tracker) {
  const struct rvp_hart_state *hart = &tracker->hart->state;
  uint64_t now = tracker->rules.now;
  uint32_t function = hart->top->function;
  if (hart->was_reset) rvp_count_masking(&tracker->counters, RVP_MASKING_UNKNOWN, function, now);
  if (hart->has_entered_trap) {
    function = hart->stack->frames[rvp_innermost_trap(hart->stack)].handler;
    /* A core's own trap return may have come just before, unseen. */
    if (hart->status.masking_at_trap == RVP_UNMASKED)
      rvp_count_masking(&tracker->counters, RVP_UNMASKED, function, now);
  }
  if (hart->status.masking != tracker->hart->counts.masking)
    rvp_count_masking(&tracker->counters, hart->status.masking, function, now);
}

void rvp_note_masking(struct rvp_tracker *tracker) {
  const struct rvp_tracked_hart *hart = tracker->hart;
  if (hart->state.status.masking != hart->counts.masking)
    rvp_count_masking(&tracker->counters, hart->state.status.masking, hart->state.top->function,
                      rvp_hart_time(tracker));
}

void rvp_note_thread_function(struct rvp_tracker *tracker, const struct rvp_code *from,
                              const struct rvp_code *to) {
  enum rvp_flow flow = from->instruction.flow;
  if ((flow == RVP_FLOW_CALL || flow == RVP_FLOW_INDIRECT) && from->target == RVP_UNKNOWN &&
      from->function != RVP_NONE && tracker->codes.facts[from->function].starts_threads &&
      !tracker->hart->state.has_entered_trap)
    rvp_tasks_note_function(&tracker->counters, to->function);
}
