/* A growing hash map from a pair of numbers to an index. Not for the counting path. */
#pragma once
#include "support/array.h"

/* Zeroed, it is empty. */
struct rvp_map {
  struct rvp_map_entry *entries;
  size_t count, capacity;
};

/* The index under this key, or RVP_NONE. */
uint32_t rvp_map_get(const struct rvp_map *map, uint64_t first, uint64_t second);

/* The key's slot, which holds RVP_NONE if the key is new, or NULL without memory. The pointer lasts
 * until the next call on this map. */
uint32_t *rvp_map_slot(struct rvp_map *map, uint64_t first, uint64_t second);

void rvp_map_free(struct rvp_map *map);

/* Two indices as one half of a key. */
static inline uint64_t rvp_pair(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

static inline uint32_t rvp_hash(uint64_t first, uint64_t second) {
  const uint64_t golden = 0x9e3779b97f4a7c15;
  uint64_t mixed = first * golden + second;
  return (uint32_t)((mixed ^ mixed >> 32) * golden >> 32);
}
