#include "isa/access.h"

#include "isa/bits.h"

enum { LOAD = 0x03, LOAD_FP = 0x07, STORE = 0x23, STORE_FP = 0x27, AMO = 0x2f, SYSTEM = 0x73 };
enum { CUSTOM_0 = 0x0b, CUSTOM_1 = 0x2b, CUSTOM_2 = 0x5b, CUSTOM_3 = 0x7b };
enum { FUNCT3_HYPERVISOR = 4, FUNCT4_HYPERVISOR = 6 };

static struct rvp_access by_register(uint32_t base, int32_t offset, bool stores) {
  return (struct rvp_access){offset, RVP_BY_REGISTER, (uint8_t)base, !stores, stores, false};
}

static struct rvp_access unplaced(enum rvp_addressing addressing, bool stores) {
  return (struct rvp_access){.addressing = (uint8_t)addressing, .loads = !stores, .stores = stores};
}

static struct rvp_access decode_atomic(uint32_t word) {
  enum { LR = 2, SC = 3, LOAD_ACQUIRE = 6, STORE_RELEASE = 7 };
  uint32_t funct5 = bits(word, 31, 27);
  struct rvp_access access =
      by_register(bits(word, 19, 15), 0, funct5 != LR && funct5 != LOAD_ACQUIRE);
  access.loads = funct5 != SC && funct5 != STORE_RELEASE;
  access.is_conditional = funct5 == SC;
  return access;
}

/* Zcmp's registers lie at the top of the frame. */
static struct rvp_access decode_zcm(uint32_t word, struct rvp_isa isa,
                                    const struct rvp_instruction *instruction) {
  if (instruction->class == RVP_CLASS_INTEGER || instruction->class == RVP_CLASS_JUMP)
    return (struct rvp_access){0};
  bool pushes = instruction->effect == RVP_EFFECT_PUSH;
  struct rvp_access access =
      by_register(RVP_SP, (pushes ? 0 : instruction->immediate) - (isa.xlen == 64 ? 8 : 4), pushes);
  *(pushes ? &access.stores : &access.loads) = (uint8_t)pushed_registers(word);
  return access;
}

/* The compressed loads and stores scale their offsets by their widths. */
static uint32_t register_offset(uint32_t word, bool is_wide) {
  enum { ZCB = 4 };
  if (bits(word, 15, 13) == ZCB) /* A halfword's bit 6 says whether it is signed. */
    return bits(word, 5, 5) << 1 | (bits(word, 10, 10) ? 0 : bits(word, 6, 6));
  return bits(word, 12, 10) << 3 |
         (is_wide ? bits(word, 6, 5) << 6 : bits(word, 6, 6) << 2 | bits(word, 5, 5) << 6);
}

static uint32_t sp_offset(uint32_t word, bool is_wide, bool stores) {
  if (stores)
    return is_wide ? bits(word, 12, 10) << 3 | bits(word, 9, 7) << 6
                   : bits(word, 12, 9) << 2 | bits(word, 8, 7) << 6;
  return bits(word, 12, 12) << 5 | (is_wide ? bits(word, 6, 5) << 3 | bits(word, 4, 2) << 6
                                            : bits(word, 6, 4) << 2 | bits(word, 3, 2) << 6);
}

static struct rvp_access decode_compressed(uint32_t word, struct rvp_isa isa) {
  enum { DOUBLE = 1, WORD = 2, FIRST_REGISTER = 8 };
  struct rvp_instruction instruction = rvp_decode_compressed(word, isa);
  if (instruction.micro_operations) return decode_zcm(word, isa, &instruction);
  bool stores = instruction.class == RVP_CLASS_STORE;
  if (!stores && instruction.class != RVP_CLASS_LOAD) return (struct rvp_access){0};
  /* The third width is c.ld's, or on RV32 c.flw's. */
  uint32_t width = bits(word, 14, 13);
  bool is_wide = width == DOUBLE || (width != WORD && (isa.xlen != 32 || isa.zclsd));
  if (bits(word, 1, 0))
    return by_register(RVP_SP, (int32_t)sp_offset(word, is_wide, stores), stores);
  return by_register(FIRST_REGISTER + bits(word, 9, 7), (int32_t)register_offset(word, is_wide),
                     stores);
}

struct rvp_access rvp_decode_access(uint32_t word, struct rvp_isa isa) {
  if (rvp_is_compressed(word)) return decode_compressed(word & 0xffff, isa);
  uint32_t opcode = bits(word, 6, 0), rs1 = bits(word, 19, 15);
  bool stores = opcode == STORE || opcode == STORE_FP;
  struct rvp_instruction instruction = rvp_decode(word, isa);
  if (instruction.flow == RVP_FLOW_CUSTOM) return (struct rvp_access){.addressing = RVP_BY_CUSTOM};
  if (opcode == AMO) return decode_atomic(word);
  if (opcode == SYSTEM && bits(word, 14, 12) == FUNCT3_HYPERVISOR &&
      bits(word, 31, 28) == FUNCT4_HYPERVISOR)
    return unplaced(RVP_BY_GUEST, bits(word, 25, 25));
  if (!stores && opcode != LOAD && opcode != LOAD_FP) return (struct rvp_access){0};
  if (instruction.class == RVP_CLASS_VECTOR) return unplaced(RVP_BY_VECTOR, stores);
  uint32_t offset = stores ? bits(word, 31, 25) << 5 | bits(word, 11, 7) : bits(word, 31, 20);
  return by_register(rs1, sign_extend(offset, 12), stores);
}

bool rvp_may_access(uint32_t word) {
  enum { JUMPS_AND_MOVES = 0x8002 };
  if (rvp_is_compressed(word))
    return !(word & 1) && bits(word, 15, 13) && (word & 0xe003) != JUMPS_AND_MOVES;
  switch (bits(word, 6, 0)) {
  case LOAD:
  case LOAD_FP:
  case STORE:
  case STORE_FP:
  case AMO:
  case CUSTOM_0:
  case CUSTOM_1:
  case CUSTOM_2:
  case CUSTOM_3: return true;
  case SYSTEM: return bits(word, 14, 12) == FUNCT3_HYPERVISOR;
  default: return rvp_instruction_length(word) > 4;
  }
}
