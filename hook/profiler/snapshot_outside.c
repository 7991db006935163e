/* Says how much of a run no ELF accounts for, and where that lies. */
#include <inttypes.h>

#include "count/archive.h"
#include "profiler/snapshot.h"

/* A boot ROM or a little generated code is no cause for a warning. */
enum { LEAST_INSTRUCTIONS = 1000, LEAST_PERCENT = 5, REGION_BITS = 24 };

static uint64_t counted_at(const struct rvp_site_cost *site) {
  return site->node == RVP_UNCOUNTED_NODE ? 0 : site->cost[RVP_INSTRUCTIONS];
}

bool rvp_snapshot_outside_warning(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  uint64_t all = 0, outside = 0, region = 0, lead = 0;
  struct rvp_site_walk walk = rvp_site_walk_start(&tracker->counters);
  while (rvp_site_walk_next(&walk)) {
    const struct rvp_code *code = rvp_code_at(&tracker->codes, walk.site.code);
    uint64_t count = counted_at(&walk.site);
    all += count;
    if (!code->is_outside) continue;
    outside += count;
    /* A majority vote, which finds the region that has most of them if one has. */
    bool is_leader = code->pc >> REGION_BITS == region;
    if (!is_leader && count > lead) region = code->pc >> REGION_BITS;
    lead = is_leader ? lead + count : count > lead ? count - lead : lead - count;
  }
  if (outside < LEAST_INSTRUCTIONS || outside < all / 100 * LEAST_PERCENT) return true;

  uint64_t first = UINT64_MAX, last = 0, within = 0;
  for (walk = rvp_site_walk_start(&tracker->counters); rvp_site_walk_next(&walk);) {
    const struct rvp_code *code = rvp_code_at(&tracker->codes, walk.site.code);
    uint64_t count = counted_at(&walk.site);
    if (code->pc >> REGION_BITS != region || !code->is_outside || !count) continue;
    within += count;
    if (code->pc < first) first = code->pc;
    if (code->pc > last) last = code->pc;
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
