/* Turns what a tracker has counted into a finished profile. */
#pragma once
#include "profiler/symbolize.h"

/* The tracker must be settled. NULL without memory. */
struct rvp_profile *rvp_snapshot(const struct rvp_tracker *tracker, struct rvp_image *image);

/* Its parts. Each is false without memory. */

/* Adds the contexts and their samples, and the tasks, whose costs follow from them. The harts must
 * be there. */
bool rvp_snapshot_tree(struct rvp_symbolizer *symbolizer);

/* Ranks each function among its namesakes in the ELFs. The functions must be there. */
bool rvp_snapshot_namesakes(const struct rvp_symbolizer *symbolizer);

bool rvp_snapshot_warnings(const struct rvp_tracker *tracker, struct rvp_profile *profile);
