#include "profile/compare.h"

#include <limits.h>
#include <stdlib.h>

#include "profile/catalog.h"
#include "support/order.h"

/* One side's functions that have no partner yet. */
struct singles {
  const struct rvp_function *functions;
  uint32_t *indices, count;
  unsigned parts; /* Of their paths that must agree. */
};

static int by_identity(uint32_t a, uint32_t b, const void *context) {
  const struct singles *side = context;
  int order = rvp_compare_identities(&side->functions[a], &side->functions[b], side->parts);
  return order ? order : rvp_compare_places(&side->functions[a], &side->functions[b]);
}

static void pair_by_path(struct rvp_comparison *comparison, struct singles *sides, unsigned parts) {
  for (int side = 0; side < RVP_SIDES; side++) {
    struct singles *singles = &sides[side];
    uint32_t kept = 0;
    for (uint32_t i = 0; i < singles->count; i++)
      if (comparison->partners[side][singles->indices[i]] == RVP_NONE)
        singles->indices[kept++] = singles->indices[i];
    singles->count = kept;
    singles->parts = parts;
    rvp_sort_indices(singles->indices, kept, by_identity, singles);
  }
  for (uint32_t i = 0, j = 0; i < sides[RVP_OLD].count && j < sides[RVP_NEW].count;) {
    uint32_t old = sides[RVP_OLD].indices[i], new = sides[RVP_NEW].indices[j];
    const struct rvp_function *a = &sides[RVP_OLD].functions[old];
    const struct rvp_function *b = &sides[RVP_NEW].functions[new];
    int order = rvp_compare_identities(a, b, parts);
    if (order == 0 && (parts || !*a->file || !*b->file)) {
      comparison->partners[RVP_OLD][old] = new;
      comparison->partners[RVP_NEW][new] = old;
    }
    i += order <= 0;
    j += order >= 0;
  }
}

static bool find_partners(struct rvp_comparison *comparison) {
  struct singles sides[RVP_SIDES];
  bool ok = true;
  for (int side = 0; side < RVP_SIDES; side++) {
    uint32_t count = comparison->profiles[side]->function_count;
    sides[side] = (struct singles){.functions = comparison->profiles[side]->functions,
                                   .indices = rvp_indices(count),
                                   .count = count};
    comparison->partners[side] = rvp_indices(count);
    ok = ok && sides[side].indices && comparison->partners[side];
    for (uint32_t i = 0; ok && i < count; i++) comparison->partners[side][i] = RVP_NONE;
  }
  static const unsigned ever_shorter[] = {UINT_MAX, 8, 6, 5, 4, 3, 2, 1, 0};
  for (size_t i = 0; ok && i < RVP_LENGTH(ever_shorter); i++)
    pair_by_path(comparison, sides, ever_shorter[i]);
  for (int side = 0; side < RVP_SIDES; side++) free(sides[side].indices);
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
  struct rvp_change change = {0};
  bool ran[RVP_SIDES] = {false, false};
  for (int side = 0; side < RVP_SIDES; side++) {
    if (indices[side] == RVP_NONE) continue;
    const struct rvp_function *function = &comparison->profiles[side]->functions[indices[side]];
    if (function->kind != RVP_OUT_OF_LINE || !rvp_function_ran(function)) continue;
    uint32_t metric = comparison->metrics[side];
    ran[side] = true;
    change.function = function;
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
  for (int side = 0; side < RVP_SIDES; side++) free(comparison->partners[side]);
  free(comparison->changes);
}
