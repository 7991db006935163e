#include "profile/merge_rows.h"

#include <string.h>

#include "support/order.h"

void rvp_add_cost(const struct rvp_addition *add, uint64_t *sum, const uint64_t *cost) {
  for (uint32_t metric = 0; metric < add->sum->metric_count; metric++)
    if (add->metrics[metric] != RVP_NONE) sum[metric] += cost[add->metrics[metric]];
}

static bool add_field(const struct rvp_addition *add, const struct rvp_stored_field *field,
                      void *sum, const void *input) {
  void *to = rvp_member_at(sum, field->offset), *from = rvp_member_at(input, field->offset);
  if (field->type == RVP_AS_LATENCY) return rvp_latency_merge(to, from);
  if (field->type == RVP_AS_COST) {
    rvp_add_cost(add, to, from);
  } else if (field->type == RVP_AS_TEXT || field->type == RVP_AS_PATH) {
    const char **kept = to, *text = *(const char **)from;
    int order = strcmp(text, *kept);
    if (field->merge == RVP_GREATEST ? order > 0 : order < 0)
      return (*kept = rvp_profile_text(add->sum, text)) != NULL;
  } else if (field->merge != RVP_KEY) {
    uint64_t kept = rvp_number_at(sum, field), number = rvp_number_at(input, field);
    if (field->merge == RVP_SUM && __builtin_add_overflow(kept, number, &number))
      number = UINT64_MAX;
    if (field->merge == RVP_LEAST ? number < kept : number > kept)
      rvp_set_number(sum, field, number);
  }
  return true;
}

bool rvp_add_figures(const struct rvp_addition *add, enum rvp_section_id id, uint32_t at,
                     const void *input) {
  void *sum = rvp_row_at(add->sum, id, at);
  for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++)
    if (field->merge != RVP_UNMERGED && !add_field(add, field, sum, input)) return false;
  return true;
}

/* Appends a row with all of the input's fields but those that add up, and takes it back if the sum
 * has those keys. Gives the index of the row that has them, or RVP_NONE without memory. */
static uint32_t find_row(const struct rvp_addition *add, enum rvp_section_id id,
                         const void *input) {
  if (!rvp_append_row(add->sum, id)) return RVP_NONE;
  uint32_t *count = rvp_row_count(add->sum, id);
  void *row = rvp_row_at(add->sum, id, *count - 1);
  uint64_t hash = 0;
  for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++) {
    if (field->merge == RVP_UNMERGED && field->type == RVP_AS_INDEX)
      rvp_set_number(row, field, RVP_NONE);
    if (field->merge == RVP_SUM || field->merge == RVP_UNMERGED) continue;
    void *at = rvp_member_at(row, field->offset);
    memcpy(at, rvp_member_at(input, field->offset), field->size);
    const char *text = rvp_key_text(row, field), **kept = at;
    if (text) *kept = rvp_profile_text(add->sum, *kept);
    if (text && !*kept) return RVP_NONE;
    if (field->type == RVP_AS_INDEX)
      *(uint32_t *)at = rvp_look_up(add->numbers[field->target], *(uint32_t *)at);
    if (field->merge == RVP_KEY)
      hash = rvp_hash(hash, text ? rvp_hash_text(text) : rvp_number_at(row, field));
  }
  for (uint32_t collisions = 0;; collisions++) {
    uint32_t *slot = rvp_map_slot(add->rows, hash, rvp_pair(id, collisions));
    if (!slot) return RVP_NONE;
    if (*slot == RVP_NONE) return *slot = *count - 1;
    if (rvp_compare_rows(id, rvp_row_at(add->sum, id, *slot), row)) continue;
    --*count;
    return *slot;
  }
}

uint32_t rvp_add_row(const struct rvp_addition *add, enum rvp_section_id id, const void *input) {
  uint32_t at = find_row(add, id, input);
  return at != RVP_NONE && rvp_add_figures(add, id, at, input) ? at : RVP_NONE;
}

bool rvp_add_section(struct rvp_addition *add, enum rvp_section_id id) {
  const struct rvp_stored_field *key = rvp_sections[id].fields;
  while (key->size && key->merge != RVP_KEY) key++;
  uint32_t count = key->size ? *rvp_row_count(add->input, id) : 0;
  uint32_t *numbers = add->numbers[id] = rvp_indices(count);
  for (uint32_t i = 0; numbers && i < count; i++) {
    numbers[i] = rvp_add_row(add, id, rvp_row_at(add->input, id, i));
    if (numbers[i] == RVP_NONE) return false;
  }
  return numbers;
}
