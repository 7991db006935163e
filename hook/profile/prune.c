#include "profile/prune.h"

#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "support/order.h"

bool rvp_prune_tree(struct rvp_profile *profile, const bool *contexts, const bool *samples) {
  uint32_t *numbers = rvp_indices(profile->context_count);
  uint32_t *kept_before = rvp_indices(profile->sample_count + 1);
  bool ok = numbers && kept_before;
  if (ok) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->sample_count; i++) {
      if (samples[i]) {
        profile->sample_cost_rows[kept] = profile->sample_cost_rows[i];
        profile->sample_locations[kept++] = profile->sample_locations[i];
      }
      kept_before[i + 1] = kept;
    }
    profile->sample_count = kept;
    for (uint32_t i = 0; i < profile->context_count; i++) {
      struct rvp_context *context = &profile->contexts[i];
      uint32_t end = kept_before[context->first_sample + context->sample_count];
      context->first_sample = kept_before[context->first_sample];
      context->sample_count = end - context->first_sample;
      if (!contexts[i]) numbers[i] = RVP_NONE;
    }
    rvp_keep_rows(profile, RVP_CONTEXTS, numbers);
  }
  free(numbers);
  free(kept_before);
  return ok;
}

static bool has_figures(const struct rvp_profile *profile, const struct rvp_function *function) {
  bool any = function->calls;
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    any |= function->total[metric] != 0;
  return any && function->kind == RVP_OUT_OF_LINE;
}

static void prune(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers) {
  memset(numbers, 0xff, *rvp_row_count(profile, id) * sizeof *numbers);
  rvp_mark_used(profile, id, numbers);
  for (uint32_t i = 0; id == RVP_FUNCTIONS && i < profile->function_count; i++)
    if (has_figures(profile, &profile->functions[i])) numbers[i] = 0;
  rvp_keep_rows(profile, id, numbers);
}

bool rvp_prune_unused(struct rvp_profile *profile) {
  size_t room = (size_t)profile->location_count + profile->line_count + profile->function_count;
  uint32_t *numbers = calloc(room + 1, sizeof *numbers);
  if (!numbers) return false;
  prune(profile, RVP_LOCATIONS, numbers);
  prune(profile, RVP_LINES, numbers);
  prune(profile, RVP_FUNCTIONS, numbers);
  free(numbers);
  return true;
}
