/* Writes the members of profile.json that may have millions of rows. Those hold only numbers and
 * fixed words, so they need nothing from cJSON, which would make fifteen allocations for each. */
#pragma once
#include <stdio.h>

#include "profile/sections.h"

struct rvp_json_lists {
  const struct rvp_profile *profile;
  const uint32_t *function_ids; /* Each function's number in the file. */
  FILE *stream;                 /* The caller checks it for errors. */
};

/* A section whose rows are arrays, in the order of their fields. */
void rvp_json_write_arrays(const struct rvp_json_lists *lists, enum rvp_section_id id);

/* The contexts with their samples, their tasks and their modes. */
void rvp_json_write_tree(const struct rvp_json_lists *lists);

void rvp_json_write_history(const struct rvp_json_lists *lists);
