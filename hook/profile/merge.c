#include "profile/merge.h"

#include <stdlib.h>
#include <string.h>

#include "profile/ending.h"
#include "profile/executions.h"
#include "profile/match.h"
#include "profile/merge_order.h"
#include "profile/merge_rows.h"
#include "profile/short_names.h"
#include "support/order.h"

struct rvp_merger {
  struct rvp_catalog catalog;
  struct rvp_profile *sum; /* The catalog's. */
  struct rvp_map samples;  /* Finds those of the sum by context and location. */
  uint32_t *sample_contexts;
  bool lacking[RVP_MAX_METRICS]; /* Counters of the sum that some input did not have. */
  const uint32_t *leaders;       /* In the merger that joins another's sum: as match.h gave them. */
};

struct rvp_merger *rvp_merger_new(void) {
  struct rvp_merger *merger = calloc(1, sizeof *merger);
  if (!merger || !rvp_catalog_init(&merger->catalog)) {
    rvp_merger_free(merger);
    return NULL;
  }
  merger->sum = merger->catalog.profile;
  merger->sum->runs = 0;
  return merger;
}

void rvp_merger_free(struct rvp_merger *merger) {
  if (!merger) return;
  rvp_catalog_free(&merger->catalog);
  rvp_map_free(&merger->samples);
  free(merger->sample_contexts);
  free(merger);
}

/* The stored figures add, rather than being taken from the tree, which may have been cut. */
static bool add_functions(struct rvp_merger *merger, struct rvp_addition *add) {
  uint32_t *numbers = add->numbers[RVP_FUNCTIONS] =
      merger->leaders ? rvp_catalog_add_matched(&merger->catalog, add->input, merger->leaders)
                      : rvp_catalog_add(&merger->catalog, add->input);
  for (uint32_t i = 0; numbers && i < add->input->function_count; i++) {
    const struct rvp_function *input = &add->input->functions[i];
    rvp_cost_add(add->sum->functions[numbers[i]].mix, input->mix, RVP_CLASS_COUNT);
    if (!rvp_add_figures(add, RVP_FUNCTIONS, numbers[i], input)) return false;
  }
  return numbers;
}

static bool add_sample(struct rvp_merger *merger, const struct rvp_addition *add, uint32_t context,
                       uint32_t sample) {
  struct rvp_profile *sum = add->sum;
  uint32_t location =
      rvp_look_up(add->numbers[RVP_LOCATIONS], add->input->sample_locations[sample]);
  uint32_t *slot = rvp_map_slot(&merger->samples, context, location);
  if (!slot) return false;
  if (*slot == RVP_NONE) {
    /* A sum's costs still change, so each of its samples has a row to itself. */
    uint32_t contexts = *slot = sum->sample_count, rows = contexts;
    if (!RVP_APPEND(merger->sample_contexts, contexts, &context) ||
        !RVP_APPEND(sum->sample_cost_rows, rows, &sum->cost_row_count) ||
        !rvp_array_append(&sum->costs, &sum->cost_row_count, NULL,
                          sum->metric_count * sizeof(uint64_t)) ||
        !RVP_APPEND(sum->sample_locations, sum->sample_count, &location))
      return false;
  }
  rvp_add_cost(add, rvp_cost_row(sum, sum->sample_cost_rows[*slot]),
               rvp_sample_cost(add->input, sample));
  return true;
}

static bool add_executions(struct rvp_addition *add) {
  uint32_t count;
  struct rvp_execution *rows = rvp_executions(add->input, &count);
  bool ok = rows && rvp_add_section(add, RVP_ELFS);
  for (uint32_t i = 0; ok && i < count; i++)
    ok = rvp_add_row(add, RVP_EXECUTIONS, &rows[i]) != RVP_NONE;
  free(rows);
  return ok;
}

static bool add_sections(struct rvp_merger *merger, struct rvp_addition *add) {
  bool ok = add_functions(merger, add);
  for (enum rvp_section_id id = 0; ok && id < RVP_SECTION_COUNT; id++)
    ok = rvp_sections[id].has_own_merge || rvp_add_section(add, id);
  for (uint32_t i = 0; ok && i < add->input->context_count; i++) {
    const struct rvp_context *context = &add->input->contexts[i];
    for (uint32_t j = 0; ok && j < context->sample_count; j++)
      ok = add_sample(merger, add, add->numbers[RVP_CONTEXTS][i], context->first_sample + j);
  }
  return ok && add_executions(add);
}

static const char counter_left_out[] = "counter-left-out";

static bool warn_of_counter(const struct rvp_addition *add, const char *name) {
  struct rvp_error message;
  rvp_error_set(&message, "the counter %s is left out, since only some of the runs have it", name);
  struct rvp_warning warning = {message.text, rvp_doubt_of(counter_left_out, 1)};
  return rvp_add_row(add, RVP_WARNINGS, &warning) != RVP_NONE;
}

static uint32_t metric_named(const struct rvp_profile *profile, const char *name) {
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    if (strcmp(profile->metric_names[metric], name) == 0) return metric;
  return RVP_NONE;
}

static bool has_label(const struct rvp_profile *profile, const struct rvp_label *label) {
  for (uint32_t i = 0; i < profile->label_count; i++)
    if (strcmp(profile->labels[i].key, label->key) == 0)
      return strcmp(profile->labels[i].value, label->value) == 0;
  return false;
}

/* What describes the runs as a whole is kept only as far as they all agree. A counter that some
 * lack would be too low, so it goes too. */
static bool add_description(struct rvp_merger *merger, struct rvp_addition *add) {
  struct rvp_profile *sum = add->sum;
  const struct rvp_profile *input = add->input;
  if (!sum->runs && !rvp_add_section(add, RVP_LABELS)) return false;
  sum->ending = sum->runs ? rvp_ending_of_both(sum->ending, input->ending) : input->ending;
  sum->runs += input->runs;
  sum->has_stack_use &= input->has_stack_use;
  sum->has_elapsed &= input->has_elapsed;
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++)
    if (rvp_known_flag(sum, id)) *rvp_known_flag(sum, id) &= *rvp_known_flag(input, id);
  if (sum->clock_hz != input->clock_hz) sum->clock_hz = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < sum->label_count; i++)
    if (has_label(input, &sum->labels[i])) sum->labels[kept++] = sum->labels[i];
  sum->label_count = kept;

  bool ok = true;
  for (uint32_t metric = 0; ok && metric < sum->metric_count; metric++) {
    if (add->metrics[metric] != RVP_NONE) continue;
    merger->lacking[metric] = true;
    ok = warn_of_counter(add, sum->metric_names[metric]);
  }
  for (uint32_t metric = 0; ok && metric < input->metric_count; metric++)
    if (metric_named(sum, input->metric_names[metric]) == RVP_NONE)
      ok = warn_of_counter(add, input->metric_names[metric]);
  return ok && rvp_add_section(add, RVP_WARNINGS);
}

static int counter_order(uint32_t a, uint32_t b, const void *context) {
  const char *const *names = context;
  return strcmp(names[a], names[b]);
}

/* Takes over the first input's description, with its counters sorted by name. */
static bool start_from(struct rvp_profile *sum, const struct rvp_profile *first) {
  sum->has_cycles = first->has_cycles;
  sum->has_stack_use = first->has_stack_use;
  sum->has_elapsed = first->has_elapsed;
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++)
    if (rvp_known_flag(sum, id)) *rvp_known_flag(sum, id) = true;
  sum->clock_hz = first->clock_hz;
  const char *const *counters = first->metric_names + RVP_FIRST_COUNTER;
  uint32_t count = first->metric_count - RVP_FIRST_COUNTER;
  uint32_t *order = rvp_order(count, counter_order, counters);
  bool ok = order != NULL;
  for (uint32_t i = 0; ok && i < count; i++) {
    sum->metric_names[sum->metric_count] = rvp_profile_text(sum, counters[order[i]]);
    ok = sum->metric_names[sum->metric_count++] != NULL;
  }
  free(order);
  return ok;
}

bool rvp_merger_add(struct rvp_merger *merger, const struct rvp_profile *input,
                    struct rvp_error *error) {
  struct rvp_profile *sum = merger->sum;
  if (!sum->runs && !start_from(sum, input)) return rvp_fail_memory(error);
  if (input->has_cycles != sum->has_cycles)
    return rvp_fail(error,
                    "it has %s, unlike the profiles before it, so the sum would have the "
                    "instructions of all runs but the cycles of only some; merge each kind apart",
                    input->has_cycles ? "cycles" : "no cycles");

  struct rvp_addition add = {sum, &merger->catalog.rows, .input = input};
  for (uint32_t metric = 0; metric < sum->metric_count; metric++) {
    uint32_t same = add.metrics[metric] = metric_named(input, sum->metric_names[metric]);
    if (same != RVP_NONE && input->totals[same] > UINT64_MAX - sum->totals[metric])
      return rvp_fail(error, "the sum of the %s passes 2^64", sum->metric_names[metric]);
  }
  rvp_add_cost(&add, sum->totals, input->totals);
  bool ok = add_description(merger, &add);
  if (input->unjoined) add.input = input->unjoined;
  sum->mixes_elfs |= add.input->mixes_elfs;
  ok = ok && add_sections(merger, &add);
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++) free(add.numbers[id]);
  return ok || rvp_fail_memory(error);
}

/* Copies the metrics that every input had. `to` may be `from`, or lie before it. */
static void keep_shared(const struct rvp_merger *merger, uint64_t *to, const uint64_t *from) {
  for (uint32_t metric = 0; metric < merger->sum->metric_count; metric++)
    if (!merger->lacking[metric]) *to++ = from[metric];
}

static void drop_lacking_counters(const struct rvp_merger *merger) {
  struct rvp_profile *sum = merger->sum;
  uint32_t kept = 0;
  for (uint32_t metric = 0; metric < sum->metric_count; metric++)
    if (!merger->lacking[metric]) sum->metric_names[kept++] = sum->metric_names[metric];
  keep_shared(merger, sum->totals, sum->totals);
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++)
    for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++)
      for (uint32_t i = 0; field->type == RVP_AS_COST && i < *rvp_row_count(sum, id); i++) {
        uint64_t *cost = rvp_member_at(rvp_row_at(sum, id, i), field->offset);
        keep_shared(merger, cost, cost);
      }
  for (uint32_t i = 0; i < sum->cost_row_count; i++)
    keep_shared(merger, &sum->costs[(size_t)i * kept], rvp_cost_row(sum, i));
  sum->metric_count = kept;
  /* How many inputs brought this one up depends on their order, which must not show. */
  for (uint32_t i = 0; i < sum->warning_count; i++)
    if (strcmp(sum->warnings[i].doubt.code, counter_left_out) == 0)
      sum->warnings[i].doubt.count = 1;
}

/* A line that ran only in another checkout is still in its function's file. */
static void unify_paths(struct rvp_profile *sum) {
  for (uint32_t i = 0; i < sum->line_count; i++) {
    const char *file = sum->functions[sum->lines[i].function].file;
    if (strcmp(rvp_path_tail(file, 1), rvp_path_tail(sum->lines[i].file, 1)) == 0)
      sum->lines[i].file = file;
  }
}

static bool settle(struct rvp_merger *merger) {
  rvp_map_free(&merger->samples);
  rvp_map_free(&merger->catalog.rows);
  drop_lacking_counters(merger);
  unify_paths(merger->sum);
  /* Rows of a merge own nothing. A list that some run lacks would have sums that are too low. */
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++) {
    const bool *is_known = rvp_known_flag(merger->sum, id);
    if (is_known && !*is_known) *rvp_row_count(merger->sum, id) = 0;
  }
  if (rvp_implies_executions(merger->sum)) merger->sum->execution_count = 0;
  return rvp_merge_order(merger->sum, merger->sample_contexts);
}

/* Replaces the sum with one in which the functions that have one leader are one. */
static bool join(struct rvp_merger *merger, const uint32_t *leaders) {
  struct rvp_error ignored; /* One profile alone can only lack memory. */
  struct rvp_merger *joiner = rvp_merger_new();
  if (!joiner) return false;
  joiner->leaders = leaders;
  bool ok = rvp_merger_add(joiner, merger->sum, &ignored) && settle(joiner);
  if (ok) {
    joiner->sum->unjoined = merger->sum;
    merger->sum = merger->catalog.profile = joiner->sum;
    joiner->catalog.profile = NULL;
  }
  rvp_merger_free(joiner);
  return ok;
}

struct rvp_profile *rvp_merger_finish(struct rvp_merger *merger) {
  uint32_t *leaders = settle(merger) ? rvp_match_functions(merger->sum) : NULL;
  bool any_match = false;
  for (uint32_t i = 0; leaders && i < merger->sum->function_count; i++)
    any_match |= leaders[i] != i;
  bool ok = leaders && (!any_match || join(merger, leaders));
  free(leaders);
  return ok && rvp_shorten_names(&merger->sum, 1) ? merger->sum : NULL;
}
