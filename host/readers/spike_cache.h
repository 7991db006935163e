/* The tuned path for commit lines. An instruction prints the same line each time but for the values
 * after it, so a line is looked up by its pc's digits, compared with the remembered one by vector
 * instructions, and only its register value is converted. */
#pragma once
#include "readers/reader.h"

enum { RVP_CACHED_LINE = 96, RVP_CACHE_BITS = 14 };

struct rvp_cached_line {
  char pattern[RVP_CACHED_LINE]; /* With a marker for each digit that may vary. */
  uint64_t pc;
  uint64_t value_mask; /* Over the 16 characters that end at `value_end`. */
  uint32_t insn, hart;
  uint8_t rd, value_end;
  uint8_t length; /* With the line end. 0: the entry is empty. */
};

/* Zeroed, it is empty. Its pages are touched only as it fills. */
struct rvp_spike_cache {
  struct rvp_cached_line lines[1 << RVP_CACHE_BITS];
};

/* Reads whole commit lines that name their hart and have pcs of this width, as `read_fast` does,
 * and sets `hart` to the last one's. On a host without the instructions, it reads none. */
const char *rvp_spike_cache_read(struct rvp_spike_cache *cache, struct rvp_reading *reading,
                                 struct rvp_text text, unsigned pc_digits, uint32_t *hart);
