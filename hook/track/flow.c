#include "track/flow.h"

#include "track/calls.h"
#include "track/landings.h"
#include "track/tasks.h"
#include "track/traps.h"
#include "track/vectors.h"

/* With its operands unknown, a branch that can reach an ecall is taken to have done so. */
static uint64_t branch_target(const struct rvp_tracker *tracker, const struct rvp_code *branch) {
  uint64_t rs1 = rvp_register(tracker->hart, branch->instruction.rs1);
  uint64_t rs2 = rvp_register(tracker->hart, branch->instruction.rs2);
  uint64_t next = rvp_code_next(branch);
  if (rs1 != RVP_UNKNOWN && rs2 != RVP_UNKNOWN && branch->xlen)
    return rvp_branch_taken(&branch->instruction, rs1, rs2, branch->xlen) ? branch->target : next;
  if (rvp_code_peek(tracker, next).flow == RVP_FLOW_ECALL) return next;
  return rvp_code_peek(tracker, branch->target).flow == RVP_FLOW_ECALL ? branch->target
                                                                       : RVP_UNKNOWN;
}

uint64_t rvp_flow_likely_pc(const struct rvp_tracker *tracker, const struct rvp_code *from) {
  const struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_instruction *instruction = &from->instruction;
  switch (instruction->flow) {
  case RVP_FLOW_BRANCH: return branch_target(tracker, from);
  case RVP_FLOW_TRAP_RETURN: return hart->epc[instruction->level];
  case RVP_FLOW_OPAQUE: return RVP_UNKNOWN;
  case RVP_FLOW_JUMP:
  case RVP_FLOW_CALL:
  case RVP_FLOW_INDIRECT:
  case RVP_FLOW_RETURN: break;
  default: return rvp_code_next(from);
  }
  if (instruction->may_be_plain) return RVP_UNKNOWN;
  uint64_t target = rvp_flow_jump_target(hart, from), caller = hart->top->return_address;
  bool returns = instruction->flow == RVP_FLOW_RETURN && rvp_calls_is_return(hart, caller);
  return target == RVP_UNKNOWN && returns ? caller : target;
}

static inline bool can_lead_to(const struct rvp_tracker *tracker, const struct rvp_code *from,
                               const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_instruction *instruction = &from->instruction;
  bool falls_through = to->pc == rvp_code_next(from);
  uint64_t target = RVP_UNKNOWN;
  switch (instruction->flow) {
  case RVP_FLOW_BRANCH: return falls_through || to->pc == from->target;
  case RVP_FLOW_RETURN:
    if (rvp_calls_is_return(hart, to->pc)) return true;
    target = rvp_flow_jump_target(hart, from);
    if (target == RVP_UNKNOWN && !tracker->has_sp && rvp_vectors_suspect(tracker, to)) return false;
    break;
  case RVP_FLOW_JUMP:
  case RVP_FLOW_CALL:
  case RVP_FLOW_INDIRECT: target = rvp_flow_jump_target(hart, from); break;
  case RVP_FLOW_TRAP_RETURN: target = hart->epc[instruction->level]; break;
  case RVP_FLOW_OPAQUE: break;
  case RVP_FLOW_ECALL:
  case RVP_FLOW_EBREAK: return falls_through && !rvp_vectors_hold(tracker, to->pc);
  default: return falls_through;
  }
  return to->pc == target || (falls_through && instruction->may_be_plain) ||
         (target == RVP_UNKNOWN && !rvp_vectors_hold(tracker, to->pc));
}

/* A run may begin in a boot ROM, in a vector table, or anywhere if its log starts late. */
static void begin(struct rvp_tracker *tracker, const struct rvp_code *first) {
  if (first->is_reset || first->is_entry)
    rvp_tasks_start(tracker, first);
  else if (first->function != RVP_NONE && first->instruction.flow == RVP_FLOW_JUMP &&
           rvp_image_place(tracker->image, first->target).symbol != first->function)
    rvp_stack_push(tracker, RVP_FRAME_ROOT, first->function, RVP_NONE);
  else
    rvp_tasks_start_unknown(tracker, first);
}

static void restart(struct rvp_tracker *tracker, const struct rvp_code *first) {
  rvp_tasks_clear(tracker);
  begin(tracker, first);
}

void rvp_flow_reach(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to) {
  if (RVP_UNLIKELY(to->is_reset))
    restart(tracker, to);
  else
    rvp_calls_transfer(tracker, from, to);
}

/* What was lost is most often one instruction, and at worst the call that leads here. */
static void follow_gap(struct rvp_tracker *tracker, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  if (rvp_calls_is_return(hart, to->pc)) {
    rvp_stack_return_to(tracker, rvp_chain_start(hart->stack), RVP_COMPLETED);
    rvp_calls_resume(tracker, to);
  } else if (rvp_traps_wait_at(tracker, to) && to->function != hart->top->function) {
    rvp_traps_return(tracker, to);
  } else if (rvp_code_is_entry(tracker, to)) {
    rvp_calls_call(tracker, NULL, to);
  } else if (!rvp_code_is_in(tracker, to, hart->top->function)) {
    rvp_land(tracker, NULL, to);
  }
}

/* Where no symbol says that both lie in one function, only a short way back is a loop. */
static bool is_hardware_loop(const struct rvp_code *from, const struct rvp_code *to) {
  enum { LONGEST_UNNAMED_LOOP = 64 };
  enum rvp_flow flow = from->instruction.flow;
  return (flow == RVP_FLOW_NEXT || flow == RVP_FLOW_CUSTOM) && to->function == from->function &&
         to->pc <= from->pc &&
         (to->function != RVP_NONE || from->pc - to->pc <= LONGEST_UNNAMED_LOOP);
}

/* A pc that the last instruction cannot lead to, and that nothing marks as a vector. False if it
 * must be a trap all the same. */
static bool explain(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  enum rvp_flow flow = from->instruction.flow;
  if (hart->after_gap) {
    follow_gap(tracker, to);
  } else if (hart->trapped || flow == RVP_FLOW_ECALL || flow == RVP_FLOW_EBREAK) {
    /* A debugger or the testbench served it, if the next instruction follows. */
    if (to->pc != rvp_code_next(from)) return false;
    rvp_calls_resume(tracker, to);
  } else if (rvp_traps_wait_at(tracker, to) ||
             (flow == RVP_FLOW_CUSTOM && hart->stack->traps && !is_hardware_loop(from, to))) {
    rvp_traps_return(tracker, to);
  } else if (to->pc == hart->first_pc && to->function != from->function) {
    restart(tracker, to);
  } else {
    return is_hardware_loop(from, to);
  }
  return true;
}

void rvp_flow_follow(struct rvp_tracker *tracker, const struct rvp_code *from,
                     const struct rvp_code *to, uint32_t flags) {
  struct rvp_hart_state *hart = tracker->hart;
  bool is_marked = flags & RVPROF_INTR;
  if (RVP_UNLIKELY(!from)) {
    hart->first_pc = to->pc;
    begin(tracker, to);
  } else if (RVP_UNLIKELY(to->is_reset)) {
    restart(tracker, to);
  } else if (!is_marked && !hart->trapped && can_lead_to(tracker, from, to) &&
             !(hart->after_gap && from->instruction.flow == RVP_FLOW_OPAQUE)) {
    rvp_calls_transfer(tracker, from, to);
  } else if (is_marked || rvp_vectors_hold(tracker, to->pc) || !explain(tracker, from, to)) {
    rvp_traps_enter(tracker, from, to, is_marked);
  }
}
