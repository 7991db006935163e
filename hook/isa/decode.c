#include "isa/bits.h"

enum opcode {
  LOAD = 0x03,
  LOAD_FP = 0x07,
  CUSTOM_0 = 0x0b,
  MISC_MEM = 0x0f,
  OP_IMM = 0x13,
  AUIPC = 0x17,
  OP_IMM_32 = 0x1b,
  STORE = 0x23,
  STORE_FP = 0x27,
  CUSTOM_1 = 0x2b,
  AMO = 0x2f,
  OP = 0x33,
  LUI = 0x37,
  OP_32 = 0x3b,
  MADD = 0x43,
  MSUB = 0x47,
  NMSUB = 0x4b,
  NMADD = 0x4f,
  OP_FP = 0x53,
  OP_V = 0x57,
  CUSTOM_2 = 0x5b,
  BRANCH = 0x63,
  JALR = 0x67,
  JAL = 0x6f,
  SYSTEM = 0x73,
  OP_VE = 0x77,
  CUSTOM_3 = 0x7b
};

enum { ECALL = 0x00000073, EBREAK = 0x00100073, WFI = 0x10500073 };
enum { SRET = 0x10200073, MRET = 0x30200073, MNRET = 0x70200073, DRET = 0x7b200073 };
enum { SSTATUS = 0x100, STVEC = 0x105, SEPC = 0x141, SATP = 0x180 };
enum { MSTATUS = 0x300, MTVEC = 0x305, MEPC = 0x341 };
enum { SCAUSE = 0x142, MCAUSE = 0x342 };
enum { JALMNXTI = 0x7ed, JALSNXTI = 0x947 };
enum { FUNCT3_ADD = 0, FUNCT3_CSRRW = 1, FUNCT3_AND = 7, FUNCT7_MULDIV = 1, FUNCT7_SUB = 0x20 };
enum { FUNCT3_FENCE_I = 1, FUNCT3_DOUBLEWORD = 3, FUNCT3_QUADWORD = 4 };

static enum rvp_class classify(uint32_t word) {
  uint32_t funct3 = bits(word, 14, 12);
  bool vector_width = funct3 == 0 || funct3 > 4;
  switch (bits(word, 6, 0)) {
  case LOAD: return RVP_CLASS_LOAD;
  case STORE: return RVP_CLASS_STORE;
  case LOAD_FP: return vector_width ? RVP_CLASS_VECTOR : RVP_CLASS_LOAD;
  case STORE_FP: return vector_width ? RVP_CLASS_VECTOR : RVP_CLASS_STORE;
  case OP:
  case OP_32:
    if (bits(word, 31, 25) != FUNCT7_MULDIV) return RVP_CLASS_INTEGER;
    return funct3 < 4 ? RVP_CLASS_MULTIPLY : RVP_CLASS_DIVIDE;
  case OP_IMM:
  case OP_IMM_32:
  case AUIPC:
  case LUI: return RVP_CLASS_INTEGER;
  case AMO: return RVP_CLASS_ATOMIC;
  case MADD:
  case MSUB:
  case NMSUB:
  case NMADD:
  case OP_FP: return RVP_CLASS_FLOAT;
  case OP_V:
  case OP_VE: return RVP_CLASS_VECTOR;
  case BRANCH: return RVP_CLASS_BRANCH;
  case MISC_MEM:
  case SYSTEM: return RVP_CLASS_SYSTEM;
  default: return RVP_CLASS_OTHER;
  }
}

static void decode_csr(uint32_t word, struct rvp_instruction *out) {
  uint32_t csr = bits(word, 31, 20), funct3 = bits(word, 14, 12);
  bool only_reads = (funct3 & 2) && out->rs1 == 0;
  out->level = csr >> 8 == SSTATUS >> 8 ? RVP_SUPERVISOR : RVP_MACHINE;
  out->condition = (uint8_t)funct3;
  if ((csr == MTVEC || csr == STVEC) && funct3 == FUNCT3_CSRRW) out->effect = RVP_EFFECT_SET_TVEC;
  bool writes_zero = funct3 == RVP_CSR_IMMEDIATE + RVP_CSR_WRITE && !out->rs1;
  if (csr == SATP && (funct3 == FUNCT3_CSRRW || writes_zero)) out->effect = RVP_EFFECT_SET_SATP;
  if ((csr == MEPC || csr == SEPC) && !only_reads) {
    out->effect = RVP_EFFECT_SET_EPC;
    if (funct3 != FUNCT3_CSRRW) out->rs1 = RVP_REGISTERS;
  }
  if (csr == MSTATUS || csr == SSTATUS) out->effect = RVP_EFFECT_STATUS;
  if ((csr == MCAUSE || csr == SCAUSE) && out->rd) out->effect = RVP_EFFECT_READ_CAUSE;
  /* Nuclei's cores call the next pending handler, if there is one, which returns here for more. */
  if ((csr == JALMNXTI || csr == JALSNXTI) && funct3 == FUNCT3_CSRRW && is_link(out->rd)) {
    out->flow = RVP_FLOW_CALL;
    out->base = RVP_BASE_MEMORY;
    out->links_itself = true;
  }
}

static void decode_system(uint32_t word, struct rvp_instruction *out) {
  switch (word) {
  case ECALL: out->flow = RVP_FLOW_ECALL; break;
  case EBREAK: out->flow = RVP_FLOW_EBREAK; break;
  case WFI: out->flow = RVP_FLOW_WFI; break;
  case MRET:
  case SRET:
  case MNRET:
  case DRET:
    out->flow = RVP_FLOW_TRAP_RETURN;
    out->level = word == MRET ? RVP_MACHINE : word == SRET ? RVP_SUPERVISOR : RVP_OTHER_LEVEL;
    break;
  default:
    if (bits(word, 13, 12)) decode_csr(word, out);
  }
}

static void decode_arithmetic(uint32_t word, struct rvp_instruction *out) {
  uint32_t funct3 = bits(word, 14, 12), funct7 = bits(word, 31, 25);
  bool immediate = bits(word, 6, 0) == OP_IMM;
  bool adds = !immediate && funct3 == FUNCT3_ADD && funct7 == 0;
  bool subtracts = !immediate && funct3 == FUNCT3_ADD && funct7 == FUNCT7_SUB;
  bool from_sp = out->rs1 == RVP_SP || (adds && out->rs2 == RVP_SP);
  if (immediate && funct3 == FUNCT3_ADD)
    finish_add(out, sign_extend(bits(word, 31, 20), 12));
  else if (from_sp && out->rd == RVP_SP && (adds || subtracts || funct3 == FUNCT3_AND))
    out->effect = RVP_EFFECT_MOVE_SP;
  else if (from_sp && subtracts)
    out->effect = RVP_EFFECT_BELOW_SP;
}

static int32_t branch_offset(uint32_t word) {
  return sign_extend(bits(word, 31, 31) << 12 | bits(word, 7, 7) << 11 | bits(word, 30, 25) << 5 |
                         bits(word, 11, 8) << 1,
                     13);
}

static int32_t jal_offset(uint32_t word) {
  return sign_extend(bits(word, 31, 31) << 20 | bits(word, 19, 12) << 12 |
                         bits(word, 20, 20) << 11 | bits(word, 30, 21) << 1,
                     21);
}

/* Andes leaves bits 30 and 7 to a constant. */
static int32_t andes_branch_offset(uint32_t word) {
  return sign_extend(bits(word, 31, 31) << 10 | bits(word, 29, 25) << 5 | bits(word, 11, 8) << 1,
                     11);
}

/* Vendors give the same opcodes different meanings, so all of this is only possible. Loads that
 * advance their base write rs1, and T-Head's loads of two words write rs2. */
static void decode_custom(uint32_t word, struct rvp_instruction *out) {
  uint32_t opcode = bits(word, 6, 0), funct3 = bits(word, 14, 12);
  out->flow = RVP_FLOW_CUSTOM;
  out->effect = RVP_EFFECT_CUSTOM;
  out->may_write = (out->rd % 2 ? 1U : 3U) << out->rd | 1U << out->rs1 | 1U << out->rs2;
  bool is_andes = opcode == CUSTOM_2 && funct3 >= 5;
  bool is_core_v = opcode == CUSTOM_0 && funct3 >= 6, is_qualcomm = opcode == CUSTOM_3;
  out->may_branch = is_andes || is_core_v || is_qualcomm;
  out->immediate = is_andes ? andes_branch_offset(word) : branch_offset(word);
}

/* Zilsd's ld, Zacas's wide amocas, Zdinx's arithmetic and packed SIMD write two registers. */
static bool may_write_pair(uint32_t word, unsigned xlen) {
  enum { AMOCAS = 5, DOUBLE = 1, COMPARE = 0x14, TO_INTEGER = 0x18, CLASSIFY = 0x1c };
  uint32_t funct3 = bits(word, 14, 12), funct5 = bits(word, 31, 27);
  bool is_double = xlen != 64 && bits(word, 26, 25) == DOUBLE;
  switch (bits(word, 6, 0)) {
  case LOAD: return xlen == 32 && funct3 == FUNCT3_DOUBLEWORD;
  case AMO: return funct5 == AMOCAS && funct3 >= (xlen == 64 ? FUNCT3_QUADWORD : FUNCT3_DOUBLEWORD);
  case OP_FP: return is_double && funct5 != COMPARE && funct5 != TO_INTEGER && funct5 != CLASSIFY;
  case MADD:
  case MSUB:
  case NMSUB:
  case NMADD: return is_double;
  case OP_VE: return xlen != 64;
  default: return false;
  }
}

struct rvp_instruction rvp_decode(uint32_t word, struct rvp_isa isa) {
  if (word == 0)
    return (struct rvp_instruction){.length = 4, .flow = RVP_FLOW_OPAQUE, .class = RVP_CLASS_OTHER};
  if (rvp_is_compressed(word)) return rvp_decode_compressed(word & 0xffff, isa);

  uint32_t opcode = bits(word, 6, 0);
  struct rvp_instruction out = {.length = (uint8_t)rvp_instruction_length(word),
                                .class = (uint8_t)classify(word),
                                .rd = (uint8_t)bits(word, 11, 7),
                                .rs1 = (uint8_t)bits(word, 19, 15),
                                .rs2 = (uint8_t)bits(word, 24, 20)};
  switch (opcode) {
  case BRANCH:
    out.flow = RVP_FLOW_BRANCH;
    out.condition = (uint8_t)bits(word, 14, 12);
    out.immediate = branch_offset(word);
    /* RI5CY compares with a constant under the two conditions that the ISA leaves free. */
    if (out.condition / 2 == 1) out.rs2 = RVP_REGISTERS;
    break;
  case MISC_MEM:
    if (bits(word, 14, 12) == FUNCT3_FENCE_I) out.effect = RVP_EFFECT_FENCE_I;
    break;
  case JAL:
    out.immediate = jal_offset(word);
    finish_jump(&out);
    break;
  case JALR:
    if (bits(word, 14, 12)) break;
    out.base = RVP_BASE_RS1;
    out.immediate = sign_extend(bits(word, 31, 20), 12);
    finish_jump(&out);
    break;
  case AUIPC:
  case LUI:
    out.effect = RVP_EFFECT_UPPER;
    out.base = opcode == AUIPC ? RVP_BASE_PC : RVP_BASE_RS1;
    out.immediate = (int32_t)(word & 0xfffff000);
    break;
  case OP:
  case OP_IMM: decode_arithmetic(word, &out); break;
  case SYSTEM: decode_system(word, &out); break;
  case CUSTOM_0:
  case CUSTOM_1:
  case CUSTOM_2:
  case CUSTOM_3: decode_custom(word, &out); break;
  default:
    if (out.length > 4) out.flow = RVP_FLOW_CUSTOM;
  }
  if (may_write_pair(word, isa.xlen)) finish_pair(&out, out.rd);
  if (opcode == LOAD_FP || out.class == RVP_CLASS_STORE || out.class == RVP_CLASS_BRANCH ||
      out.class == RVP_CLASS_FLOAT || out.class == RVP_CLASS_VECTOR)
    out.rd = 0;
  return out;
}

bool rvp_branch_taken(const struct rvp_instruction *branch, uint64_t rs1, uint64_t rs2,
                      unsigned xlen) {
  enum { NEGATED = 1, UNSIGNED = 2, ORDERED = 4 };
  uint64_t sign = branch->condition & UNSIGNED ? 0 : (uint64_t)1 << (xlen == 32 ? 31 : 63);
  bool holds = branch->condition & ORDERED ? (rs1 ^ sign) < (rs2 ^ sign) : rs1 == rs2;
  return holds != (branch->condition & NEGATED);
}
