/* The ways in which a trap ends. */
#include "code/scan.h"
#include "stack/calls.h"
#include "stack/landings.h"
#include "stack/registers.h"
#include "stack/status.h"
#include "stack/tasks.h"
#include "stack/traps.h"
#include "stack/vectors.h"

/* Whether `to` lies where the trap at this index struck. */
static bool interrupted_here(const struct rvp_rules *rules, uint32_t trap,
                             const struct rvp_code *to) {
  const struct rvp_frame *frame = &rules->hart->stack->frames[trap];
  if (to->pc == frame->return_address || frame->pending.exception != RVP_NONE) return true;
  if (frame->pending.has_jump && rvp_code_is_entry(rules->codes, to)) return true;
  if (frame->pending.has_jump && trap > 0 && to->pc == frame[-1].return_address) return true;
  return trap > 0 && rvp_code_is_in(rules->codes, to, frame[-1].function);
}

bool rvp_traps_wait_at(const struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  return trap != RVP_NONE && rvp_may_equal(hart->x[RVP_SP], hart->stack->frames[trap].sp) &&
         interrupted_here(rules, trap, to);
}

bool rvp_traps_struck_at(const struct rvp_rules *rules, const struct rvp_code *to) {
  if (!rvp_traps_wait_at(rules, to)) return false;
  const struct rvp_stack *stack = rules->hart->stack;
  return to->pc == stack->frames[rvp_innermost_trap(stack)].return_address ||
         !rvp_code_is_in(rules->codes, to, rules->hart->top->function);
}

bool rvp_traps_jump_back(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  struct rvp_stack *stack = hart->stack;
  uint32_t trap = rvp_innermost_trap(stack);
  uint64_t sp = hart->x[RVP_SP];
  uint32_t function = rvp_is_inner_function(rules->codes, to->label) ? to->label : to->function;
  bool is_scheduler = rvp_code_is_scheduler(rules->codes, to);
  if (hart->latest->pc == stack->frames[trap].vector && !is_scheduler)
    return false; /* A table's slot. */
  /* A function that the handler called may well end in the one that was interrupted. */
  if (!is_scheduler && (sp == RVP_UNKNOWN || rvp_chain_start(rules->hart) != trap + 1))
    return false;
  for (uint32_t index = trap; index > 0 && RVP_RULE("jump out of a handler"); index--) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame[-1].function == function && (is_scheduler || frame->sp == sp)) {
      rvp_vectors_note_return(rules, stack->frames[trap].vector);
      rvp_return_to(rules, trap, RVP_COMPLETED);
      rvp_return_to(rules, index, RVP_ABANDONED);
      stack->pending = RVP_NOTHING_PENDING;
      return true;
    }
    if (frame[-1].kind == RVP_FRAME_HANDLER || !is_scheduler) break;
  }
  return false;
}

/* A handler may serve an ecall by returning into a routine of its own choice, which runs with
 * interrupts on and leaves by a second ecall. A new task's entry comes from memory instead. */
static bool enter_trampoline(struct rvp_rules *rules, uint32_t trap, const struct rvp_code *to) {
  struct rvp_stack *stack = rules->hart->stack;
  struct rvp_frame *frame = &stack->frames[trap];
  if (!rvp_is_ecall(rules->codes, frame->function) || to->pc - frame->return_address <= 4 ||
      !(to->is_entry || to->label != RVP_NONE) || !rvp_scan_ends_in_ecall(rules->image, to->pc) ||
      !RVP_RULE("trampoline"))
    return false;
  /* It may have been chosen by the handler, or by the function that makes the trap return. */
  const struct rvp_code *latest = rules->hart->latest;
  uint64_t starts[] = {frame->vector, rvp_scan_function_start(rules->image, latest->pc)};
  bool is_chosen = false;
  for (size_t i = 0; i < RVP_LENGTH(starts); i++)
    is_chosen |= rvp_scan_has_constant(rules->image, starts[i], to->pc);
  if (!is_chosen) return false;
  frame->has_trampoline = true;
  rvp_function_called(rules->codes, to);
  rvp_calls_tail_call(rules, RVP_NONE, to, false);
  return true;
}

/* The trap that a return to `to` ends: the innermost, or the ecall that it is a
 * trampoline's for. */
static uint32_t returning_trap(const struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_stack *stack = rules->hart->stack;
  uint32_t trap = rvp_innermost_trap(stack);
  for (uint32_t index = trap; stack->traps > 1 && index-- > 0;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->kind != RVP_FRAME_TRAP) continue;
    if (frame->has_trampoline && to->pc - frame->return_address <= 4 &&
        rvp_may_equal(rules->hart->x[RVP_SP], frame->sp))
      return index;
    break;
  }
  return trap;
}

void rvp_traps_return(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  uint32_t trap = returning_trap(rules, to);
  uint64_t sp = hart->x[RVP_SP];
  /* A standard one has done this as it retired. */
  if (hart->latest->instruction.flow != RVP_FLOW_TRAP_RETURN) rvp_status_return(rules, RVP_MACHINE);
  if (rvp_traps_pass_on(rules, to)) return;
  rvp_registers_forget_epc(hart);
  if (trap != RVP_NONE) {
    rvp_vectors_note_return(rules, hart->stack->frames[trap].vector);
    if (enter_trampoline(rules, trap, to)) return;
  }
  if (trap == RVP_NONE || (!rvp_may_equal(sp, hart->stack->frames[trap].sp) &&
                           RVP_RULE("trap return to another stack"))) {
    rvp_land_from_trap(rules, to);
    return;
  }
  bool is_lost = sp == RVP_UNKNOWN && !interrupted_here(rules, trap, to);
  rvp_doubt_if(rules->doubts, RVP_DOUBT_NO_SP, !rules->has_sp && !rvp_registers_are_reported(hart));
  rvp_return_to(rules, trap, RVP_COMPLETED);
  if (is_lost) {
    rvp_tasks_clear(rules);
    rvp_tasks_start_unknown(rules, to, true);
  } else {
    rvp_traps_carry_on(rules, to);
  }
}
