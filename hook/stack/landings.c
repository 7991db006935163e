#include "stack/landings.h"

#include "code/scan.h"
#include "stack/calls.h"
#include "stack/processes.h"
#include "stack/registers.h"
#include "stack/tasks.h"
#include "stack/traps.h"

/* A frame made its call with this sp, from the target's function: longjmp, or a landing pad.
 * Only a trap comes back to a function's entry. */
static uint32_t called_from_here(const struct rvp_rules *rules, const struct rvp_stack *stack,
                                 const struct rvp_code *to) {
  bool at_entry = rvp_code_is_entry(rules->codes, to);
  for (uint32_t index = stack->depth; index-- > 1;) {
    const struct rvp_frame *frame = &stack->frames[index];
    bool fits = frame->kind == RVP_FRAME_TRAP ? !at_entry || frame->return_address == to->pc
                                              : !at_entry && frame->kind == RVP_FRAME_CALL;
    if (fits && frame->sp == rules->hart->x[RVP_SP] && rvp_lands_in(rules, to, frame[-1].function))
      return index;
  }
  return RVP_NONE;
}

/* The same, by a call that returns to the target. */
static uint32_t returns_to_here(const struct rvp_rules *rules, const struct rvp_stack *stack,
                                const struct rvp_code *to) {
  uint32_t index = called_from_here(rules, stack, to);
  return index != RVP_NONE && stack->frames[index].return_address == to->pc ? index : RVP_NONE;
}

static bool holds_sp(const struct rvp_stack *stack, uint32_t index, bool is_innermost,
                     uint64_t sp) {
  const struct rvp_frame *frame = &stack->frames[index];
  if (is_innermost) return rvp_frame_has_reached(frame, sp);
  const struct rvp_frame *call = frame + 1;
  return (call->kind == RVP_FRAME_CALL || call->kind == RVP_FRAME_TRAP) &&
         call->used >= frame->used && sp - call->sp <= (uint64_t)(call->used - frame->used);
}

/* The target's function has a frame whose stack range holds sp, as after an alloca. */
static uint32_t has_frame_around_sp(const struct rvp_rules *rules, const struct rvp_stack *stack,
                                    const struct rvp_code *to) {
  uint64_t sp = rules->hart->x[RVP_SP];
  for (uint32_t index = stack->depth; index-- > 0;) {
    bool stands_for_many = stack->folded && index == rules->max_depth;
    if ((stands_for_many || rvp_lands_in(rules, to, stack->frames[index].function)) &&
        holds_sp(stack, index, stands_for_many || index + 1 == stack->depth, sp))
      return index + 1;
  }
  return RVP_NONE;
}

/* Without sp, the nearest caller that fits is a guess. */
static uint32_t nearest_caller(const struct rvp_rules *rules, const struct rvp_stack *stack,
                               const struct rvp_code *to) {
  for (uint32_t index = stack->depth; index-- > 1;)
    if (stack->frames[index].kind == RVP_FRAME_CALL &&
        rvp_code_is_in(rules->codes, to, stack->frames[index - 1].function))
      return index;
  return RVP_NONE;
}

/* Only code that sets sp, such as longjmp, leaves frames behind. If an ordinary return seems to,
 * they ended unseen or never began. A `jal` to an inner label may be meant as a plain jump. */
static void doubt_unwinding(struct rvp_rules *rules, uint32_t depth, const struct rvp_code *to,
                            bool by_trap_return) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_stack *stack = hart->stack;
  if (depth == stack->depth || stack->folded || stack->segment != hart->top->segment ||
      hart->x[RVP_SP] != hart->top->sp)
    return;
  if (by_trap_return) {
    rvp_doubt_if(rules->doubts, RVP_DOUBT_TRAP_MISSED,
                 !stack->traps && to->pc != hart->top->return_address);
    return;
  }
  const struct rvp_instruction *jump = &hart->latest->instruction;
  const struct rvp_frame *inner = rvp_chain_first(hart);
  rvp_doubt_if(rules->doubts, RVP_DOUBT_TRAP_UNRETURNED,
               inner->kind == RVP_FRAME_HANDLER &&
                   inner[-1].function == rvp_bracketed(rules->codes, RVP_TRAP_FRAME) &&
                   jump->rs1 == RVP_RA);
  rvp_doubt_if(rules->doubts, RVP_DOUBT_RETURN_MISSED,
               inner->kind == RVP_FRAME_CALL && inner > &stack->frames[depth] &&
                   inner->function < rules->codes->symbol_count &&
                   !rvp_is_inner_function(rules->codes, inner->function));
}

/* A return that ends no call, to just behind a call instruction, shows that the call was missed. */
static void doubt_return(struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_code *call = rvp_code_before(rules->codes, to->pc);
  bool is_return = rules->hart->latest->instruction.flow == RVP_FLOW_RETURN;
  rvp_doubt_if(rules->doubts, RVP_DOUBT_CALL_MISSED,
               is_return && call && call->instruction.flow == RVP_FLOW_CALL &&
                   call->target != to->pc && !call->calls_inward && !rules->hart->stack->is_lost &&
                   !rules->hart->is_after_gap && !rules->hart->stack->folded);
}

static bool unwind(struct rvp_rules *rules, rvp_stack_fit *fit, const struct rvp_code *to,
                   bool by_trap_return) {
  const struct rvp_stack *stack = rules->hart->stack;
  uint32_t depth = fit(rules, stack, to);
  if (depth == RVP_NONE) return false;
  if (rules->hart->x[RVP_SP] != RVP_UNKNOWN) doubt_unwinding(rules, depth, to, by_trap_return);
  rvp_return_to(rules, depth, rvp_closing_at(stack, depth, to->pc));
  rvp_traps_carry_on(rules, to);
  return true;
}

static bool resume(struct rvp_rules *rules, rvp_stack_fit *fit, const struct rvp_code *to,
                   bool by_trap_return) {
  if (!rvp_tasks_resume(rules, fit, to, by_trap_return)) return false;
  rvp_traps_carry_on(rules, to);
  return true;
}

void rvp_land_on_empty_stack(struct rvp_rules *rules, const struct rvp_code *to, bool is_lost) {
  /* Where no symbol says, code that is reached for the first time is taken for an entry. */
  bool is_new = to->function == RVP_NONE &&
                (to->index + 1 == rules->codes->table.count || to->index == RVP_NONE);
  if ((rvp_code_is_entry(rules->codes, to) || (is_new && !is_lost)) && RVP_RULE("new task"))
    rvp_tasks_start(rules, to);
  else
    rvp_tasks_start_unknown(rules, to, true);
}

/* A function that was jumped to returns where it was told to, as after `la ra, back; j f`. */
static bool return_from_jump(struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_stack *stack = hart->stack;
  const struct rvp_frame *top = hart->top;
  bool is_same_task =
      stack->segment == top->segment || rvp_chain_first(hart)->kind != RVP_FRAME_CALL;
  if (!top->is_jumped_to || top->tail_sp != hart->x[RVP_SP] || !is_same_task) return false;
  doubt_return(rules, to);
  const struct rvp_frame *jumper = top;
  while (jumper->kind == RVP_FRAME_TAIL && jumper->tail_sp == top->tail_sp &&
         (jumper == top || jumper->function != to->function))
    jumper--;
  rvp_pop_to(rules, (uint32_t)(jumper - stack->frames) + 1, RVP_COMPLETED);
  rvp_calls_resume(rules, to);
  return true;
}

/* Whether the function that returns with another sp is a helper that moves its caller's stack, and
 * no task switch: it leaves ra alone, or sets sp to a constant. */
static bool only_moves_stack(const struct rvp_rules *rules) {
  const struct rvp_code *exit = rules->hart->latest;
  return rules->hart->top->kind == RVP_FRAME_CALL && exit->instruction.rs1 == RVP_RA &&
         !exit->instruction.micro_operations &&
         (rvp_scan_register(rules->image, exit->pc, RVP_RA) != RVP_WRITTEN ||
          !rvp_scan_takes_saved_sp(rules->image, rvp_scan_function_start(rules->image, exit->pc)));
}

static void land_with_sp(struct rvp_rules *rules, uint32_t call_site, const struct rvp_code *to,
                         bool by_trap_return) {
  const struct rvp_hart_state *hart = rules->hart;
  bool at_entry = rvp_code_is_entry(rules->codes, to);
  if (rvp_processes_leave_signal_handler(rules, to)) return;
  if (RVP_RULE("longjmp") && unwind(rules, called_from_here, to, by_trap_return)) return;
  if (RVP_RULE("task switch") && resume(rules, NULL, to, by_trap_return)) return;
  if (!at_entry && RVP_RULE("longjmp over alloca") &&
      unwind(rules, has_frame_around_sp, to, by_trap_return))
    return;

  /* A task may resume elsewhere than it waits, as when it switches by longjmp. But each preempted
   * task's handler has made calls on the one interrupt stack, so a return there needs more. */
  bool has_loaded_sp = hart->stack->segment != hart->top->segment;
  bool may_return = to->pc == hart->top->return_address;
  if (has_loaded_sp && RVP_RULE("longjmp to a task") &&
      resume(rules, may_return ? returns_to_here : called_from_here, to, by_trap_return))
    return;
  /* A new task may begin at the exit of the handler that switches to it, as in Zephyr. */
  bool is_first_run = at_entry && has_loaded_sp && hart->stack->traps && !only_moves_stack(rules);
  if (may_return && !is_first_run && RVP_RULE("return with another sp")) {
    rvp_pop_to(rules, rvp_chain_start(rules->hart), RVP_COMPLETED);
    rvp_calls_resume(rules, to);
    return;
  }
  if (!by_trap_return && RVP_RULE("link by hand") && return_from_jump(rules, to)) return;
  if (!at_entry && has_loaded_sp && RVP_RULE("longjmp to a task over alloca") &&
      resume(rules, has_frame_around_sp, to, by_trap_return))
    return;

  if (at_entry && hart->x[RVP_SP] == hart->top->sp) {
    rvp_calls_tail_call(rules, call_site, to, true);
  } else if (at_entry || !rvp_code_stays_in(rules->codes, to, hart->top->function) ||
             rvp_tasks_is_unrooted(hart)) {
    bool is_lost = hart->stack->is_lost;
    uint32_t thread = rvp_user_root(hart) ? hart->stack->thread : RVP_NONE;
    rvp_tasks_switch_to_new(rules, by_trap_return);
    if (thread != RVP_NONE) rvp_processes_report(rules, RVP_BY_COROUTINE, thread, to);
    rvp_land_on_empty_stack(rules, to, is_lost);
  }
}

static void land_without_sp(struct rvp_rules *rules, const struct rvp_code *to,
                            bool by_trap_return) {
  const struct rvp_frame *top = rules->hart->top;
  bool at_entry = rvp_code_is_entry(rules->codes, to);
  /* Start-up code, boot ROMs included, jumps about before it has a stack. */
  rvp_doubt_if(rules->doubts, RVP_DOUBT_NO_SP,
               top->kind != RVP_FRAME_ROOT && !rules->has_sp &&
                   !rvp_registers_are_reported(rules->hart));
  if (!at_entry && rvp_code_stays_in(rules->codes, to, top->function) &&
      (by_trap_return || rules->hart->is_after_gap))
    return;
  if (!at_entry && unwind(rules, nearest_caller, to, by_trap_return)) return;
  if (!at_entry && !by_trap_return && to->function != top->function &&
      rvp_chain_find(rules->hart, to->function) && return_from_jump(rules, to))
    return;
  if (at_entry && by_trap_return) {
    rvp_calls_tail_call(rules, RVP_NONE, to, true);
  } else if (at_entry || !rvp_code_stays_in(rules->codes, to, top->function)) {
    bool is_lost = rules->hart->stack->is_lost;
    rvp_tasks_clear(rules);
    rvp_land_on_empty_stack(rules, to, is_lost);
  }
}

static void land(struct rvp_rules *rules, uint32_t call_site, const struct rvp_code *to,
                 bool by_trap_return) {
  if (rules->hart->x[RVP_SP] == RVP_UNKNOWN)
    land_without_sp(rules, to, by_trap_return);
  else
    land_with_sp(rules, call_site, to, by_trap_return);
}

void rvp_land(struct rvp_rules *rules, const struct rvp_code *from, const struct rvp_code *to) {
  land(rules, from ? from->index : RVP_NONE, to, false);
}

void rvp_land_from_trap(struct rvp_rules *rules, const struct rvp_code *to) {
  land(rules, RVP_NONE, to, true);
}
