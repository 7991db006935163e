/* Only the ELFs know that uart/port.c:wait is the second of its name when spi/port.c:wait never
 * ran. Without that, a merge would add the one from this run to the other from another. */
#include <stdlib.h>
#include <string.h>

#include "image/source.h"
#include "profile/catalog.h"
#include "profiler/snapshot.h"
#include "support/order.h"

struct namesake {
  struct rvp_function place; /* Only what orders it is set. */
  uint32_t function;         /* In the profile, or RVP_NONE. */
};

static int by_name(uint32_t a, uint32_t b, const void *image) {
  return strcmp(rvp_image_symbol(image, a)->name, rvp_image_symbol(image, b)->name);
}

static int by_rank(const void *left, const void *right) {
  const struct namesake *a = left, *b = right;
  return rvp_compare_ranks(&a->place, &b->place);
}

static bool rank_group(const struct rvp_symbolizer *symbolizer, const uint32_t *symbols,
                       uint32_t count) {
  bool any_ran = false;
  for (uint32_t i = 0; i < count; i++)
    any_ran |= rvp_map_get(&symbolizer->functions, symbols[i], 0) != RVP_NONE;
  if (!any_ran || count < 2) return true;
  struct namesake *group = calloc(count, sizeof *group);
  bool ok = group;
  for (uint32_t i = 0; ok && i < count; i++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(symbolizer->image, symbols[i]);
    struct rvp_declaration declaration = {0};
    ok = rvp_source_declaration(symbolizer->image, symbols[i], &declaration);
    group[i] = (struct namesake){{symbol->name, symbol->name, declaration.file, declaration.line,
                                  .address = symbol->address},
                                 rvp_map_get(&symbolizer->functions, symbols[i], 0)};
  }
  if (ok) qsort(group, count, sizeof *group, by_rank);
  for (uint32_t i = 0, rank = 0; ok && i < count; i++) {
    rank = i && !rvp_compare_identities(&group[i - 1].place, &group[i].place, 1) ? rank + 1 : 0;
    if (group[i].function != RVP_NONE)
      symbolizer->profile->functions[group[i].function].namesake = rank;
  }
  free(group);
  return ok;
}

bool rvp_snapshot_namesakes(const struct rvp_symbolizer *symbolizer) {
  uint32_t count = rvp_image_symbol_count(symbolizer->image);
  uint32_t *order = rvp_order(count, by_name, symbolizer->image);
  bool ok = order;
  for (uint32_t first = 0, end = 0; ok && first < count; first = end) {
    while (end < count && by_name(order[first], order[end], symbolizer->image) == 0) end++;
    ok = rank_group(symbolizer, order + first, end - first);
  }
  free(order);
  return ok;
}
