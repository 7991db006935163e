/* What an instruction does to control flow and to the stack pointer. */
#pragma once
#include <stdint.h>

#include "isa/class.h"
#include "isa/isa.h"

enum {
  RVP_RA = 1,
  RVP_SP = 2,
  RVP_GP = 3,
  RVP_T0 = 5,
  RVP_FP = 8,
  RVP_A7 = 17,
  RVP_REGISTERS = 32
};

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
  RVP_FLOW_CUSTOM, /* A core's own instruction: it may branch, call, or return from a trap. */
  RVP_FLOW_OPAQUE  /* The word is not known. */
};

/* Where a jump's target comes from. */
enum rvp_base { RVP_BASE_PC, RVP_BASE_RS1, RVP_BASE_MEMORY };

enum rvp_effect {
  RVP_EFFECT_NONE,
  RVP_EFFECT_UPPER,      /* lui or auipc: rd = immediate, plus pc by `base`. */
  RVP_EFFECT_ADD,        /* rd = rs1 + immediate */
  RVP_EFFECT_MOVE_SP,    /* sp moves by a register, or is aligned. */
  RVP_EFFECT_STATUS,     /* mstatus or sstatus is read, and may be changed. */
  RVP_EFFECT_READ_CAUSE, /* rd = mcause or scause */
  RVP_EFFECT_FENCE_I,    /* Code may have been written. */
  RVP_EFFECT_BELOW_SP,   /* Another register gets an address below sp, as for alloca. */
  RVP_EFFECT_PUSH,       /* Zcmp: sp += immediate */
  RVP_EFFECT_POP,        /* Zcmp: sp += immediate, and other registers are written. */
  RVP_EFFECT_PAIR,       /* If it writes an integer register at all, it may write a pair. */
  RVP_EFFECT_CUSTOM,     /* It may write any register that its fields name. */
  RVP_EFFECT_SET_TVEC,   /* mtvec or stvec = rs1 */
  RVP_EFFECT_SET_SATP,   /* satp = rs1 */
  RVP_EFFECT_SET_EPC     /* mepc or sepc = rs1; rs1 is RVP_REGISTERS if it is changed otherwise. */
};

enum rvp_level { RVP_MACHINE, RVP_SUPERVISOR, RVP_OTHER_LEVEL, RVP_LEVELS };

/* A CSR instruction's funct3 is one of the first three, plus the last if rs1 is itself
 * the operand. */
enum { RVP_CSR_WRITE = 1, RVP_CSR_SET, RVP_CSR_CLEAR, RVP_CSR_IMMEDIATE };

/* Bytes, not enums: one of these is kept for each address that runs. */
struct rvp_instruction {
  int32_t immediate;
  uint32_t may_write; /* A bit for each register that it may write although no record says so. */
  uint8_t length;
  uint8_t flow;      /* enum rvp_flow */
  uint8_t base;      /* enum rvp_base */
  uint8_t effect;    /* enum rvp_effect */
  uint8_t class;     /* enum rvp_class */
  uint8_t level;     /* enum rvp_level, of a trap return or a CSR write. */
  uint8_t condition; /* The funct3 of a branch or a CSR instruction. */
  uint8_t rd;        /* The integer register that it writes, or 0. */
  uint8_t rs1, rs2;
  uint8_t micro_operations; /* How many the specification gives a Zcmp instruction; else 0. */
  bool may_be_plain;        /* The ISA is not known, and this jump may be c.addiw or c.fsdsp. */
  bool may_branch;          /* Custom, and in some vendor's extension a branch by `immediate`. */
  bool links_itself;        /* A call that returns to itself. */
};

static inline bool rvp_is_compressed(uint32_t word) { return (word & 3) != 3; }

/* In bytes. */
static inline unsigned rvp_instruction_length(uint32_t word) {
  return rvp_is_compressed(word) ? 2 : (word & 0x3f) == 0x1f ? 6 : (word & 0x7f) == 0x3f ? 8 : 4;
}

/* Whether a write to sp by this instruction adds its immediate. */
static inline bool rvp_steps_sp_by_constant(const struct rvp_instruction *instruction) {
  return (instruction->effect == RVP_EFFECT_ADD && instruction->rs1 == RVP_SP) ||
         instruction->micro_operations;
}

/* Whether a write to sp by this instruction moves it along its stack, and not to another. */
static inline bool rvp_steps_sp(const struct rvp_instruction *instruction) {
  enum rvp_effect effect = instruction->effect;
  return rvp_steps_sp_by_constant(instruction) || effect == RVP_EFFECT_MOVE_SP ||
         (effect == RVP_EFFECT_CUSTOM && instruction->rs1 == RVP_SP);
}

/* Whether it matters to the stack rules for more than the one register write in its record. */
static inline bool rvp_has_side_effect(const struct rvp_instruction *instruction) {
  enum rvp_effect effect = instruction->effect;
  return effect == RVP_EFFECT_BELOW_SP || effect == RVP_EFFECT_PUSH || instruction->may_write ||
         effect == RVP_EFFECT_SET_TVEC || effect == RVP_EFFECT_SET_EPC ||
         effect == RVP_EFFECT_SET_SATP || effect == RVP_EFFECT_FENCE_I ||
         effect == RVP_EFFECT_STATUS || effect == RVP_EFFECT_READ_CAUSE ||
         instruction->flow == RVP_FLOW_TRAP_RETURN;
}

static inline bool rvp_may_enable_interrupts(const struct rvp_instruction *instruction) {
  return instruction->effect == RVP_EFFECT_STATUS && instruction->rs1 &&
         instruction->condition % RVP_CSR_IMMEDIATE != RVP_CSR_CLEAR;
}

/* A core's own trap return, such as PicoRV32's retirq, names no register. */
static inline bool rvp_may_return_from_trap(const struct rvp_instruction *instruction) {
  return instruction->flow == RVP_FLOW_CUSTOM && !instruction->rd && !instruction->rs1;
}

/* Whether this is c.fsdsp on one core, and a Zcmp or Zcmt instruction on another. */
static inline bool rvp_is_zcm_or_float_store(uint32_t word) { return (word & 0xe003) == 0xa002; }

/* Whether `pop` is the cm.pop, cm.popret or cm.popretz that undoes `push`, if that is a cm.push. */
bool rvp_zcmp_undoes(uint32_t push, uint32_t pop);

struct rvp_instruction rvp_decode(uint32_t word, struct rvp_isa isa);

/* RV32 values are zero-extended. */
bool rvp_branch_taken(const struct rvp_instruction *branch, uint64_t rs1, uint64_t rs2,
                      unsigned xlen);
