/* Turns what a tracker has counted into a finished profile. */
#pragma once
#include "profiler/symbolize.h"

/* Copies what the tracker, which must be settled, has counted. The simulation waits for this, so
 * all that follows from the tree is left to rvp_figures_complete. NULL without memory. */
struct rvp_profile *rvp_snapshot(const struct rvp_tracker *tracker, struct rvp_image *image);

/* Its parts. Each is false without memory. */

/* Adds the contexts and their samples, and the tasks, whose costs follow from them. The harts must
 * be there. */
bool rvp_snapshot_tree(struct rvp_symbolizer *symbolizer);

/* Adds the branches and the targets of jumps. `costs` are rvp_location_costs of the whole tree. */
bool rvp_snapshot_branches(struct rvp_symbolizer *symbolizer, const uint64_t *costs);

/* What one of the tracker's nodes became, and what its [truncated] did. Either may be RVP_NONE. */
struct rvp_node_contexts {
  uint32_t own, truncated;
};

/* Adds the data and their accesses. The tree calls it, with the contexts of each node. */
bool rvp_snapshot_data(struct rvp_symbolizer *symbolizer, const struct rvp_node_contexts *contexts);

/* Adds the stalls, and what each branch cost. The branches must be there. */
bool rvp_snapshot_stalls(const struct rvp_symbolizer *symbolizer, const uint64_t *costs);

/* Adds the timeline, and the figures of traps and interrupts. */
bool rvp_snapshot_time(struct rvp_symbolizer *symbolizer);

bool rvp_snapshot_latency(const struct rvp_tracker *tracker,
                          const struct rvp_latency_counts *counts, struct rvp_latency *latency);

bool rvp_snapshot_history(struct rvp_symbolizer *symbolizer);

/* Adds the threads, and each task's program. No task may be added later. */
bool rvp_snapshot_processes(struct rvp_symbolizer *symbolizer);

/* Whether one of the image's files is a process's program, a library or an overlay. */
bool rvp_is_loaded(const struct rvp_tracker *tracker, uint32_t index);

/* Ranks each function among its namesakes in the ELFs. The functions must be there. */
bool rvp_snapshot_namesakes(const struct rvp_symbolizer *symbolizer);

/* Also marks the ELFs that are stripped. The functions must be there, with their lines. */
bool rvp_snapshot_elf_warnings(const struct rvp_symbolizer *symbolizer);

bool rvp_snapshot_outside_warning(const struct rvp_tracker *tracker, struct rvp_profile *profile);

bool rvp_snapshot_unretired(const struct rvp_tracker *tracker, struct rvp_profile *profile);

bool rvp_snapshot_warnings(const struct rvp_tracker *tracker, struct rvp_profile *profile);
