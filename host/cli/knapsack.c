#include "cli/knapsack.h"

#include <stdlib.h>

#include "support/order.h"

enum { MOST_ITEMS = 4096, MOST_CAPACITY = 16384, BITS = 8 };

static int densest_first(const void *a, const void *b) {
  const struct rvp_knapsack_item *first = a, *second = b;
  double own = (double)first->gain / (double)first->size,
         other = (double)second->gain / (double)second->size;
  return own > other ? -1 : own < other ? 1 : rvp_compare(first->owner, second->owner);
}

/* Dynamic programming over the room that is left. A bit says that an item improved on that room. */
static bool solve(struct rvp_knapsack_item *items, uint32_t count, uint64_t *capacity) {
  size_t row_size = *capacity / BITS + 1;
  uint64_t *best = calloc(*capacity + 1, sizeof *best);
  uint8_t *improved = calloc((size_t)count + 1, row_size);
  bool ok = best && improved;
  for (uint32_t i = 0; ok && i < count; i++) {
    for (uint64_t room = *capacity; room >= items[i].size; room--) {
      uint64_t gain = best[room - items[i].size] + items[i].gain;
      if (gain <= best[room]) continue;
      best[room] = gain;
      improved[i * row_size + room / BITS] |= (uint8_t)(1U << room % BITS);
    }
  }
  for (uint32_t i = count; ok && i-- > 0;) {
    items[i].is_taken = improved[i * row_size + *capacity / BITS] >> *capacity % BITS & 1;
    if (items[i].is_taken) *capacity -= items[i].size;
  }
  free(best);
  free(improved);
  return ok;
}

bool rvp_knapsack_fill(struct rvp_knapsack_item *items, uint32_t count, uint64_t capacity) {
  if (count) qsort(items, count, sizeof *items, densest_first);
  for (uint32_t next = 0; next < count;) {
    if (capacity > MOST_CAPACITY) {
      items[next].is_taken = items[next].size <= capacity;
      if (items[next].is_taken) capacity -= items[next].size;
      next++;
      continue;
    }
    uint32_t batch = count - next < MOST_ITEMS ? count - next : MOST_ITEMS;
    if (!solve(items + next, batch, &capacity)) return false;
    next += batch;
  }
  return true;
}
