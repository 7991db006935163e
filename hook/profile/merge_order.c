#include "profile/merge_order.h"

#include <stdlib.h>
#include <string.h>

#include "support/order.h"

/* The new number of each item, by its old one. Each array is sorted after those it refers to. */
struct renumbering {
  struct rvp_profile *profile;
  const uint32_t *sample_contexts;
  uint32_t *elfs, *functions, *harts, *lines, *locations, *contexts;
};

/* Moves each item to its new number, in place. False without memory. */
static bool move_items(void *items, size_t size, uint32_t count, const uint32_t *numbers) {
  char *moved = calloc((size_t)count + 1, size);
  if (!moved) return false;
  for (uint32_t i = 0; i < count; i++)
    memcpy(moved + numbers[i] * size, (char *)items + i * size, size);
  if (count) memcpy(items, moved, count * size);
  free(moved);
  return true;
}

/* Sorts the items and returns their new numbers, or NULL without memory. */
static uint32_t *sort_items(void *items, size_t size, uint32_t count, rvp_ordering *ordering,
                            const struct renumbering *to) {
  uint32_t *order = rvp_order(count, ordering, to), *numbers = rvp_indices(count);
  bool ok = order && numbers;
  for (uint32_t i = 0; ok && i < count; i++) numbers[order[i]] = i;
  free(order);
  if (ok && move_items(items, size, count, numbers)) return numbers;
  free(numbers);
  return NULL;
}

#define SORT(items, count, ordering, to) sort_items(items, sizeof *(items), count, ordering, to)

static int by_depth(uint32_t a, uint32_t b, const void *context) {
  const uint32_t *depths = context;
  return rvp_compare(depths[a], depths[b]);
}

/* Numbers the nodes of a forest level by level, so that `ordering` can use the new numbers of the
 * parents. On entry, `numbers` has each node's parent: an earlier node, or RVP_NONE. */
static bool number_forest(uint32_t *numbers, uint32_t count, rvp_ordering *ordering,
                          const struct renumbering *to) {
  for (uint32_t i = 0; i < count; i++)
    numbers[i] = numbers[i] == RVP_NONE ? 0 : numbers[numbers[i]] + 1;
  uint32_t *order = rvp_order(count, by_depth, numbers);
  if (!order) return false;
  for (uint32_t start = 0, end = 0; start < count; start = end) {
    while (end < count && numbers[order[end]] == numbers[order[start]]) end++;
    rvp_sort_indices(order + start, end - start, ordering, to);
    for (uint32_t i = start; i < end; i++) numbers[order[i]] = i;
  }
  free(order);
  return true;
}

static int elf_order(uint32_t a, uint32_t b, const void *context) {
  const struct renumbering *to = context;
  return rvp_compare_elfs(&to->profile->elfs[a], &to->profile->elfs[b]);
}

static int hart_order(uint32_t a, uint32_t b, const void *context) {
  const struct renumbering *to = context;
  return rvp_compare(to->profile->harts[a].id, to->profile->harts[b].id);
}

static int function_order(uint32_t a, uint32_t b, const void *context) {
  const struct renumbering *to = context;
  return rvp_compare_ranks(&to->profile->functions[a], &to->profile->functions[b]);
}

static bool order_functions(struct renumbering *to) {
  struct rvp_profile *profile = to->profile;
  to->harts = SORT(profile->harts, profile->hart_count, hart_order, to);
  to->elfs = SORT(profile->elfs, profile->elf_count, elf_order, to);
  if (!to->harts || !to->elfs) return false;
  for (uint32_t i = 0; i < profile->function_count; i++)
    profile->functions[i].elf = rvp_look_up(to->elfs, profile->functions[i].elf);
  to->functions = SORT(profile->functions, profile->function_count, function_order, to);
  return to->functions != NULL;
}

static int line_order(uint32_t left, uint32_t right, const void *context) {
  const struct renumbering *to = context;
  const struct rvp_line *a = &to->profile->lines[left], *b = &to->profile->lines[right];
  int order = rvp_compare(rvp_look_up(to->lines, a->outer), rvp_look_up(to->lines, b->outer));
  if (!order) order = rvp_compare(a->function, b->function);
  if (!order) order = rvp_compare(a->number, b->number);
  return order ? order : strcmp(rvp_path_tail(a->file, 1), rvp_path_tail(b->file, 1));
}

static bool order_lines(struct renumbering *to) {
  struct rvp_line *lines = to->profile->lines;
  uint32_t count = to->profile->line_count;
  to->lines = rvp_indices(count);
  if (!to->lines) return false;
  for (uint32_t i = 0; i < count; i++) {
    lines[i].function = to->functions[lines[i].function];
    to->lines[i] = lines[i].outer;
  }
  if (!number_forest(to->lines, count, line_order, to)) return false;
  for (uint32_t i = 0; i < count; i++) lines[i].outer = rvp_look_up(to->lines, lines[i].outer);
  return move_items(lines, sizeof *lines, count, to->lines);
}

static int location_order(uint32_t left, uint32_t right, const void *context) {
  const struct renumbering *to = context;
  const struct rvp_location *a = &to->profile->locations[left], *b = &to->profile->locations[right];
  int order = rvp_compare(a->address, b->address);
  return order ? order : rvp_compare(rvp_pair(a->word, a->line), rvp_pair(b->word, b->line));
}

static bool order_locations(struct renumbering *to) {
  struct rvp_profile *profile = to->profile;
  for (uint32_t i = 0; i < profile->location_count; i++)
    profile->locations[i].line = to->lines[profile->locations[i].line];
  to->locations = SORT(profile->locations, profile->location_count, location_order, to);
  return to->locations != NULL;
}

static int context_order(uint32_t left, uint32_t right, const void *context) {
  const struct renumbering *to = context;
  const struct rvp_context *a = &to->profile->contexts[left], *b = &to->profile->contexts[right];
  int order = rvp_compare(rvp_pair(rvp_look_up(to->contexts, a->parent), a->hart),
                          rvp_pair(rvp_look_up(to->contexts, b->parent), b->hart));
  if (order) return order;
  return rvp_compare(rvp_pair(a->function, a->call_site), rvp_pair(b->function, b->call_site));
}

static bool order_contexts(struct renumbering *to) {
  struct rvp_context *contexts = to->profile->contexts;
  uint32_t count = to->profile->context_count;
  to->contexts = rvp_indices(count);
  if (!to->contexts) return false;
  for (uint32_t i = 0; i < count; i++) {
    contexts[i].function = to->functions[contexts[i].function];
    contexts[i].call_site = rvp_look_up(to->locations, contexts[i].call_site);
    contexts[i].hart = to->harts[contexts[i].hart];
    to->contexts[i] = contexts[i].parent;
  }
  if (!number_forest(to->contexts, count, context_order, to)) return false;
  for (uint32_t i = 0; i < count; i++)
    contexts[i].parent = rvp_look_up(to->contexts, contexts[i].parent);
  return move_items(contexts, sizeof *contexts, count, to->contexts);
}

static int sample_order(uint32_t a, uint32_t b, const void *context) {
  const struct renumbering *to = context;
  return rvp_compare(rvp_pair(to->sample_contexts[a], to->profile->sample_locations[a]),
                     rvp_pair(to->sample_contexts[b], to->profile->sample_locations[b]));
}

static bool order_samples(const struct renumbering *to, uint32_t *sample_contexts) {
  struct rvp_profile *profile = to->profile;
  for (uint32_t i = 0; i < profile->sample_count; i++) {
    sample_contexts[i] = to->contexts[sample_contexts[i]];
    profile->sample_locations[i] = rvp_look_up(to->locations, profile->sample_locations[i]);
    profile->contexts[sample_contexts[i]].sample_count++;
  }
  for (uint32_t i = 0, first = 0; i < profile->context_count; i++) {
    profile->contexts[i].first_sample = first;
    first += profile->contexts[i].sample_count;
  }
  uint32_t *numbers = SORT(profile->sample_locations, profile->sample_count, sample_order, to);
  bool ok = numbers && move_items(profile->sample_costs, profile->metric_count * sizeof(uint64_t),
                                  profile->sample_count, numbers);
  free(numbers);
  return ok;
}

static int task_order(const void *a, const void *b) {
  return rvp_compare(((const struct rvp_task *)a)->entry, ((const struct rvp_task *)b)->entry);
}

static int handler_order(const void *a, const void *b) {
  return rvp_compare(((const struct rvp_handler *)a)->function,
                     ((const struct rvp_handler *)b)->function);
}

static int label_order(const void *a, const void *b) {
  return strcmp(((const struct rvp_label *)a)->key, ((const struct rvp_label *)b)->key);
}

static int warning_order(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Nothing refers to these. */
static void order_lists(const struct renumbering *to) {
  struct rvp_profile *profile = to->profile;
  for (uint32_t i = 0; i < profile->task_count; i++)
    profile->tasks[i].entry = to->functions[profile->tasks[i].entry];
  for (uint32_t i = 0; i < profile->handler_count; i++)
    profile->handlers[i].function = to->functions[profile->handlers[i].function];
  if (profile->tasks)
    qsort(profile->tasks, profile->task_count, sizeof *profile->tasks, task_order);
  if (profile->handlers)
    qsort(profile->handlers, profile->handler_count, sizeof *profile->handlers, handler_order);
  if (profile->labels)
    qsort(profile->labels, profile->label_count, sizeof *profile->labels, label_order);
  if (profile->warnings)
    qsort(profile->warnings, profile->warning_count, sizeof *profile->warnings, warning_order);
}

bool rvp_merge_order(struct rvp_catalog *catalog, uint32_t *sample_contexts) {
  struct renumbering to = {.profile = catalog->profile, .sample_contexts = sample_contexts};
  bool ok = order_functions(&to) && order_lines(&to) && order_locations(&to) &&
            order_contexts(&to) && order_samples(&to, sample_contexts);
  if (ok) order_lists(&to);
  uint32_t *numbers[] = {to.elfs, to.functions, to.harts, to.lines, to.locations, to.contexts};
  for (size_t i = 0; i < RVP_LENGTH(numbers); i++) free(numbers[i]);
  return ok;
}
