/* The figures of tasks, trap causes, request lines, modes, processes, ELFs and data, under the
 * names that budgets and diffs share. */
#pragma once
#include "profile/breakdown.h"
#include "profile/columns.h"

/* Zeroed, it is empty. */
struct rvp_timings {
  struct rvp_timing {
    const char *subject; /* "[task NAME]", "[interrupt 7]" and the like; "" for the whole run. */
    const char *field;
    struct rvp_value value;
    bool is_headline; /* Worth a row in a diff. */
  } *items;
  uint32_t count;
  /* Those of each aspect stand together, and the last ends where those of --data begin. */
  uint32_t first_of_aspect[RVP_ASPECTS];
  uint32_t first_of_data;    /* Those of --data come last. */
  bool has_all_causes;       /* So a cause that is not listed never happened. */
  bool has_data;             /* Likewise for accesses. */
  struct rvp_profile *texts; /* Owns the subjects and the fields. */
  struct rvp_map index;
};

/* False without memory. Free them either way. */
bool rvp_timings_build(struct rvp_timings *timings, const struct rvp_profile *profile);
void rvp_timings_free(struct rvp_timings *timings);

/* Or NULL. */
const struct rvp_timing *rvp_timings_find(const struct rvp_timings *timings, const char *subject,
                                          const char *field);

/* A source may give only some causes, and a merge may hold runs whose source gave none. */
uint64_t rvp_traps_without_cause(const struct rvp_profile *profile);
