#include "rvfi/unknown.h"

#include <inttypes.h>

void rvp_rvfi_drop_unknown(struct rvprof_record *sample, unsigned unknown) {
  if (unknown & RVP_RVFI_INSN) sample->insn = 0;
  if (unknown & RVP_RVFI_RD_ADDR) sample->rd = 0;
  if (unknown & RVP_RVFI_RD_WDATA && sample->rd) sample->flags |= RVPROF_RD_UNKNOWN;
  if (unknown & RVP_RVFI_VALID) sample->flags |= RVPROF_AFTER_GAP;
  /* A trap that comes without rvfi_valid is thus left out. */
  if (unknown & RVP_RVFI_PC) sample->flags = RVPROF_HAS_CYCLE | RVPROF_DAMAGED;
}

static bool warn(struct rvp_profile *profile, uint64_t count, const char *port,
                 const char *result) {
  return !count || rvp_profile_warn(profile, rvp_doubt_of("unknown-values", count),
                                    "%s was X or Z in %" PRIu64 " sample%s, so %s", port, count,
                                    count == 1 ? "" : "s", result);
}

bool rvp_rvfi_warn_of_unknown(struct rvp_profile *profile, uint64_t valids, uint64_t pcs) {
  return warn(profile, valids, "rvfi_valid", "instructions may be missing") &&
         warn(profile, pcs, "rvfi_pc_rdata", "where those instructions ran was guessed");
}
