/* Functions, by number: the image's symbols, then the bracketed ones, then the nameless. */
#pragma once
#include "code/codes.h"

enum { RVP_ECALL_NUMBERS = 1024, RVP_SYSCALL_NUMBERS = 512 };

enum rvp_bracketed {
  RVP_TRAP_FRAME,
  RVP_EXCEPTION_FRAME,
  RVP_TRUNCATED_FRAME,
  RVP_SIGNAL_FRAME,
  RVP_ECALL_FRAME,
  RVP_NUMBERED_ECALL_FRAME,                                         /* One for each number. */
  RVP_SYSCALL_FRAME = RVP_NUMBERED_ECALL_FRAME + RVP_ECALL_NUMBERS, /* The same, for Linux's. */
  RVP_UNKNOWN_FRAME = RVP_SYSCALL_FRAME + RVP_SYSCALL_NUMBERS,
  RVP_BRACKETED_COUNT
};

struct rvp_nameless {
  struct rvp_row row;
  uint64_t entry;
};

static inline uint32_t rvp_bracketed(const struct rvp_codes *codes, uint32_t which) {
  return codes->symbol_count + which;
}

static inline uint32_t rvp_function_count(const struct rvp_codes *codes) {
  return rvp_bracketed(codes, RVP_BRACKETED_COUNT) + codes->nameless.count;
}

static inline bool rvp_is_ecall(const struct rvp_codes *codes, uint32_t function) {
  return function - rvp_bracketed(codes, RVP_ECALL_FRAME) < RVP_UNKNOWN_FRAME - RVP_ECALL_FRAME;
}

/* [unknown], or a function that is known only by its entry. */
static inline bool rvp_is_nameless(const struct rvp_codes *codes, uint32_t function) {
  return function >= rvp_bracketed(codes, RVP_UNKNOWN_FRAME);
}

/* An inner label that was called or trapped into. RVP_NONE is none. */
static inline bool rvp_is_inner_function(const struct rvp_codes *codes, uint32_t function) {
  return function < codes->symbol_count && codes->facts[function].host;
}

/* The function that is known to start at `code`, or RVP_NONE. */
uint32_t rvp_function_at(const struct rvp_codes *codes, const struct rvp_code *code);

/* The function that runs once `code` is reached. Nameless code starts a new one. */
uint32_t rvp_function_reached(struct rvp_codes *codes, const struct rvp_code *code);

/* The same for a call, which also makes a function of an inner label. */
uint32_t rvp_function_called(struct rvp_codes *codes, const struct rvp_code *code);

/* The function that a trap enters. A table's slots all belong to the label in front of them. */
uint32_t rvp_function_of_vector(struct rvp_codes *codes, const struct rvp_code *vector);

/* The function that serves a trap at `vector`, looking through a vector table's jump. */
uint32_t rvp_function_handling(struct rvp_codes *codes, const struct rvp_code *vector);

static inline bool rvp_code_is_entry(const struct rvp_codes *codes, const struct rvp_code *code) {
  return code->is_entry || rvp_function_at(codes, code) != RVP_NONE;
}

/* Nameless code belongs to whichever nameless function runs into it. Likewise, all the code around
 * an inner label is that label's while it runs it. */
static inline bool rvp_code_is_in(const struct rvp_codes *codes, const struct rvp_code *code,
                                  uint32_t function) {
  if (code->function == RVP_NONE) return rvp_is_nameless(codes, function);
  return code->function == function ||
         (codes->facts[function].host == code->function + 1 && !code->is_entry);
}

/* The same, where a symbol says so. */
static inline bool rvp_code_stays_in(const struct rvp_codes *codes, const struct rvp_code *code,
                                     uint32_t function) {
  return code->function != RVP_NONE && rvp_code_is_in(codes, code, function);
}
