/* Setting a tracker up and taking it down. */
#pragma once
#include "rvprof.h"
#include "track/state.h"

/* Reserves every table. The tracker starts zeroed, and borrows the image and the options. Close it
 * even if this fails. */
enum rvprof_status rvp_tracker_open(struct rvp_tracker *tracker, const struct rvp_image *image,
                                    const struct rvp_options *options, struct rvp_error *error);

/* Leaves it zeroed, which refuses every record. */
void rvp_tracker_close(struct rvp_tracker *tracker);

/* Brings every lazily kept figure up to date. What is counted later is not affected. */
void rvp_tracker_settle(struct rvp_tracker *tracker);
