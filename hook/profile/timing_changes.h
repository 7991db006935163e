/* The figures of tasks, deadlines and data that differ between two profiles. */
#pragma once
#include "profile/compare.h"
#include "profile/timing.h"

/* Zeroed, it is empty. */
struct rvp_timing_changes {
  struct rvp_timing_change {
    char *name; /* As a budget spells it. */
    struct rvp_value values[RVP_SIDES];
  } *items; /* The whole run's, the tasks' and the traps', and then the functions' by falling
               change. */
  uint32_t count;
};

/* Only those that both profiles know, in one unit. False without memory. Free them either way. */
bool rvp_timing_changes_find(struct rvp_timing_changes *changes,
                             const struct rvp_comparison *comparison);

/* The same for the data, by falling change, if both profiles have it. */
bool rvp_data_changes_find(struct rvp_timing_changes *changes,
                           const struct rvp_comparison *comparison);

/* The same for modes, then processes, then ELFs, in the compared metric. */
bool rvp_part_changes_find(struct rvp_timing_changes *changes,
                           const struct rvp_comparison *comparison);

void rvp_timing_changes_free(struct rvp_timing_changes *changes);
