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

#define RVP_LATEST_HART UINT64_MAX

/* Charges events to the latest record of a hart, which is an id or RVP_LATEST_HART. A caller that
 * finds the counter among the `open_counters` may charge it itself. */
void rvp_tracker_count(struct rvp_tracker *tracker, uint64_t hart, unsigned counter,
                       uint64_t amount);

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
