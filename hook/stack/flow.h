/* From one record to the next: whether the last instruction led here, or something else happened.
 * docs/stacks.md states the rules. */
#pragma once
#include "stack/calls.h"

/* Brings the stack from the hart's latest instruction, if it has one, to where `to` runs. */
enum rvp_transfer rvp_flow_follow(struct rvp_rules *rules, const struct rvp_code *to);

/* Whether `to` is a further micro-operation of the latest instruction, which needs no following. */
bool rvp_flow_continues(struct rvp_rules *rules, const struct rvp_code *to);

/* rvp_flow_follow, when `from` is known to have led to `to`. */
enum rvp_transfer rvp_flow_reach(struct rvp_rules *rules, const struct rvp_code *from,
                                 const struct rvp_code *to);

/* Where the latest instruction leads, by the registers or else by the stack; or RVP_UNKNOWN. */
uint64_t rvp_flow_likely_pc(const struct rvp_rules *rules, const struct rvp_code *from);

/* Whether an instruction that is no known jump has left its own return address in x1 or x5. */
static inline bool rvp_flow_has_linked(const struct rvp_hart_state *hart,
                                       const struct rvp_code *code) {
  const struct rvp_instruction *instruction = &code->instruction;
  bool is_andes_table_call = (code->word & 0xe003) == 0x8000; /* exec.it, which looks like Zcb. */
  bool is_unknown = instruction->flow == RVP_FLOW_CUSTOM || is_andes_table_call ||
                    (instruction->flow == RVP_FLOW_NEXT && instruction->class == RVP_CLASS_SYSTEM &&
                     instruction->rd);
  return is_unknown && hart->next_pc != rvp_code_next(code) &&
         (hart->x[RVP_RA] == rvp_code_next(code) || hart->x[RVP_T0] == rvp_code_next(code));
}

/* Where a jump goes, or RVP_UNKNOWN. It must be the latest instruction. */
static inline uint64_t rvp_flow_jump_target(const struct rvp_hart_state *hart,
                                            const struct rvp_code *jump) {
  const struct rvp_instruction *instruction = &jump->instruction;
  if (hart->next_pc != RVP_UNKNOWN) return rvp_home(hart, hart->next_pc);
  if (jump->target != RVP_UNKNOWN || instruction->base != RVP_BASE_RS1) return jump->target;
  uint64_t base = jump->has_effect ? hart->overwritten_base : rvp_register(hart, instruction->rs1);
  if (base == RVP_UNKNOWN) return RVP_UNKNOWN;
  return rvp_home(hart, rvp_code_wrap(jump, base + (uint64_t)(int64_t)instruction->immediate) &
                            ~(uint64_t)1);
}
