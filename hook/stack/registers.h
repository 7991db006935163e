/* A copy of the integer registers, and the stack use that follows from sp. */
#pragma once
#include "stack/moves.h"

void rvp_registers_forget(struct rvp_hart_state *hart);
void rvp_registers_forget_all_but_sp(struct rvp_hart_state *hart);

/* Hardware overwrites mepc or sepc on a trap, and may restore it on a return. */
void rvp_registers_forget_epc(struct rvp_hart_state *hart);

/* Applies the latest record, of any kind. */
void rvp_registers_apply(struct rvp_rules *rules, const struct rvp_code *code,
                         const struct rvprof_record *record);

/* Whether the source reports register writes at all. */
bool rvp_registers_are_reported(const struct rvp_hart_state *hart);

/* Notes that sp has stepped down by so many bytes, or up if that is negative. */
static inline enum rvprof_status
rvp_registers_grow_stack(struct rvp_rules *rules, struct rvp_hart_state *hart, int32_t bytes) {
  struct rvp_stack *stack = hart->stack;
  int64_t used = stack->used += bytes;
  if (bytes <= 0) {
    if (RVP_UNLIKELY(used < 0)) stack->used = 0;
    return RVPROF_OK;
  }
  if (used > hart->top->deepest) hart->top->deepest = used;
  return RVP_UNLIKELY(used > stack->peak) ? rvp_report_peak(rules) : RVPROF_OK;
}

/* Whether a step of sp is no more than rvp_registers_grow_stack. */
static inline bool rvp_registers_can_step(const struct rvp_hart_state *hart) {
  return hart->x[RVP_SP] != RVP_UNKNOWN && !hart->stack->is_loading_sp;
}
