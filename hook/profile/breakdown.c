#include "profile/breakdown.h"

#include <stdlib.h>
#include <string.h>

#include "profile/elf_names.h"
#include "profile/load.h"
#include "profile/rows.h"
#include "support/order.h"

const char *const rvp_aspect_names[RVP_ASPECTS] = {"mode", "process", "elf"};
const char *const rvp_privilege_names[RVP_PRIVILEGES] = {"[unknown]", "user", "supervisor",
                                                         "machine"};
const char rvp_privilege_letters[RVP_PRIVILEGES + 1] = "-USM";

bool rvp_has_modes(const struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->context_count; i++)
    if (profile->contexts[i].mode) return true;
  return false;
}

bool rvp_has_processes(const struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->task_instance_count; i++)
    if (*profile->task_instances[i].program) return true;
  return false;
}

struct builder {
  const struct rvp_profile *profile;
  struct rvp_breakdown *breakdown;
  struct rvp_map index; /* Of the parts, by name. */
};

/* It is added on first use, which moves the others. NULL without memory. */
static struct rvp_part *part_named(struct builder *builder, const char *name, bool is_rest) {
  struct rvp_breakdown *breakdown = builder->breakdown;
  uint32_t *slot = rvp_map_slot(&builder->index, rvp_hash_text(name), is_rest);
  if (!slot) return NULL;
  if (*slot == RVP_NONE) {
    struct rvp_part part = {.name = name, .is_rest = is_rest};
    if (!RVP_APPEND(breakdown->parts, breakdown->count, &part)) return NULL;
    *slot = breakdown->count - 1;
  }
  return &breakdown->parts[*slot];
}

static bool add(struct builder *builder, const char *name, bool is_rest, const uint64_t *cost) {
  struct rvp_part *part = part_named(builder, name, is_rest);
  if (part) rvp_cost_add(part->cost, cost, builder->profile->metric_count);
  return part;
}

static bool add_modes(struct builder *builder) {
  const struct rvp_profile *profile = builder->profile;
  if (!rvp_has_modes(profile)) return true;
  uint64_t costs[RVP_PRIVILEGES][RVP_MAX_METRICS] = {0};
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    for (uint32_t j = 0; j < context->sample_count; j++)
      rvp_cost_add(costs[context->mode], rvp_sample_cost(profile, context->first_sample + j),
                   profile->metric_count);
  }
  bool ok = true;
  for (unsigned mode = 0; ok && mode < RVP_PRIVILEGES; mode++)
    ok = add(builder, rvp_privilege_names[mode], !mode, costs[mode]);
  return ok;
}

/* From the functions' own figures, which stay exact where the tree was cut. */
static bool add_elfs(struct builder *builder) {
  const struct rvp_profile *profile = builder->profile;
  bool ok = true;
  for (uint32_t i = 0; ok && !profile->mixes_elfs && i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    bool is_outside = function->elf == RVP_NONE;
    if (function->kind == RVP_OUT_OF_LINE)
      ok = add(builder, is_outside ? "[no ELF]" : rvp_elf_name(&profile->elfs[function->elf]),
               is_outside, function->self);
  }
  return ok;
}

static int by_program(uint32_t a, uint32_t b, const void *profile) {
  return rvp_compare_rows(RVP_THREADS, rvp_row_at(profile, RVP_THREADS, a),
                          rvp_row_at(profile, RVP_THREADS, b));
}

/* Only the threads know which program a shared loader was starting, so their figures replace the
 * tasks' unless some threads are missing. */
static bool add_threads(struct builder *builder, bool are_all_there) {
  const struct rvp_profile *profile = builder->profile;
  struct rvp_breakdown *breakdown = builder->breakdown;
  const uint32_t *order = breakdown->threads =
      rvp_order(profile->thread_count, by_program, profile);
  if (!order) return false;
  for (uint32_t i = 0; are_all_there && i < breakdown->count; i++)
    if (!breakdown->parts[i].is_rest)
      memset(breakdown->parts[i].cost, 0, sizeof profile->threads->cost);
  for (uint32_t first = 0, end = 0; first < profile->thread_count; first = end) {
    const char *program = profile->threads[order[first]].program;
    uint64_t cost[RVP_FIRST_COUNTER] = {0};
    for (; end < profile->thread_count && profile->threads[order[end]].program == program; end++)
      rvp_cost_add(cost, profile->threads[order[end]].cost, RVP_FIRST_COUNTER);
    struct rvp_part *part = part_named(builder, program, false);
    if (!part) return false;
    if (are_all_there) memcpy(part->cost, cost, sizeof cost);
    if (memcmp(part->cost, cost, sizeof cost) != 0) continue;
    part->first_thread = first;
    part->thread_count = end - first;
  }
  return true;
}

static bool add_programs(struct builder *builder) {
  const struct rvp_profile *profile = builder->profile;
  if (!rvp_has_processes(profile)) return true;
  struct rvp_load load;
  uint64_t of_tasks[RVP_FIRST_COUNTER] = {0}, of_threads[RVP_FIRST_COUNTER] = {0};
  bool ok = rvp_load_build(&load, profile);
  for (uint32_t i = 0, tasks = profile->task_instance_count; ok && i < load.count; i++) {
    struct rvp_share *share = &load.shares[i];
    const char *program = i < tasks ? profile->task_instances[i].program : "";
    share->cost[RVP_CYCLES] += share->sleep;
    if (*program) rvp_cost_add(of_tasks, share->cost, RVP_FIRST_COUNTER);
    const char *rest = i == tasks + RVP_INTERRUPTS_SHARE ? share->name : "[no process]";
    if (i != tasks + RVP_SLEEP_SHARE)
      ok = add(builder, *program ? program : rest, !*program, share->cost);
  }
  free(load.shares);
  for (uint32_t i = 0; i < profile->thread_count; i++)
    rvp_cost_add(of_threads, profile->threads[i].cost, RVP_FIRST_COUNTER);
  return ok && add_threads(builder, memcmp(of_tasks, of_threads, sizeof of_tasks) == 0);
}

static int by_falling_cost(const void *left, const void *right, void *context) {
  const struct rvp_part *a = left, *b = right;
  uint32_t metric = *(const uint32_t *)context;
  int order = rvp_compare(b->cost[metric], a->cost[metric]);
  return order ? order : strcmp(a->name, b->name);
}

bool rvp_breakdown_build(struct rvp_breakdown *breakdown, const struct rvp_profile *profile,
                         enum rvp_aspect aspect, uint32_t metric) {
  static bool (*const adders[RVP_ASPECTS])(struct builder *) = {add_modes, add_programs, add_elfs};
  static const uint64_t nothing[RVP_MAX_METRICS];
  *breakdown = (struct rvp_breakdown){0};
  struct builder builder = {profile, .breakdown = breakdown};
  bool ok = adders[aspect](&builder);
  rvp_map_free(&builder.index);
  uint32_t kept = 0, named = 0;
  for (uint32_t i = 0; i < breakdown->count; i++) {
    if (memcmp(breakdown->parts[i].cost, nothing, sizeof nothing) == 0) continue;
    named += !breakdown->parts[i].is_rest;
    breakdown->parts[kept++] = breakdown->parts[i];
  }
  breakdown->count = kept;
  breakdown->is_telling = named > (aspect != RVP_PROCESS_ASPECT);
  if (kept) qsort_r(breakdown->parts, kept, sizeof *breakdown->parts, by_falling_cost, &metric);
  return ok;
}

void rvp_breakdown_free(struct rvp_breakdown *breakdown) {
  free(breakdown->parts);
  free(breakdown->threads);
}

bool rvp_drop_unmatched_threads(struct rvp_profile *profile) {
  struct rvp_breakdown excess = {0}; /* Of each program's threads over its tasks, modulo 2^64. */
  struct builder builder = {profile, .breakdown = &excess};
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->thread_count; i++) {
    struct rvp_part *part = part_named(&builder, profile->threads[i].program, false);
    ok = part;
    if (ok) rvp_cost_add(part->cost, profile->threads[i].cost, RVP_FIRST_COUNTER);
  }
  for (uint32_t i = 0; ok && i < profile->task_instance_count; i++) {
    struct rvp_part *part = part_named(&builder, profile->task_instances[i].program, false);
    ok = part;
    for (uint32_t metric = 0; ok && metric < RVP_FIRST_COUNTER; metric++)
      part->cost[metric] -= profile->task_instances[i].cost[metric];
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; ok && i < profile->thread_count; i++) {
    const struct rvp_part *part = part_named(&builder, profile->threads[i].program, false);
    ok = part;
    if (ok && !part->cost[RVP_INSTRUCTIONS] && !part->cost[RVP_CYCLES])
      profile->threads[kept++] = profile->threads[i];
  }
  profile->thread_count = kept;
  rvp_map_free(&builder.index);
  rvp_breakdown_free(&excess);
  return ok;
}
