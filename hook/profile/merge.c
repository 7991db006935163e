#include "profile/merge.h"

#include <stdlib.h>
#include <string.h>

#include "profile/merge_order.h"
#include "support/order.h"

struct rvp_merger {
  struct rvp_catalog catalog;
  struct rvp_profile *sum; /* The catalog's. */
  /* Each finds an item of the sum by what it is. */
  struct rvp_map harts, lines, locations, contexts, samples, tasks, handlers, warnings;
  uint32_t *sample_contexts;
  bool lacking[RVP_MAX_METRICS]; /* Counters of the sum that some input did not have. */
};

/* One input on its way into the sum. */
struct addition {
  struct rvp_merger *merger;
  struct rvp_profile *sum;
  const struct rvp_profile *input;
  uint32_t metrics[RVP_MAX_METRICS]; /* For each of the sum's, the input's or RVP_NONE. */
  uint32_t *functions, *harts, *lines, *locations,
      *contexts; /* For each of the input's, the sum's. */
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

static void free_maps(struct rvp_merger *merger) {
  struct rvp_map *maps[] = {&merger->harts,    &merger->lines,   &merger->locations,
                            &merger->contexts, &merger->samples, &merger->tasks,
                            &merger->handlers, &merger->warnings};
  for (size_t i = 0; i < RVP_LENGTH(maps); i++) rvp_map_free(maps[i]);
}

void rvp_merger_free(struct rvp_merger *merger) {
  if (!merger) return;
  rvp_catalog_free(&merger->catalog);
  free_maps(merger);
  free(merger->sample_contexts);
  free(merger);
}

/* The index of the item under this key, which is `item`, appended, if the key is new. RVP_NONE
 * without memory. */
static uint32_t find_or_append(struct rvp_map *map, uint64_t first, uint64_t second,
                               void *items_address, uint32_t *count, const void *item,
                               size_t size) {
  uint32_t *slot = rvp_map_slot(map, first, second);
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE && rvp_array_append(items_address, count, item, size)) *slot = *count - 1;
  return *slot;
}

#define FIND_OR_APPEND(map, first, second, items, count, item)                                     \
  find_or_append(&(map), first, second, &(items), &(count), item, sizeof *(items))

static void raise_to(uint64_t *peak, uint64_t value) {
  if (value > *peak) *peak = value;
}

static void add_cost(const struct addition *add, uint64_t *sum, const uint64_t *cost) {
  for (uint32_t metric = 0; metric < add->sum->metric_count; metric++)
    if (add->metrics[metric] != RVP_NONE) sum[metric] += cost[add->metrics[metric]];
}

static bool add_latency(struct rvp_latency *sum, const struct rvp_latency *input) {
  if (!input->count) return true;
  struct rvp_latency_bucket *buckets =
      calloc((size_t)sum->bucket_count + input->bucket_count + 1, sizeof *buckets);
  if (!buckets) return false;
  uint32_t count = 0;
  for (uint32_t a = 0, b = 0; a < sum->bucket_count || b < input->bucket_count; count++) {
    uint32_t in_sum = a < sum->bucket_count ? sum->buckets[a].index : RVP_NONE;
    uint32_t in_input = b < input->bucket_count ? input->buckets[b].index : RVP_NONE;
    buckets[count].index = in_sum < in_input ? in_sum : in_input;
    if (in_sum <= in_input) buckets[count].count += sum->buckets[a++].count;
    if (in_input <= in_sum) buckets[count].count += input->buckets[b++].count;
  }
  free(sum->buckets);
  sum->buckets = buckets;
  sum->bucket_count = count;
  if (!sum->count || input->min < sum->min) sum->min = input->min;
  raise_to(&sum->max, input->max);
  sum->count += input->count;
  sum->sum += input->sum;
  return true;
}

/* The stored figures add, rather than being taken from the tree, which may have been cut. */
static bool add_functions(struct addition *add) {
  add->functions = rvp_catalog_add(&add->merger->catalog, add->input);
  if (!add->functions) return false;
  for (uint32_t i = 0; i < add->input->function_count; i++) {
    const struct rvp_function *input = &add->input->functions[i];
    struct rvp_function *sum = &add->sum->functions[add->functions[i]];
    sum->calls += input->calls;
    sum->primitive_calls += input->primitive_calls;
    add_cost(add, sum->self, input->self);
    add_cost(add, sum->total, input->total);
    rvp_cost_add(sum->mix, input->mix, RVP_CLASS_COUNT);
    raise_to(&sum->max_stack, input->max_stack);
    if (!add_latency(&sum->latency, &input->latency)) return false;
  }
  return true;
}

static bool add_harts(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  add->harts = rvp_indices(add->input->hart_count);
  if (!add->harts) return false;
  for (uint32_t i = 0; i < add->input->hart_count; i++) {
    const struct rvp_hart *input = &add->input->harts[i];
    struct rvp_hart hart = {.id = input->id};
    uint32_t at =
        FIND_OR_APPEND(add->merger->harts, hart.id, 0, sum->harts, sum->hart_count, &hart);
    if (at == RVP_NONE) return false;
    add->harts[i] = at;
    add_cost(add, sum->harts[at].cost, input->cost);
    raise_to(&sum->harts[at].peak_stack, input->peak_stack);
  }
  return true;
}

/* Like functions, lines go by their file's base name, and keep the path that sorts first. */
static bool add_lines(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  add->lines = rvp_indices(add->input->line_count);
  if (!add->lines) return false;
  for (uint32_t i = 0; i < add->input->line_count; i++) {
    const struct rvp_line *input = &add->input->lines[i];
    struct rvp_line line = {.number = input->number,
                            .function = add->functions[input->function],
                            .outer = rvp_look_up(add->lines, input->outer)};
    uint32_t file_name = rvp_catalog_file_name(&add->merger->catalog, input->file);
    if (file_name == RVP_NONE) return false;
    add->lines[i] =
        FIND_OR_APPEND(add->merger->lines, rvp_pair(line.function, line.outer),
                       rvp_pair(file_name, line.number), sum->lines, sum->line_count, &line);
    if (add->lines[i] == RVP_NONE) return false;
    const char **file = &sum->lines[add->lines[i]].file;
    if (!*file || strcmp(input->file, *file) < 0) *file = rvp_profile_text(sum, input->file);
    if (!*file) return false;
  }
  return true;
}

static bool add_locations(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  add->locations = rvp_indices(add->input->location_count);
  if (!add->locations) return false;
  for (uint32_t i = 0; i < add->input->location_count; i++) {
    struct rvp_location location = add->input->locations[i];
    location.line = add->lines[location.line];
    uint32_t at = FIND_OR_APPEND(add->merger->locations, location.address,
                                 rvp_pair(location.word, location.line), sum->locations,
                                 sum->location_count, &location);
    if (at == RVP_NONE) return false;
    add->locations[i] = at;
    if (location.instruction_class < sum->locations[at].instruction_class)
      sum->locations[at].instruction_class = location.instruction_class;
  }
  return true;
}

static bool add_sample(struct addition *add, uint32_t context, uint32_t sample) {
  struct rvp_merger *merger = add->merger;
  struct rvp_profile *sum = add->sum;
  uint32_t location = rvp_look_up(add->locations, add->input->sample_locations[sample]);
  uint32_t known = sum->sample_count, cost_count = known;
  uint32_t at = FIND_OR_APPEND(merger->samples, context, location, sum->sample_locations,
                               sum->sample_count, &location);
  if (at == RVP_NONE) return false;
  const uint64_t nothing[RVP_MAX_METRICS] = {0};
  if (at == known && !(RVP_APPEND(merger->sample_contexts, known, &context) &&
                       rvp_array_append(&sum->sample_costs, &cost_count, nothing,
                                        sum->metric_count * sizeof *nothing)))
    return false;
  add_cost(add, rvp_sample_cost(sum, at), rvp_sample_cost(add->input, sample));
  return true;
}

static bool add_contexts(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  add->contexts = rvp_indices(add->input->context_count);
  if (!add->contexts) return false;
  for (uint32_t i = 0; i < add->input->context_count; i++) {
    const struct rvp_context *input = &add->input->contexts[i];
    struct rvp_context context = {.parent = rvp_look_up(add->contexts, input->parent),
                                  .function = add->functions[input->function],
                                  .call_site = rvp_look_up(add->locations, input->call_site),
                                  .hart = add->harts[input->hart]};
    uint32_t at = FIND_OR_APPEND(add->merger->contexts, rvp_pair(context.parent, context.function),
                                 rvp_pair(context.call_site, context.hart), sum->contexts,
                                 sum->context_count, &context);
    if (at == RVP_NONE) return false;
    add->contexts[i] = at;
    sum->contexts[at].calls += input->calls;
    for (uint32_t sample = 0; sample < input->sample_count; sample++)
      if (!add_sample(add, at, input->first_sample + sample)) return false;
  }
  return true;
}

static bool add_tasks(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  for (uint32_t i = 0; i < add->input->task_count; i++) {
    const struct rvp_task *input = &add->input->tasks[i];
    struct rvp_task task = {.entry = add->functions[input->entry]};
    uint32_t at =
        FIND_OR_APPEND(add->merger->tasks, task.entry, 0, sum->tasks, sum->task_count, &task);
    if (at == RVP_NONE) return false;
    sum->tasks[at].starts += input->starts;
    sum->tasks[at].resumes += input->resumes;
    add_cost(add, sum->tasks[at].cost, input->cost);
    raise_to(&sum->tasks[at].peak_stack, input->peak_stack);
  }
  return true;
}

static bool add_handlers(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  for (uint32_t i = 0; i < add->input->handler_count; i++) {
    const struct rvp_handler *input = &add->input->handlers[i];
    struct rvp_handler handler = {.function = add->functions[input->function]};
    uint32_t at = FIND_OR_APPEND(add->merger->handlers, handler.function, 0, sum->handlers,
                                 sum->handler_count, &handler);
    if (at == RVP_NONE || !add_latency(&sum->handlers[at].latency, &input->latency)) return false;
    sum->handlers[at].count += input->count;
  }
  return true;
}

/* Each warning is kept once, however many runs have it. */
static bool add_warning(struct rvp_merger *merger, const char *text) {
  struct rvp_profile *sum = merger->sum;
  const char *warning = rvp_profile_text(sum, text);
  return warning && FIND_OR_APPEND(merger->warnings, (uintptr_t)warning, 0, sum->warnings,
                                   sum->warning_count, &warning) != RVP_NONE;
}

static bool warn_of_counter(struct rvp_merger *merger, const char *name) {
  struct rvp_error warning;
  rvp_error_set(&warning, "the counter %s is left out, since only some of the runs have it", name);
  return add_warning(merger, warning.text);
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
static bool add_description(struct addition *add) {
  struct rvp_profile *sum = add->sum;
  const struct rvp_profile *input = add->input;
  sum->runs += input->runs;
  sum->has_stack_use &= input->has_stack_use;
  if (sum->clock_hz != input->clock_hz) sum->clock_hz = 0;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < sum->label_count; i++)
    if (has_label(input, &sum->labels[i])) sum->labels[kept++] = sum->labels[i];
  sum->label_count = kept;

  bool ok = true;
  for (uint32_t metric = 0; ok && metric < sum->metric_count; metric++) {
    if (add->metrics[metric] != RVP_NONE) continue;
    add->merger->lacking[metric] = true;
    ok = warn_of_counter(add->merger, sum->metric_names[metric]);
  }
  for (uint32_t metric = 0; ok && metric < input->metric_count; metric++)
    if (metric_named(sum, input->metric_names[metric]) == RVP_NONE)
      ok = warn_of_counter(add->merger, input->metric_names[metric]);
  for (uint32_t i = 0; ok && i < input->warning_count; i++)
    ok = add_warning(add->merger, input->warnings[i]);
  return ok;
}

static int counter_order(uint32_t a, uint32_t b, const void *context) {
  const char *const *names = context;
  return strcmp(names[a], names[b]);
}

/* Takes over the first input's description, with its counters sorted by name. */
static bool start_from(struct rvp_profile *sum, const struct rvp_profile *first) {
  sum->has_cycles = first->has_cycles;
  sum->has_stack_use = first->has_stack_use;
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
  for (uint32_t i = 0; ok && i < first->label_count; i++) {
    struct rvp_label label = {rvp_profile_text(sum, first->labels[i].key),
                              rvp_profile_text(sum, first->labels[i].value)};
    ok = label.key && label.value && RVP_APPEND(sum->labels, sum->label_count, &label);
  }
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

  struct addition add = {.merger = merger, .sum = sum, .input = input};
  for (uint32_t metric = 0; metric < sum->metric_count; metric++) {
    uint32_t same = add.metrics[metric] = metric_named(input, sum->metric_names[metric]);
    if (same != RVP_NONE && input->totals[same] > UINT64_MAX - sum->totals[metric])
      return rvp_fail(error, "the sum of the %s passes 2^64", sum->metric_names[metric]);
  }
  add_cost(&add, sum->totals, input->totals);
  bool ok = add_description(&add) && add_functions(&add) && add_harts(&add) && add_lines(&add) &&
            add_locations(&add) && add_contexts(&add) && add_tasks(&add) && add_handlers(&add);
  uint32_t *numbers[] = {add.functions, add.harts, add.lines, add.locations, add.contexts};
  for (size_t i = 0; i < RVP_LENGTH(numbers); i++) free(numbers[i]);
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
  for (uint32_t i = 0; i < sum->function_count; i++) {
    keep_shared(merger, sum->functions[i].self, sum->functions[i].self);
    keep_shared(merger, sum->functions[i].total, sum->functions[i].total);
  }
  for (uint32_t i = 0; i < sum->hart_count; i++)
    keep_shared(merger, sum->harts[i].cost, sum->harts[i].cost);
  for (uint32_t i = 0; i < sum->task_count; i++)
    keep_shared(merger, sum->tasks[i].cost, sum->tasks[i].cost);
  for (uint32_t i = 0; i < sum->sample_count; i++)
    keep_shared(merger, &sum->sample_costs[(size_t)i * kept], rvp_sample_cost(sum, i));
  sum->metric_count = kept;
}

/* A line that ran only in another checkout is still in its function's file. */
static void unify_paths(struct rvp_profile *sum) {
  for (uint32_t i = 0; i < sum->line_count; i++) {
    const char *file = sum->functions[sum->lines[i].function].file;
    if (strcmp(rvp_path_tail(file, 1), rvp_path_tail(sum->lines[i].file, 1)) == 0)
      sum->lines[i].file = file;
  }
}

const struct rvp_profile *rvp_merger_finish(struct rvp_merger *merger) {
  free_maps(merger);
  drop_lacking_counters(merger);
  unify_paths(merger->sum);
  return rvp_merge_order(&merger->catalog, merger->sample_contexts) ? merger->sum : NULL;
}
