/* Reads a row of profile.json by its section's declaration. */
#pragma once
#include "profile/json_fields.h"
#include "profile/sections.h"

/* Adds the item that a row was read into, unless reading it failed. */
#define RVP_KEEP(reader, items, count, item)                                                       \
  (!(reader)->failed && rvp_read_had_memory(reader, RVP_APPEND(items, count, item)))

/* Unknown if it is null or missing, as in release 1. */
struct rvp_stamp rvp_read_stamp(struct rvp_json_reader *reader, struct rvp_field field);

/* Adds a row, but for a doubt, which completes its warning. Even a row that fails goes to the
 * profile, which frees what it owns; the result is then NULL. */
void *rvp_read_row(struct rvp_json_reader *reader, enum rvp_section_id id, uint32_t index,
                   const cJSON *object);
