/* Picks the items that gain most within a capacity. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

struct rvp_knapsack_item {
  uint64_t size, gain; /* Neither is 0. */
  uint32_t owner;      /* An index that means something to the caller. */
  bool is_taken;
};

/* Sorts the items by falling gain for their size, and sets `is_taken`. The choice is the best there
 * is for up to 4,096 items and a capacity of 16,384. Beyond that, the densest items are taken until
 * the rest is so small. False without memory. */
bool rvp_knapsack_fill(struct rvp_knapsack_item *items, uint32_t count, uint64_t capacity);
