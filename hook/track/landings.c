#include "track/landings.h"

#include "track/calls.h"
#include "track/frames.h"
#include "track/registers.h"
#include "track/tasks.h"
#include "track/traps.h"

/* A frame made its call with this sp, from the target's function: longjmp, or a landing pad.
 * Only a trap comes back to a function's entry. */
static uint32_t called_from_here(const struct rvp_tracker *tracker, const struct rvp_stack *stack,
                                 const struct rvp_code *to) {
  bool at_entry = rvp_code_is_entry(tracker, to);
  for (uint32_t index = stack->depth; index-- > 1;) {
    const struct rvp_frame *frame = &stack->frames[index];
    bool fits = frame->kind == RVP_FRAME_TRAP ? !at_entry || frame->return_address == to->pc
                                              : !at_entry && frame->kind == RVP_FRAME_CALL;
    if (fits && frame->sp == tracker->hart->x[RVP_SP] &&
        rvp_code_lands_in(tracker, to, frame[-1].function))
      return index;
  }
  return RVP_NONE;
}

static bool holds_sp(const struct rvp_stack *stack, uint32_t index, bool is_innermost,
                     uint64_t sp) {
  const struct rvp_frame *frame = &stack->frames[index];
  if (is_innermost)
    return frame->sp != RVP_UNKNOWN && frame->sp - sp <= (uint64_t)(frame->deepest - frame->used);
  const struct rvp_frame *call = frame + 1;
  return (call->kind == RVP_FRAME_CALL || call->kind == RVP_FRAME_TRAP) &&
         call->used >= frame->used && sp - call->sp <= (uint64_t)(call->used - frame->used);
}

/* The target's function has a frame whose stack range holds sp, as after an alloca. */
static uint32_t has_frame_around_sp(const struct rvp_tracker *tracker,
                                    const struct rvp_stack *stack, const struct rvp_code *to) {
  uint64_t sp = tracker->hart->x[RVP_SP];
  for (uint32_t index = stack->depth; index-- > 0;) {
    bool stands_for_many = stack->folded && index == tracker->max_depth;
    if ((stands_for_many || rvp_code_lands_in(tracker, to, stack->frames[index].function)) &&
        holds_sp(stack, index, stands_for_many || index + 1 == stack->depth, sp))
      return index + 1;
  }
  return RVP_NONE;
}

/* Without sp, the nearest caller that fits is a guess. */
static uint32_t nearest_caller(const struct rvp_tracker *tracker, const struct rvp_stack *stack,
                               const struct rvp_code *to) {
  for (uint32_t index = stack->depth; index-- > 1;)
    if (stack->frames[index].kind == RVP_FRAME_CALL &&
        rvp_code_is_in(tracker, to, stack->frames[index - 1].function))
      return index;
  return RVP_NONE;
}

static bool unwind(struct rvp_tracker *tracker, rvp_stack_fit *fit, const struct rvp_code *to) {
  const struct rvp_stack *stack = tracker->hart->stack;
  uint32_t depth = fit(tracker, stack, to);
  if (depth == RVP_NONE) return false;
  rvp_stack_return_to(tracker, depth, rvp_stack_ending(stack, depth, to->pc));
  rvp_traps_carry_on(tracker, to);
  return true;
}

static bool resume(struct rvp_tracker *tracker, rvp_stack_fit *fit, const struct rvp_code *to,
                   bool by_trap_return) {
  if (!rvp_tasks_resume(tracker, fit, to, by_trap_return)) return false;
  rvp_traps_carry_on(tracker, to);
  return true;
}

/* Where no symbol says, code that is reached for the first time is taken for an entry. */
static bool is_entry(const struct rvp_tracker *tracker, const struct rvp_code *code) {
  return rvp_code_is_entry(tracker, code) ||
         (code->function == RVP_NONE && code->index + 1 == tracker->codes.count &&
          !tracker->hart->stack->is_lost);
}

static void lose(struct rvp_tracker *tracker, const struct rvp_code *to) {
  tracker->doubts.losses++;
  rvp_tasks_start_unknown(tracker, to);
  tracker->hart->stack->is_lost = true;
  rvp_stack_tell(tracker, RVP_EVENT_LOSS, tracker->hart->top->function,
                 tracker->hart->stack->depth - 1);
}

void rvp_lose_stack(struct rvp_tracker *tracker, const struct rvp_code *to) {
  rvp_tasks_clear(tracker);
  lose(tracker, to);
}

void rvp_land_on_empty_stack(struct rvp_tracker *tracker, const struct rvp_code *to) {
  if (is_entry(tracker, to))
    rvp_tasks_start(tracker, to);
  else
    lose(tracker, to);
}

/* A function that was jumped to returns where it was told to, as after `la ra, back; j f`. */
static bool return_from_jump(struct rvp_tracker *tracker, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_stack *stack = hart->stack;
  const struct rvp_frame *top = hart->top;
  bool is_same_task = stack->segment == top->segment ||
                      stack->frames[rvp_chain_start(stack)].kind != RVP_FRAME_CALL;
  if (!top->tail_sp || top->tail_sp != hart->x[RVP_SP] || !is_same_task) return false;
  const struct rvp_frame *jumper = top;
  while (jumper->kind == RVP_FRAME_TAIL && jumper->tail_sp == top->tail_sp &&
         (jumper == top || jumper->function != to->function))
    jumper--;
  rvp_stack_pop_to(tracker, (uint32_t)(jumper - stack->frames) + 1, RVP_COMPLETED);
  rvp_calls_resume(tracker, to);
  return true;
}

static void land_with_sp(struct rvp_tracker *tracker, uint32_t call_site, const struct rvp_code *to,
                         bool by_trap_return) {
  const struct rvp_hart_state *hart = tracker->hart;
  bool at_entry = rvp_code_is_entry(tracker, to);
  if (unwind(tracker, called_from_here, to)) return;
  if (resume(tracker, rvp_tasks_waits_here, to, by_trap_return)) return;
  if (!at_entry && unwind(tracker, has_frame_around_sp, to)) return;

  /* A task may resume elsewhere than it waits, as when it switches by longjmp. */
  bool has_loaded_sp = hart->stack->segment != hart->top->segment;
  if (has_loaded_sp && resume(tracker, called_from_here, to, by_trap_return)) return;
  if (to->pc == hart->top->return_address) {
    rvp_stack_pop_to(tracker, rvp_chain_start(hart->stack), RVP_COMPLETED);
    rvp_calls_resume(tracker, to);
    return;
  }
  if (!by_trap_return && return_from_jump(tracker, to)) return;
  if (!at_entry && has_loaded_sp && resume(tracker, has_frame_around_sp, to, by_trap_return))
    return;

  if (at_entry && hart->x[RVP_SP] == hart->top->sp) {
    rvp_calls_tail_call(tracker, call_site, to, true);
  } else if (at_entry || to->function != hart->top->function || rvp_tasks_is_unrooted(hart)) {
    bool starts = is_entry(tracker, to);
    rvp_tasks_switch_to_new(tracker, by_trap_return);
    (starts ? rvp_tasks_start : lose)(tracker, to);
  }
}

static void land_without_sp(struct rvp_tracker *tracker, const struct rvp_code *to,
                            bool by_trap_return) {
  const struct rvp_frame *top = tracker->hart->top;
  bool at_entry = rvp_code_is_entry(tracker, to);
  /* Start-up code, boot ROMs included, jumps about before it has a stack. */
  tracker->doubts.guesses_without_sp +=
      top->kind != RVP_FRAME_ROOT && !tracker->has_sp && !rvp_registers_are_reported(tracker->hart);
  if (!at_entry && to->function == top->function && (by_trap_return || tracker->hart->after_gap))
    return;
  if (!at_entry && unwind(tracker, nearest_caller, to)) return;
  if (!at_entry && !by_trap_return && to->function != top->function &&
      rvp_chain_find(top, to->function) && return_from_jump(tracker, to))
    return;
  if (at_entry && by_trap_return) {
    rvp_calls_tail_call(tracker, RVP_NONE, to, true);
  } else if (at_entry || to->function != top->function) {
    bool starts = is_entry(tracker, to);
    rvp_tasks_clear(tracker);
    (starts ? rvp_tasks_start : lose)(tracker, to);
  }
}

static void land(struct rvp_tracker *tracker, uint32_t call_site, const struct rvp_code *to,
                 bool by_trap_return) {
  if (tracker->hart->x[RVP_SP] == RVP_UNKNOWN)
    land_without_sp(tracker, to, by_trap_return);
  else
    land_with_sp(tracker, call_site, to, by_trap_return);
}

void rvp_land(struct rvp_tracker *tracker, const struct rvp_code *from, const struct rvp_code *to) {
  land(tracker, from ? from->index : RVP_NONE, to, false);
}

void rvp_land_from_trap(struct rvp_tracker *tracker, const struct rvp_code *to) {
  land(tracker, RVP_NONE, to, true);
}
