/* The tracker's copy of the integer registers, and the stack use that follows from sp. */
#pragma once
#include "rvprof.h"
#include "track/stack.h"

void rvp_registers_forget(struct rvp_hart_state *hart);

/* Applies the latest record, of any kind. */
void rvp_registers_apply(struct rvp_tracker *tracker, const struct rvp_code *code,
                         const struct rvprof_record *record);

/* Applies the latest record's write to sp. */
void rvp_registers_write_sp(struct rvp_tracker *tracker, const struct rvp_code *code, uint64_t sp);
