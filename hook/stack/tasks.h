/* Whole stacks: starting them, parking them and resuming them. */
#pragma once
#include "stack/moves.h"

/* Each roots the hart's empty stack: at a task's entry, or under [unknown]. */
void rvp_tasks_start(struct rvp_rules *rules, const struct rvp_code *entry);
void rvp_tasks_start_unknown(struct rvp_rules *rules, const struct rvp_code *code, bool is_lost);

/* Each gives the hart an empty stack. The first ends the old one. The second parks it, and how it
 * was left says where it waits. */
void rvp_tasks_clear(struct rvp_rules *rules);
void rvp_tasks_switch_to_new(struct rvp_rules *rules, bool by_trap_return);

/* Whether a parked stack waits with this sp in this space. */
bool rvp_tasks_wait(const struct rvp_rules *rules, uint64_t root, uint64_t sp);

/* Ends the parked stacks that wait in a space, since its process is gone. */
void rvp_tasks_end_space(struct rvp_rules *rules, uint64_t root);

/* How many of a stack's frames stay if it carries on at `to`; RVP_NONE if it cannot. */
typedef uint32_t rvp_stack_fit(const struct rvp_rules *rules, const struct rvp_stack *stack,
                               const struct rvp_code *to);

/* Switches to a parked stack that fits: the hart's own before another's, and the latest parked
 * first. False if there is none. With no `fit`, the stack must wait at the hart's sp, and in the
 * function of `to` if that is given. */
bool rvp_tasks_resume(struct rvp_rules *rules, rvp_stack_fit *fit, const struct rvp_code *to,
                      bool by_trap_return);

/* How the frames above `depth` end if the stack carries on at `pc`. */
enum rvp_closing rvp_closing_at(const struct rvp_stack *stack, uint32_t depth, uint64_t pc);

/* Call it before an outermost trap. One that strikes a switch or a scheduler which has already
 * loaded the next task's sp uses that task's stack. */
void rvp_tasks_find_lender(struct rvp_rules *rules);

/* Whether sp lies in what the frame has used of the stack. */
static inline bool rvp_frame_has_reached(const struct rvp_frame *frame, uint64_t sp) {
  return frame->sp != RVP_UNKNOWN && frame->sp - sp <= (uint64_t)(frame->deepest - frame->used);
}

/* Whether the hart runs code that was not seen to be entered, such as a boot ROM. */
static inline bool rvp_tasks_is_unrooted(const struct rvp_hart_state *hart) {
  return hart->top->kind == RVP_FRAME_ROOT && hart->stack->entry == RVP_NONE;
}

/* Whether a landing at `to` can be in `function`. Nameless code fits any nameless function, so it
 * yields to the top call's return. */
static inline bool rvp_lands_in(const struct rvp_rules *rules, const struct rvp_code *to,
                                uint32_t function) {
  return rvp_code_is_in(rules->codes, to, function) &&
         (to->function != RVP_NONE || to->pc != rules->hart->top->return_address);
}
