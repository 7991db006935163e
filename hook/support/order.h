/* Sorts indices, for items that other things refer to by their position. */
#pragma once
#include "support/array.h"

/* Below, at or above 0, as for qsort. */
typedef int rvp_ordering(uint32_t a, uint32_t b, const void *context);

/* 0 to count - 1. The caller frees them. NULL without memory, and never for a count of 0. */
uint32_t *rvp_indices(uint32_t count);

/* Indices that `ordering` finds equal ascend. */
void rvp_sort_indices(uint32_t *indices, uint32_t count, rvp_ordering *ordering,
                      const void *context);

/* rvp_indices, sorted. */
uint32_t *rvp_order(uint32_t count, rvp_ordering *ordering, const void *context);

static inline int rvp_compare(uint64_t a, uint64_t b) { return (a > b) - (a < b); }

/* Renumbers an index that may be RVP_NONE. */
static inline uint32_t rvp_look_up(const uint32_t *numbers, uint32_t index) {
  return index == RVP_NONE ? RVP_NONE : numbers[index];
}
