/* Setting a tracker up and taking it down, and its harts. */
#pragma once
#include "track/state.h"

/* Reserves every table. The tracker starts zeroed, and borrows the image and the options. Close it
 * even if this fails. */
enum rvprof_status rvp_tracker_open(struct rvp_tracker *tracker, const struct rvp_image *image,
                                    const struct rvp_options *options, struct rvp_error *error);

/* Leaves it as if it were never opened, so that it refuses every record. */
void rvp_tracker_close(struct rvp_tracker *tracker);

/* Brings every lazily kept figure up to date. What is counted later is not affected. */
void rvp_tracker_settle(struct rvp_tracker *tracker);

/* The hart with this id, or NULL if it has had no record. */
struct rvp_tracked_hart *rvp_tracker_find_hart(const struct rvp_tracker *tracker, uint32_t id);

/* Makes the record's hart the latest, adding it if it is new. False if there are too many. */
bool rvp_tracker_select_hart(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* The path of an instruction formats no text, so `reason` must be constant. */
static inline enum rvprof_status rvp_tracker_refuse(struct rvp_tracker *tracker,
                                                    const char *reason) {
  tracker->refusal = reason;
  return RVPROF_USAGE;
}
