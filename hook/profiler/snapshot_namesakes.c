/* Only the ELFs know that uart/port.c:wait is the second of its name when spi/port.c:wait never
 * ran. Without that, a merge would add the one from this run to the other from another. */
#include <stdlib.h>
#include <string.h>

#include "image/source.h"
#include "profile/elf_names.h"
#include "profiler/snapshot.h"
#include "support/order.h"

/* A loaded ELF is a program to itself, so that its ranks do not depend on what else was given. */
static int by_name(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_symbolizer *symbolizer = context;
  const struct rvp_symbol *first = rvp_image_symbol(symbolizer->image, a),
                          *second = rvp_image_symbol(symbolizer->image, b);
  int order = strcmp(first->name, second->name);
  if (order || first->file == second->file) return order;
  return strcmp(rvp_loaded_name(symbolizer->profile, symbolizer->elfs[first->file]),
                rvp_loaded_name(symbolizer->profile, symbolizer->elfs[second->file]));
}

/* Inner labels rank after all functions, so that they move no function's rank. */
static bool list_namesakes(struct rvp_image *image, const uint32_t *symbols, uint32_t count,
                           struct rvp_function *group) {
  uint32_t functions = 0;
  for (uint32_t i = 0; i < count; i++) functions += !rvp_image_symbol(image, symbols[i])->is_inner;
  for (uint32_t i = 0; i < count; i++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(image, symbols[i]);
    struct rvp_declaration declaration;
    if (!rvp_source_declaration(image, symbols[i], &declaration)) return false;
    group[i] = (struct rvp_function){.name = symbol->name,
                                     .symbol = symbol->name,
                                     .file = declaration.file,
                                     .line = declaration.line,
                                     .namesake = symbol->is_inner ? functions : 0,
                                     .address = symbol->address};
  }
  return true;
}

static bool rank_group(const struct rvp_symbolizer *symbolizer, const uint32_t *symbols,
                       uint32_t count) {
  bool any_ran = false;
  for (uint32_t i = 0; i < count; i++)
    any_ran |= rvp_map_get(&symbolizer->functions, symbols[i], 0) != RVP_NONE;
  if (!any_ran || count < 2) return true;
  struct rvp_function *group = calloc(count, sizeof *group);
  bool ok = group && list_namesakes(symbolizer->image, symbols, count, group) &&
            rvp_namesakes_describe(group, count);
  for (uint32_t i = 0; ok && i < count; i++) {
    uint32_t function = rvp_map_get(&symbolizer->functions, symbols[i], 0);
    if (function == RVP_NONE) continue;
    symbolizer->profile->functions[function].namesake = group[i].namesake;
    symbolizer->profile->functions[function].standing = group[i].standing;
  }
  free(group);
  return ok;
}

/* Two symbols may demangle alike, as a class's destructors do. A standing counts only one symbol's
 * functions, so it is withdrawn, and a catalog goes by those that are listed. */
static bool withdraw_partial_standings(struct rvp_profile *profile) {
  struct rvp_map firsts = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    uint32_t *first = rvp_map_slot(&firsts, (uintptr_t)function->name, function->kind);
    ok = first;
    if (ok && *first == RVP_NONE) *first = i;
    if (ok && profile->functions[*first].symbol != function->symbol)
      function->standing = (struct rvp_standing){0};
  }
  rvp_map_free(&firsts);
  return ok;
}

bool rvp_snapshot_namesakes(const struct rvp_symbolizer *symbolizer) {
  uint32_t all = rvp_image_symbol_count(symbolizer->image), count = 0, *order = rvp_indices(all);
  bool ok = order;
  for (uint32_t i = 0; ok && i < all; i++)
    if (symbolizer->elfs[rvp_image_symbol(symbolizer->image, i)->file] != RVP_NONE)
      order[count++] = i;
  if (ok) rvp_sort_indices(order, count, by_name, symbolizer);
  for (uint32_t first = 0, end = 0; ok && first < count; first = end) {
    while (end < count && by_name(order[first], order[end], symbolizer) == 0) end++;
    ok = rank_group(symbolizer, order + first, end - first);
  }
  free(order);
  return ok && withdraw_partial_standings(symbolizer->profile);
}
