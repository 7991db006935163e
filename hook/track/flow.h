/* From one record to the next: whether the last instruction led here, or something else happened.
 * docs/stacks.md states the rules. */
#pragma once
#include "track/code.h"

/* Brings the stack to where `to` runs. `from` is NULL for a hart's first record. */
void rvp_flow_follow(struct rvp_tracker *tracker, const struct rvp_code *from,
                     const struct rvp_code *to, uint32_t flags);

/* The same, when `from` is known to have led to `to`. */
void rvp_flow_reach(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to);

/* Where the latest instruction leads, by the registers or else by the stack; or RVP_UNKNOWN. */
uint64_t rvp_flow_likely_pc(const struct rvp_tracker *tracker, const struct rvp_code *from);

/* Where a jump goes, or RVP_UNKNOWN. It must be the latest instruction. */
static inline uint64_t rvp_flow_jump_target(const struct rvp_hart_state *hart,
                                            const struct rvp_code *jump) {
  const struct rvp_instruction *instruction = &jump->instruction;
  if (jump->target != RVP_UNKNOWN || instruction->base != RVP_BASE_RS1) return jump->target;
  uint64_t base =
      jump->needs_slow_path ? hart->overwritten_base : rvp_register(hart, instruction->rs1);
  if (base == RVP_UNKNOWN) return RVP_UNKNOWN;
  return rvp_code_wrap(jump, base + (uint64_t)(int64_t)instruction->immediate) & ~(uint64_t)1;
}
