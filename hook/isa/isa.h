/* What must be known about a program to decode its instructions. */
#pragma once
#include <stdbool.h>

struct rvp_isa {
  unsigned xlen; /* 32 or 64; 0 if no ELF says. */
  bool embedded; /* RV32E or RV64E */
  bool zcmp, zcmt, zclsd;
  const char *arch; /* As in the ELF's attributes, and lasting as long as its image; or NULL. */
};

enum { RVP_PAGE_SIZE = 4096 };
