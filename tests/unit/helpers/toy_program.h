/* RV32 programs made up in a test: encoders, and an ELF with equal-sized functions f0, f1, ... */
#pragma once
#include <stdint.h>

#include "profiler/profiler.h"

enum { TOY_BASE = 0x10000, TOY_WORDS = 128, TOY_FUNCTION_SIZE = TOY_WORDS * 4 };
enum { ZERO = 0, RA = 1, SP = 2, T0 = 5, T1 = 6, T2 = 7, A7 = 17 };
enum { NOP = 0x13, RET = 0x8067, ECALL = 0x73, WFI = 0x10500073, MRET = 0x30200073 };

static inline uint32_t toy_entry(uint32_t function) {
  return TOY_BASE + function * TOY_FUNCTION_SIZE;
}

static inline uint32_t i_type(uint32_t opcode, uint32_t rd, uint32_t rs1, int32_t immediate) {
  return (uint32_t)immediate << 20 | rs1 << 15 | rd << 7 | opcode;
}

static inline uint32_t addi(uint32_t rd, uint32_t rs1, int32_t by) {
  return i_type(0x13, rd, rs1, by);
}
static inline uint32_t jalr(uint32_t rd, uint32_t rs1) { return i_type(0x67, rd, rs1, 0); }
static inline uint32_t load(uint32_t rd) { return i_type(0x2003, rd, ZERO, 0); }
static inline uint32_t csrw_mepc(uint32_t rs1) { return i_type(0x1073, ZERO, rs1, 0x341); }
static inline uint32_t csrw_mtvec(uint32_t rs1) { return i_type(0x1073, ZERO, rs1, 0x305); }

/* beqz, forward by up to 28 bytes. */
static inline uint32_t skip_if_zero(uint32_t rs1, uint32_t bytes) {
  return rs1 << 15 | bytes << 7 | 0x63;
}

static inline uint32_t jal(uint32_t rd, uint32_t pc, uint32_t target) {
  uint32_t by = target - pc;
  return (by >> 20 & 1) << 31 | (by >> 1 & 0x3ff) << 21 | (by >> 11 & 1) << 20 | (by & 0xff000) |
         rd << 7 | 0x6f;
}

/* Opens a profiler on such an ELF, whose entry point is f0. With `words` NULL the code is all zero,
 * so records must carry it. `options` are "name=value" or "name", separated by spaces. */
rvprof *toy_open(const uint32_t *words, uint32_t function_count, const char *options);

/* Frees the profiler and removes its files. */
void toy_close(rvprof *profiler);

/* The profile so far, checked: every sum that must equal the totals does. */
struct rvp_profile *toy_snapshot(rvprof *profiler);

/* A function's figures; all zero if the profile does not list it. */
const struct rvp_function *toy_function(const struct rvp_profile *profile, const char *name);

bool toy_warns(const struct rvp_profile *profile, const char *words);
