/* Turns the tracker's arcs into the outcomes of branches and the targets of indirect jumps. */
#include <stdlib.h>

#include "count/arcs.h"
#include "profile/locations.h"
#include "profiler/snapshot.h"

struct gatherer {
  struct rvp_symbolizer *symbolizer;
  const struct rvp_tracker *tracker;
  struct rvp_profile *profile;
  uint64_t *taken;        /* For each location. */
  struct rvp_map targets; /* By location and address. */
};

/* Where the tables were full, arcs count runs of an instruction that its samples do not. */
static bool has_all_samples(const struct gatherer *gatherer, uint32_t location) {
  const struct rvp_code_in_function *origin = &gatherer->symbolizer->origins[location];
  enum rvp_class instruction_class = gatherer->profile->locations[location].instruction_class;
  return !gatherer->tracker->counters.functions[origin->function].siteless_mix[instruction_class];
}

static bool is_indirect(const struct rvp_code *code) {
  return code->instruction.class == RVP_CLASS_JUMP && code->instruction.base != RVP_BASE_PC &&
         !code->is_paired;
}

static bool add_target(struct gatherer *gatherer, uint32_t location,
                       const struct rvp_arc_counts *arc) {
  struct rvp_profile *profile = gatherer->profile;
  const struct rvp_code *to = rvp_code_at(&gatherer->tracker->codes, arc->to.code);
  uint32_t *slot = rvp_map_slot(&gatherer->targets, location, to->pc);
  if (!slot) return false;
  if (*slot == RVP_NONE) {
    struct rvp_target added = {location, RVP_NONE, rvp_untagged(to->pc), 0};
    if (!RVP_APPEND(profile->targets, profile->target_count, &added)) return false;
    *slot = profile->target_count - 1;
  }
  struct rvp_target *target = &profile->targets[*slot];
  target->count += arc->passes.count;
  if (target->function == RVP_NONE)
    target->function = rvp_map_get(&gatherer->symbolizer->functions,
                                   arc->kind == RVP_ARC_TAKEN ? arc->to.function : to->function, 0);
  return true;
}

static bool add_arcs(struct gatherer *gatherer) {
  const struct rvp_table *arcs = &gatherer->tracker->counters.arcs;
  for (uint32_t i = 0; i < arcs->count; i++) {
    const struct rvp_arc_counts *arc = rvp_table_row(arcs, i);
    uint32_t location =
        rvp_symbolized_location(gatherer->symbolizer, arc->from.code, arc->from.function);
    if (location == RVP_NONE || !has_all_samples(gatherer, location)) continue;
    gatherer->taken[location] += arc->passes.count;
    if (is_indirect(rvp_code_at(&gatherer->tracker->codes, arc->from.code)) &&
        !add_target(gatherer, location, arc))
      return false;
  }
  struct rvp_profile *profile = gatherer->profile;
  if (profile->target_count)
    qsort(profile->targets, profile->target_count, sizeof *profile->targets, rvp_commonest_first);
  return true;
}

static bool add_branches(const struct gatherer *gatherer, const uint64_t *costs) {
  struct rvp_profile *profile = gatherer->profile;
  for (uint32_t i = 0; i < profile->location_count; i++) {
    uint64_t executed = costs[(size_t)i * profile->metric_count + RVP_INSTRUCTIONS];
    if (profile->locations[i].instruction_class != RVP_CLASS_BRANCH || !executed ||
        !has_all_samples(gatherer, i))
      continue;
    struct rvp_branch branch = {i, executed,
                                gatherer->taken[i] < executed ? gatherer->taken[i] : executed, 0};
    if (!RVP_APPEND(profile->branches, profile->branch_count, &branch)) return false;
  }
  return true;
}

bool rvp_snapshot_branches(struct rvp_symbolizer *symbolizer, const uint64_t *costs) {
  struct rvp_profile *profile = symbolizer->profile;
  struct gatherer gatherer = {symbolizer, symbolizer->tracker, profile,
                              .taken = calloc(profile->location_count + 1, sizeof(uint64_t))};
  profile->has_branches = true;
  bool ok = gatherer.taken && add_arcs(&gatherer) && add_branches(&gatherer, costs);
  free(gatherer.taken);
  rvp_map_free(&gatherer.targets);
  return ok;
}
