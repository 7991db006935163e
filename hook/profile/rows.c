#include "profile/rows.h"

#include <stdlib.h>
#include <string.h>

#include "profile/namesakes.h"
#include "support/order.h"

void *rvp_row_at(const struct rvp_profile *profile, enum rvp_section_id id, uint32_t index) {
  char *rows;
  memcpy(&rows, rvp_member_at(profile, rvp_sections[id].rows_offset), sizeof rows);
  return index ? rows + index * rvp_sections[id].row_size : rows;
}

bool rvp_append_row(struct rvp_profile *profile, enum rvp_section_id id) {
  return rvp_array_append(rvp_member_at(profile, rvp_sections[id].rows_offset),
                          rvp_row_count(profile, id), NULL, rvp_sections[id].row_size);
}

uint64_t rvp_number_at(const void *row, const struct rvp_stored_field *field) {
  const void *at = rvp_member_at(row, field->offset);
  if (field->size == sizeof(bool)) return *(const bool *)at;
  return field->size == sizeof(uint32_t) ? *(const uint32_t *)at : *(const uint64_t *)at;
}

void rvp_set_number(void *row, const struct rvp_stored_field *field, uint64_t number) {
  void *at = rvp_member_at(row, field->offset);
  if (field->size == sizeof(bool)) *(bool *)at = number;
  if (field->size == sizeof(uint32_t)) *(uint32_t *)at = (uint32_t)number;
  if (field->size == sizeof(uint64_t)) *(uint64_t *)at = number;
}

bool rvp_field_is_known(const struct rvp_profile *profile, const struct rvp_stored_field *field) {
  if (field->presence == RVP_NEEDS_CYCLES) return profile->has_cycles;
  return field->presence != RVP_NEEDS_STACK_USE || profile->has_stack_use;
}

const char *rvp_key_text(const void *row, const struct rvp_stored_field *field) {
  const char **text = rvp_member_at(row, field->offset);
  if (field->type == RVP_AS_PATH) return rvp_path_tail(*text, 1);
  return field->type == RVP_AS_TEXT ? *text : NULL;
}

int rvp_compare_rows(enum rvp_section_id id, const void *a, const void *b) {
  int order = 0;
  for (const struct rvp_stored_field *key = rvp_sections[id].fields; !order && key->size; key++) {
    if (key->merge != RVP_KEY) continue;
    const char *first = rvp_key_text(a, key), *second = rvp_key_text(b, key);
    order = first && second ? strcmp(first, second)
                            : rvp_compare(rvp_number_at(a, key), rvp_number_at(b, key));
  }
  return order;
}

void rvp_release_row(enum rvp_section_id id, void *row) {
  for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++) {
    void *at = rvp_member_at(row, field->offset);
    if (field->type == RVP_AS_STACK) free(*(uint32_t **)at);
    if (field->type == RVP_AS_LATENCY) free(((struct rvp_latency *)at)->buckets);
  }
}

static void refer(uint32_t *indices, uint32_t count, uint32_t *numbers, bool marking) {
  for (uint32_t i = 0; i < count; i++) {
    if (indices[i] == RVP_NONE) continue;
    if (marking) numbers[indices[i]] = 0;
    if (!marking) indices[i] = numbers[indices[i]];
  }
}

/* Goes backwards, so that a row is marked, or not, before its own references are followed. */
static void refer_to(struct rvp_profile *profile, enum rvp_section_id target, uint32_t *numbers,
                     bool marking) {
  if (target == RVP_LOCATIONS)
    refer(profile->sample_locations, profile->sample_count, numbers, marking);
  for (enum rvp_section_id id = RVP_SECTION_COUNT; id-- > target;) {
    for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++) {
      for (uint32_t i = field->target == target ? *rvp_row_count(profile, id) : 0; i-- > 0;) {
        if (marking && id == target && numbers[i] == RVP_NONE) continue;
        void *row = rvp_row_at(profile, id, i), *at = rvp_member_at(row, field->offset);
        const uint32_t *length = rvp_member_at(row, field->length_offset);
        if (field->type == RVP_AS_INDEX) refer(at, 1, numbers, marking);
        if (field->type == RVP_AS_STACK) refer(*(uint32_t **)at, *length, numbers, marking);
      }
    }
  }
}

void rvp_renumber(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers) {
  refer_to(profile, id, numbers, false);
}

void rvp_keep_rows(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers) {
  uint32_t *count = rvp_row_count(profile, id), kept = 0;
  for (uint32_t i = 0; i < *count; i++) {
    void *row = rvp_row_at(profile, id, i);
    if (numbers[i] == RVP_NONE)
      rvp_release_row(id, row);
    else
      memmove(rvp_row_at(profile, id, numbers[i] = kept++), row, rvp_sections[id].row_size);
  }
  *count = kept;
  rvp_renumber(profile, id, numbers);
}

void rvp_mark_used(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers) {
  refer_to(profile, id, numbers, true);
}
