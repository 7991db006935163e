#include "track/traps.h"

#include "track/calls.h"
#include "track/flow.h"
#include "track/landings.h"
#include "track/region.h"
#include "track/registers.h"
#include "track/tasks.h"
#include "track/vectors.h"

static struct rvp_interruption take_interruption(struct rvp_stack *stack) {
  struct rvp_interruption taken = stack->interruption;
  stack->interruption = (struct rvp_interruption){RVP_NONE, RVP_NONE};
  return taken;
}

/* Hardware overwrites the CSR on a trap, and may restore it on a return. */
static void forget_epc(struct rvp_hart_state *hart) {
  for (size_t level = 0; level < RVP_LEVELS; level++) hart->epc[level] = RVP_UNKNOWN;
  hart->wrote_epc = false;
}

static uint32_t ecall_frame(const struct rvp_tracker *tracker, uint64_t pc) {
  bool embedded = rvp_image_place(tracker->image, pc).isa.embedded;
  uint64_t number = tracker->hart->x[embedded ? RVP_T0 : RVP_A7];
  return rvp_bracketed(tracker, number < RVP_ECALL_NUMBERS
                                    ? RVP_NUMBERED_ECALL_FRAME + (uint32_t)number
                                    : RVP_ECALL_FRAME);
}

/* A handler that is entered again with the sp of an open trap has abandoned that one, as when a
 * scheduler idles with interrupts on, or start-up code probes for a CSR. Through another slot of a
 * table it may be an NMI, which can come at any moment. */
static bool drop_abandoned_trap(struct rvp_tracker *tracker, uint32_t handler,
                                const struct rvp_code *vector) {
  struct rvp_stack *stack = tracker->hart->stack;
  uint64_t sp = tracker->hart->x[RVP_SP];
  uint32_t traps = sp == RVP_UNKNOWN ? 0 : stack->traps;
  for (uint32_t index = stack->depth; traps && index-- > 0;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->kind != RVP_FRAME_TRAP) continue;
    if (frame->sp == sp && frame->handler == handler &&
        (frame->vector == vector->index || vector->instruction.flow != RVP_FLOW_JUMP)) {
      struct rvp_interruption latest = stack->interruption;
      rvp_stack_return_to(tracker, index, RVP_ABANDONED);
      stack->interruption = latest;
      return true;
    }
    traps--;
  }
  return false;
}

static void push_trap(struct rvp_tracker *tracker, uint32_t cause, uint32_t call_site,
                      uint64_t expected_pc, const struct rvp_code *vector) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_stack *stack = hart->stack;
  uint32_t function = rvp_code_open_function(tracker, vector), handler = function;
  if (vector->instruction.flow == RVP_FLOW_JUMP) {
    uint32_t target = rvp_image_place(tracker->image, vector->target).symbol;
    if (target != RVP_NONE) handler = target;
  }
  rvp_vectors_learn(tracker, vector->pc);
  forget_epc(hart);
  if (drop_abandoned_trap(tracker, handler, vector)) call_site = RVP_NONE;

  struct rvp_frame *frame = rvp_stack_push(tracker, RVP_FRAME_TRAP, cause, call_site);
  frame->return_address = expected_pc;
  frame->handler = handler;
  frame->vector = vector->index;
  frame->interruption = take_interruption(stack);
  if (stack->traps++ == 0) stack->task_segment = stack->segment;
  rvp_stack_enter(tracker, RVP_EVENT_TRAP);
  tracker->functions[handler].traps_handled += rvp_region_holds(hart);

  rvp_stack_push(tracker, RVP_FRAME_HANDLER, function, RVP_NONE);
  rvp_stack_enter(tracker, RVP_EVENT_CALL);
}

/* Finishes a trap return whose target was never seen. Returns the pc that is likely next. */
static uint64_t return_by_sp(struct rvp_tracker *tracker) {
  struct rvp_hart_state *hart = tracker->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  if (trap != RVP_NONE && rvp_may_equal(hart->x[RVP_SP], hart->stack->frames[trap].sp)) {
    rvp_stack_return_to(tracker, trap, RVP_COMPLETED);
  } else if (!rvp_tasks_resume(tracker, rvp_tasks_waits_here, NULL, true)) {
    rvp_tasks_switch_to_new(tracker, true);
    return RVP_UNKNOWN;
  }
  return hart->wrote_epc ? RVP_UNKNOWN : hart->stack->frames[hart->stack->depth].return_address;
}

/* Applies the instruction that a trap came after. Returns the code that was to run next, if that is
 * known. */
static const struct rvp_code *finish(struct rvp_tracker *tracker, const struct rvp_code *from,
                                     struct rvp_code *spare) {
  struct rvp_hart_state *hart = tracker->hart;
  enum rvp_flow flow = from->instruction.flow;
  uint64_t pc = rvp_flow_likely_pc(tracker, from);
  if (pc != RVP_UNKNOWN) {
    const struct rvp_code *next = rvp_code_find(tracker, pc, 0, false, spare);
    rvp_flow_reach(tracker, from, next);
    return next;
  }
  if (flow == RVP_FLOW_TRAP_RETURN)
    pc = return_by_sp(tracker);
  else if (flow != RVP_FLOW_BRANCH)
    hart->stack->interruption.jump = from->index;
  return pc == RVP_UNKNOWN ? NULL : rvp_code_find(tracker, pc, 0, false, spare);
}

void rvp_traps_enter(struct rvp_tracker *tracker, const struct rvp_code *from,
                     const struct rvp_code *vector, bool is_marked) {
  struct rvp_hart_state *hart = tracker->hart;
  enum rvp_flow flow = from->instruction.flow;
  uint32_t interrupt = rvp_bracketed(tracker, RVP_TRAP_FRAME), cause = interrupt;
  struct rvp_code spare;
  const struct rvp_code *raiser = from;
  bool is_interrupt_slot = rvp_vectors_only_interrupts(tracker, vector);

  if (hart->trapped || flow == RVP_FLOW_ECALL || flow == RVP_FLOW_EBREAK) {
    cause = flow == RVP_FLOW_ECALL ? ecall_frame(tracker, from->pc)
                                   : rvp_bracketed(tracker, RVP_EXCEPTION_FRAME);
    /* An NMI can come before the first instruction of the exception's handler. */
    if (hart->trapped && is_marked && is_interrupt_slot) {
      hart->stack->interruption.cause = cause;
      cause = interrupt;
    }
  } else {
    raiser = finish(tracker, from, &spare);
    struct rvp_interruption *put_off = &hart->stack->interruption;
    if (put_off->cause != RVP_NONE && !is_interrupt_slot) {
      cause = put_off->cause;
      put_off->cause = RVP_NONE;
    } else if (raiser && raiser->instruction.flow == RVP_FLOW_ECALL && !is_marked &&
               !is_interrupt_slot) {
      cause = ecall_frame(tracker, raiser->pc);
    }
  }
  push_trap(tracker, cause, raiser ? raiser->index : RVP_NONE, raiser ? raiser->pc : RVP_UNKNOWN,
            vector);
}

void rvp_traps_carry_on(struct rvp_tracker *tracker, const struct rvp_code *to) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_interruption put_off = take_interruption(hart->stack);
  if (!hart->stack->depth) {
    rvp_land_on_empty_stack(tracker, to);
  } else if (put_off.cause != RVP_NONE) {
    push_trap(tracker, put_off.cause, RVP_NONE, RVP_UNKNOWN, to);
  } else if (put_off.jump != RVP_NONE) {
    rvp_calls_transfer(tracker, rvp_code_at(tracker, put_off.jump), to);
  } else {
    /* A handler may skip a call whose target faulted, by resuming at ra. */
    if (rvp_calls_is_return(hart, to->pc) && to->function != hart->top->function &&
        !hart->stack->folded)
      rvp_stack_return_to(tracker, rvp_chain_start(hart->stack), RVP_COMPLETED);
    rvp_calls_resume(tracker, to);
  }
}

/* Whether `to` lies where the trap at this index struck. */
static bool interrupted_here(const struct rvp_tracker *tracker, uint32_t trap,
                             const struct rvp_code *to) {
  const struct rvp_frame *frame = &tracker->hart->stack->frames[trap];
  if (to->pc == frame->return_address || frame->interruption.cause != RVP_NONE) return true;
  if (frame->interruption.jump != RVP_NONE && rvp_code_is_entry(tracker, to)) return true;
  return trap > 0 && rvp_code_is_in(tracker, to, frame[-1].function);
}

bool rvp_traps_wait_at(const struct rvp_tracker *tracker, const struct rvp_code *to) {
  const struct rvp_hart_state *hart = tracker->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  return trap != RVP_NONE && rvp_may_equal(hart->x[RVP_SP], hart->stack->frames[trap].sp) &&
         interrupted_here(tracker, trap, to);
}

void rvp_traps_return(struct rvp_tracker *tracker, const struct rvp_code *to) {
  struct rvp_hart_state *hart = tracker->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  uint64_t sp = hart->x[RVP_SP];
  forget_epc(hart);
  if (trap == RVP_NONE || !rvp_may_equal(sp, hart->stack->frames[trap].sp)) {
    rvp_land_from_trap(tracker, to);
    return;
  }
  bool is_lost = sp == RVP_UNKNOWN && !interrupted_here(tracker, trap, to);
  tracker->doubts.guesses_without_sp += !tracker->has_sp && !rvp_registers_are_reported(hart);
  rvp_stack_return_to(tracker, trap, RVP_COMPLETED);
  if (is_lost)
    rvp_lose_stack(tracker, to);
  else
    rvp_traps_carry_on(tracker, to);
}
