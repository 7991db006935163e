/* What it means that a bit of an RVFI signal is X or Z. Flags and hart ids read such bits as 0. */
#pragma once
#include "profile/profile.h"
#include "rvprof.h"

/* A set of signals. The monitors' sources have these numbers. */
enum {
  RVP_RVFI_VALID = 1 << 0, /* In any cycle since the latest record. */
  RVP_RVFI_PC = 1 << 1,
  RVP_RVFI_INSN = 1 << 2,
  RVP_RVFI_RD_ADDR = 1 << 3,
  RVP_RVFI_RD_WDATA = 1 << 4
};

/* Leaves the signals of the set out of a sample, before rvp_rvfi_sample. */
void rvp_rvfi_drop_unknown(struct rvprof_record *sample, unsigned unknown);

/* Takes how often rvfi_valid was unknown after the first record, and how many valid samples had an
 * unknown pc. False without memory. */
bool rvp_rvfi_warn_of_unknown(struct rvp_profile *profile, uint64_t valids, uint64_t pcs);
