#include "profile/locations.h"

#include <stdlib.h>

#include "profile/causes.h"
#include "support/order.h"

uint64_t *rvp_location_costs(const struct rvp_profile *profile) {
  size_t metrics = profile->metric_count;
  uint64_t *costs = calloc((size_t)profile->location_count + 1, metrics * sizeof *costs);
  for (uint32_t i = 0; costs && i < profile->sample_count; i++)
    if (profile->sample_locations[i] != RVP_NONE)
      rvp_cost_add(&costs[profile->sample_locations[i] * metrics], rvp_sample_cost(profile, i),
                   profile->metric_count);
  return costs;
}

struct rvp_outcomes *rvp_location_outcomes(const struct rvp_profile *profile) {
  struct rvp_outcomes *outcomes = calloc((size_t)profile->location_count + 1, sizeof *outcomes);
  for (uint32_t i = 0; outcomes && i < profile->branch_count; i++)
    outcomes[profile->branches[i].location].branch = &profile->branches[i];
  for (uint32_t i = 0; outcomes && i < profile->target_count; i++) {
    struct rvp_outcomes *of = &outcomes[profile->targets[i].location];
    if (!of->targets) of->targets = &profile->targets[i];
    of->target_count += of->targets + of->target_count == &profile->targets[i];
  }
  for (uint32_t i = 0; outcomes && i < profile->stall_count; i++) {
    struct rvp_outcomes *of = &outcomes[profile->stalls[i].location];
    if (!of->stalls) of->stalls = &profile->stalls[i];
    of->stall_count += of->stalls + of->stall_count == &profile->stalls[i];
  }
  return outcomes;
}

int rvp_commonest_first(const void *a, const void *b) {
  const struct rvp_target *first = a, *second = b;
  int order = rvp_compare(first->location, second->location);
  if (!order) order = rvp_compare(second->count, first->count);
  if (!order) order = rvp_compare(first->address, second->address);
  return order ? order : rvp_compare(first->function, second->function);
}

/* The cost of each location, before a filter and after it. */
struct change {
  const uint64_t *before, *after;
  size_t metrics;
};

static uint64_t runs_before(struct change change, uint32_t location) {
  return change.before[location * change.metrics + RVP_INSTRUCTIONS];
}

static uint64_t runs_after(struct change change, uint32_t location) {
  return change.after[location * change.metrics + RVP_INSTRUCTIONS];
}

/* Outcomes are not kept by stack. Where only some of an instruction's stacks are left, they are
 * still known only if it always went the same way. */
static void refigure_branches(struct rvp_profile *profile, struct change change) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->branch_count; i++) {
    struct rvp_branch branch = profile->branches[i];
    uint64_t before = runs_before(change, branch.location),
             after = runs_after(change, branch.location);
    bool is_constant = branch.executed == before && (!branch.taken || branch.taken == before);
    if (!after || (after != before && !is_constant)) continue;
    if (after != before) {
      branch.cycles = rvp_share_of(branch.cycles, after, before);
      branch.executed = after;
      branch.taken = branch.taken ? after : 0;
    }
    profile->branches[kept++] = branch;
  }
  profile->branch_count = kept;
}

static void refigure_targets(struct rvp_profile *profile, struct change change) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->target_count; i++) {
    struct rvp_target target = profile->targets[i];
    uint64_t before = runs_before(change, target.location),
             after = runs_after(change, target.location);
    if (!after || (after != before && target.count != before)) continue;
    if (after != before) target.count = after;
    if (target.function != RVP_NONE && !profile->functions[target.function].total[RVP_INSTRUCTIONS])
      target.function = RVP_NONE;
    profile->targets[kept++] = target;
  }
  profile->target_count = kept;
}

/* What a location's stalls were in all, and how much of that has been dealt with. */
struct stalled {
  uint64_t before, done;
};

/* Causes are not kept by stack either. The instructions that are left retire as the others did, and
 * the rest of their cycles is divided as the location's stalls were. */
static uint64_t stall_left(struct change change, const struct rvp_stall *stall,
                           struct stalled *stalled) {
  uint64_t before = change.before[stall->location * change.metrics + RVP_CYCLES];
  uint64_t after = change.after[stall->location * change.metrics + RVP_CYCLES];
  uint64_t retiring = rvp_share_of(before - stalled->before, runs_after(change, stall->location),
                                   runs_before(change, stall->location));
  uint64_t left = after > retiring ? after - retiring : 0;
  if (left == stalled->before) return stall->cycles;
  uint64_t given = rvp_share_of(left, stalled->done, stalled->before);
  stalled->done += stall->cycles;
  return rvp_share_of(left, stalled->done, stalled->before) - given;
}

static bool refigure_stalls(struct rvp_profile *profile, struct change change) {
  struct stalled *stalled = calloc((size_t)profile->location_count + 1, sizeof *stalled);
  if (!stalled) return false;
  for (uint32_t i = 0; i < profile->stall_count; i++)
    stalled[profile->stalls[i].location].before += profile->stalls[i].cycles;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->stall_count; i++) {
    struct rvp_stall stall = profile->stalls[i];
    stall.cycles = stall_left(change, &stall, &stalled[stall.location]);
    if (stall.cycles) profile->stalls[kept++] = stall;
  }
  profile->stall_count = kept;
  free(stalled);
  return true;
}

bool rvp_locations_refigure(struct rvp_profile *profile, const uint64_t *before) {
  uint64_t *after = rvp_location_costs(profile);
  if (!after) return false;
  struct change change = {before, after, profile->metric_count};
  refigure_branches(profile, change);
  refigure_targets(profile, change);
  bool ok = refigure_stalls(profile, change);
  free(after);
  return ok;
}
