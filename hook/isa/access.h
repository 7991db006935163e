/* What an instruction does to memory. */
#pragma once
#include "isa/decode.h"

enum rvp_addressing {
  RVP_NO_ACCESS,
  RVP_BY_REGISTER, /* The address is `base` plus `offset`. */
  RVP_BY_VECTOR,   /* One instruction may touch many places. */
  RVP_BY_CUSTOM,   /* It may or may not be a load or a store. */
  RVP_BY_GUEST     /* A hypervisor's, in another address space. */
};

struct rvp_access {
  int32_t offset;
  uint8_t addressing;    /* enum rvp_addressing */
  uint8_t base;          /* A register, as it was before the instruction. */
  uint8_t loads, stores; /* An atomic is one of each, and Zcmp has one for each register. */
  bool is_conditional;   /* An sc, which stores only if it writes 0 to rd. */
};

struct rvp_access rvp_decode_access(uint32_t word, struct rvp_isa isa);

/* A quick test by the opcode alone. If it is false, the addressing is RVP_NO_ACCESS. */
bool rvp_may_access(uint32_t word);

static inline bool rvp_may_overwrite(const struct rvp_instruction *instruction, unsigned reg) {
  return instruction->rd == reg || instruction->may_write >> reg & 1;
}
