#include "support/table.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* It stands in front of the memory. One cache line keeps the rows aligned. */
struct rvp_mapping_header {
  _Alignas(64) size_t length;
  struct rvp_mapping_header *earlier;
};

void *rvp_reserve(struct rvp_arena *arena, size_t count, size_t size) {
  struct rvp_mapping_header *header = MAP_FAILED;
  size_t length;
  if (!arena->has_failed && !__builtin_mul_overflow(count, size, &length) &&
      !__builtin_add_overflow(length, sizeof *header, &length))
    header = mmap(NULL, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                  -1, 0);
  arena->has_failed = header == MAP_FAILED;
  if (arena->has_failed) return NULL;
  /* With huge pages, the first write to each table and each stack would cost 2 MiB. */
  (void)madvise(header, length, MADV_NOHUGEPAGE);
  *header = (struct rvp_mapping_header){length, arena->latest};
  arena->latest = header;
  return header + 1;
}

void rvp_arena_release(struct rvp_arena *arena) {
  while (arena->latest) {
    struct rvp_mapping_header *header = arena->latest;
    arena->latest = header->earlier;
    (void)munmap(header, header->length);
  }
}

void rvp_release_unused(void *reserved, size_t used) {
  struct rvp_mapping_header *header = (struct rvp_mapping_header *)reserved - 1;
  size_t page = (size_t)getpagesize(), kept = (sizeof *header + used + page - 1) / page * page;
  if (kept < header->length)
    (void)madvise((char *)header + kept, header->length - kept, MADV_DONTNEED);
}

/* For memory that fills from its start. Once that much is in use, a huge page wastes little, and
 * saves many faults and TLB misses. */
static void *reserve_dense(struct rvp_arena *arena, size_t count, size_t size) {
  enum { SMALL = 16 << 20 };
  char *memory = rvp_reserve(arena, count, size);
  if (memory && count * size > SMALL)
    (void)madvise((char *)arena->latest + SMALL, arena->latest->length - SMALL, MADV_HUGEPAGE);
  return memory;
}

void rvp_table_open(struct rvp_table *table, struct rvp_arena *arena, uint64_t limit,
                    size_t stride) {
  *table = (struct rvp_table){.stride = stride, .limit = (uint32_t)limit};
  table->rows = reserve_dense(arena, limit, stride);
  table->buckets = reserve_dense(arena, limit * 2, sizeof *table->buckets);
}

static void link_row(struct rvp_table *table, uint32_t index) {
  struct rvp_row *row = rvp_table_row(table, index);
  uint32_t *bucket = &table->buckets[row->hash & table->mask];
  row->chain = *bucket;
  *bucket = index + 1;
}

static void link_rows(struct rvp_table *table, uint32_t mask) {
  memset(table->buckets, 0, (table->mask + (size_t)1) * sizeof *table->buckets);
  table->mask = mask;
  for (uint32_t i = 0; i < table->count; i++) link_row(table, i);
}

void *rvp_table_add(struct rvp_table *table, uint32_t hash) {
  if (table->count == table->limit) return NULL;
  if (table->count > table->mask) link_rows(table, table->mask * 2 + 1);
  struct rvp_row *row = rvp_table_row(table, table->count);
  row->hash = hash;
  link_row(table, table->count++);
  return row;
}

void rvp_table_truncate(struct rvp_table *table, uint32_t count) {
  memset(rvp_table_row(table, count), 0, (table->count - count) * table->stride);
  table->count = count;
  link_rows(table, table->mask);
}

void rvp_pool_truncate(struct rvp_pool *pool, uint32_t count, size_t row_size) {
  memset((char *)pool->rows + count * row_size, 0, (pool->count - count) * row_size);
  pool->count = count;
}
