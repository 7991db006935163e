#include "profile/compare.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "profile/elf_names.h"
#include "profile/match.h"
#include "support/order.h"

/* A sum may hold two functions that match only through the other side. The first gets the partner.
 */
static bool pair_up(struct rvp_comparison *comparison, uint32_t *const *numbers,
                    const uint32_t *leaders, uint32_t count) {
  uint32_t *waiting = rvp_indices(count);
  if (!waiting) return false;
  for (uint32_t i = 0; i < count; i++) waiting[i] = RVP_NONE;
  for (uint32_t old = comparison->profiles[RVP_OLD]->function_count; old-- > 0;) {
    waiting[leaders[numbers[RVP_OLD][old]]] = old;
    comparison->partners[RVP_OLD][old] = RVP_NONE;
  }
  for (uint32_t i = 0; i < comparison->profiles[RVP_NEW]->function_count; i++) {
    uint32_t *old = &waiting[leaders[numbers[RVP_NEW][i]]];
    comparison->partners[RVP_NEW][i] = *old;
    if (*old != RVP_NONE) comparison->partners[RVP_OLD][*old] = i;
    *old = RVP_NONE;
  }
  free(waiting);
  return true;
}

/* The name of the one program that all of its processes ran, or NULL. */
static const char *only_program(const struct rvp_profile *profile) {
  const char *only = NULL;
  for (uint32_t i = 0; i < profile->task_instance_count; i++) {
    const char *program = profile->task_instances[i].program;
    if (*program && only && program != only) return NULL;
    if (*program) only = program;
  }
  return only;
}

static bool has_run(const struct rvp_profile *profile, const char *elf) {
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (rvp_function_ran(&profile->functions[i]) &&
        strcmp(rvp_loaded_name(profile, profile->functions[i].elf), elf) == 0)
      return true;
  return false;
}

/* Runs of one program each, as under pk, compare those two, whatever their files are called. */
static void equate_programs(const struct rvp_comparison *comparison,
                            struct rvp_profile *catalogued) {
  const char *old = only_program(comparison->profiles[RVP_OLD]),
             *new = only_program(comparison->profiles[RVP_NEW]);
  if (!old || !new || has_run(comparison->profiles[RVP_NEW], old) ||
      has_run(comparison->profiles[RVP_OLD], new))
    return;
  for (uint32_t i = 0; i < catalogued->elf_count; i++)
    if (strcmp(rvp_elf_name(&catalogued->elfs[i]), old) == 0) catalogued->elfs[i].path = new;
}

static bool find_partners(struct rvp_comparison *comparison) {
  struct rvp_catalog catalog;
  uint32_t *numbers[RVP_SIDES] = {NULL, NULL};
  bool ok = rvp_catalog_init(&catalog);
  for (int side = 0; ok && side < RVP_SIDES; side++) {
    numbers[side] = rvp_catalog_add(&catalog, comparison->profiles[side]);
    comparison->partners[side] = rvp_indices(comparison->profiles[side]->function_count);
    ok = numbers[side] && comparison->partners[side];
  }
  if (ok) equate_programs(comparison, catalog.profile);
  uint32_t *leaders = ok ? rvp_match_functions(catalog.profile) : NULL;
  ok = leaders && pair_up(comparison, numbers, leaders, catalog.profile->function_count);
  free(leaders);
  for (int side = 0; side < RVP_SIDES; side++) free(numbers[side]);
  rvp_catalog_free(&catalog);
  return ok;
}

static int larger_change_first(const void *left, const void *right) {
  const struct rvp_change *first = left, *second = right;
  const struct rvp_figures *a = first->figures, *b = second->figures;
  int order = rvp_compare(rvp_distance(b[RVP_OLD].self, b[RVP_NEW].self),
                          rvp_distance(a[RVP_OLD].self, a[RVP_NEW].self));
  if (!order)
    order = rvp_compare(rvp_distance(b[RVP_OLD].total, b[RVP_NEW].total),
                        rvp_distance(a[RVP_OLD].total, a[RVP_NEW].total));
  if (!order)
    order = rvp_compare(rvp_distance(b[RVP_OLD].calls, b[RVP_NEW].calls),
                        rvp_distance(a[RVP_OLD].calls, a[RVP_NEW].calls));
  return order ? order : rvp_compare_identities(first->function, second->function, UINT_MAX);
}

/* Either index may be RVP_NONE. */
static bool note_change(struct rvp_comparison *comparison, uint32_t old, uint32_t new) {
  const uint32_t indices[RVP_SIDES] = {old, new};
  static const struct rvp_by_cause none;
  struct rvp_change change = {.by_cause = {&none, &none}};
  bool ran[RVP_SIDES] = {false, false};
  for (int side = 0; side < RVP_SIDES; side++) {
    if (indices[side] == RVP_NONE) continue;
    const struct rvp_function *function = &comparison->profiles[side]->functions[indices[side]];
    if (function->kind != RVP_OUT_OF_LINE || !rvp_function_ran(function)) continue;
    uint32_t metric = comparison->metrics[side];
    ran[side] = true;
    change.function = function;
    change.by_cause[side] = &comparison->causes[side].functions[indices[side]];
    change.figures[side] =
        (struct rvp_figures){function->self[metric], function->total[metric], function->calls};
  }
  const struct rvp_figures *a = &change.figures[RVP_OLD], *b = &change.figures[RVP_NEW];
  if (ran[RVP_OLD] != ran[RVP_NEW])
    change.kind = ran[RVP_NEW] ? RVP_APPEARED : RVP_VANISHED;
  else if (a->self == b->self && a->total == b->total && a->calls == b->calls)
    return true;
  return RVP_APPEND(comparison->changes, comparison->change_count, &change);
}

bool rvp_comparison_build(struct rvp_comparison *comparison) {
  bool ok = find_partners(comparison);
  for (int side = 0; ok && side < RVP_SIDES; side++)
    ok = rvp_causes_build(&comparison->causes[side], comparison->profiles[side]);
  for (uint32_t new = 0; ok &&new < comparison->profiles[RVP_NEW]->function_count; new ++)
    ok = note_change(comparison, comparison->partners[RVP_NEW][new], new);
  for (uint32_t old = 0; ok && old < comparison->profiles[RVP_OLD]->function_count; old++)
    if (comparison->partners[RVP_OLD][old] == RVP_NONE) ok = note_change(comparison, old, RVP_NONE);
  if (ok && comparison->changes)
    qsort(comparison->changes, comparison->change_count, sizeof *comparison->changes,
          larger_change_first);
  return ok;
}

void rvp_comparison_free(struct rvp_comparison *comparison) {
  for (int side = 0; side < RVP_SIDES; side++) {
    free(comparison->partners[side]);
    free(comparison->causes[side].functions);
  }
  free(comparison->changes);
}
