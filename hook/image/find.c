/* Finds functions by the names that users type. */
#include <stdlib.h>
#include <string.h>

#include "image/demangle.h"
#include "image/layout.h"
#include "support/suggest.h"

/* Whether `spelling` is `name`, or `name` and then one of the suffixes that `opening` starts. */
static bool spells(const char *spelling, const char *name, const char *opening) {
  size_t length = strlen(name);
  return strncmp(spelling, name, length) == 0 &&
         (!spelling[length] || strncmp(spelling + length, opening, strlen(opening)) == 0);
}

/* Sets `*match` if `symbol` goes by `name`. False without memory. */
static bool compare(const char *symbol, const char *name, bool *match) {
  char *full = rvp_demangle(symbol), *bare = rvp_demangle_bare(symbol);
  bool compared = full && bare;
  if (compared)
    *match = spells(symbol, name, ".") || spells(full, name, " [clone ") || spells(bare, name, "[");
  free(full);
  free(bare);
  return compared;
}

static bool fail_with_suggestions(const struct rvp_image *image, const char *name,
                                  struct rvp_error *error) {
  if (!image->symbol_count)
    return rvp_fail(error, "no function is named %s: %s", name,
                    image->module_count ? "the ELF has no symbols" : "no ELF was given");
  struct rvp_suggester suggester = {.typed = name};
  char **names = calloc(image->symbol_count, sizeof *names);
  uint32_t count = 0;
  for (; names && count < image->symbol_count; count++) {
    names[count] = rvp_demangle_bare(rvp_image_symbol(image, count)->name);
    if (!names[count]) break;
    rvp_suggest_offer(&suggester, names[count]);
  }
  rvp_error_set(error, "no function is named %s%s", name, rvp_suggest_text(&suggester, ""));
  while (count) free(names[--count]);
  free(names);
  return false;
}

bool rvp_image_find(const struct rvp_image *image, const char *name, bool *matches,
                    struct rvp_error *error) {
  bool found = false;
  for (uint32_t i = 0; i < image->module_count; i++) {
    const struct rvp_module *module = &image->modules[i];
    const struct rvp_functions *functions = &module->functions;
    for (uint32_t label = 0; label < functions->labels.count; label++) {
      bool match = false;
      if (!compare(functions->labels.items[label].name, name, &match))
        return rvp_fail_memory(error);
      if (match) found = matches[module->first_symbol + functions->owners[label]] = true;
    }
  }
  return found || fail_with_suggestions(image, name, error);
}
