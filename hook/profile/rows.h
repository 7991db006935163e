/* The rows of any section, reached through its declaration. */
#pragma once
#include "profile/sections.h"

/* Like strchr, these give a changeable part of what may be constant. */
static inline void *rvp_member_at(const void *whole, size_t offset) {
  return (char *)whole + offset;
}

static inline uint32_t *rvp_row_count(const struct rvp_profile *profile, enum rvp_section_id id) {
  return rvp_member_at(profile, rvp_sections[id].count_offset);
}

/* The flag that says whether the profile knows a section at all, or NULL if it has none. */
static inline bool *rvp_known_flag(const struct rvp_profile *profile, enum rvp_section_id id) {
  size_t offset = rvp_sections[id].known_offset;
  return offset ? rvp_member_at(profile, offset) : NULL;
}

void *rvp_row_at(const struct rvp_profile *profile, enum rvp_section_id id, uint32_t index);

/* Adds a zeroed row. False without memory. */
bool rvp_append_row(struct rvp_profile *profile, enum rvp_section_id id);

uint64_t rvp_number_at(const void *row, const struct rvp_stored_field *field);
void rvp_set_number(void *row, const struct rvp_stored_field *field, uint64_t number);

/* False for a count that is null in this profile. */
bool rvp_field_is_known(const struct rvp_profile *profile, const struct rvp_stored_field *field);

/* What counts of a key that is a text or a path. NULL for any other. */
const char *rvp_key_text(const void *row, const struct rvp_stored_field *field);
int rvp_compare_rows(enum rvp_section_id id, const void *a, const void *b);

/* Frees what a row owns. */
void rvp_release_row(enum rvp_section_id id, void *row);

/* Frees the rows whose entry in `numbers` is RVP_NONE, to which no other row may refer. The rest
 * close up, and what refers to them follows. */
void rvp_keep_rows(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers);

/* Gives each reference to a row of `id` that row's entry in `numbers`. */
void rvp_renumber(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers);

/* Sets to 0 the entry in `numbers` of each row that another section refers to, directly or not. */
void rvp_mark_used(struct rvp_profile *profile, enum rvp_section_id id, uint32_t *numbers);
