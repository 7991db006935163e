/* Finds functions by the names that users type. */
#include <stdlib.h>
#include <string.h>

#include "image/demangle.h"
#include "image/layout.h"
#include "support/short_name.h"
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
  char *shortened = full ? rvp_short_name(full) : NULL;
  bool compared = shortened && bare;
  if (compared)
    *match = spells(symbol, name, ".") || spells(full, name, " [clone ") ||
             spells(bare, name, "[") || spells(shortened, name, ".");
  free(shortened);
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

/* `matches` starts at the module's first symbol. False without memory. */
static bool match_labels(const struct rvp_elf_label *labels, const uint32_t *owners, uint32_t count,
                         const char *name, bool *matches, bool *found) {
  for (uint32_t i = 0; i < count; i++) {
    bool match = false;
    if (!compare(labels[i].name, name, &match)) return false;
    if (match && owners[i] != RVP_NONE) *found = matches[owners[i]] = true;
  }
  return true;
}

bool rvp_image_find(const struct rvp_image *image, const char *name, bool *matches,
                    struct rvp_error *error) {
  bool found = false;
  for (uint32_t i = 0; i < image->module_count; i++) {
    const struct rvp_elf_functions *functions = &image->modules[i].functions;
    const struct rvp_elf_labels *labels = &functions->labels;
    bool *own = matches + image->modules[i].description.first_symbol;
    if (!match_labels(labels->items, functions->owners, labels->count, name, own, &found) ||
        !match_labels(labels->covered, functions->covered_owners, labels->covered_count, name, own,
                      &found))
      return rvp_fail_memory(error);
  }
  return found || fail_with_suggestions(image, name, error);
}

bool rvp_image_next_inner_label(const struct rvp_image *image, struct rvp_label_search *search,
                                uint64_t *pc) {
  for (; search->mapping < image->mapping_count; search->mapping++, search->label = 0) {
    const struct rvp_mapping *mapping = &image->mappings[search->mapping];
    const struct rvp_elf_labels *labels = &image->modules[mapping->module].functions.labels;
    while (search->label < labels->covered_count) {
      const struct rvp_elf_label *label = &labels->covered[search->label++];
      *pc = (label->address + mapping->offset) & mapping->mask;
      if (strcmp(label->name, search->name) == 0 && !rvp_image_place(image, *pc).is_entry)
        return true;
    }
  }
  return false;
}

bool rvp_image_next_entry(const struct rvp_image *image, uint32_t symbol, uint32_t *mapping,
                          uint64_t *pc) {
  const struct rvp_symbol *function = rvp_image_symbol(image, symbol);
  while (*mapping < image->mapping_count) {
    const struct rvp_mapping *next = &image->mappings[(*mapping)++];
    *pc = (function->address + next->offset) & next->mask;
    if (next->module == function->file) return true;
  }
  return false;
}
