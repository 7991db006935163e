#include "profile/causes.h"

#include <stdlib.h>

#include "profile/locations.h"

const char *const rvp_cycle_cause_names[RVP_CYCLE_CAUSES] = {
    "retiring", "branch", "jump",   "load",   "store", "load_use", "multiply",
    "divide",   "float",  "vector", "system", "trap",  "sleep",    "other"};

/* A stall is part of the self cost of the function that holds it, of the innermost inlined one, and
 * of its mnemonic. */
static void add_stall(struct rvp_causes *causes, const struct rvp_profile *profile,
                      const struct rvp_stall *stall) {
  bool has_met_inlined = false;
  for (uint32_t at = profile->locations[stall->location].line; at != RVP_NONE;
       at = profile->lines[at].outer) {
    uint32_t function = profile->lines[at].function;
    bool is_inlined = profile->functions[function].kind == RVP_INLINED;
    if (!is_inlined || !has_met_inlined)
      causes->functions[function].cycles[stall->cause] += stall->cycles;
    has_met_inlined |= is_inlined;
  }
}

/* Where the tables were full, a function has cycles that no instruction accounts for. All that is
 * known of those is how many instructions retired in them. */
static bool add_unplaced(struct rvp_causes *causes, const struct rvp_profile *profile) {
  uint64_t(*placed)[RVP_FIRST_COUNTER] = calloc(profile->function_count + 1, sizeof *placed);
  if (!placed) return false;
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    for (uint32_t j = context->first_sample; j < context->first_sample + context->sample_count; j++)
      if (profile->sample_locations[j] != RVP_NONE)
        rvp_cost_add(placed[context->function], rvp_sample_cost(profile, j), RVP_FIRST_COUNTER);
  }
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const uint64_t *self = profile->functions[i].self;
    if (profile->functions[i].kind != RVP_OUT_OF_LINE) continue;
    uint64_t cycles = self[RVP_CYCLES] - placed[i][RVP_CYCLES];
    uint64_t instructions = self[RVP_INSTRUCTIONS] - placed[i][RVP_INSTRUCTIONS];
    if (cycles > instructions) causes->functions[i].cycles[RVP_ON_OTHER] += cycles - instructions;
  }
  free(placed);
  return true;
}

bool rvp_causes_build(struct rvp_causes *causes, const struct rvp_profile *profile) {
  *causes = (struct rvp_causes){
      .functions = calloc((size_t)profile->function_count + 1, sizeof *causes->functions)};
  if (!causes->functions) return false;
  if (!profile->has_causes) return true;
  if (!add_unplaced(causes, profile)) return false;
  for (uint32_t i = 0; i < profile->stall_count; i++)
    add_stall(causes, profile, &profile->stalls[i]);
  for (uint32_t i = 0; i < profile->function_count; i++) {
    uint64_t *cycles = causes->functions[i].cycles;
    cycles[RVP_ON_RETIRING] = profile->functions[i].self[RVP_CYCLES];
    for (unsigned cause = RVP_ON_RETIRING + 1; cause < RVP_CYCLE_CAUSES; cause++)
      cycles[RVP_ON_RETIRING] -= cycles[cause];
    if (profile->functions[i].kind == RVP_OUT_OF_LINE)
      rvp_cost_add(causes->run.cycles, cycles, RVP_CYCLE_CAUSES);
  }
  return true;
}

enum rvp_cycle_cause rvp_main_stall(const struct rvp_by_cause *by) {
  enum rvp_cycle_cause most = RVP_ON_RETIRING;
  for (enum rvp_cycle_cause cause = RVP_ON_RETIRING + 1; cause < RVP_CYCLE_CAUSES; cause++)
    if (by->cycles[cause] > (most ? by->cycles[most] : 0)) most = cause;
  return most;
}

bool rvp_stalls_check(const struct rvp_profile *profile, bool *fit) {
  *fit = true;
  if (!profile->stall_count) return true;
  uint64_t *costs = rvp_location_costs(profile);
  if (!costs) return false;
  for (const struct rvp_stall *stall = profile->stalls;
       stall < profile->stalls + profile->stall_count; stall++) {
    uint64_t *left = &costs[(size_t)stall->location * profile->metric_count + RVP_CYCLES];
    *fit &= !__builtin_sub_overflow(*left, stall->cycles, left);
  }
  free(costs);
  return true;
}
