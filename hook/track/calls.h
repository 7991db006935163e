/* Calls, returns and tail calls: what an instruction does to the stack when it reaches `to`. */
#pragma once
#include "track/code.h"
#include "track/stack.h"

void rvp_calls_transfer(struct rvp_tracker *tracker, const struct rvp_code *from,
                        const struct rvp_code *to);

/* `from` is NULL for a call that was not seen. */
void rvp_calls_call(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to);

/* Carries on at `to` after frames were popped; in another function, that is a tail call. */
void rvp_calls_resume(struct rvp_tracker *tracker, const struct rvp_code *to);

void rvp_calls_tail_call(struct rvp_tracker *tracker, uint32_t call_site, const struct rvp_code *to,
                         bool is_indirect);

/* Whether `pc` and the hart's sp are those of the top call's return. */
static inline bool rvp_calls_is_return(const struct rvp_hart_state *hart, uint64_t pc) {
  const struct rvp_frame *top = hart->top;
  return top->return_address == pc && (top->moves_sp || rvp_may_equal(hart->x[RVP_SP], top->sp));
}
