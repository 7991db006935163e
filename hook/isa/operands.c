#include "isa/operands.h"

#include "isa/bits.h"

/* Whether a compressed store's value is an integer register. Zclsd is taken for c.fsw. */
static bool stores_integer(uint32_t funct3, unsigned xlen) {
  enum { ZCB = 4, C_SW = 6, C_SD = 7 };
  return funct3 == ZCB || funct3 == C_SW || (funct3 == C_SD && xlen == 64);
}

static uint32_t read_by_compressed(uint32_t word, const struct rvp_instruction *instruction,
                                   unsigned xlen) {
  enum { FIRST = 8, C_ADDI = 0, C_ADDIW = 1, C_LUI = 3, C_ALU = 4, C_BEQZ = 6 };
  uint32_t funct3 = bits(word, 15, 13), sp = 1U << RVP_SP;
  uint32_t high = 1U << (FIRST + bits(word, 9, 7)), low = 1U << (FIRST + bits(word, 4, 2));
  uint32_t rs1 = 1U << bits(word, 11, 7), rs2 = 1U << bits(word, 6, 2);
  switch (bits(word, 1, 0)) {
  case 0:
    if (!funct3) return sp;
    return instruction->class == RVP_CLASS_STORE && stores_integer(funct3, xlen) ? high | low
                                                                                 : high;
  case 1:
    if (funct3 == C_ADDI || (funct3 == C_ADDIW && xlen == 64)) return rs1;
    if (funct3 == C_LUI) return rs1 & sp;
    /* Zcb's unary operations stand among those of two registers. */
    if (funct3 == C_ALU)
      return bits(word, 11, 10) == 3 && (word & 0x1060) != 0x1060 ? high | low : high;
    return funct3 >= C_BEQZ ? high : 0;
  default:
    if (!funct3) return rs1;
    if (funct3 == C_ALU) return bits(word, 6, 2) && !bits(word, 12, 12) ? rs2 : rs1 | rs2;
    return stores_integer(funct3, xlen) ? sp | rs2 : sp;
  }
}

static uint32_t read_by_full(uint32_t word, const struct rvp_instruction *instruction) {
  enum { OP_IMM = 0x13, OP_IMM_32 = 0x1b, STORE = 0x23, JALR = 0x67 };
  enum { FROM_INTEGER = 0x1a, MOVE_FROM_INTEGER = 0x1e, OP_FP = 0x53 };
  uint32_t opcode = bits(word, 6, 0), funct5 = bits(word, 31, 27);
  uint32_t rs1 = 1U << bits(word, 19, 15), rs2 = 1U << bits(word, 24, 20);
  switch (instruction->class) {
  case RVP_CLASS_INTEGER:
    if (instruction->effect == RVP_EFFECT_UPPER) return 0;
    return opcode == OP_IMM || opcode == OP_IMM_32 ? rs1 : rs1 | rs2;
  case RVP_CLASS_LOAD: return rs1;
  case RVP_CLASS_STORE: return opcode == STORE ? rs1 | rs2 : rs1;
  case RVP_CLASS_JUMP: return opcode == JALR ? rs1 : 0;
  case RVP_CLASS_FLOAT:
    return opcode == OP_FP && (funct5 == FROM_INTEGER || funct5 == MOVE_FROM_INTEGER) ? rs1 : 0;
  case RVP_CLASS_VECTOR: return 0;
  case RVP_CLASS_SYSTEM: return bits(word, 14, 12) & RVP_CSR_IMMEDIATE ? 0 : rs1;
  default: return rs1 | rs2;
  }
}

uint32_t rvp_registers_read(uint32_t word, const struct rvp_instruction *instruction,
                            unsigned xlen) {
  if (!word) return 0;
  return ~1U & (rvp_is_compressed(word) ? read_by_compressed(word, instruction, xlen)
                                        : read_by_full(word, instruction));
}
