/* Finds the traps of a format that does not mark them. An instruction that may have trapped waits
 * for the next pc, since a simulator can serve an ecall itself, and a core can know an instruction
 * that its tracer does not. */
#pragma once
#include "readers/reader.h"

enum { RVP_ECALL = 0x00000073, RVP_EBREAK = 0x00100073, RVP_COMPRESSED_EBREAK = 0x9002 };

static inline bool rvp_is_breakpoint(uint32_t word) {
  return word == RVP_EBREAK || word == RVP_COMPRESSED_EBREAK;
}

static inline bool rvp_asks_for_trap(uint32_t word) {
  return word == RVP_ECALL || rvp_is_breakpoint(word);
}

/* Zeroed, it holds nothing. */
struct rvp_suspect {
  struct rvprof_record record;
  uint64_t vector_alignment; /* 0 while none is held. */
};

enum { RVP_NO_SUSPICION = 0, RVP_ANY_VECTOR = 1 };

/* Emits the held record, then emits this one or holds it. One is held if it is an ecall or ebreak,
 * or if `vector_alignment` is given. It trapped if the next pc is a multiple of that, and is not
 * that of the instruction after it. */
void rvp_emit_unmarked(struct rvp_reading *reading, struct rvp_suspect *suspect,
                       const struct rvprof_record *record, uint64_t vector_alignment);

/* Emits the held record where no next pc will come. */
void rvp_release_suspect(struct rvp_reading *reading, struct rvp_suspect *suspect);
