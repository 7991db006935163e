#include "stack/traps.h"

#include "code/scan.h"
#include "stack/calls.h"
#include "stack/flow.h"
#include "stack/landings.h"
#include "stack/processes.h"
#include "stack/registers.h"
#include "stack/status.h"
#include "stack/tasks.h"
#include "stack/vectors.h"

/* Start-up code tries an instruction with mtvec pointing a few bytes on, and soon tries
 * the next. */
enum { LONGEST_PROBE = 256 };

static struct rvp_pending take_pending(struct rvp_stack *stack) {
  struct rvp_pending taken = stack->pending;
  stack->pending = RVP_NOTHING_PENDING;
  return taken;
}

/* A handler that is entered again with the sp of an open trap has abandoned that one, as when a
 * scheduler idles with interrupts on, or start-up code probes for a CSR. Through another slot of a
 * table it may be an NMI, which can come at any moment. */
static bool drop_abandoned_trap(struct rvp_rules *rules, uint32_t handler,
                                const struct rvp_code *vector) {
  struct rvp_stack *stack = rules->hart->stack;
  uint64_t sp = rules->hart->x[RVP_SP];
  uint32_t traps = sp == RVP_UNKNOWN ? 0 : stack->traps;
  for (uint32_t index = stack->depth; traps && index-- > 0;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->kind != RVP_FRAME_TRAP) continue;
    if (frame->sp == sp && frame->handler == handler && !frame->has_trampoline &&
        RVP_RULE("abandoned trap") &&
        (frame->vector == vector->pc || vector->instruction.flow != RVP_FLOW_JUMP)) {
      struct rvp_pending latest = stack->pending;
      rvp_doubt_if(rules->doubts, RVP_DOUBT_TRAP_UNRETURNED,
                   rules->now - frame->start > LONGEST_PROBE);
      rvp_return_to(rules, index, RVP_ABANDONED);
      stack->pending = latest;
      return true;
    }
    traps--;
  }
  return false;
}

void rvp_traps_push_handler(struct rvp_rules *rules, const struct rvp_code *vector) {
  rules->hart->top->handler = rvp_function_handling(rules->codes, vector);
  rules->hart->top->vector = vector->pc;
  rvp_push(rules, (struct rvp_opening){RVP_FRAME_HANDLER, RVP_EVENT_CALL,
                                       rvp_function_of_vector(rules->codes, vector),
                                       .call_site = RVP_NONE});
}

static enum rvp_level level_of(const struct rvp_hart_state *hart, const struct rvp_code *vector) {
  return rvp_vectors_of_level(hart, RVP_SUPERVISOR, vector->pc) &&
                 !rvp_vectors_of_level(hart, RVP_MACHINE, vector->pc)
             ? RVP_SUPERVISOR
             : RVP_MACHINE;
}

/* The source's word on the cause is final. A vector table's slot stands until mcause is read. */
static void find_cause(struct rvp_rules *rules, const struct rvp_code *vector) {
  const struct rvp_arrival *arrival = &rules->arrival;
  uint32_t trap = rvp_innermost_trap(rules->hart->stack);
  rules->hart->stack->frames[trap].awaits_cause = !arrival->has_cause;
  if (arrival->has_cause)
    rvp_report_cause(rules, trap, arrival->is_interrupt, arrival->cause);
  else if (rvp_vectors_only_interrupts(rules, vector))
    rvp_report_cause(rules, trap, true, rvp_vectors_slot(rules->hart, vector->pc));
}

/* What a trap's frame says of the place that it struck. */
struct strike {
  uint32_t function; /* [trap], [exception] or an ecall's. */
  uint32_t call_site;
  uint64_t expected_pc, root;
};

static void push_trap(struct rvp_rules *rules, struct strike strike,
                      const struct rvp_code *vector) {
  enum { MOST_NESTED = 16 };
  struct rvp_hart_state *hart = rules->hart;
  uint32_t handler = rvp_function_handling(rules->codes, vector);
  rvp_registers_forget_epc(hart);
  if (drop_abandoned_trap(rules, handler, vector)) strike.call_site = RVP_NONE;
  enum rvp_level level = level_of(hart, vector);
  uint32_t outer = rvp_innermost_trap(hart->stack);
  if (outer == RVP_NONE)
    rvp_tasks_find_lender(rules);
  else if (hart->stack->frames[outer].level == level)
    hart->stack->frames[outer].awaits_cause = false; /* This trap overwrites it. */
  hart->has_entered_trap = true;
  struct rvp_frame *frame =
      rvp_push(rules, (struct rvp_opening){RVP_FRAME_TRAP, RVP_EVENT_TRAP, strike.function,
                                           .call_site = strike.call_site});
  frame->return_address = strike.expected_pc;
  frame->root = strike.root;
  frame->level = (uint8_t)level;
  frame->pending = take_pending(hart->stack);
  rvp_doubt_if(rules->doubts, RVP_DOUBT_STACK_GROWS,
               hart->stack->traps > MOST_NESTED && rvp_may_equal(frame->sp, frame[-1].sp));
  if (strike.root) rvp_processes_note_trap(rules);
  rvp_traps_push_handler(rules, vector);
  find_cause(rules, vector);
}

/* The code of an instruction that has no record at hand. */
static const struct rvp_code *expect(struct rvp_rules *rules, uint64_t pc, uint32_t reported,
                                     struct rvp_code *spare) {
  struct rvprof_record record = {.pc = pc, .insn = reported, .flags = RVPROF_TRAP};
  return rvp_code_find(rules->codes, &record, rules->hart->latest, spare);
}

static void put_off(struct rvp_stack *stack, const struct rvp_code *code, bool may_restart) {
  stack->pending = (struct rvp_pending){
      code->pc, code->reported, stack->pending.exception, stack->pending.branch, true, may_restart};
}

/* Whether more micro-operations of the latest instruction may have been still to come. */
static bool may_be_unfinished(const struct rvp_rules *rules, const struct rvp_code *code) {
  if (code->is_micro_operation) return code->instruction.flow == RVP_FLOW_NEXT;
  return rules->repeats_words &&
         rules->hart->micro_operations + 1 < code->instruction.micro_operations;
}

/* Whether the vector is just a later place in the code that trapped, which carries on from there.
 * Linux turns paging on that way, and then the vector may be the very place that could not be
 * fetched. */
static bool is_probe(const struct rvp_rules *rules, const struct rvp_code *from,
                     const struct rvp_code *vector) {
  return vector->function == from->function && vector->function != RVP_NONE &&
         vector->label == RVP_NONE && vector->pc - from->pc < LONGEST_PROBE &&
         (vector->pc != from->pc || rules->hart->root) &&
         vector->instruction.flow != RVP_FLOW_JUMP &&
         vector->pc == rules->hart->vector[level_of(rules->hart, vector)] &&
         !rvp_scan_has_trap_return(rules->image, vector->pc) && RVP_RULE("probe");
}

/* Finishes a trap return whose target was never seen. Returns the pc that is likely next. */
static uint64_t return_by_sp(struct rvp_rules *rules) {
  struct rvp_hart_state *hart = rules->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  if (trap != RVP_NONE && rvp_may_equal(hart->x[RVP_SP], hart->stack->frames[trap].sp)) {
    rvp_return_to(rules, trap, RVP_COMPLETED);
  } else if (!rvp_tasks_resume(rules, NULL, NULL, true)) {
    rvp_tasks_switch_to_new(rules, true);
    return RVP_UNKNOWN;
  }
  return hart->has_written_epc ? RVP_UNKNOWN
                               : hart->stack->frames[hart->stack->depth].return_address;
}

static bool can_pass_on(const struct rvp_rules *rules, uint64_t pc) {
  const struct rvp_hart_state *hart = rules->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  if (trap == RVP_NONE || !rvp_vectors_of_level(hart, RVP_SUPERVISOR, pc)) return false;
  const struct rvp_frame *frame = &hart->stack->frames[trap];
  return rvp_may_equal(hart->x[RVP_SP], frame->sp) && pc != frame->return_address &&
         frame->pending.exception == RVP_NONE &&
         !rvp_vectors_of_level(hart, RVP_SUPERVISOR, frame->vector) && RVP_RULE("passed-on trap");
}

/* A second M-mode interrupt has come before an S-mode handler's first instruction. What kind of
 * trap that handler serves shows only when it runs, so this interrupt takes the place of
 * the first. */
static const struct rvp_code *return_to_unseen_trap(struct rvp_rules *rules,
                                                    struct rvp_code *spare) {
  struct rvp_hart_state *hart = rules->hart;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  const struct rvp_frame *frame = &hart->stack->frames[trap];
  rvp_vectors_note_return(rules, frame->vector);
  rvp_return_to(rules, trap, RVP_COMPLETED);
  if (frame->root) hart->status.mode = RVP_USER_MODE;
  return frame->return_address == RVP_UNKNOWN ? NULL
                                              : expect(rules, frame->return_address, 0, spare);
}

/* Applies the instruction that a trap came after. Returns the code that was to run next, if that is
 * known. */
static const struct rvp_code *finish(struct rvp_rules *rules, const struct rvp_code *from,
                                     struct rvp_code *spare) {
  struct rvp_hart_state *hart = rules->hart;
  enum rvp_flow flow = from->instruction.flow;
  if (may_be_unfinished(rules, from) && RVP_RULE("interrupted micro-operations")) {
    put_off(hart->stack, from, true);
    return NULL;
  }
  uint64_t pc = rvp_flow_likely_pc(rules, from);
  /* A process's first jump into a library faults before any word shows which library that is. */
  if (rvp_is_homeless(pc) && from->target == RVP_UNKNOWN &&
      from->instruction.class == RVP_CLASS_JUMP && !rvp_code_starting(rules->codes, pc))
    pc = RVP_UNKNOWN;
  if (flow == RVP_FLOW_TRAP_RETURN && hart->root && can_pass_on(rules, pc) &&
      hart->stack->frames[rvp_innermost_trap(hart->stack)].function ==
          rvp_bracketed(rules->codes, RVP_TRAP_FRAME))
    return return_to_unseen_trap(rules, spare);
  if (pc != RVP_UNKNOWN) {
    const struct rvp_code *next = expect(rules, pc, 0, spare);
    if (RVP_RULE("instruction before a trap")) rvp_flow_reach(rules, from, next);
    if (hart->restarts) put_off(hart->stack, next, true);
    hart->restarts = false;
    return next;
  }
  if (flow == RVP_FLOW_TRAP_RETURN) {
    if (RVP_RULE("trap after a trap")) pc = return_by_sp(rules);
  } else if (flow == RVP_FLOW_BRANCH) {
    hart->stack->pending.branch = (struct rvp_jump){from->index, hart->top->function};
  } else if (RVP_RULE("jump before a trap")) {
    put_off(hart->stack, from, false);
  }
  return pc == RVP_UNKNOWN ? NULL : expect(rules, pc, 0, spare);
}

static bool is_ecall_cause(const struct rvp_arrival *arrival) {
  enum { FIRST_ECALL = 8, LAST_ECALL = 11 };
  return !arrival->is_interrupt && arrival->cause >= FIRST_ECALL && arrival->cause <= LAST_ECALL;
}

/* A log has no line for an ecall. A source that marks handlers, or gives blocks, has one. */
static bool is_unseen_ecall(const struct rvp_rules *rules, const struct rvp_code *raiser) {
  return raiser && raiser->instruction.flow == RVP_FLOW_ECALL && !rules->arrival.is_marked &&
         rules->hart->next_pc == RVP_UNKNOWN;
}

/* `raiser` may be NULL. `root` is that of the process which it belongs to, or 0. */
static uint32_t exception_frame(const struct rvp_rules *rules, const struct rvp_code *raiser,
                                uint64_t root) {
  const struct rvp_arrival *arrival = &rules->arrival;
  bool is_ecall = rules->hart->root && arrival->has_cause && !arrival->is_interrupt
                      ? is_ecall_cause(arrival)
                      : raiser && raiser->instruction.flow == RVP_FLOW_ECALL;
  if (!is_ecall) return rvp_bracketed(rules->codes, RVP_EXCEPTION_FRAME);
  uint64_t number = rules->hart->x[RVP_A7];
  if (root && rvp_image_has_linux_calls(rules->image) && number < RVP_SYSCALL_NUMBERS)
    return rvp_bracketed(rules->codes, RVP_SYSCALL_FRAME + (uint32_t)number);
  if (raiser && !root) {
    unsigned reg = rvp_image_place(rules->image, raiser->pc).isa.embedded ? RVP_T0 : RVP_A7;
    uint32_t site = rules->hart->stack->depth ? rules->hart->top->call_site : RVP_NONE;
    const struct rvp_code *call = site == RVP_NONE ? NULL : rvp_code_at(rules->codes, site);
    /* An ecall that only yields finds whatever was last left in the register. */
    number =
        rvp_code_is_numbered(rules->codes, raiser, call, reg) ? rules->hart->x[reg] : RVP_UNKNOWN;
  }
  return rvp_bracketed(rules->codes, number < RVP_ECALL_NUMBERS
                                         ? RVP_NUMBERED_ECALL_FRAME + (uint32_t)number
                                         : RVP_ECALL_FRAME);
}

/* An M-mode handler returns to an S-mode vector when it has passed the trap on, or when it came
 * before that handler's first instruction. The first is one trap with two handlers. For the second
 * that is also the best account of an ecall, which a log cannot tell from the interrupt. */
bool rvp_traps_pass_on(struct rvp_rules *rules, const struct rvp_code *vector) {
  struct rvp_hart_state *hart = rules->hart;
  if (!can_pass_on(rules, vector->pc)) return false;
  uint32_t trap = rvp_innermost_trap(hart->stack);
  const struct rvp_frame frame = hart->stack->frames[trap];
  rvp_registers_forget_epc(hart);
  rvp_vectors_note_return(rules, frame.vector);
  rvp_status_reach_vector(rules, RVP_SUPERVISOR);
  if (frame.function == rvp_bracketed(rules->codes, RVP_TRAP_FRAME)) {
    rvp_return_to(rules, trap, RVP_COMPLETED);
    struct strike strike = {frame.function, frame.call_site, frame.return_address, frame.root};
    const struct rvp_code *raiser =
        frame.call_site == RVP_NONE ? NULL : rvp_code_at(rules->codes, frame.call_site);
    if (rules->arrival.has_cause
            ? !rules->arrival.is_interrupt
            : is_unseen_ecall(rules, raiser) && !rvp_vectors_only_interrupts(rules, vector))
      strike.function = exception_frame(rules, raiser, frame.root);
    push_trap(rules, strike, vector);
  } else {
    rvp_return_to(rules, trap + 1, RVP_COMPLETED);
    rvp_traps_push_handler(rules, vector);
  }
  return true;
}

void rvp_traps_enter(struct rvp_rules *rules, const struct rvp_code *from,
                     const struct rvp_code *vector) {
  struct rvp_hart_state *hart = rules->hart;
  const struct rvp_arrival *arrival = &rules->arrival;
  enum rvp_flow flow = from->instruction.flow;
  bool is_interrupt =
      arrival->has_cause ? arrival->is_interrupt : rvp_vectors_only_interrupts(rules, vector);
  bool is_raised = hart->has_trapped || flow == RVP_FLOW_ECALL || flow == RVP_FLOW_EBREAK;
  if (!is_interrupt && is_probe(rules, from, vector)) return;
  if (flow == RVP_FLOW_TRAP_RETURN && !is_raised && !hart->has_written_epc && !is_interrupt &&
      !arrival->is_marked && rvp_traps_pass_on(rules, vector))
    return;
  rvp_vectors_learn(rules, vector, arrival->is_marked || is_raised);

  struct rvp_code spare;
  const struct rvp_code *raiser = is_raised ? from : finish(rules, from, &spare);
  if (is_interrupt || (arrival->is_marked && !arrival->has_cause && !is_raised))
    rvp_status_note_interrupt(hart);
  uint64_t root = rvp_user_root(hart);
  hart->is_homecoming = false;
  struct rvp_pending *pending = &hart->stack->pending;
  bool was_put_off = !is_raised && !is_interrupt && pending->exception != RVP_NONE;
  (was_put_off ? rvp_status_reach_vector : rvp_status_enter_trap)(rules, level_of(hart, vector));
  uint32_t trap = rvp_bracketed(rules->codes, RVP_TRAP_FRAME);
  if (is_raised && hart->micro_operations) put_off(hart->stack, from, true);
  if (hart->has_trapped && arrival->is_marked && is_interrupt) {
    /* It came before the first instruction of the exception's handler. */
    pending->exception = exception_frame(rules, raiser, root);
  } else if (was_put_off) {
    trap = pending->exception;
    pending->exception = RVP_NONE;
  } else if (is_raised ||
             (!is_interrupt && (is_unseen_ecall(rules, raiser) || arrival->has_cause))) {
    trap = exception_frame(rules, raiser, root);
  }
  push_trap(rules,
            (struct strike){trap, raiser ? raiser->index : RVP_NONE,
                            raiser ? raiser->pc : RVP_UNKNOWN, root},
            vector);
}

void rvp_traps_carry_on(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  struct rvp_pending pending = take_pending(hart->stack);
  struct rvp_code spare;
  if (pending.branch.code != RVP_NONE &&
      rvp_code_at(rules->codes, pending.branch.code)->target == to->pc) {
    hart->taken = pending.branch;
    hart->taken_to = to->index;
  }
  if (!hart->stack->depth) {
    rvp_land_on_empty_stack(rules, to, hart->stack->is_lost);
  } else if (pending.exception != RVP_NONE) {
    rvp_vectors_learn(rules, to, true);
    rvp_status_reach_vector(rules, level_of(hart, to));
    uint64_t root = hart->top[1].root; /* The interrupt's frame was just popped. */
    push_trap(rules, (struct strike){pending.exception, RVP_NONE, RVP_UNKNOWN, root}, to);
  } else if (pending.may_restart && to->pc == pending.pc) {
    hart->restarts = true;
  } else if (pending.has_jump) {
    (rvp_user_root(hart) ? rvp_processes_reach : rvp_calls_transfer)(
        rules, expect(rules, pending.pc, pending.reported, &spare), to);
  } else {
    /* A handler may skip a call whose target faulted, by resuming at ra. */
    if (rvp_calls_is_return(hart, to->pc) && to->function != hart->top->function &&
        !hart->stack->folded)
      rvp_return_to(rules, rvp_chain_start(rules->hart), RVP_COMPLETED);
    rvp_calls_resume(rules, to);
  }
}
