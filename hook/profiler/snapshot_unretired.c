/* Copies the counts of events whose instructions never retired. */
#include <inttypes.h>

#include "count/in_flight.h"
#include "profiler/snapshot.h"

bool rvp_snapshot_unretired(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_in_flight *table = tracker->inspection.in_flight;
  for (uint32_t metric = RVP_FIRST_COUNTER; metric < profile->metric_count; metric++) {
    struct rvp_unretired row = {profile->metric_names[metric],
                                rvp_in_flight_unretired(table, metric)};
    if (!RVP_APPEND(profile->unretired, profile->unretired_count, &row)) return false;
  }
  return !table || !table->overflows.count ||
         rvp_profile_warn(
             profile,
             (struct rvp_doubt){"events-full", table->overflows.count, table->overflows.first_pc},
             "over %d events waited for their instructions at once, so %" PRIu64
             " of them count as never retired; check their pcs, and lower IN_FLIGHT",
             RVP_MOST_IN_FLIGHT, table->overflows.count);
}
