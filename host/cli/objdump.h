/* Runs the toolchain's objdump on instruction words. */
#pragma once
#include <stdint.h>
#include <stdio.h>

#include "support/error.h"

/* Word N is listed at RVP_LISTING_START + 4 * N: high enough that no jump leads below 0. */
enum { RVP_LISTING_START = 0x10000000 };

struct rvp_objdump_job {
  const char *program; /* NULL for the first RISC-V objdump on PATH. */
  unsigned xlen;
  const char *arch; /* "rv32i2p1_m2p0_zbb1p0", or "" for the common extensions. */
  const uint32_t *words;
  uint32_t word_count;
};

/* The listing, without raw bytes, to read and then close. NULL on failure. */
FILE *rvp_objdump(const struct rvp_objdump_job *job, struct rvp_error *error);
