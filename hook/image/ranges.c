#include "image/ranges.h"

#include <stdlib.h>

bool rvp_ranges_add(struct rvp_ranges *ranges, uint64_t start, uint64_t end, uint32_t owner) {
  struct rvp_range range = {start, end, owner};
  return start >= end || RVP_APPEND(ranges->items, ranges->count, &range);
}

static int outermost_first(const void *left, const void *right) {
  const struct rvp_range *a = left, *b = right;
  if (a->start != b->start) return a->start < b->start ? -1 : 1;
  if (a->end != b->end) return a->end > b->end ? -1 : 1;
  return (a->owner > b->owner) - (a->owner < b->owner);
}

bool rvp_ranges_flatten(struct rvp_ranges *ranges) {
  if (!ranges->count) return true;
  qsort(ranges->items, ranges->count, sizeof *ranges->items, outermost_first);

  /* The ranges that are still open form a stack, kept in the slots that the sweep has passed. */
  struct rvp_range *open = ranges->items;
  uint32_t depth = 0;
  struct rvp_ranges flat = {0};
  for (uint32_t i = 0; i < ranges->count; i++) {
    uint64_t at = ranges->items[i].start;
    uint64_t next = i + 1 < ranges->count ? ranges->items[i + 1].start : UINT64_MAX;
    open[depth++] = ranges->items[i];
    while (depth && at < next) {
      const struct rvp_range *inner = &open[depth - 1];
      uint64_t end = inner->end < next ? inner->end : next;
      if (!rvp_ranges_add(&flat, at, end, inner->owner)) {
        free(flat.items);
        return false;
      }
      if (end > at) at = end;
      if (inner->end <= next) depth--;
    }
  }
  free(ranges->items);
  *ranges = flat;
  return true;
}

uint32_t rvp_ranges_find(const struct rvp_ranges *ranges, uint64_t address) {
  uint32_t low = 0, high = ranges->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    const struct rvp_range *range = &ranges->items[middle];
    if (address < range->start)
      high = middle;
    else if (address >= range->end)
      low = middle + 1;
    else
      return range->owner;
  }
  return RVP_NONE;
}
