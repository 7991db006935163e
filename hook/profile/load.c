#include "profile/load.h"

#include <stdlib.h>
#include <string.h>

#include "support/order.h"

enum { WFI = 0x10500073 };

bool rvp_is_interrupt_frame(const struct rvp_function *function) {
  return function->kind == RVP_PSEUDO && strcmp(function->name, "[trap]") == 0;
}

static void add_samples(const struct rvp_profile *profile, const struct rvp_context *context,
                        struct rvp_share *share) {
  for (uint32_t i = context->first_sample; i < context->first_sample + context->sample_count; i++) {
    const uint64_t *cost = rvp_sample_cost(profile, i);
    uint32_t location = profile->sample_locations[i];
    rvp_cost_add(share->cost, cost, profile->metric_count);
    if (location == RVP_NONE || profile->locations[location].word != WFI) continue;
    share->has_wfi = true;
    if (!share->is_idle && cost[RVP_CYCLES] > cost[RVP_INSTRUCTIONS])
      share->sleep += cost[RVP_CYCLES] - cost[RVP_INSTRUCTIONS];
  }
}

static bool add_contexts(struct rvp_load *load, const struct rvp_profile *profile) {
  uint32_t *owners = rvp_indices(profile->context_count), tasks = profile->task_instance_count;
  if (!owners) return false;
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    if (rvp_is_interrupt_frame(&profile->functions[context->function]))
      owners[i] = tasks + RVP_INTERRUPTS_SHARE;
    else if (context->parent != RVP_NONE)
      owners[i] = owners[context->parent];
    else
      owners[i] = context->task == RVP_NONE ? tasks + RVP_UNKNOWN_TASK_SHARE : context->task;
    add_samples(profile, context, &load->shares[owners[i]]);
  }
  free(owners);
  return true;
}

bool rvp_load_build(struct rvp_load *load, const struct rvp_profile *profile) {
  uint32_t tasks = profile->task_instance_count, count = tasks + RVP_OTHER_SHARES;
  *load = (struct rvp_load){.shares = calloc(count, sizeof *load->shares), .count = count};
  if (!load->shares) return false;
  struct rvp_share *others = load->shares + tasks;
  for (uint32_t i = 0; i < tasks; i++)
    load->shares[i] = (struct rvp_share){.name = profile->task_instances[i].name,
                                         .is_idle = profile->task_instances[i].is_idle};
  others[RVP_INTERRUPTS_SHARE].name = "[interrupts]";
  others[RVP_SLEEP_SHARE] = (struct rvp_share){.name = "[idle]", .is_idle = true};
  others[RVP_UNKNOWN_TASK_SHARE].name = "[unknown task]";
  if (!add_contexts(load, profile)) return false;
  load->is_known = tasks;
  for (struct rvp_share *share = load->shares; share < load->shares + count; share++) {
    share->cost[RVP_CYCLES] -= share->sleep;
    others[RVP_SLEEP_SHARE].cost[RVP_CYCLES] += share->sleep;
    load->is_known &= profile->has_cycles || !share->has_wfi;
    if (!share->is_idle) load->busy += share->cost[rvp_default_metric(profile)];
  }
  return true;
}

struct rvp_value rvp_load_percent(const struct rvp_load *load, const struct rvp_profile *profile) {
  uint64_t whole = profile->totals[rvp_default_metric(profile)];
  return rvp_quotient(100 * (double)load->busy, load->is_known ? whole : 0);
}

bool rvp_load_figure_tasks(struct rvp_profile *profile) {
  struct rvp_load load;
  bool ok = rvp_load_build(&load, profile);
  for (uint32_t i = 0; ok && i < profile->task_instance_count; i++) {
    uint64_t *cost = profile->task_instances[i].cost;
    memcpy(cost, load.shares[i].cost, sizeof load.shares[i].cost);
    cost[RVP_CYCLES] += load.shares[i].sleep;
  }
  free(load.shares);
  return ok;
}
