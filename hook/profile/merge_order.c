#include "profile/merge_order.h"

#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "support/order.h"

struct sorting {
  struct rvp_profile *profile;
  enum rvp_section_id id;
  uint32_t *numbers; /* Each row's depth, until its level is sorted, and then its new number. */
};

/* Rearranges the items in place: `order` lists their old indices. False without memory. */
static bool move_items(void *items, size_t size, uint32_t count, const uint32_t *order) {
  char *moved = order ? calloc((size_t)count + 1, size) : NULL;
  if (!moved) return false;
  for (uint32_t i = 0; i < count; i++)
    memcpy(moved + i * size, (char *)items + order[i] * size, size);
  if (count) memcpy(items, moved, count * size);
  free(moved);
  return true;
}

static uint32_t parent_of(const struct sorting *sorting, uint32_t row) {
  const struct rvp_stored_field *first = rvp_sections[sorting->id].fields;
  if (first->type != RVP_AS_INDEX || first->target != sorting->id) return RVP_NONE;
  return (uint32_t)rvp_number_at(rvp_row_at(sorting->profile, sorting->id, row), first);
}

static int by_depth(uint32_t a, uint32_t b, const void *context) {
  const uint32_t *depths = context;
  return rvp_compare(depths[a], depths[b]);
}

static int by_content(uint32_t a, uint32_t b, const void *context) {
  const struct sorting *sorting = context;
  enum rvp_section_id id = sorting->id;
  int order = rvp_compare(rvp_look_up(sorting->numbers, parent_of(sorting, a)),
                          rvp_look_up(sorting->numbers, parent_of(sorting, b)));
  if (order) return order;
  const void *first = rvp_row_at(sorting->profile, id, a),
             *second = rvp_row_at(sorting->profile, id, b);
  return rvp_sections[id].compare ? rvp_sections[id].compare(first, second)
                                  : rvp_compare_rows(id, first, second);
}

/* Rows that refer to each other are sorted level by level, by the new numbers of their parents.
 * Any other section is one level. */
static bool sort_section(struct rvp_profile *profile, enum rvp_section_id id,
                         uint32_t *sample_contexts) {
  uint32_t count = *rvp_row_count(profile, id), *numbers = rvp_indices(count);
  struct sorting sorting = {profile, id, numbers};
  for (uint32_t i = 0; numbers && i < count; i++)
    numbers[i] = parent_of(&sorting, i) == RVP_NONE ? 0 : numbers[parent_of(&sorting, i)] + 1;
  uint32_t *order = numbers ? rvp_order(count, by_depth, numbers) : NULL;
  for (uint32_t start = 0, end = 0; order && start < count; start = end) {
    while (end < count && numbers[order[end]] == numbers[order[start]]) end++;
    rvp_sort_indices(order + start, end - start, by_content, &sorting);
    for (uint32_t i = start; i < end; i++) numbers[order[i]] = i;
  }
  bool ok = move_items(rvp_row_at(profile, id, 0), rvp_sections[id].row_size, count, order);
  if (ok) rvp_renumber(profile, id, numbers);
  for (uint32_t i = 0; ok && id == RVP_CONTEXTS && i < profile->sample_count; i++)
    sample_contexts[i] = numbers[sample_contexts[i]];
  free(order);
  free(numbers);
  return ok;
}

static int by_context_and_location(uint32_t a, uint32_t b, const void *context) {
  const uint32_t *const *keys = context;
  return rvp_compare(rvp_pair(keys[0][a], keys[1][a]), rvp_pair(keys[0][b], keys[1][b]));
}

static bool sort_samples(struct rvp_profile *profile, uint32_t *sample_contexts) {
  uint32_t count = profile->sample_count, *locations = profile->sample_locations;
  for (uint32_t i = 0; i < count; i++) profile->contexts[sample_contexts[i]].sample_count++;
  for (uint32_t i = 0, first = 0; i < profile->context_count; i++) {
    profile->contexts[i].first_sample = first;
    first += profile->contexts[i].sample_count;
  }
  const uint32_t *keys[] = {sample_contexts, locations};
  uint32_t *order = rvp_order(count, by_context_and_location, keys);
  bool ok = move_items(locations, sizeof *locations, count, order) &&
            move_items(profile->sample_cost_rows, sizeof *profile->sample_cost_rows, count, order);
  free(order);
  return ok;
}

bool rvp_merge_order(struct rvp_profile *profile, uint32_t *sample_contexts) {
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++)
    if (!sort_section(profile, id, sample_contexts)) return false;
  return sort_samples(profile, sample_contexts);
}
