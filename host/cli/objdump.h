/* Runs the toolchain's objdump on instruction words. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "support/error.h"

/* Word N is listed at RVP_LISTING_START + 4 * N: high enough that no jump leads below 0. */
enum { RVP_LISTING_START = 0x10000000 };

struct rvp_objdump_job {
  const char *program; /* GNU's or LLVM's. */
  unsigned xlen;
  const char *arch; /* "rv32i2p1_m2p0_zbb1p0", or "" for the common extensions. */
  const uint32_t *words;
  uint32_t word_count;
};

/* Those on PATH, in the order in which to ask them: GNU's, and then LLVM's. */
struct rvp_objdumps {
  char names[10][40];
  uint32_t count;
};

/* Fails if there is none. */
bool rvp_find_objdumps(struct rvp_objdumps *found, struct rvp_error *error);

/* The listing, without raw bytes, to read and then close. NULL on failure. */
FILE *rvp_objdump(const struct rvp_objdump_job *job, struct rvp_error *error);
