/* Fields of an instruction word, and the rules that both encodings share. */
#pragma once
#include "isa/decode.h"

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low) {
  return word >> low & ((2U << (high - low)) - 1);
}

static inline int32_t sign_extend(uint32_t value, unsigned width) {
  uint32_t sign = 1U << (width - 1);
  return (int32_t)((value ^ sign) - sign);
}

static inline bool is_link(unsigned reg) { return reg == RVP_RA || reg == RVP_T0; }

/* How many a Zcmp push or pop lists. */
static inline uint32_t pushed_registers(uint32_t word) {
  uint32_t list = bits(word, 7, 4);
  return list == 15 ? 13 : list > 3 ? list - 3 : 0;
}

/* Completes a jump whose rd, rs1 and base are set. */
static inline void finish_jump(struct rvp_instruction *jump) {
  jump->class = RVP_CLASS_JUMP;
  jump->flow = is_link(jump->rd)            ? RVP_FLOW_CALL
               : jump->base != RVP_BASE_RS1 ? RVP_FLOW_JUMP
               : is_link(jump->rs1)         ? RVP_FLOW_RETURN
                                            : RVP_FLOW_INDIRECT;
}

/* On RV32, several extensions keep a 64-bit result in an even register and the next. */
static inline void finish_pair(struct rvp_instruction *out, unsigned first) {
  if (!first || first % 2) return;
  out->effect = RVP_EFFECT_PAIR;
  out->may_write = 3U << first;
}

/* Completes an addi whose rd and rs1 are set. */
static inline void finish_add(struct rvp_instruction *add, int32_t immediate) {
  bool below_sp = add->rs1 == RVP_SP && add->rd != RVP_SP && immediate < 0;
  add->effect = below_sp ? RVP_EFFECT_BELOW_SP : RVP_EFFECT_ADD;
  add->immediate = immediate;
}

struct rvp_instruction rvp_decode_compressed(uint32_t word, struct rvp_isa isa);
