#include "support/order.h"

#include <stdlib.h>

struct sort {
  rvp_ordering *ordering;
  const void *context;
};

uint32_t *rvp_indices(uint32_t count) {
  uint32_t *indices = calloc((size_t)count + 1, sizeof *indices);
  for (uint32_t i = 0; indices && i < count; i++) indices[i] = i;
  return indices;
}

static int compare_indices(const void *left, const void *right, void *argument) {
  const struct sort *sort = argument;
  uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
  int order = sort->ordering(a, b, sort->context);
  return order ? order : rvp_compare(a, b);
}

void rvp_sort_indices(uint32_t *indices, uint32_t count, rvp_ordering *ordering,
                      const void *context) {
  qsort_r(indices, count, sizeof *indices, compare_indices, &(struct sort){ordering, context});
}

uint32_t *rvp_order(uint32_t count, rvp_ordering *ordering, const void *context) {
  uint32_t *indices = rvp_indices(count);
  if (indices) rvp_sort_indices(indices, count, ordering, context);
  return indices;
}
