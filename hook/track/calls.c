#include "track/calls.h"

#include "track/frames.h"
#include "track/landings.h"
#include "track/region.h"
#include "track/tasks.h"
#include "track/traps.h"
#include "track/tree.h"

static inline uint32_t function_of(struct rvp_tracker *tracker, const struct rvp_code *code) {
  return code->function != RVP_NONE ? code->function : rvp_code_open_function(tracker, code);
}

/* Code that resets sp and starts over never returns from its calls. An earlier call from the same
 * place with the same sp proves its frame dead. */
static void drop_overwritten_frames(struct rvp_tracker *tracker, uint64_t return_address) {
  struct rvp_stack *stack = tracker->hart->stack;
  uint64_t sp = tracker->hart->x[RVP_SP];
  for (uint32_t index = stack->depth; index-- > 1;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->kind == RVP_FRAME_HANDLER) return;
    if (frame->kind == RVP_FRAME_CALL && frame->sp == sp &&
        frame->return_address == return_address) {
      rvp_stack_return_to(tracker, index, RVP_ABANDONED);
      return;
    }
  }
}

void rvp_calls_call(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  uint64_t return_address = from ? rvp_code_next(from) : RVP_UNKNOWN;
  if (RVP_UNLIKELY(hart->stack->segment != hart->top->segment) && hart->x[RVP_SP] != RVP_UNKNOWN)
    drop_overwritten_frames(tracker, return_address);
  struct rvp_frame *frame = rvp_stack_push(tracker, RVP_FRAME_CALL, function_of(tracker, to),
                                           from ? from->index : RVP_NONE);
  frame->return_address = return_address;
  frame->moves_sp = from && from->instruction.rd == RVP_T0;
  rvp_stack_enter(tracker, RVP_EVENT_CALL);
}

static void reenter(struct rvp_tracker *tracker, uint32_t index, uint32_t call_site) {
  struct rvp_stack *stack = tracker->hart->stack;
  uint32_t function = stack->frames[index].function;
  rvp_region_note_entry(tracker, function);
  if (rvp_region_holds(tracker->hart)) rvp_tree_count_reentry(tracker, stack, function, call_site);
  rvp_stack_pop_to(tracker, index + 1, RVP_COMPLETED);
  if (RVP_UNLIKELY(tracker->observer))
    rvp_stack_tell(tracker, RVP_EVENT_TAIL_CALL, function, index);
}

/* The index of the frame whose place a nested tail call takes, or the depth if there is none. */
static uint32_t replaced_frame(const struct rvp_tracker *tracker, uint32_t function,
                               bool is_indirect) {
  const struct rvp_stack *stack = tracker->hart->stack;
  uint32_t top = stack->depth - 1;
  for (uint32_t index = top; is_indirect && stack->frames[index].kind == RVP_FRAME_TAIL; index--)
    if (stack->frames[index].is_indirect) return index;
  uint8_t shared_marks = tracker->marks[function] & tracker->marks[stack->frames[top].function];
  return shared_marks & RVP_MARK_RESTORE ? top : stack->depth;
}

void rvp_calls_tail_call(struct rvp_tracker *tracker, uint32_t call_site, const struct rvp_code *to,
                         bool is_indirect) {
  struct rvp_stack *stack = tracker->hart->stack;
  uint32_t function = function_of(tracker, to), depth = stack->depth - 1;
  if (!tracker->options->replace_tail_calls) {
    const struct rvp_frame *earlier = rvp_chain_find(tracker->hart->top, function);
    if (earlier) {
      reenter(tracker, (uint32_t)(earlier - stack->frames), call_site);
      return;
    }
    depth = replaced_frame(tracker, function, is_indirect);
  }

  bool replaces = depth < stack->depth;
  const struct rvp_frame model = stack->frames[replaces ? depth : depth - 1];
  if (replaces) rvp_stack_pop_to(tracker, depth, RVP_COMPLETED);
  struct rvp_frame *frame = replaces
                                ? rvp_stack_push(tracker, model.kind, function, model.call_site)
                                : rvp_stack_push(tracker, RVP_FRAME_TAIL, function, call_site);
  rvp_frame_share_return(frame, &model);
  frame->caller = model.caller;
  frame->is_indirect = is_indirect;
  frame->is_inside |= model.is_inside && !(replaces && model.kind == RVP_FRAME_TAIL);
  rvp_stack_enter(tracker, RVP_EVENT_TAIL_CALL);
}

void rvp_calls_resume(struct rvp_tracker *tracker, const struct rvp_code *to) {
  if (!rvp_code_is_in(tracker, to, tracker->hart->top->function) &&
      !rvp_stack_resume_folded(tracker, to->function))
    rvp_calls_tail_call(tracker, RVP_NONE, to, false);
}

/* Beyond --max-depth, a return may be that of a call which was folded away. */
static bool return_in_folded_frame(struct rvp_tracker *tracker, const struct rvp_code *to) {
  struct rvp_stack *stack = tracker->hart->stack;
  uint64_t sp = tracker->hart->x[RVP_SP];
  if (rvp_chain_start(stack) > tracker->max_depth) return false;
  if (sp != RVP_UNKNOWN && sp >= stack->frames[tracker->max_depth].sp) return false;
  rvp_stack_pop_to(tracker, tracker->max_depth + 1, RVP_COMPLETED);
  rvp_stack_resume_folded(tracker, to->function);
  if (sp == RVP_UNKNOWN) stack->folded--;
  return true;
}

/* A called function that has loaded sp and then jumps to an entry is starting a task. */
static bool has_left_its_stack(const struct rvp_hart_state *hart) {
  const struct rvp_frame *top = hart->top;
  return hart->stack->segment != top->segment && !rvp_may_equal(hart->x[RVP_SP], top->sp) &&
         hart->stack->frames[rvp_chain_start(hart->stack)].kind == RVP_FRAME_CALL;
}

/* `jr t0` returns from millicode, but assembly also jumps with it. A boot ROM's is a hand-over. */
static bool may_be_tail_call(const struct rvp_hart_state *hart, const struct rvp_code *jump) {
  return jump->instruction.flow != RVP_FLOW_RETURN ||
         (jump->instruction.rs1 == RVP_T0 && !rvp_tasks_is_unrooted(hart));
}

static void jump_through_register(struct rvp_tracker *tracker, const struct rvp_code *from,
                                  const struct rvp_code *to) {
  struct rvp_hart_state *hart = tracker->hart;
  bool is_return = from->instruction.flow == RVP_FLOW_RETURN;
  if (RVP_UNLIKELY(hart->stack->folded) && is_return && return_in_folded_frame(tracker, to)) return;
  if (rvp_calls_is_return(hart, to->pc)) {
    rvp_stack_return_to(tracker, rvp_chain_start(hart->stack), RVP_COMPLETED);
    rvp_calls_resume(tracker, to);
  } else if (may_be_tail_call(hart, from) && rvp_code_is_entry(tracker, to) &&
             !has_left_its_stack(hart)) {
    rvp_calls_tail_call(tracker, from->index, to, true);
  } else if (is_return || to->is_entry || !rvp_code_is_in(tracker, to, hart->top->function)) {
    rvp_land(tracker, from, to);
  }
}

/* Without symbols, a tail call shows only by its target having been called before. */
static bool jumps_to_unnamed_function(const struct rvp_tracker *tracker,
                                      const struct rvp_code *from, const struct rvp_code *to) {
  if (from->instruction.flow != RVP_FLOW_JUMP || to->function != RVP_NONE) return false;
  uint32_t function = rvp_unnamed_at(tracker, to->pc);
  return function != RVP_NONE && function != tracker->hart->top->function;
}

void rvp_calls_transfer(struct rvp_tracker *tracker, const struct rvp_code *from,
                        const struct rvp_code *to) {
  bool falls_through = to->pc == rvp_code_next(from);
  switch (from->instruction.flow) {
  case RVP_FLOW_CALL:
    if (falls_through && !to->is_entry) break;
    rvp_calls_call(tracker, from, to);
    return;
  case RVP_FLOW_OPAQUE:
    if ((falls_through || to->pc == from->pc + 2) && to->pc != tracker->hart->top->return_address)
      break;
    tracker->doubts.opaque_jumps++;
    jump_through_register(tracker, from, to);
    return;
  case RVP_FLOW_RETURN:
  case RVP_FLOW_INDIRECT:
    if (falls_through && from->instruction.may_be_plain) break;
    jump_through_register(tracker, from, to);
    return;
  case RVP_FLOW_TRAP_RETURN: rvp_traps_return(tracker, to); return;
  default: break;
  }
  if (!rvp_code_is_in(tracker, to, tracker->hart->top->function) ||
      jumps_to_unnamed_function(tracker, from, to))
    rvp_calls_tail_call(tracker, from->index, to, false);
}
