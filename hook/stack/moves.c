#include <string.h>

#include "count/tasks.h"
#include "stack/events.h"
#include "stack/moves_inline.h"
#include "stack/status.h"

static struct rvp_mover mover(struct rvp_rules *rules) {
  return (struct rvp_mover){rules, rules->hart, rules->hart->stack, .now = rules->now};
}

static uint32_t index_of(const struct rvp_rules *rules, const struct rvp_stack *stack) {
  return (uint32_t)(stack - rules->stacks);
}

/* How much of a frame's depth counts for its caller. An interrupt's does not, nor does what a
 * handler uses of a stack of its own. */
static int64_t shared_depth(const struct rvp_rules *rules, const struct rvp_frame *frame,
                            int64_t deepest) {
  if (frame->kind != RVP_FRAME_TRAP) return deepest;
  if (frame->function == rvp_bracketed(rules->codes, RVP_TRAP_FRAME)) return 0;
  return deepest < frame->deepest_shared ? deepest : frame->deepest_shared;
}

/* Returns the depth that the frames from `first` on have reached, for the frame below them. */
static int64_t report_frames(struct rvp_rules *rules, const struct rvp_stack *stack,
                             uint32_t first) {
  int64_t deepest = 0;
  for (uint32_t index = stack->depth; index-- > first;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->deepest > deepest) deepest = frame->deepest;
    rvp_count_open_frame(rules->counters, index_of(rules, stack), stack->depth, index,
                         deepest - frame->used);
    deepest = shared_depth(rules, frame, deepest);
  }
  return deepest;
}

void rvp_report_open_frames(struct rvp_rules *rules, const struct rvp_stack *stack) {
  (void)report_frames(rules, stack, 0);
}

enum rvprof_status rvp_report_peak(struct rvp_rules *rules) {
  struct rvp_stack *stack = rules->hart->stack;
  uint64_t sp = rules->hart->x[RVP_SP];
  if (rvp_is_on_handler_stack(stack)) return RVPROF_OK;
  if (stack->traps && stack->lender)
    rvp_tasks_note_peak(rules->counters, stack->lender - 1, stack->used + stack->lender_offset, sp);
  else
    rvp_tasks_note_peak(rules->counters, rules->counters->hart->stack->task,
                        stack->peak = stack->used, sp);
  return RVPROF_OK;
}

/* Makes room on a full stack by folding the oldest spare frames into the one below them. */
static void fold_spare_frames(struct rvp_rules *rules, struct rvp_stack *stack) {
  enum { FOLDED = RVP_SPARE_FRAMES / 2 };
  struct rvp_frame *first = &stack->frames[rules->max_depth + 1], *kept = first + FOLDED;
  int64_t deepest = report_frames(rules, stack, rules->max_depth + 1);
  if (deepest > first[-1].deepest) first[-1].deepest = deepest;
  for (const struct rvp_frame *frame = first; frame < kept; frame++) {
    stack->folded += frame->kind != RVP_FRAME_TAIL;
    stack->traps -= frame->kind == RVP_FRAME_TRAP;
  }
  rvp_count_fold(rules->counters, rules->max_depth + 1, FOLDED);
  memmove(first, kept, (size_t)(stack->frames + stack->depth - kept) * sizeof *first);
  stack->depth -= FOLDED;
  if (first->kind == RVP_FRAME_TAIL && stack->folded) {
    first->kind = RVP_FRAME_CALL;
    stack->folded--;
  }
}

void rvp_report_birth(struct rvp_rules *rules, struct rvp_newborn newborn) {
  struct rvp_stack *stack = rules->hart->stack;
  rvp_threads_start(rules->counters, newborn);
  stack->entry = newborn.entry;
  stack->thread = rules->counters->hart->stack->thread;
  stack->lane.task = (rules->counters->hart->stack->task + 1) & 0xffffff;
}

void rvp_report_cause(struct rvp_rules *rules, uint32_t trap, bool is_interrupt, uint64_t code) {
  enum { ECALL_FROM_USER = 8, ECALL_FROM_SUPERVISOR = 9 };
  if (!is_interrupt && (code == ECALL_FROM_USER || code == ECALL_FROM_SUPERVISOR))
    rvp_status_note_lower_modes(rules);
  if (code < RVP_CAUSE_CODES)
    rvp_count_cause(rules->counters, trap, (uint32_t)code + (is_interrupt ? RVP_CAUSE_CODES : 0));
}

struct rvp_frame *rvp_push(struct rvp_rules *rules, struct rvp_opening opening) {
  struct rvp_stack *stack = rules->hart->stack;
  bool is_handler = opening.kind == RVP_FRAME_HANDLER && opening.event == RVP_EVENT_CALL;
  struct rvp_counted_entry entry = {.function = opening.function,
                                    .call_site = opening.call_site,
                                    .handler = is_handler ? rules->hart->top->handler : RVP_NONE,
                                    .sp = rules->hart->x[RVP_SP],
                                    .mode = rules->hart->status.mode,
                                    .is_seen = opening.event != RVP_EVENT_FIND &&
                                               opening.event != RVP_EVENT_LOSS,
                                    .is_trap = opening.kind == RVP_FRAME_TRAP,
                                    .starts_task = opening.event == RVP_EVENT_START,
                                    .replaces = opening.replaces};
  if (stack->depth == rules->max_depth + RVP_SPARE_FRAMES) fold_spare_frames(rules, stack);
  rvp_count_push(rules->counters, entry, rules->now);
  if (entry.starts_task) stack->lane.task = (rules->counters->hart->stack->task + 1) & 0xffffff;
  rvp_events_follow_region(rules);

  struct rvp_frame *frame = &stack->frames[stack->depth];
  *frame = (struct rvp_frame){opening.function,    opening.call_site,
                              opening.kind,        .return_address = RVP_UNKNOWN,
                              .start = rules->now, .deepest_shared = INT64_MAX};
  frame->is_shown = stack->is_shown && stack->depth < rules->max_depth &&
                    rvp_counted_top(rules->counters->hart)->is_inside;
  if (frame->is_shown) rvp_events_append(rules, stack, opening.event, stack->depth);
  rvp_open_frame(mover(rules), frame);
  if (entry.starts_task) stack->entry = opening.function;
  if (entry.is_trap && stack->traps++ == 0)
    stack->task_segment = stack->back_segment = stack->segment;
  return frame;
}

void rvp_pop_to(struct rvp_rules *rules, uint32_t depth, enum rvp_closing closing) {
  struct rvp_stack *stack = rules->hart->stack;
  if (depth < rules->max_depth) stack->folded = 0;
  while (stack->depth > depth) {
    const struct rvp_frame *frame = rules->hart->top;
    bool is_trap = frame->kind == RVP_FRAME_TRAP;
    enum rvp_event_kind event = closing == RVP_ABANDONED ? RVP_EVENT_UNWIND
                                : is_trap                ? RVP_EVENT_TRAP_RETURN
                                                         : RVP_EVENT_RETURN;
    stack->traps -= is_trap;
    rvp_count_pop(rules->counters, closing == RVP_COMPLETED, frame->deepest - frame->used,
                  rules->now);
    if (frame->is_shown) rvp_events_append(rules, stack, event, stack->depth - 1);
    rvp_close_frame(mover(rules), stack->depth > 1, shared_depth(rules, frame, frame->deepest));
  }
}

void rvp_return_to(struct rvp_rules *rules, uint32_t depth, enum rvp_closing closing) {
  struct rvp_stack *stack = rules->hart->stack;
  if (depth == stack->depth) return;
  const struct rvp_frame *frame = &stack->frames[depth];
  rvp_rewind_use(mover(rules), frame);
  if (frame->kind == RVP_FRAME_TRAP) stack->pending = frame->pending;
  if (depth == rules->max_depth) stack->folded = 0;
  rvp_pop_to(rules, depth, closing);
}

bool rvp_pop_folded(struct rvp_rules *rules, uint32_t function) {
  struct rvp_stack *stack = rules->hart->stack;
  if (!stack->folded || stack->depth != rules->max_depth + 1) return false;
  if (function == RVP_NONE) function = rvp_bracketed(rules->codes, RVP_UNKNOWN_FRAME);
  rvp_count_rename_top(rules->counters, rules->hart->top->function = function);
  return true;
}

static struct rvp_stack *new_stack(struct rvp_rules *rules) {
  struct rvp_stack *stack = rules->free_stacks;
  if (stack)
    rules->free_stacks = stack->older;
  else
    stack = &rules->stacks[rules->stack_count++];
  size_t first = (size_t)index_of(rules, stack) * (rules->max_depth + RVP_SPARE_FRAMES);
  *stack = (struct rvp_stack){.frames = &rules->frames[first],
                              .lane.stack = index_of(rules, stack) & 0xffffff,
                              .thread = RVP_NONE,
                              .entry = RVP_NONE,
                              .pending = RVP_NOTHING_PENDING};
  return stack;
}

void rvp_switch_task(struct rvp_rules *rules, struct rvp_stack *stack) {
  struct rvp_hart_state *hart = rules->hart;
  hart->stack = stack ? stack : new_stack(rules);
  hart->stack->hart = hart;
  uint32_t depth = hart->stack->depth;
  hart->top = &hart->stack->frames[depth ? depth - 1 : 0];
  rvp_count_switch(rules->counters, index_of(rules, hart->stack), !stack, rules->now);
  hart->stack->lane.hart = hart->index & 0xffff;
  rvp_events_follow_region(rules);
  if (depth > rules->max_depth) depth = rules->max_depth;
  if (depth && hart->stack->frames[depth - 1].is_shown)
    rvp_events_append(rules, hart->stack, RVP_EVENT_SWITCH, depth - 1);
}

void rvp_end_task(struct rvp_rules *rules, struct rvp_stack *stack) {
  rvp_report_open_frames(rules, stack);
  for (; stack->depth; stack->depth--)
    if (stack->frames[stack->depth - 1].is_shown)
      rvp_events_append(rules, stack, RVP_EVENT_UNWIND, stack->depth - 1);
  stack->older = rules->free_stacks;
  rules->free_stacks = stack;
}
