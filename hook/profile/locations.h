/* What a profile knows of each instruction, summed over all of its stacks. */
#pragma once
#include "profile/profile.h"

/* metric_count costs for each location. The caller frees them. NULL without memory. */
uint64_t *rvp_location_costs(const struct rvp_profile *profile);

/* The rows that belong to one location. */
struct rvp_outcomes {
  const struct rvp_branch *branch;  /* Or NULL. */
  const struct rvp_target *targets; /* Commonest first. */
  const struct rvp_stall *stalls;
  uint32_t target_count, stall_count;
};

/* One for each location. The caller frees them. NULL without memory. */
struct rvp_outcomes *rvp_location_outcomes(const struct rvp_profile *profile);

/* The order of `targets`, for qsort: by location, and then commonest first. */
int rvp_commonest_first(const void *a, const void *b);

/* Brings the rows that belong to locations up to date, once a filter has dropped samples. `before`
 * is what rvp_location_costs gave until then. False without memory. */
bool rvp_locations_refigure(struct rvp_profile *profile, const uint64_t *before);
