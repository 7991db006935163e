#include "stack/flow.h"

#include "code/scan.h"
#include "stack/landings.h"
#include "stack/processes.h"
#include "stack/status.h"
#include "stack/tasks.h"
#include "stack/traps.h"
#include "stack/vectors.h"

/* With its operands unknown, a branch that can reach an ecall is taken to have done so. */
static uint64_t branch_target(const struct rvp_rules *rules, const struct rvp_code *branch) {
  uint64_t rs1 = rvp_register(rules->hart, branch->instruction.rs1);
  uint64_t rs2 = rvp_register(rules->hart, branch->instruction.rs2);
  uint64_t next = rvp_code_next(branch);
  if (rs1 != RVP_UNKNOWN && rs2 != RVP_UNKNOWN && branch->xlen)
    return rvp_branch_taken(&branch->instruction, rs1, rs2, branch->xlen) ? branch->target : next;
  if (rvp_scan_peek(rules->image, next).flow == RVP_FLOW_ECALL) return next;
  return rvp_scan_peek(rules->image, branch->target).flow == RVP_FLOW_ECALL ? branch->target
                                                                            : RVP_UNKNOWN;
}

uint64_t rvp_flow_likely_pc(const struct rvp_rules *rules, const struct rvp_code *from) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_instruction *instruction = &from->instruction;
  if (hart->next_pc != RVP_UNKNOWN) return rvp_home(hart, hart->next_pc);
  if (rvp_flow_has_linked(hart, from)) return RVP_UNKNOWN;
  switch (instruction->flow) {
  case RVP_FLOW_BRANCH: return branch_target(rules, from);
  case RVP_FLOW_CUSTOM: return instruction->may_branch ? RVP_UNKNOWN : rvp_code_next(from);
  case RVP_FLOW_TRAP_RETURN: return rvp_home(hart, hart->epc[instruction->level]);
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

static inline bool can_lead_to(const struct rvp_rules *rules, const struct rvp_code *from,
                               const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_instruction *instruction = &from->instruction;
  bool falls_through = to->pc == rvp_code_next(from);
  uint64_t target = RVP_UNKNOWN;
  switch (instruction->flow) {
  case RVP_FLOW_BRANCH: return falls_through || to->pc == from->target;
  case RVP_FLOW_RETURN:
    if (rvp_calls_is_return(hart, to->pc)) return true;
    target = rvp_flow_jump_target(hart, from);
    if (target == RVP_UNKNOWN && !rules->has_sp && rvp_vectors_suspect(rules, to)) return false;
    if (target == RVP_UNKNOWN && instruction->rs1 != RVP_T0 &&
        (to->is_reset || to->pc == hart->first_pc))
      return false;
    break;
  case RVP_FLOW_JUMP:
  case RVP_FLOW_CALL:
  case RVP_FLOW_INDIRECT: target = rvp_flow_jump_target(hart, from); break;
  case RVP_FLOW_TRAP_RETURN: target = rvp_flow_likely_pc(rules, from); break;
  case RVP_FLOW_OPAQUE: break;
  case RVP_FLOW_ECALL:
  case RVP_FLOW_EBREAK: return falls_through && !rvp_vectors_hold(rules, to->pc);
  case RVP_FLOW_CUSTOM:
    return falls_through || (to->pc == from->target && RVP_RULE("vendor branch"));
  default: return falls_through;
  }
  return to->pc == target || (falls_through && instruction->may_be_plain) ||
         (target == RVP_UNKNOWN && !rvp_vectors_hold(rules, to->pc));
}

/* A run may begin in a boot ROM, in a vector table, or anywhere if its log starts late. */
static void begin(struct rvp_rules *rules, const struct rvp_code *first) {
  if (first->is_reset)
    rules->codes->facts[rvp_function_reached(rules->codes, first)].has_booted = true;
  if (first->is_reset || first->is_entry)
    rvp_tasks_start(rules, first);
  else if (first->function != RVP_NONE && first->instruction.flow == RVP_FLOW_JUMP &&
           rvp_image_place(rules->image, first->target).symbol != first->function)
    rvp_push(rules, (struct rvp_opening){RVP_FRAME_ROOT, RVP_EVENT_FIND, first->function,
                                         .call_site = RVP_NONE});
  else
    rvp_tasks_start_unknown(rules, first, false);
}

static void restart(struct rvp_rules *rules, const struct rvp_code *first) {
  rvp_tasks_clear(rules);
  begin(rules, first);
}

static void reset(struct rvp_rules *rules, const struct rvp_code *first) {
  restart(rules, first);
  rvp_status_reset(rules->hart);
  rules->hart->root = 0;
  rules->hart->was_reset = true;
}

static bool has_booted(const struct rvp_rules *rules, const struct rvp_code *entry) {
  uint32_t function =
      entry->function != RVP_NONE ? entry->function : rvp_function_at(rules->codes, entry);
  return function != RVP_NONE && rules->codes->facts[function].has_booted;
}

/* Without ENTRY or _start, a linker takes the first byte of .text for the entry point, whatever
 * lies there. So a jump to it starts the program only if it is start-up code, or is how the run
 * came into that ELF. */
static bool hands_over(struct rvp_rules *rules, const struct rvp_code *from,
                       const struct rvp_code *to) {
  enum rvp_flow flow = from->instruction.flow;
  enum rvp_manner manner = rvp_scan_manner(rules->image, to->pc);
  if (!RVP_RULE("ordinary entry point")) return true;
  if (flow == RVP_FLOW_TRAP_RETURN && rvp_traps_wait_at(rules, to)) return false;
  if (manner == RVP_LOADS_SP) return true;
  bool is_ordinary = flow == RVP_FLOW_CALL
                         ? manner == RVP_RETURNS
                         : from->function == to->function && to->function != RVP_NONE;
  if (has_booted(rules, to)) return !is_ordinary;
  if (!is_ordinary && flow != RVP_FLOW_CALL && rvp_tasks_is_unrooted(rules->hart)) return true;
  uint32_t file = rvp_image_place(rules->image, to->pc).file;
  if (file != rvp_image_place(rules->image, from->pc).file &&
      (!is_ordinary || file == RVP_NONE || rules->codes->matches[file].ran <= 1))
    return true;
  rvp_code_learn_no_reset(to);
  return false;
}

enum rvp_transfer rvp_flow_reach(struct rvp_rules *rules, const struct rvp_code *from,
                                 const struct rvp_code *to) {
  if (rvp_user_root(rules->hart)) return rvp_processes_reach(rules, from, to);
  if (!to->is_reset || !RVP_RULE("hand-over") || !hands_over(rules, from, to))
    return rvp_calls_transfer(rules, from, to);
  restart(rules, to);
  return RVP_TRANSFER_OTHER;
}

/* Whether the core was reset, given that the latest instruction does not lead to `to`. */
static bool is_reset(const struct rvp_rules *rules, const struct rvp_code *to) {
  if (!to->is_reset || !RVP_RULE("reset") || rvp_tag_of(to->pc)) return false;
  return has_booted(rules, to) || !(rules->arrival.is_marked || rvp_vectors_hold(rules, to->pc) ||
                                    rvp_scan_manner(rules->image, to->pc) == RVP_RETURNS);
}

/* What was lost is most often one instruction, and at worst the call that leads here. */
static void follow_gap(struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  if (rvp_calls_is_return(hart, to->pc)) {
    rvp_return_to(rules, rvp_chain_start(rules->hart), RVP_COMPLETED);
    rvp_calls_resume(rules, to);
  } else if (rvp_traps_wait_at(rules, to) && to->function != hart->top->function) {
    rvp_traps_return(rules, to);
  } else if (rvp_code_is_entry(rules->codes, to)) {
    rvp_calls_call(rules, NULL, to);
  } else if (!rvp_code_is_in(rules->codes, to, hart->top->function)) {
    rvp_land(rules, NULL, to);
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

/* Whether an instruction that rvprof cannot decode, or has misread, has jumped to `to`. */
static bool follow_unknown_jump(struct rvp_rules *rules, const struct rvp_code *from,
                                const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_instruction *instruction = &from->instruction;
  bool is_custom = instruction->flow == RVP_FLOW_CUSTOM;
  bool is_callee = rvp_code_is_entry(rules->codes, to) && !rvp_vectors_suspect(rules, to);
  bool stays = to->function == from->function && to->function != RVP_NONE && to->label == RVP_NONE;
  if (RVP_RULE("vendor call") &&
      (rvp_flow_has_linked(hart, from) ||
       (is_custom && instruction->rd == RVP_RA && hart->x[RVP_RA] == RVP_UNKNOWN && is_callee))) {
    rvp_calls_call(rules, from, to);
  } else if ((is_callee || stays || rvp_calls_is_return(hart, to->pc)) &&
             RVP_RULE("Zcmp by evidence") && rvp_code_learn_zcm_jump(rules->codes, from)) {
    rvp_calls_transfer(rules, from, to);
  } else {
    return is_custom && stays && !rvp_traps_struck_at(rules, to) && RVP_RULE("vendor branch");
  }
  return true;
}

/* A pc that the last instruction cannot lead to, and that nothing marks as a vector. False if it
 * must be a trap all the same. */
static bool explain(struct rvp_rules *rules, const struct rvp_code *from,
                    const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  enum rvp_flow flow = from->instruction.flow;
  if (hart->is_after_gap) {
    follow_gap(rules, to);
  } else if (hart->has_trapped || flow == RVP_FLOW_ECALL || flow == RVP_FLOW_EBREAK) {
    /* A debugger or the testbench served it, if the next instruction follows. */
    if (to->pc != rvp_code_next(from)) return false;
    rvp_calls_resume(rules, to);
  } else if (follow_unknown_jump(rules, from, to)) {
    return true;
  } else if ((rvp_traps_wait_at(rules, to) ||
              (rvp_may_return_from_trap(&from->instruction) && hart->stack->traps &&
               !is_hardware_loop(from, to))) &&
             RVP_RULE("vendor trap return")) {
    rvp_traps_return(rules, to);
  } else if (to->pc == hart->first_pc && to->function != from->function && RVP_RULE("reset")) {
    reset(rules, to);
  } else {
    return is_hardware_loop(from, to) && RVP_RULE("hardware loop");
  }
  return true;
}

enum rvp_transfer rvp_flow_follow(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  const struct rvp_code *from = hart->latest;
  bool is_marked = rules->arrival.is_marked;
  if (!from) {
    hart->first_pc = to->pc;
    rvp_status_reset(hart);
    rvp_switch_task(rules, NULL);
    begin(rules, to);
    hart->status.is_assumed = !to->is_reset;
  } else if (!is_marked && !hart->has_trapped && can_lead_to(rules, from, to) &&
             !(hart->is_after_gap && from->instruction.flow == RVP_FLOW_OPAQUE)) {
    return rvp_flow_reach(rules, from, to);
  } else if (is_reset(rules, to)) {
    reset(rules, to);
  } else if (is_marked || rvp_vectors_hold(rules, to->pc) || !explain(rules, from, to)) {
    if (RVP_RULE("trap")) rvp_traps_enter(rules, from, to);
  }
  return RVP_TRANSFER_OTHER;
}

/* Later records at one pc are micro-operations, unless the instruction jumps to itself or is the
 * whole of a hardware loop. Of the Zcmp instructions, only a cm.popret can really repeat. */
bool rvp_flow_continues(struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_code *from = hart->latest;
  if (!from || from->pc != to->pc || hart->has_trapped || rules->arrival.is_marked ||
      !RVP_RULE("micro-operations"))
    return false;
  unsigned expected = from->instruction.micro_operations;
  bool has_ended = !rules->repeats_words || hart->micro_operations + 1 >= expected;
  if (from->instruction.flow == RVP_FLOW_RETURN && rvp_calls_is_return(hart, to->pc) && has_ended &&
      RVP_RULE("return to itself"))
    return false;
  bool repeats_word = from->reported == to->reported;
  if (repeats_word && !expected) return false;
  rvp_code_learn_micro_operation(rules->codes, from);
  rvp_code_learn_micro_operation(rules->codes, to);
  rules->codes->has_changed |= repeats_word && !rules->repeats_words;
  rules->repeats_words |= repeats_word;
  return true;
}
