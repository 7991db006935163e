#include <stdlib.h>

#include "image/line_table.h"
#include "target.h"

/* Whatever the program says, the ranges come out sorted and disjoint, and each has a row. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct rvp_line_table table = {0};
  if (!size || !rvp_line_table_read(&table, (struct rvp_cursor){data, data + size}, size % 64))
    table.ranges.count = 0;
  for (uint32_t i = 0; i < table.ranges.count; i++) {
    const struct rvp_range *range = &table.ranges.items[i];
    if (range->start >= range->end || (i && range[-1].end > range->start) ||
        range->owner >= table.count ||
        rvp_line_table_find(&table, range->end - 1) != &table.rows[range->owner])
      abort();
  }
  rvp_line_table_free(&table);
  return 0;
}
