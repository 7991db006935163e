/* Addresses: what instruction and which function lies at each. */
#pragma once
#include "track/state.h"

/* The code of a record, decoded on first sight. If the table is full it is made in `spare`. With
 * `reported` 0 the word is the ELF's. `trusted` says that the word was really executed, so that the
 * ELF ought to hold the same. */
const struct rvp_code *rvp_code_find(struct rvp_tracker *tracker, uint64_t pc, uint32_t reported,
                                     bool trusted, struct rvp_code *spare);

/* Only 16-bit instructions have micro-operations, whatever length those have themselves. */
static inline void rvp_code_shorten(const struct rvp_code *code) {
  ((struct rvp_code *)code)->instruction.length = 2;
}

/* The ELF's instruction at an address. */
struct rvp_instruction rvp_code_peek(const struct rvp_tracker *tracker, uint64_t pc);

/* The function that runs when `code` is entered: its symbol's, or else a function 0xADDR. */
uint32_t rvp_code_open_function(struct rvp_tracker *tracker, const struct rvp_code *code);

/* The function 0xADDR that starts here, or RVP_NONE. */
uint32_t rvp_unnamed_at(const struct rvp_tracker *tracker, uint64_t pc);

/* Where no symbol says, code belongs to whichever nameless function runs into it. */
static inline bool rvp_code_is_in(const struct rvp_tracker *tracker, const struct rvp_code *code,
                                  uint32_t function) {
  return code->function == function ||
         (code->function == RVP_NONE && function >= rvp_bracketed(tracker, RVP_UNKNOWN_FRAME));
}

/* The same for a landing. Nameless code fits any frame, so it yields to the top call's return. */
static inline bool rvp_code_lands_in(const struct rvp_tracker *tracker, const struct rvp_code *code,
                                     uint32_t function) {
  return rvp_code_is_in(tracker, code, function) &&
         (code->function != RVP_NONE || code->pc != tracker->hart->top->return_address);
}

static inline bool rvp_code_is_entry(const struct rvp_tracker *tracker,
                                     const struct rvp_code *code) {
  return code->is_entry ||
         (code->function == RVP_NONE && rvp_unnamed_at(tracker, code->pc) != RVP_NONE);
}

static inline uint64_t rvp_code_wrap(const struct rvp_code *code, uint64_t address) {
  return code->xlen == 32 ? (uint32_t)address : address;
}

static inline uint64_t rvp_code_next(const struct rvp_code *code) {
  return code->pc + code->instruction.length;
}
