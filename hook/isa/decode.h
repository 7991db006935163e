/* What an instruction does to control flow and to the stack pointer. */
#pragma once
#include <stdint.h>

#include "isa/class.h"
#include "isa/isa.h"

enum { RVP_RA = 1, RVP_SP = 2, RVP_T0 = 5, RVP_A7 = 17, RVP_REGISTERS = 32 };

enum rvp_flow {
  RVP_FLOW_NEXT,
  RVP_FLOW_BRANCH,
  RVP_FLOW_JUMP,     /* To a target fixed at link time. */
  RVP_FLOW_CALL,     /* Any jump that links x1 or x5. */
  RVP_FLOW_INDIRECT, /* Through a register other than those two. */
  RVP_FLOW_RETURN,
  RVP_FLOW_TRAP_RETURN,
  RVP_FLOW_ECALL,
  RVP_FLOW_EBREAK,
  RVP_FLOW_WFI,
  RVP_FLOW_CUSTOM, /* A core's own instruction: it may be a trap return. */
  RVP_FLOW_OPAQUE  /* The word is not known. */
};

/* Where a jump's target comes from. */
enum rvp_base { RVP_BASE_PC, RVP_BASE_RS1, RVP_BASE_MEMORY };

enum rvp_effect {
  RVP_EFFECT_NONE,
  RVP_EFFECT_UPPER,    /* lui or auipc: rd = immediate, plus pc by `base`. */
  RVP_EFFECT_ADD,      /* rd = rs1 + immediate */
  RVP_EFFECT_MOVE_SP,  /* sp moves by a register, or is aligned. */
  RVP_EFFECT_BELOW_SP, /* Another register gets an address below sp, as for alloca. */
  RVP_EFFECT_PUSH,     /* Zcmp: sp += immediate */
  RVP_EFFECT_POP,      /* Zcmp: sp += immediate, and other registers are written. */
  RVP_EFFECT_SET_TVEC, /* mtvec or stvec = rs1 */
  RVP_EFFECT_SET_EPC   /* mepc or sepc = rs1; rs1 is RVP_REGISTERS if it is changed otherwise. */
};

enum rvp_level { RVP_MACHINE, RVP_SUPERVISOR, RVP_OTHER_LEVEL, RVP_LEVELS };

/* Bytes, not enums: one of these is kept for each address that runs. */
struct rvp_instruction {
  int32_t immediate;
  uint8_t length;
  uint8_t flow;      /* enum rvp_flow */
  uint8_t base;      /* enum rvp_base */
  uint8_t effect;    /* enum rvp_effect */
  uint8_t class;     /* enum rvp_class */
  uint8_t level;     /* enum rvp_level, of a trap return or a CSR write. */
  uint8_t condition; /* A branch's funct3. */
  uint8_t rd, rs1, rs2;
  bool may_be_plain; /* With no ELF to name the ISA, this jump may be c.addiw or c.fsdsp. */
};

static inline bool rvp_is_compressed(uint32_t word) { return (word & 3) != 3; }

struct rvp_instruction rvp_decode(uint32_t word, struct rvp_isa isa);

/* RV32 values are zero-extended. */
bool rvp_branch_taken(const struct rvp_instruction *branch, uint64_t rs1, uint64_t rs2,
                      unsigned xlen);
