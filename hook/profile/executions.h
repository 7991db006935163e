/* How often each instruction ran in each ELF.
 *
 * In one run, a location's function tells its ELF. A merge joins the functions and locations of
 * ELFs that share sources, so a sum of several ELFs stores these counts. */
#pragma once
#include "profile/profile.h"

/* The stored rows, or those that the functions imply. There are none in a sum of several ELFs that
 * was filtered. The caller frees them. NULL without memory. */
struct rvp_execution *rvp_executions(const struct rvp_profile *profile, uint32_t *count);

/* Whether the functions imply them, so that they need not be stored. */
static inline bool rvp_implies_executions(const struct rvp_profile *profile) {
  return profile->runs == 1 || profile->elf_count <= 1;
}

/* The ELF of a location's function, or RVP_NONE. */
uint32_t rvp_location_elf(const struct rvp_profile *profile, uint32_t location);
