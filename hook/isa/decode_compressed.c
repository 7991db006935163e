/* The 16-bit encodings: C, Zcb, Zcmp and Zcmt. */
#include "isa/bits.h"

enum { FIRST_COMPRESSED_REGISTER = 8, FIRST_LINKING_ENTRY = 32 };
enum { C_FLD = 1, C_LD = 3 };
enum {
  TABLE_JUMP = 0xa0,
  MOVE_PAIR = 0xac,
  PUSH = 0xb8,
  POP = 0xba,
  POPRETZ = 0xbc,
  POPRET = 0xbe
};
enum { RA_A0_A1_AND_SAVED_REGISTERS = 0x0ffc0f02 };

static int32_t jump_offset(uint32_t word) {
  return sign_extend(bits(word, 12, 12) << 11 | bits(word, 8, 8) << 10 | bits(word, 10, 9) << 8 |
                         bits(word, 6, 6) << 7 | bits(word, 7, 7) << 6 | bits(word, 2, 2) << 5 |
                         bits(word, 11, 11) << 4 | bits(word, 5, 3) << 1,
                     12);
}

static int32_t branch_offset(uint32_t word) {
  return sign_extend(bits(word, 12, 12) << 8 | bits(word, 6, 5) << 6 | bits(word, 2, 2) << 5 |
                         bits(word, 11, 10) << 3 | bits(word, 4, 3) << 1,
                     9);
}

static int32_t small_immediate(uint32_t word) {
  return sign_extend(bits(word, 12, 12) << 5 | bits(word, 6, 2), 6);
}

static int32_t addi16sp_immediate(uint32_t word) {
  return sign_extend(bits(word, 12, 12) << 9 | bits(word, 4, 3) << 7 | bits(word, 5, 5) << 6 |
                         bits(word, 2, 2) << 5 | bits(word, 6, 6) << 4,
                     10);
}

static int32_t pushed_bytes(uint32_t word, unsigned xlen) {
  return (int32_t)(((pushed_registers(word) * xlen / 8 + 15) & ~15U) + bits(word, 3, 2) * 16);
}

/* On RV32, c.ld is c.flw unless the core has Zclsd. */
static bool loads_float(uint32_t funct3, struct rvp_isa isa) {
  return funct3 == C_FLD || (funct3 == C_LD && isa.xlen == 32);
}

static void decode_quadrant_0(uint32_t word, struct rvp_isa isa, struct rvp_instruction *out) {
  uint32_t funct3 = bits(word, 15, 13);
  bool stores = funct3 > 4 || (funct3 == 4 && bits(word, 11, 11));
  if (funct3) out->class = stores ? RVP_CLASS_STORE : RVP_CLASS_LOAD;
  uint8_t rd = (uint8_t)(FIRST_COMPRESSED_REGISTER + bits(word, 4, 2));
  out->rd = stores || loads_float(funct3, isa) ? 0 : rd;
  if (funct3 == C_LD && isa.xlen == 32) finish_pair(out, rd);
}

static void decode_quadrant_1(uint32_t word, struct rvp_isa isa, struct rvp_instruction *out) {
  enum { C_ADDI, C_JAL, C_LI, C_LUI, C_ALU, C_J, C_BEQZ, C_BNEZ };
  uint32_t funct3 = bits(word, 15, 13);
  if (funct3 == C_ALU) out->rd = out->rs1 = (uint8_t)(FIRST_COMPRESSED_REGISTER + bits(word, 9, 7));
  if (funct3 == C_ADDI) {
    finish_add(out, small_immediate(word));
  } else if (funct3 == C_LUI && out->rd == RVP_SP) {
    finish_add(out, addi16sp_immediate(word));
  } else if (funct3 == C_ALU && (word & 0xfc63) == 0x9c41) {
    out->class = RVP_CLASS_MULTIPLY;
  } else if (funct3 == C_J || (funct3 == C_JAL && isa.xlen != 64)) {
    out->rd = funct3 == C_JAL ? RVP_RA : 0;
    out->may_be_plain = funct3 == C_JAL && !isa.xlen;
    out->immediate = jump_offset(word);
    finish_jump(out);
  } else if (funct3 >= C_BEQZ) {
    out->flow = RVP_FLOW_BRANCH;
    out->class = RVP_CLASS_BRANCH;
    out->rd = 0;
    out->condition = funct3 == C_BNEZ;
    out->rs1 = (uint8_t)(FIRST_COMPRESSED_REGISTER + bits(word, 9, 7));
    out->immediate = branch_offset(word);
  }
}

static bool is_pop(uint32_t high) { return high == POP || high == POPRETZ || high == POPRET; }

bool rvp_zcmp_undoes(uint32_t push, uint32_t pop) {
  return push >> 8 == PUSH && is_pop(pop >> 8) && bits(push, 7, 0) == bits(pop, 7, 0) &&
         pushed_registers(push);
}

/* These share their encodings with c.fsdsp. */
static void decode_zcm(uint32_t word, struct rvp_isa isa, struct rvp_instruction *out) {
  uint32_t high = bits(word, 15, 8);
  bool zcmp = isa.zcmp || !isa.xlen, zcmt = isa.zcmt || !isa.xlen;
  out->class = RVP_CLASS_STORE;
  out->rd = 0;
  out->may_be_plain = !isa.xlen;
  if (zcmt && (high & ~3U) == TABLE_JUMP) {
    out->rd = bits(word, 9, 2) >= FIRST_LINKING_ENTRY ? RVP_RA : 0;
    out->base = RVP_BASE_MEMORY;
    finish_jump(out);
  } else if (zcmp && (high & ~3U) == MOVE_PAIR) {
    out->class = RVP_CLASS_INTEGER;
    out->effect = RVP_EFFECT_POP;
    out->micro_operations = 2;
  } else if (zcmp && high == PUSH) {
    out->effect = RVP_EFFECT_PUSH;
    out->immediate = -pushed_bytes(word, isa.xlen);
    out->micro_operations = (uint8_t)(pushed_registers(word) + 1);
  } else if (zcmp && is_pop(high)) {
    out->class = RVP_CLASS_LOAD;
    out->effect = RVP_EFFECT_POP;
    out->immediate = pushed_bytes(word, isa.xlen);
    out->base = RVP_BASE_MEMORY;
    out->micro_operations =
        (uint8_t)(pushed_registers(word) + 1 + (high != POP) + (high == POPRETZ));
    if (high != POP) out->flow = RVP_FLOW_RETURN;
  }
  if (out->effect == RVP_EFFECT_POP) out->may_write = RA_A0_A1_AND_SAVED_REGISTERS;
}

static void decode_register_pair(uint32_t word, struct rvp_instruction *out) {
  bool links_or_adds = bits(word, 12, 12);
  if (bits(word, 6, 2)) {
    if (!links_or_adds) {
      out->rs1 = (uint8_t)bits(word, 6, 2);
      finish_add(out, 0);
    } else if (out->rd == RVP_SP) {
      out->effect = RVP_EFFECT_MOVE_SP;
    }
  } else if (out->rs1) {
    out->rd = links_or_adds ? RVP_RA : 0;
    out->base = RVP_BASE_RS1;
    finish_jump(out);
  } else if (links_or_adds) {
    out->flow = RVP_FLOW_EBREAK;
    out->class = RVP_CLASS_SYSTEM;
  }
}

static void decode_quadrant_2(uint32_t word, struct rvp_isa isa, struct rvp_instruction *out) {
  uint32_t funct3 = bits(word, 15, 13);
  if (funct3 == 4) {
    decode_register_pair(word, out);
  } else if (funct3 == 5) {
    decode_zcm(word, isa, out);
  } else if (funct3) {
    out->class = funct3 < 4 ? RVP_CLASS_LOAD : RVP_CLASS_STORE;
    if (funct3 == C_LD && isa.xlen == 32) finish_pair(out, out->rd);
    if (funct3 > 4 || loads_float(funct3, isa)) out->rd = 0;
  }
}

struct rvp_instruction rvp_decode_compressed(uint32_t word, struct rvp_isa isa) {
  uint8_t reg = (uint8_t)bits(word, 11, 7);
  struct rvp_instruction out = {.length = 2, .class = RVP_CLASS_INTEGER, .rd = reg, .rs1 = reg};
  switch (bits(word, 1, 0)) {
  case 0: decode_quadrant_0(word, isa, &out); break;
  case 1: decode_quadrant_1(word, isa, &out); break;
  default: decode_quadrant_2(word, isa, &out);
  }
  return out;
}
