/* Says how much of a run no ELF accounts for, and where that lies. */
#include <inttypes.h>

#include "profiler/snapshot.h"

/* A boot ROM or a little generated code is no cause for a warning. */
enum { LEAST_INSTRUCTIONS = 1000, LEAST_PERCENT = 5, REGION_BITS = 24 };

static uint64_t counted_at(const struct rvp_site *site) {
  return site->node == RVP_UNCOUNTED_NODE ? 0 : site->cost[RVP_INSTRUCTIONS];
}

static uint64_t outside_at(const struct rvp_tracker *tracker, const struct rvp_site *site) {
  return rvp_code_at(&tracker->codes, site->code)->is_outside ? counted_at(site) : 0;
}

bool rvp_snapshot_outside_warning(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_table *sites = &tracker->counters.sites;
  uint64_t all = 0, outside = 0, region = 0, lead = 0;
  for (uint32_t index = 1; index < sites->count; index++) {
    const struct rvp_site *site = rvp_table_row(sites, index);
    uint64_t count = outside_at(tracker, site);
    all += counted_at(site);
    outside += count;
    /* A majority vote, which finds the region that has most of them if one has. */
    bool is_leader = site->pc >> REGION_BITS == region;
    if (!is_leader && count > lead) region = site->pc >> REGION_BITS;
    lead = is_leader ? lead + count : count > lead ? count - lead : lead - count;
  }
  if (outside < LEAST_INSTRUCTIONS || outside < all / 100 * LEAST_PERCENT) return true;

  uint64_t first = UINT64_MAX, last = 0, within = 0;
  for (uint32_t index = 1; index < sites->count; index++) {
    const struct rvp_site *site = rvp_table_row(sites, index);
    if (site->pc >> REGION_BITS != region || !outside_at(tracker, site)) continue;
    within += counted_at(site);
    if (site->pc < first) first = site->pc;
    if (site->pc > last) last = site->pc;
  }
  bool is_in_process = rvp_is_homeless(first);
  return rvp_profile_warn(
      profile, (struct rvp_doubt){"outside-elfs", outside, rvp_untagged(first)},
      "%.0f%% of the instructions lie outside every ELF, and %.0f%% at 0x%" PRIx64 " to 0x%" PRIx64
      "%s; unless that code is generated, give its file as it was built for this run%s",
      100 * (double)outside / (double)all, 100 * (double)within / (double)all, rvp_untagged(first),
      rvp_untagged(last), is_in_process ? " of a process" : "",
      is_in_process ? ", or --sysroot" : "");
}
