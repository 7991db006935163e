/* Across runs, a/port.c:wait and b/port.c:wait are told apart by their rank (profile/catalog.h).
 * For that to be the same in every run of an ELF, a profile that lists one lists the other. */
#include <stdlib.h>
#include <string.h>

#include "image/source.h"
#include "profile/catalog.h"
#include "profiler/snapshot.h"
#include "support/order.h"

static int by_name(uint32_t a, uint32_t b, const void *image) {
  return strcmp(rvp_image_symbol(image, a)->name, rvp_image_symbol(image, b)->name);
}

/* The first pass notes the files of the symbols that are listed, and the second adds to them. */
static bool complete(struct rvp_symbolizer *symbolizer, const uint32_t *symbols, uint32_t count) {
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_map by_file_name = {0};
  bool ok = true;
  for (int pass = 0; pass == 0 || (pass == 1 && by_file_name.count); pass++) {
    for (uint32_t i = 0; ok && i < count; i++) {
      uint32_t function = rvp_map_get(&symbolizer->functions, symbols[i], 0);
      if ((function == RVP_NONE) != pass) continue;
      struct rvp_declaration declared;
      const char *name = rvp_source_declaration(symbolizer->image, symbols[i], &declared)
                             ? rvp_profile_text(profile, rvp_path_tail(declared.file, 1))
                             : NULL;
      uint32_t *listed = name ? rvp_map_slot(&by_file_name, (uintptr_t)name, 0) : NULL;
      ok = listed != NULL;
      if (ok && pass == 0)
        *listed = function;
      else if (ok && *listed != RVP_NONE &&
               strcmp(profile->functions[*listed].file, declared.file) != 0)
        ok = rvp_symbolize_function(symbolizer, symbols[i]) != RVP_NONE;
    }
  }
  rvp_map_free(&by_file_name);
  return ok;
}

bool rvp_snapshot_namesakes(struct rvp_symbolizer *symbolizer) {
  uint32_t count = rvp_image_symbol_count(symbolizer->image);
  uint32_t *symbols = rvp_order(count, by_name, symbolizer->image);
  bool ok = symbols != NULL;
  for (uint32_t start = 0, end = 0; ok && start < count; start = end) {
    while (end < count && by_name(symbols[start], symbols[end], symbolizer->image) == 0) end++;
    ok = end - start == 1 || complete(symbolizer, symbols + start, end - start);
  }
  free(symbols);
  return ok;
}
