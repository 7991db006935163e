/* Signs that a port is not wired as RVFI asks: rows of records that no core can produce. Each
 * becomes a warning that names the signal. Such records never take the fast path, which therefore
 * pays nothing for this. */
#pragma once
#include "code/codes.h"

enum { RVP_WIRING_SKIPS = 4 };

/* Consecutive records that have one flag, each at another pc than the one before. */
struct rvp_flagged_row {
  uint64_t last_pc, length;
};

/* One hart's. It starts zeroed. */
struct rvp_wiring {
  struct rvp_flagged_row traps, handlers;
  uint64_t at_one_pc; /* Records since the pc was last seen to move. */
  bool has_moved;
  bool has_custom; /* A vendor's instruction has run, which may have set up a hardware loop. */
  /* The latest instructions that were passed over. */
  struct rvp_skip {
    uint64_t pc, landing, deadline;
  } skips[RVP_WIRING_SKIPS];
  unsigned skip_count;
};

/* A record that is not on the fast path, and the one before it. */
struct rvp_wiring_step {
  const struct rvp_code *from, *to;
  uint32_t flags;   /* Of the record. */
  uint64_t retired; /* Instructions so far. */
  bool is_broken;   /* `from` trapped, or records were lost after it. */
};

void rvp_wiring_check(struct rvp_wiring *wiring, const struct rvp_wiring_step *step,
                      struct rvp_doubts *doubts);
