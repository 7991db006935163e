#include "cli/sweep.h"

#include <stdlib.h>
#include <string.h>

#include "profile/compare.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "profile/match.h"
#include "profile/short_names.h"
#include "support/order.h"

uint32_t rvp_names_add(struct rvp_names *names, const char *name) {
  for (uint32_t i = 0; i < names->count; i++)
    if (names->items[i] == name) return i;
  return name && RVP_APPEND(names->items, names->count, &name) ? names->count - 1 : RVP_NONE;
}

const char *rvp_run_label(const struct rvp_sweep_run *run, const char *key) {
  for (uint32_t i = 0; i < run->label_count; i++)
    if (run->labels[i].key == key) return run->labels[i].value;
  return NULL;
}

struct rvp_value rvp_run_total(const struct rvp_sweep_run *run, const char *name) {
  for (uint32_t i = 0; i < run->total_count; i++)
    if (run->totals[i].name == name) return run->totals[i].value;
  return (struct rvp_value){.known = false};
}

bool rvp_sweep_init(struct rvp_sweep *sweep, const char *metric, const char *group_by,
                    uint32_t rows) {
  *sweep = (struct rvp_sweep){.metric = metric, .rows = rows};
  if (!rvp_catalog_init(&sweep->catalog)) return false;
  if (group_by) sweep->group_by = rvp_profile_text(sweep->catalog.profile, group_by);
  return !group_by || sweep->group_by;
}

void rvp_sweep_free(struct rvp_sweep *sweep) {
  for (uint32_t i = 0; i < sweep->run_count; i++) {
    free(sweep->runs[i].labels);
    free(sweep->runs[i].warnings.items);
    free(sweep->runs[i].functions);
    free(sweep->runs[i].top.functions);
  }
  for (uint32_t i = 0; i < sweep->group_count; i++) {
    free(sweep->groups[i].runs);
    free(sweep->groups[i].spreads);
  }
  void *arrays[] = {sweep->label_keys.items, sweep->total_names.items,
                    sweep->failures.items,   sweep->runs,
                    sweep->groups,           sweep->top.functions};
  for (size_t i = 0; i < RVP_LENGTH(arrays); i++) free(arrays[i]);
  rvp_catalog_free(&sweep->catalog);
}

static bool add_total(struct rvp_sweep *sweep, struct rvp_sweep_run *run, const char *name,
                      struct rvp_value value) {
  name = rvp_profile_text(sweep->catalog.profile, name);
  run->totals[run->total_count++] = (struct rvp_total){name, value};
  return rvp_names_add(&sweep->total_names, name) != RVP_NONE;
}

static bool add_totals(struct rvp_sweep *sweep, struct rvp_sweep_run *run,
                       const struct rvp_profile *profile) {
  const uint64_t *totals = profile->totals;
  bool ok = true;
  for (uint32_t metric = 0; ok && metric < profile->metric_count; metric++) {
    if (!rvp_has_metric(profile, metric)) continue;
    ok = add_total(sweep, run, profile->metric_names[metric],
                   (struct rvp_value){RVP_INTEGER, true, .integer = totals[metric]});
    if (ok && metric == RVP_CYCLES && totals[RVP_CYCLES]) {
      double ipc = (double)totals[RVP_INSTRUCTIONS] / (double)totals[RVP_CYCLES];
      ok = add_total(sweep, run, "ipc", (struct rvp_value){RVP_REAL, true, .real = ipc});
    }
  }
  return ok;
}

static bool add_texts(struct rvp_sweep *sweep, struct rvp_sweep_run *run,
                      const struct rvp_profile *profile) {
  struct rvp_profile *texts = sweep->catalog.profile;
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->label_count; i++) {
    struct rvp_label label = {rvp_profile_text(texts, profile->labels[i].key),
                              rvp_profile_text(texts, profile->labels[i].value)};
    ok = label.value && rvp_names_add(&sweep->label_keys, label.key) != RVP_NONE &&
         RVP_APPEND(run->labels, run->label_count, &label);
  }
  for (uint32_t i = 0; ok && i < profile->warning_count; i++)
    ok = rvp_names_add(&run->warnings, rvp_profile_text(texts, profile->warnings[i].text)) !=
         RVP_NONE;
  return ok;
}

static bool add_functions(struct rvp_sweep *sweep, struct rvp_sweep_run *run,
                          const struct rvp_profile *profile, uint32_t metric) {
  uint32_t *numbers = rvp_catalog_add(&sweep->catalog, profile);
  bool ok = numbers != NULL;
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    if (function->kind != RVP_OUT_OF_LINE || !rvp_function_ran(function)) continue;
    struct rvp_function_cost cost = {.name = sweep->catalog.profile->functions[numbers[i]].name,
                                     rvp_profile_text(sweep->catalog.profile, function->file),
                                     numbers[i],
                                     function->calls,
                                     {function->self[RVP_INSTRUCTIONS], function->self[metric]},
                                     {function->total[RVP_INSTRUCTIONS], function->total[metric]}};
    ok = cost.file && RVP_APPEND(run->functions, run->function_count, &cost);
  }
  free(numbers);
  return ok;
}

bool rvp_sweep_add(struct rvp_sweep *sweep, const char *path, const struct rvp_profile *profile,
                   uint32_t metric) {
  struct rvp_sweep_run first = {.path = rvp_profile_text(sweep->catalog.profile, path),
                                .ending = profile->ending,
                                .ending_note = rvp_ending_note(profile)};
  if (!first.path || !RVP_APPEND(sweep->runs, sweep->run_count, &first)) return false;
  struct rvp_sweep_run *run = &sweep->runs[sweep->run_count - 1];
  sweep->lacks_cycles |= !profile->has_cycles;
  return add_totals(sweep, run, profile) && add_texts(sweep, run, profile) &&
         add_functions(sweep, run, profile, metric);
}

static int costlier_first(const void *left, const void *right, void *context) {
  const struct rvp_function_cost *a = left, *b = right;
  unsigned slot = *(const unsigned *)context;
  int order = rvp_compare(b->self[slot], a->self[slot]);
  if (!order) order = rvp_compare(b->total[slot], a->total[slot]);
  if (!order) order = strcmp(a->name, b->name);
  return order ? order : rvp_compare(a->function, b->function);
}

static void add_to(struct rvp_sweep *sweep, uint64_t *sum, uint64_t amount) {
  sweep->overflowed |= __builtin_add_overflow(*sum, amount, sum);
}

static bool tally(struct rvp_sweep *sweep, struct rvp_ranking *ranking, struct rvp_map *places,
                  const struct rvp_function_cost *cost) {
  uint32_t *place = rvp_map_slot(places, cost->function, 0);
  if (!place) return false;
  if (*place >= ranking->count) {
    *place = ranking->count;
    return RVP_APPEND(ranking->functions, ranking->count, cost);
  }
  struct rvp_function_cost *sum = &ranking->functions[*place];
  add_to(sweep, &sum->calls, cost->calls);
  add_to(sweep, &sum->self[sweep->slot], cost->self[sweep->slot]);
  add_to(sweep, &sum->total[sweep->slot], cost->total[sweep->slot]);
  return true;
}

/* Over the sum of some runs. The caller frees the ranking's functions either way. */
static bool rank(struct rvp_sweep *sweep, const uint32_t *runs, uint32_t run_count,
                 struct rvp_ranking *ranking) {
  struct rvp_ranking all = {0};
  struct rvp_map places = {0};
  bool ok = true;
  for (uint32_t i = 0; i < run_count; i++) {
    const struct rvp_sweep_run *run = &sweep->runs[runs[i]];
    for (uint32_t j = 0; ok && j < run->function_count; j++) {
      add_to(sweep, &ranking->cost, run->functions[j].self[sweep->slot]);
      ok = tally(sweep, &all, &places, &run->functions[j]);
    }
  }
  if (all.functions)
    qsort_r(all.functions, all.count, sizeof *all.functions, costlier_first, &sweep->slot);
  for (uint32_t i = 0; ok && i < all.count && i < sweep->rows; i++)
    ok = RVP_APPEND(ranking->functions, ranking->count, &all.functions[i]);
  rvp_map_free(&places);
  free(all.functions);
  return ok;
}

static bool spread_totals(const struct rvp_sweep *sweep, struct rvp_group *group) {
  long double *values = calloc(group->run_count, sizeof *values);
  bool ok = values != NULL;
  for (uint32_t total = 0; ok && total < sweep->total_names.count; total++) {
    struct rvp_spread spread = {.name = sweep->total_names.items[total]};
    for (uint32_t i = 0; i < group->run_count; i++) {
      struct rvp_value value = rvp_run_total(&sweep->runs[group->runs[i]], spread.name);
      if (value.known) values[spread.runs++] = rvp_value_number(value);
    }
    if (!spread.runs) continue;
    spread.statistics = rvp_statistics(values, spread.runs);
    ok = RVP_APPEND(group->spreads, group->spread_count, &spread);
  }
  free(values);
  return ok;
}

/* Of the group's own top functions. */
static bool spread_functions(struct rvp_sweep *sweep, struct rvp_group *group) {
  struct rvp_ranking top = {0};
  struct rvp_map places = {0};
  size_t runs = group->run_count;
  bool ok = rank(sweep, group->runs, group->run_count, &top);
  long double *values = calloc(top.count * runs + 1, sizeof *values);
  ok = ok && values;
  for (uint32_t i = 0; ok && i < top.count; i++) {
    uint32_t *place = rvp_map_slot(&places, top.functions[i].function, 0);
    if (place) *place = i;
    ok = place != NULL;
  }
  for (size_t i = 0; ok && i < runs; i++) {
    const struct rvp_sweep_run *run = &sweep->runs[group->runs[i]];
    for (uint32_t j = 0; j < run->function_count; j++) {
      uint32_t place = rvp_map_get(&places, run->functions[j].function, 0);
      if (place != RVP_NONE) values[place * runs + i] = run->functions[j].self[sweep->slot];
    }
  }
  for (uint32_t i = 0; ok && i < top.count; i++) {
    struct rvp_spread spread = {top.functions[i].name, top.functions[i].file, group->run_count,
                                rvp_statistics(&values[i * runs], group->run_count),
                                top.functions[i].shown_name};
    ok = RVP_APPEND(group->spreads, group->spread_count, &spread);
  }
  free(values);
  rvp_map_free(&places);
  free(top.functions);
  return ok;
}

static bool form_groups(struct rvp_sweep *sweep) {
  struct rvp_map groups = {0};
  bool ok = true;
  for (uint32_t run = 0; ok && run < sweep->run_count; run++) {
    struct rvp_group first = {.value = rvp_run_label(&sweep->runs[run], sweep->group_by)};
    uint32_t *slot = rvp_map_slot(&groups, (uintptr_t)first.value, 0);
    if (slot && *slot == RVP_NONE && RVP_APPEND(sweep->groups, sweep->group_count, &first))
      *slot = sweep->group_count - 1;
    ok = slot && *slot != RVP_NONE &&
         RVP_APPEND(sweep->groups[*slot].runs, sweep->groups[*slot].run_count, &run);
  }
  rvp_map_free(&groups);
  return ok;
}

/* Gives the functions that are the same one number, and their best name. */
static bool join_functions(struct rvp_sweep *sweep) {
  struct rvp_profile *known = sweep->catalog.profile;
  struct rvp_catalog joined;
  uint32_t *leaders = rvp_catalog_init(&joined) ? rvp_match_functions(known) : NULL;
  uint32_t *numbers = leaders ? rvp_catalog_add_matched(&joined, known, leaders) : NULL;
  bool ok = numbers && rvp_shorten_names(&joined.profile, 1);
  for (uint32_t run = 0; ok && run < sweep->run_count; run++) {
    for (uint32_t i = 0; ok && i < sweep->runs[run].function_count; i++) {
      struct rvp_function_cost *cost = &sweep->runs[run].functions[i];
      const struct rvp_function *function = &joined.profile->functions[numbers[cost->function]];
      if (!rvp_has_declaration(&known->functions[cost->function]))
        cost->file = rvp_profile_text(known, function->file);
      if (strcmp(cost->name, function->name) != 0)
        cost->name = rvp_profile_text(known, function->name);
      cost->function = leaders[cost->function];
      cost->shown_name =
          function->short_name ? rvp_profile_text(known, function->short_name) : cost->name;
      ok = cost->name && cost->file && cost->shown_name;
    }
  }
  free(numbers);
  free(leaders);
  rvp_catalog_free(&joined);
  return ok;
}

bool rvp_sweep_analyse(struct rvp_sweep *sweep) {
  sweep->slot = sweep->metric || !sweep->lacks_cycles;
  if (!sweep->metric) sweep->metric = sweep->lacks_cycles ? "instructions" : "cycles";
  uint32_t *all = rvp_indices(sweep->run_count);
  bool ok = all && join_functions(sweep) && rank(sweep, all, sweep->run_count, &sweep->top) &&
            form_groups(sweep);
  free(all);
  for (uint32_t run = 0; ok && run < sweep->run_count; run++)
    ok = rank(sweep, &run, 1, &sweep->runs[run].top);
  for (uint32_t i = 0; ok && i < sweep->group_count; i++)
    ok = spread_totals(sweep, &sweep->groups[i]) && spread_functions(sweep, &sweep->groups[i]);
  return ok;
}
