/* From one record to the next: whether the last instruction led here, or something else happened.
 * docs/stacks.md states the rules. */
#pragma once
#include "track/state.h"

/* Brings the stack to where `to` runs. `from` is NULL for a hart's first record. */
void rvp_flow_follow(struct rvp_tracker *tracker, const struct rvp_code *from,
                     const struct rvp_code *to, uint32_t flags);

/* The same, when `from` is known to have led to `to`. */
void rvp_flow_reach(struct rvp_tracker *tracker, const struct rvp_code *from,
                    const struct rvp_code *to);

/* Where the latest instruction leads, by the registers or else by the stack; or RVP_UNKNOWN. */
uint64_t rvp_flow_likely_pc(const struct rvp_tracker *tracker, const struct rvp_code *from);

/* Whether going from one to the other always leaves the stack alone, whatever the registers hold,
 * so that the fast path may do it. */
static inline bool rvp_flow_is_plain(const struct rvp_code *from, const struct rvp_code *to) {
  const struct rvp_instruction *instruction = &from->instruction;
  if (from->function != to->function || to->needs_slow_path) return false;
  bool falls_through = to->pc == from->pc + instruction->length;
  switch (instruction->flow) {
  case RVP_FLOW_NEXT:
  case RVP_FLOW_CUSTOM: return falls_through;
  case RVP_FLOW_BRANCH: return falls_through || to->pc == from->target;
  case RVP_FLOW_JUMP: return to->pc == from->target && to->function != RVP_NONE;
  default: return false;
  }
}
