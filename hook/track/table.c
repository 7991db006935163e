#include "track/table.h"

#include <string.h>
#include <sys/mman.h>

/* A mapping's length stands in front of it. One cache line keeps the rows aligned. */
enum { HEADER = 64 };

void *rvp_reserve(size_t count, size_t size) {
  size_t length;
  if (__builtin_mul_overflow(count, size, &length) ||
      __builtin_add_overflow(length, HEADER, &length))
    return NULL;
  char *mapping = mmap(NULL, length, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapping == MAP_FAILED) return NULL;
  /* With huge pages, the first write to each table and each stack would cost 2 MiB. */
  (void)madvise(mapping, length, MADV_NOHUGEPAGE);
  memcpy(mapping, &length, sizeof length);
  return mapping + HEADER;
}

void rvp_release(void *memory) {
  if (!memory) return;
  char *mapping = (char *)memory - HEADER;
  size_t length;
  memcpy(&length, mapping, sizeof length);
  (void)munmap(mapping, length);
}

bool rvp_table_open(struct rvp_table *table, uint64_t limit, size_t stride) {
  *table = (struct rvp_table){.rows = rvp_reserve(limit, stride),
                              .buckets = rvp_reserve(limit * 2, sizeof *table->buckets),
                              .stride = stride,
                              .limit = (uint32_t)limit};
  return table->rows && table->buckets;
}

void rvp_table_close(struct rvp_table *table) {
  rvp_release(table->rows);
  rvp_release(table->buckets);
}

static void link_row(struct rvp_table *table, uint32_t index) {
  struct rvp_row *row = rvp_table_row(table, index);
  uint32_t *bucket = &table->buckets[row->hash & table->mask];
  row->chain = *bucket;
  *bucket = index + 1;
}

void *rvp_table_add(struct rvp_table *table, uint32_t hash) {
  if (table->count == table->limit) return NULL;
  if (table->count > table->mask) {
    memset(table->buckets, 0, (table->mask + (size_t)1) * sizeof *table->buckets);
    table->mask = table->mask * 2 + 1;
    for (uint32_t i = 0; i < table->count; i++) link_row(table, i);
  }
  struct rvp_row *row = rvp_table_row(table, table->count);
  row->hash = hash;
  link_row(table, table->count++);
  return row;
}
