/* Address ranges that may nest or overlap, flattened for a binary search. */
#pragma once
#include "support/array.h"

struct rvp_range {
  uint64_t start, end; /* The end is exclusive. */
  uint32_t owner;      /* An index that means something to the caller. */
};

/* Zeroed, it is empty. Add, flatten once, then find; free() frees `items`. */
struct rvp_ranges {
  struct rvp_range *items;
  uint32_t count;
};

/* An empty range is ignored. False without memory. */
bool rvp_ranges_add(struct rvp_ranges *ranges, uint64_t start, uint64_t end, uint32_t owner);

/* Makes the ranges sorted and disjoint. The innermost wins: the one that starts last, then the one
 * that ends first, then the highest owner. False without memory. */
bool rvp_ranges_flatten(struct rvp_ranges *ranges);

/* The owner of an address, or RVP_NONE. */
uint32_t rvp_ranges_find(const struct rvp_ranges *ranges, uint64_t address);
