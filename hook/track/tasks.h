/* Whole stacks: starting them, parking them and resuming them. */
#pragma once
#include "track/state.h"

/* Gives the latest hart an empty stack. Its old one must have been parked, if it had one. */
void rvp_tasks_take_stack(struct rvp_tracker *tracker);

/* Closes the hart's frames, leaving it an empty stack. */
void rvp_tasks_clear(struct rvp_tracker *tracker);

/* Each roots the hart's empty stack: at a task's entry, or under [unknown]. */
void rvp_tasks_start(struct rvp_tracker *tracker, const struct rvp_code *entry);
void rvp_tasks_start_unknown(struct rvp_tracker *tracker, const struct rvp_code *code);

/* Whether the hart runs code that was not seen to be entered, such as a boot ROM. */
static inline bool rvp_tasks_is_unrooted(const struct rvp_hart_state *hart) {
  return hart->top->kind == RVP_FRAME_ROOT && hart->stack->task == RVP_NONE;
}

/* Parks the hart's stack and gives it an empty one. How the stack was left says where it waits. */
void rvp_tasks_switch_to_new(struct rvp_tracker *tracker, bool by_trap_return);

/* How many of a stack's frames stay if it carries on at `to`; RVP_NONE if it does not fit. */
typedef uint32_t rvp_stack_fit(const struct rvp_tracker *tracker, const struct rvp_stack *stack,
                               const struct rvp_code *to);

/* Switches to the parked stack that fits, the hart's own and the latest parked first. False if
 * there is none. */
bool rvp_tasks_resume(struct rvp_tracker *tracker, rvp_stack_fit *fit, const struct rvp_code *to,
                      bool by_trap_return);

/* The fit of a stack that waits at the hart's sp, in the function of `to` if that is given. */
rvp_stack_fit rvp_tasks_waits_here;
