#include "profile/prune.h"

#include <stdlib.h>
#include <string.h>

#include "support/order.h"

bool rvp_prune_tree(struct rvp_profile *profile, const bool *contexts, const bool *samples) {
  uint32_t *numbers = rvp_indices(profile->context_count);
  uint32_t *kept_before = rvp_indices(profile->sample_count + 1);
  bool ok = numbers && kept_before;
  if (ok) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < profile->sample_count; i++) {
      if (samples[i]) {
        memmove(rvp_sample_cost(profile, kept), rvp_sample_cost(profile, i),
                profile->metric_count * sizeof(uint64_t));
        profile->sample_locations[kept++] = profile->sample_locations[i];
      }
      kept_before[i + 1] = kept;
    }
    profile->sample_count = kept;
    kept = 0;
    for (uint32_t i = 0; i < profile->context_count; i++) {
      if (!contexts[i]) continue;
      struct rvp_context context = profile->contexts[i];
      uint32_t end = kept_before[context.first_sample + context.sample_count];
      context.first_sample = kept_before[context.first_sample];
      context.sample_count = end - context.first_sample;
      context.parent = rvp_look_up(numbers, context.parent);
      numbers[i] = kept;
      profile->contexts[kept++] = context;
    }
    profile->context_count = kept;
  }
  free(numbers);
  free(kept_before);
  return ok;
}

/* Each kind of part is pruned in two passes over the references to it: the first marks what is in
 * use, and the second, once the survivors have moved up, renumbers. */
struct pass {
  uint32_t *numbers; /* RVP_NONE until marked. */
  bool renumbering;
};

static void refer(const struct pass *pass, uint32_t *index) {
  if (*index == RVP_NONE) return;
  if (pass->renumbering)
    *index = pass->numbers[*index];
  else
    pass->numbers[*index] = 0;
}

static void refer_to_locations(struct rvp_profile *profile, const struct pass *pass) {
  for (uint32_t i = 0; i < profile->sample_count; i++) refer(pass, &profile->sample_locations[i]);
  for (uint32_t i = 0; i < profile->context_count; i++)
    refer(pass, &profile->contexts[i].call_site);
}

static void refer_to_lines(struct rvp_profile *profile, const struct pass *pass) {
  for (uint32_t i = 0; i < profile->location_count; i++) refer(pass, &profile->locations[i].line);
  for (uint32_t i = profile->line_count; i-- > 0;)
    if (pass->renumbering || pass->numbers[i] != RVP_NONE) refer(pass, &profile->lines[i].outer);
}

static void refer_to_functions(struct rvp_profile *profile, const struct pass *pass) {
  for (uint32_t i = 0; i < profile->line_count; i++) refer(pass, &profile->lines[i].function);
  for (uint32_t i = 0; i < profile->context_count; i++) refer(pass, &profile->contexts[i].function);
  for (uint32_t i = 0; i < profile->task_count; i++) refer(pass, &profile->tasks[i].entry);
  for (uint32_t i = 0; i < profile->handler_count; i++) refer(pass, &profile->handlers[i].function);
  for (uint32_t i = 0; i < profile->period_count; i++) refer(pass, &profile->timeline[i].hottest);
  for (uint32_t i = 0; i < profile->hart_count; i++)
    for (uint32_t j = 0; j < profile->harts[i].last_depth; j++)
      refer(pass, &profile->harts[i].last_stack[j]);
  for (uint32_t i = 0; !pass->renumbering && i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    bool has_figures = function->calls;
    for (uint32_t metric = 0; metric < profile->metric_count; metric++)
      has_figures |= function->total[metric] != 0;
    if (has_figures && function->kind == RVP_OUT_OF_LINE) pass->numbers[i] = 0;
    if (pass->numbers[i] == RVP_NONE) free(function->latency.buckets);
  }
}

static void prune(struct rvp_profile *profile,
                  void (*refer_to_all)(struct rvp_profile *, const struct pass *),
                  uint32_t *numbers, void *items, uint32_t *count, size_t size) {
  memset(numbers, 0xff, *count * sizeof *numbers);
  refer_to_all(profile, &(struct pass){numbers, false});
  uint32_t kept = 0;
  for (uint32_t i = 0; i < *count; i++) {
    if (numbers[i] == RVP_NONE) continue;
    memmove((char *)items + kept * size, (char *)items + i * size, size);
    numbers[i] = kept++;
  }
  *count = kept;
  refer_to_all(profile, &(struct pass){numbers, true});
}

bool rvp_prune_unused(struct rvp_profile *profile) {
  size_t room = (size_t)profile->location_count + profile->line_count + profile->function_count;
  uint32_t *numbers = calloc(room + 1, sizeof *numbers);
  if (!numbers) return false;
  prune(profile, refer_to_locations, numbers, profile->locations, &profile->location_count,
        sizeof *profile->locations);
  prune(profile, refer_to_lines, numbers, profile->lines, &profile->line_count,
        sizeof *profile->lines);
  prune(profile, refer_to_functions, numbers, profile->functions, &profile->function_count,
        sizeof *profile->functions);
  free(numbers);
  return true;
}
