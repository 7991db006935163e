#include "track/tasks.h"

#include <string.h>

#include "track/code.h"
#include "track/region.h"
#include "track/stack.h"
#include "track/tree.h"

static void use_stack(struct rvp_hart_state *hart, struct rvp_stack *stack) {
  hart->stack = stack;
  hart->top = &stack->frames[stack->depth ? stack->depth - 1 : 0];
}

static void reset_stack(struct rvp_hart_state *hart, struct rvp_stack *stack) {
  *stack = (struct rvp_stack){.frames = stack->frames,
                              .cut_costs = stack->cut_costs,
                              .task = RVP_NONE,
                              .hart = hart,
                              .interruption = {RVP_NONE, RVP_NONE}};
  use_stack(hart, stack);
}

void rvp_tasks_take_stack(struct rvp_tracker *tracker) {
  struct rvp_stack *stack = tracker->free_stacks;
  if (stack) {
    tracker->free_stacks = stack->next_free;
  } else {
    size_t first_frame = (size_t)tracker->stack_count * (tracker->max_depth + RVP_SPARE_FRAMES);
    stack = &tracker->stacks[tracker->stack_count++];
    stack->frames = &tracker->frames[first_frame];
    stack->cut_costs = &tracker->frame_costs[first_frame * tracker->metric_count];
  }
  reset_stack(tracker->hart, stack);
}

void rvp_tasks_clear(struct rvp_tracker *tracker) {
  rvp_stack_pop_to(tracker, 0, RVP_ABANDONED);
  reset_stack(tracker->hart, tracker->hart->stack);
}

void rvp_tasks_start(struct rvp_tracker *tracker, const struct rvp_code *entry) {
  uint32_t function = rvp_code_open_function(tracker, entry);
  tracker->hart->stack->task = function;
  rvp_stack_push(tracker, RVP_FRAME_ROOT, function, RVP_NONE);
  rvp_stack_enter(tracker, RVP_EVENT_START);
  tracker->functions[function].task_starts += rvp_region_holds(tracker->hart);
}

void rvp_tasks_start_unknown(struct rvp_tracker *tracker, const struct rvp_code *code) {
  rvp_stack_push(tracker, RVP_FRAME_ROOT, rvp_bracketed(tracker, RVP_UNKNOWN_FRAME), RVP_NONE);
  if (code->function != RVP_NONE) rvp_stack_push(tracker, RVP_FRAME_ROOT, code->function, RVP_NONE);
}

static void discard(struct rvp_tracker *tracker, struct rvp_stack *stack) {
  rvp_tree_settle_cut_frames(tracker, stack);
  rvp_stack_measure_open_frames(tracker, stack);
  stack->depth = stack->placed = 0;
  stack->next_free = tracker->free_stacks;
  tracker->free_stacks = stack;
}

static struct rvp_stack *unpark(struct rvp_tracker *tracker, uint32_t position) {
  struct rvp_stack **slot = &tracker->parked[position], *stack = *slot;
  memmove(slot, slot + 1, (--tracker->parked_count - position) * sizeof(struct rvp_stack *));
  return stack;
}

/* A stack left by a trap return, or by a handler with no call open, waits where the trap struck;
 * any other, where its top call was made. A handler that made the trap return itself is over,
 * whenever its task resumes. */
static void choose_wait(struct rvp_tracker *tracker, struct rvp_stack *stack, bool by_trap_return) {
  uint32_t call = rvp_chain_start(stack);
  bool is_in_handler = stack->frames[call].kind == RVP_FRAME_HANDLER;
  uint32_t trap = by_trap_return || is_in_handler ? rvp_innermost_trap(stack) : RVP_NONE;
  stack->wait_depth = trap == RVP_NONE ? call : trap;
  const struct rvp_frame *frame = &stack->frames[stack->wait_depth];
  stack->wait_sp = frame->kind == RVP_FRAME_ROOT ? RVP_UNKNOWN : frame->sp;
  stack->may_share_sp = trap != RVP_NONE && trap > 0 && frame->segment != frame[-1].segment;
  if (!by_trap_return || trap == RVP_NONE || call != trap + 1) return;
  stack->used = frame->used;
  stack->segment = frame->segment;
  stack->interruption = frame->interruption;
  if (trap <= tracker->max_depth) stack->folded = 0;
  rvp_stack_pop_to(tracker, trap, RVP_COMPLETED);
}

static void park(struct rvp_tracker *tracker, bool by_trap_return) {
  struct rvp_stack *stack = tracker->hart->stack;
  choose_wait(tracker, stack, by_trap_return);
  stack->parked_at = tracker->now - stack->time_away;
  if (stack->wait_sp == RVP_UNKNOWN && (stack->task == RVP_NONE || !tracker->has_sp)) {
    discard(tracker, stack);
    return;
  }
  for (uint32_t i = 0; i < tracker->parked_count && stack->wait_sp != RVP_UNKNOWN; i++) {
    const struct rvp_stack *other = tracker->parked[i];
    if (other->wait_sp != stack->wait_sp || other->hart != stack->hart || other->may_share_sp)
      continue;
    discard(tracker, unpark(tracker, i));
    break;
  }
  if (tracker->parked_count == tracker->options->max_tasks) {
    discard(tracker, unpark(tracker, 0));
    tracker->doubts.evictions++;
  }
  tracker->parked[tracker->parked_count++] = stack;
}

void rvp_tasks_switch_to_new(struct rvp_tracker *tracker, bool by_trap_return) {
  if (!tracker->hart->stack->depth) return;
  park(tracker, by_trap_return);
  rvp_tasks_take_stack(tracker);
}

static void switch_to(struct rvp_tracker *tracker, struct rvp_stack *stack, uint32_t depth,
                      enum rvp_ending ending) {
  struct rvp_hart_state *hart = tracker->hart;
  if (stack->hart != hart) { /* Its frames belong under another root now. */
    rvp_tree_settle_cut_frames(tracker, stack);
    stack->placed = 0;
    stack->hart = hart;
  }
  stack->time_away = tracker->now - stack->parked_at;
  use_stack(hart, stack);
  if (stack->task != RVP_NONE) tracker->functions[stack->task].task_resumes += hart->is_gate_open;
  if (stack->depth)
    rvp_stack_tell(tracker, RVP_EVENT_SWITCH, hart->top->function, stack->depth - 1);
  rvp_stack_return_to(tracker, depth, ending);
}

bool rvp_tasks_resume(struct rvp_tracker *tracker, rvp_stack_fit *fit, const struct rvp_code *to,
                      bool by_trap_return) {
  uint32_t chosen = RVP_NONE, depth = RVP_NONE;
  for (uint32_t i = tracker->parked_count; i-- > 0;) {
    bool is_own = tracker->parked[i]->hart == tracker->hart;
    uint32_t kept = is_own || chosen == RVP_NONE ? fit(tracker, tracker->parked[i], to) : RVP_NONE;
    if (kept == RVP_NONE) continue;
    chosen = i;
    depth = kept;
    if (is_own) break;
  }
  if (chosen == RVP_NONE) return false;
  struct rvp_stack *next = unpark(tracker, chosen);
  park(tracker, by_trap_return);
  switch_to(tracker, next, depth,
            !to || depth == next->wait_depth ? RVP_COMPLETED
                                             : rvp_stack_ending(next, depth, to->pc));
  return true;
}

uint32_t rvp_tasks_waits_here(const struct rvp_tracker *tracker, const struct rvp_stack *stack,
                              const struct rvp_code *to) {
  uint32_t depth = stack->wait_depth;
  if (stack->wait_sp != tracker->hart->x[RVP_SP] || stack->wait_sp == RVP_UNKNOWN) return RVP_NONE;
  const struct rvp_frame *frame = &stack->frames[depth];
  bool was_between_functions =
      depth == stack->depth ? stack->interruption.jump != RVP_NONE
                            : frame->kind == RVP_FRAME_TRAP && frame->interruption.jump != RVP_NONE;
  bool fits = !to || !depth || was_between_functions || to->pc == frame->return_address ||
              rvp_code_lands_in(tracker, to, frame[-1].function);
  return fits ? depth : RVP_NONE;
}
