#include "support/map.h"

#include <stdlib.h>

struct rvp_map_entry {
  uint64_t first, second;
  uint32_t index;
  bool used;
};

static struct rvp_map_entry *probe(const struct rvp_map *map, uint64_t first, uint64_t second) {
  for (size_t at = rvp_hash(first, second);; at++) {
    struct rvp_map_entry *entry = &map->entries[at & (map->capacity - 1)];
    if (!entry->used || (entry->first == first && entry->second == second)) return entry;
  }
}

static bool grow(struct rvp_map *map) {
  struct rvp_map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 2 : 64};
  larger.entries = calloc(larger.capacity, sizeof *larger.entries);
  if (!larger.entries) return false;
  for (size_t i = 0; i < map->capacity; i++) {
    const struct rvp_map_entry *entry = &map->entries[i];
    if (entry->used) *probe(&larger, entry->first, entry->second) = *entry;
  }
  free(map->entries);
  *map = larger;
  return true;
}

uint32_t rvp_map_get(const struct rvp_map *map, uint64_t first, uint64_t second) {
  if (!map->capacity) return RVP_NONE;
  const struct rvp_map_entry *entry = probe(map, first, second);
  return entry->used ? entry->index : RVP_NONE;
}

uint32_t *rvp_map_slot(struct rvp_map *map, uint64_t first, uint64_t second) {
  if (map->count >= map->capacity / 4 * 3 && !grow(map)) return NULL;
  struct rvp_map_entry *entry = probe(map, first, second);
  if (!entry->used) {
    *entry = (struct rvp_map_entry){first, second, RVP_NONE, true};
    map->count++;
  }
  return &entry->index;
}

void rvp_map_free(struct rvp_map *map) {
  free(map->entries);
  *map = (struct rvp_map){0};
}
