/* Adds the rows of one profile to those of a sum, as their section declares. */
#pragma once
#include "profile/rows.h"

/* One input on its way into the sum. */
struct rvp_addition {
  struct rvp_profile *sum;
  struct rvp_map *rows; /* Finds the sum's by their keys. */
  const struct rvp_profile *input;
  uint32_t metrics[RVP_MAX_METRICS];    /* For each of the sum's, the input's or RVP_NONE. */
  uint32_t *numbers[RVP_SECTION_COUNT]; /* For each row of the input, the sum's. Owned. */
};

void rvp_add_cost(const struct rvp_addition *add, uint64_t *sum, const uint64_t *cost);

/* Adds the figures of a row to the sum's row `at`. False without memory. */
bool rvp_add_figures(const struct rvp_addition *add, enum rvp_section_id id, uint32_t at,
                     const void *input);

/* Adds a row to the sum's row with the same keys, and gives its index. RVP_NONE without memory. */
uint32_t rvp_add_row(const struct rvp_addition *add, enum rvp_section_id id, const void *input);

/* Adds them all, after the sections that they refer to. False without memory. */
bool rvp_add_section(struct rvp_addition *add, enum rvp_section_id id);
