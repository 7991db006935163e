/* Keeps the sites, links and runs to about those that are in use. When there are too many, their
 * costs go to the archive and all are dropped. What still runs is learnt again, so no figure
 * changes. */
#pragma once
#include "track/state.h"

void rvp_eviction_open(struct rvp_tracker *tracker);

/* Voids every pointer to a site, a link or a run, but those in the harts. Where the archive cannot
 * take more, it instead moves all of that back to the table, and evictions end. */
void rvp_evict_sites(struct rvp_tracker *tracker);

static inline void rvp_evict_sites_if_due(struct rvp_tracker *tracker) {
  if (RVP_UNLIKELY(tracker->counters.sites.count > tracker->eviction.most_sites))
    rvp_evict_sites(tracker);
}

/* Before a large profile is made: evicts, and gives the emptied pages back to the system. */
void rvp_evict_for_snapshot(struct rvp_tracker *tracker);
