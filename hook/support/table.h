/* A hash table of fixed capacity. Its address space is reserved at open, and pages are touched only
 * as it fills, so a large limit costs nothing until it is used. Rows never move. */
#pragma once
#include "support/map.h"

/* The start of every row. */
struct rvp_row {
  uint32_t hash;
  uint32_t chain; /* The next row in this bucket, plus one. */
};

struct rvp_table {
  void *rows;
  uint32_t *buckets; /* Row plus one. Only the first mask + 1 are in use. */
  size_t stride;
  uint32_t count, limit, mask;
};

/* Owns mappings, so that they are checked once and released together. Zeroed, it has none. */
struct rvp_arena {
  struct rvp_mapping_header *latest;
  bool has_failed;
};

/* Zeroed memory that costs nothing until it is written. NULL, and `has_failed`, if there is none.
 */
void *rvp_reserve(struct rvp_arena *arena, size_t count, size_t size);
void rvp_arena_release(struct rvp_arena *arena);

/* Offers the system the pages of a reservation beyond its first `used` bytes. They may then read as
 * zeros. */
void rvp_release_unused(void *reserved, size_t used);

void rvp_table_open(struct rvp_table *table, struct rvp_arena *arena, uint64_t limit,
                    size_t stride);

/* A zeroed new row, or NULL if the table is full. Its index is count - 1. */
void *rvp_table_add(struct rvp_table *table, uint32_t hash);

/* Keeps the first rows. */
void rvp_table_truncate(struct rvp_table *table, uint32_t count);

static inline void *rvp_table_row(const struct rvp_table *table, uint32_t index) {
  return (char *)table->rows + index * table->stride;
}

static inline uint32_t rvp_table_index(const struct rvp_table *table, const void *row) {
  return (uint32_t)((size_t)((const char *)row - (const char *)table->rows) / table->stride);
}

/* Runs over the index of every row that may have this hash. */
#define RVP_EACH_CANDIDATE(index, table, hash)                                                     \
  for (uint32_t index = (table)->buckets[(hash) & (table)->mask] - 1; (index) != RVP_NONE;         \
       (index) = ((const struct rvp_row *)rvp_table_row(table, index))->chain - 1)

/* Rows that are only ever added, and found by their index. */
struct rvp_pool {
  void *rows;
  uint32_t count, limit;
};

/* Keeps the first rows, and zeroes the others. */
void rvp_pool_truncate(struct rvp_pool *pool, uint32_t count, size_t row_size);
