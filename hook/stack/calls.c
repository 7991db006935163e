#include "stack/flow.h"
#include "stack/landings.h"
#include "stack/tasks.h"
#include "stack/traps.h"

enum rvp_transfer rvp_calls_call(struct rvp_rules *rules, const struct rvp_code *from,
                                 const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  uint64_t return_address = from ? rvp_code_next(from) : RVP_UNKNOWN;
  bool links_itself = from && from->instruction.links_itself;
  if (links_itself && hart->x[from->instruction.rd] != return_address) return_address = from->pc;
  const struct rvp_frame *over = rvp_calls_overwritten(hart, return_address);
  if (over && RVP_RULE("overwritten call"))
    rvp_return_to(rules, (uint32_t)(over - hart->stack->frames), RVP_ABANDONED);
  else
    rvp_doubt_if(rules->doubts, RVP_DOUBT_STACK_GROWS, over);
  struct rvp_opening opening = {RVP_FRAME_CALL, RVP_EVENT_CALL,
                                rvp_function_called(rules->codes, to),
                                .call_site = from ? from->index : RVP_NONE};
  struct rvp_frame *frame = rvp_push(rules, opening);
  frame->return_address = return_address;
  frame->is_millicode = from && from->instruction.rd == RVP_T0 && RVP_RULE("millicode");
  return over || links_itself ? RVP_TRANSFER_OTHER : RVP_TRANSFER_CALL;
}

/* The frame whose place a tail call takes, or NULL if it stands on top. */
static const struct rvp_frame *replaced_frame(const struct rvp_rules *rules, uint32_t function,
                                              bool is_indirect) {
  const struct rvp_frame *top = rules->hart->top;
  if (rules->replaces_tail_calls) return top;
  const struct rvp_frame *indirect = is_indirect ? rvp_calls_indirect_tail(rules->hart) : NULL;
  const struct rvp_function_facts *facts = rules->codes->facts;
  return indirect                                                        ? indirect
         : facts[function].is_restore && facts[top->function].is_restore ? top
                                                                         : NULL;
}

enum rvp_transfer rvp_calls_tail_call(struct rvp_rules *rules, uint32_t call_site,
                                      const struct rvp_code *to, bool is_indirect) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_stack *stack = hart->stack;
  struct rvp_opening opening = {RVP_FRAME_TAIL, RVP_EVENT_TAIL_CALL,
                                rvp_function_reached(rules->codes, to), .call_site = call_site};
  if (!rules->replaces_tail_calls && rvp_chain_find(hart, opening.function) &&
      RVP_RULE("re-entry")) {
    /* It counts as a call, and then runs in the earlier frame, so that the chain stays bounded. */
    rvp_push(rules, opening);
    rvp_pop_to(rules, stack->depth - 1, RVP_ABANDONED);
    const struct rvp_frame *earlier =
        rvp_chain_find(hart, opening.function); /* NULL if it was folded. */
    rvp_pop_to(rules, earlier ? (uint32_t)(earlier - stack->frames) + 1 : stack->depth,
               RVP_COMPLETED);
    rvp_calls_resume(rules, to);
    return RVP_TRANSFER_REENTRY;
  }
  struct rvp_frame model = *hart->top;
  const struct rvp_frame *replaced = replaced_frame(rules, opening.function, is_indirect);
  if (replaced) {
    model = *replaced;
    opening = (struct rvp_opening){model.kind, RVP_EVENT_TAIL_CALL, opening.function,
                                   model.call_site, model.kind != RVP_FRAME_TAIL};
    rvp_pop_to(rules, (uint32_t)(replaced - stack->frames), RVP_COMPLETED);
  }
  struct rvp_frame *frame = rvp_push(rules, opening);
  rvp_calls_share_return(frame, &model);
  frame->is_jumped_to = true;
  frame->is_indirect = is_indirect;
  return replaced ? RVP_TRANSFER_OTHER : RVP_TRANSFER_TAIL_CALL;
}

void rvp_calls_resume(struct rvp_rules *rules, const struct rvp_code *to) {
  if (rvp_code_is_in(rules->codes, to, rules->hart->top->function) ||
      rvp_pop_folded(rules, to->function))
    return;
  /* With tail calls replaced, a function that linked by hand has left the stack. */
  bool is_plausible = to->is_entry || to->label != RVP_NONE || to->function == RVP_NONE ||
                      rules->replaces_tail_calls;
  rvp_doubt_if(rules->doubts, RVP_DOUBT_FROM_NOWHERE, !is_plausible);
  rvp_calls_tail_call(rules, RVP_NONE, to, false);
}

/* Beyond --max-depth, a return may be that of a call which was folded away. */
static bool return_in_folded_frame(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_stack *stack = rules->hart->stack;
  uint64_t sp = rules->hart->x[RVP_SP];
  if (!stack->folded || rvp_chain_start(rules->hart) > rules->max_depth) return false;
  if (sp != RVP_UNKNOWN && sp >= stack->frames[rules->max_depth].sp) return false;
  rvp_pop_to(rules, rules->max_depth + 1, RVP_COMPLETED);
  rvp_pop_folded(rules, to->function);
  if (sp == RVP_UNKNOWN) stack->folded--;
  return true;
}

/* An RTOS may jump to its scheduler from a task or from a handler, and come back to neither. */
static bool jump_to_scheduler(struct rvp_rules *rules, const struct rvp_code *from,
                              const struct rvp_code *to) {
  bool is_in_trap = rules->hart->stack->traps;
  if (is_in_trap && from->instruction.flow != RVP_FLOW_RETURN && rvp_traps_jump_back(rules, to))
    return true;
  if (!(is_in_trap || rvp_calls_has_other_sp(rules->hart)) ||
      !rvp_code_is_scheduler(rules->codes, to) || !RVP_RULE("scheduler"))
    return false;
  rules->codes->facts[to->function].is_scheduler = true;
  if (rvp_chain_first(rules->hart)->kind == RVP_FRAME_ROOT)
    rvp_tasks_clear(rules); /* With no call open, the task has nothing to come back to. */
  else
    rvp_tasks_switch_to_new(rules, is_in_trap);
  rvp_tasks_start(rules, to);
  return true;
}

/* `jr t0` returns from millicode, but assembly also jumps with it, and a boot ROM hands over with
 * it. Nameless code, such as generated code, is entered wherever named code jumps to it. */
static bool may_be_tail_call(const struct rvp_rules *rules, const struct rvp_code *jump,
                             const struct rvp_code *to) {
  if (!rvp_code_is_entry(rules->codes, to))
    return jump->instruction.flow == RVP_FLOW_INDIRECT && to->function == RVP_NONE &&
           jump->function != RVP_NONE;
  return jump->instruction.flow != RVP_FLOW_RETURN ||
         (jump->instruction.rs1 == RVP_T0 && !rvp_tasks_is_unrooted(rules->hart));
}

static enum rvp_transfer jump_through_register(struct rvp_rules *rules, const struct rvp_code *from,
                                               const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  bool is_return = from->instruction.flow == RVP_FLOW_RETURN;
  if (is_return && return_in_folded_frame(rules, to)) return RVP_TRANSFER_OTHER;
  if (rvp_calls_is_return(hart, to->pc)) {
    if (RVP_RULE("return")) rvp_return_to(rules, rvp_chain_start(hart), RVP_COMPLETED);
    bool is_home = rvp_code_is_in(rules->codes, to, hart->top->function);
    rvp_calls_resume(rules, to);
    return is_home ? RVP_TRANSFER_RETURN : RVP_TRANSFER_OTHER;
  }
  bool stays = rvp_code_is_in(rules->codes, to, hart->top->function);
  const struct rvp_code *call = stays && is_return ? rvp_code_before(rules->codes, to->pc) : NULL;
  if ((call && call->calls_inward) || (!stays && jump_to_scheduler(rules, from, to)))
    return RVP_TRANSFER_OTHER;
  if (may_be_tail_call(rules, from, to) && !rvp_calls_left_stack(hart) &&
      RVP_RULE("indirect tail call"))
    return rvp_calls_tail_call(rules, from->index, to, true);
  if (!is_return && !to->is_entry && stays) return RVP_TRANSFER_LOCAL_JUMP;
  rvp_land(rules, from, to);
  return RVP_TRANSFER_OTHER;
}

/* A direct jump, a branch, or just the next instruction. */
static enum rvp_transfer go_directly(struct rvp_rules *rules, const struct rvp_code *from,
                                     const struct rvp_code *to) {
  uint32_t function = rules->hart->top->function;
  /* Without a function symbol, a tail call shows only by its target having been called before. */
  bool may_be_called = from->instruction.flow == RVP_FLOW_JUMP &&
                       (to->function == RVP_NONE || to->label != RVP_NONE);
  uint32_t called = may_be_called ? rvp_function_at(rules->codes, to) : RVP_NONE;
  if (rvp_code_is_in(rules->codes, to, function) && (called == RVP_NONE || called == function)) {
    if (to->label != RVP_NONE && !rules->codes->facts[to->label].visitor)
      rules->codes->facts[to->label].visitor = function + 1;
    return may_be_called ? RVP_TRANSFER_LOCAL_JUMP : RVP_TRANSFER_STAY;
  }
  if (jump_to_scheduler(rules, from, to) || !RVP_RULE("tail call")) return RVP_TRANSFER_OTHER;
  return rvp_calls_tail_call(rules, from->index, to, false);
}

/* The frame of the function that ran into this label by itself, if only inner labels were called
 * since; else NULL. A `jal` back to such a label is that function's loop. */
static const struct rvp_frame *looping_frame(const struct rvp_rules *rules,
                                             const struct rvp_code *to) {
  const struct rvp_function_facts *label = &rules->codes->facts[to->label];
  const struct rvp_frame *frame = rules->hart->top;
  while (frame->function + 1 != label->visitor && frame->kind == RVP_FRAME_CALL &&
         rvp_is_inner_function(rules->codes, frame->function))
    frame--;
  return frame->function + 1 == label->visitor && !label->host && RVP_RULE("linking loop") ? frame
                                                                                           : NULL;
}

/* Assembly also links where it only means to jump, and memset to run its own tail. */
static enum rvp_transfer jump_and_link(struct rvp_rules *rules, const struct rvp_code *from,
                                       const struct rvp_code *to) {
  const struct rvp_stack *stack = rules->hart->stack;
  bool is_inward = !to->is_entry && to->function == from->function && to->function != RVP_NONE;
  const struct rvp_frame *looping =
      is_inward && to->label != RVP_NONE && to->pc <= from->pc ? looping_frame(rules, to) : NULL;
  if (looping || (is_inward && to->label == RVP_NONE && RVP_RULE("call within a function"))) {
    if (looping) rvp_return_to(rules, (uint32_t)(looping - stack->frames) + 1, RVP_ABANDONED);
    rvp_code_learn_inward_call(from);
    return RVP_TRANSFER_OTHER;
  }
  if (stack->traps && rvp_code_is_scheduler(rules->codes, to) && rvp_traps_jump_back(rules, to))
    return RVP_TRANSFER_OTHER;
  return rvp_calls_call(rules, from, to);
}

/* A trap between an auipc and its jalr nearly always puts the register back. */
static bool has_other_base(const struct rvp_hart_state *hart, const struct rvp_code *jalr) {
  uint64_t base = rvp_register(hart, jalr->instruction.rs1);
  uint64_t target = rvp_code_wrap(jalr, base + (uint64_t)(int64_t)jalr->instruction.immediate);
  return base != RVP_UNKNOWN && rvp_home(hart, target & ~(uint64_t)1) != jalr->target;
}

enum rvp_transfer rvp_calls_transfer(struct rvp_rules *rules, const struct rvp_code *from,
                                     const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  bool falls_through = to->pc == rvp_code_next(from);
  enum rvp_flow flow = from->instruction.flow;
  if (rvp_code_jumps_to(from, to->pc)) {
    hart->taken = (struct rvp_jump){from->index, hart->top->function};
    hart->taken_to = to->index;
  }
  if (to->is_paired && !falls_through && (flow != RVP_FLOW_TRAP_RETURN || has_other_base(hart, to)))
    rvp_code_learn_unpaired(rules->codes, to);
  if (!falls_through && to->pc != from->target && rvp_flow_has_linked(hart, from))
    flow = RVP_FLOW_CALL;
  switch (flow) {
  case RVP_FLOW_CALL:
    if ((falls_through && !to->is_entry) || !RVP_RULE("call")) break;
    return jump_and_link(rules, from, to);
  case RVP_FLOW_OPAQUE:
    if ((falls_through || to->pc == from->pc + 2) && to->pc != hart->top->return_address) break;
    rvp_doubt_if(rules->doubts, RVP_DOUBT_UNSEEN_CODE, true);
    return jump_through_register(rules, from, to);
  case RVP_FLOW_RETURN:
  case RVP_FLOW_INDIRECT:
    if (falls_through && from->instruction.may_be_plain && !rvp_calls_is_return(hart, to->pc))
      break;
    return jump_through_register(rules, from, to);
  case RVP_FLOW_CUSTOM:
    if (!rvp_may_return_from_trap(&from->instruction) || !rvp_traps_struck_at(rules, to) ||
        !RVP_RULE("vendor trap return"))
      break;
    rvp_traps_return(rules, to);
    return RVP_TRANSFER_OTHER;
  case RVP_FLOW_TRAP_RETURN:
    if (!RVP_RULE("trap return")) break;
    rvp_traps_return(rules, to);
    return RVP_TRANSFER_OTHER;
  default: break;
  }
  return go_directly(rules, from, to);
}
