/* The tracker's copy of the integer registers, and the stack use that follows from sp. */
#pragma once
#include "rvprof.h"
#include "track/stack.h"

void rvp_registers_forget(struct rvp_hart_state *hart);

/* Applies the latest record, of any kind. */
void rvp_registers_apply(struct rvp_tracker *tracker, const struct rvp_code *code,
                         const struct rvprof_record *record);

/* Whether the source reports register writes at all. */
bool rvp_registers_are_reported(const struct rvp_hart_state *hart);

/* Takes the stack's present use as its peak. It returns RVPROF_OK, so that the fast path can end in
 * it. */
enum rvprof_status rvp_registers_note_peak(struct rvp_tracker *tracker);

static inline enum rvprof_status
rvp_registers_grow_stack(struct rvp_tracker *tracker, struct rvp_hart_state *hart, int32_t bytes) {
  struct rvp_stack *stack = hart->stack;
  int64_t used = stack->used += bytes;
  if (bytes <= 0) {
    if (RVP_UNLIKELY(used < 0)) stack->used = 0;
    return RVPROF_OK;
  }
  if (used > hart->top->deepest) hart->top->deepest = used;
  return RVP_UNLIKELY(used > stack->peak) ? rvp_registers_note_peak(tracker) : RVPROF_OK;
}

/* Applies the latest record's write to sp. */
void rvp_registers_write_sp(struct rvp_tracker *tracker, const struct rvp_code *code, uint64_t sp);
