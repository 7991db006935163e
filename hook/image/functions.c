#include "image/functions.h"

#include <stdlib.h>
#include <string.h>

#include "image/aliases.h"
#include "support/order.h"

/* A label in an index by name. `name` need not end at `length`. */
struct named {
  const char *name;
  size_t length;
  uint32_t scope, label;
};

static int by_name(const void *left, const void *right) {
  const struct named *a = left, *b = right;
  if (a->length != b->length) return a->length < b->length ? -1 : 1;
  return memcmp(a->name, b->name, a->length);
}

static int by_name_and_scope(const void *left, const void *right) {
  const struct named *a = left, *b = right;
  int order = by_name(a, b);
  return order ? order : (a->scope > b->scope) - (a->scope < b->scope);
}

/* The length of NAME in NAME.cold or NAME.cold.N, or 0 in any other name. */
static size_t hot_name_length(const char *name) {
  const char *suffix = strstr(name, ".cold");
  if (!suffix) return 0;
  const char *rest = suffix + strlen(".cold");
  if (*rest == '.') rest += 1 + strspn(rest + 1, "0123456789");
  return *rest ? 0 : (size_t)(suffix - name);
}

/* The label of the function that a .cold part was split from, else RVP_NONE. A static function in
 * the part's own file comes first, then a global one, then one that the linker made local. */
static uint32_t find_hot_part(const struct rvp_elf_label *label, const struct named *index,
                              uint32_t count) {
  struct named key = {label->name, hot_name_length(label->name), label->scope, RVP_NONE};
  if (!key.length) return RVP_NONE;
  const struct named *hot = bsearch(&key, index, count, sizeof key, by_name_and_scope);
  key.scope = RVP_NONE;
  if (!hot) hot = bsearch(&key, index, count, sizeof key, by_name_and_scope);
  if (!hot) hot = bsearch(&key, index, count, sizeof key, by_name);
  return hot ? hot->label : RVP_NONE;
}

/* For each label, the label of its hot part or RVP_NONE. NULL without memory. */
static uint32_t *find_hot_parts(const struct rvp_elf_labels *labels) {
  struct named *index = calloc(labels->count, sizeof *index);
  uint32_t *hot_parts = index ? calloc(labels->count, sizeof *hot_parts) : NULL;
  if (hot_parts) {
    for (uint32_t i = 0; i < labels->count; i++) {
      const struct rvp_elf_label *label = &labels->items[i];
      index[i] = (struct named){label->name, strlen(label->name), label->scope, i};
    }
    qsort(index, labels->count, sizeof *index, by_name_and_scope);
    for (uint32_t i = 0; i < labels->count; i++)
      hot_parts[i] = find_hot_part(&labels->items[i], index, labels->count);
  }
  free(index);
  return hot_parts;
}

static bool add_function(struct rvp_elf_functions *functions, const struct rvp_elf_label *label,
                         uint32_t file) {
  static const char restore[] = "__riscv_restore_";
  struct rvp_elf_function function = {
      .symbol = {.name = label->name,
                 .address = label->address,
                 .size = label->end - label->address,
                 .file = file,
                 .is_restore = strncmp(label->name, restore, sizeof restore - 1) == 0},
      .file_name = label->file_name};
  return RVP_APPEND(functions->items, functions->count, &function);
}

/* The best name among the labels from `first` on that share its address. */
static const struct rvp_elf_label *choose_name(const struct rvp_elf_label *first,
                                               const struct rvp_elf_label *end) {
  uint32_t count = 1;
  while (first + count < end && first[count].address == first->address) count++;
  return rvp_preferred_label(first, count);
}

/* One label at an address names the function, and the others are its aliases. */
static bool assign_labels(struct rvp_elf_functions *functions, const uint32_t *hot_parts,
                          uint32_t file) {
  const struct rvp_elf_labels *labels = &functions->labels;
  const struct rvp_elf_label *named = NULL;
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_elf_label *label = &labels->items[i];
    if (hot_parts[i] != RVP_NONE) continue;
    if (!named || named->address != label->address) {
      named = choose_name(label, labels->items + labels->count);
      if (!add_function(functions, named, file) ||
          !rvp_ranges_add(&functions->ranges, label->address, label->end, i))
        return false;
    }
    functions->owners[i] = functions->count - 1;
  }
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_elf_label *label = &labels->items[i];
    if (hot_parts[i] == RVP_NONE) continue;
    functions->owners[i] = functions->owners[hot_parts[i]];
    if (!rvp_ranges_add(&functions->ranges, label->address, label->end, i)) return false;
  }
  return true;
}

/* A covered label at the start of a function, or of an earlier inner label, is an alias. */
static bool add_inner_labels(struct rvp_elf_functions *functions, uint32_t file) {
  const struct rvp_elf_labels *labels = &functions->labels;
  functions->covered_owners = rvp_indices(labels->covered_count);
  if (!functions->covered_owners) return false;
  for (uint32_t i = 0; i < labels->covered_count; i++) {
    struct rvp_elf_label label = labels->covered[i];
    uint32_t host = rvp_ranges_find(&functions->ranges, label.address);
    functions->covered_owners[i] = RVP_NONE;
    if (host == RVP_NONE) continue;
    if (labels->items[host].address == label.address) {
      functions->covered_owners[i] = functions->owners[host];
      continue;
    }
    struct rvp_symbol *latest = &functions->items[functions->count - 1].symbol;
    uint64_t distance = label.address - latest->address;
    if (!latest->is_inner || distance) {
      if (latest->is_inner && distance < latest->size) latest->size = distance;
      label = *choose_name(&labels->covered[i], labels->covered + labels->covered_count);
      label.end = labels->items[host].end;
      if (!add_function(functions, &label, file) ||
          !rvp_ranges_add(&functions->inner_ranges, label.address, label.end, functions->count - 1))
        return false;
      functions->items[functions->count - 1].symbol.is_inner = true;
      functions->items[functions->count - 1].host = host;
    }
    functions->covered_owners[i] = functions->count - 1;
  }
  return rvp_ranges_flatten(&functions->inner_ranges);
}

/* Counts each function's aliases, and also stores them once they have room. */
static void note_aliases(struct rvp_elf_functions *functions, const struct rvp_elf_label *labels,
                         const uint32_t *owners, uint32_t count) {
  for (uint32_t i = 0; i < count; i++) {
    if (owners[i] == RVP_NONE) continue;
    struct rvp_elf_function *function = &functions->items[owners[i]];
    const struct rvp_symbol *symbol = &function->symbol;
    if (labels[i].address != symbol->address || labels[i].name == symbol->name) continue;
    if (function->aliases) function->aliases[function->alias_count] = labels[i].name;
    function->alias_count++;
  }
}

static void note_all_aliases(struct rvp_elf_functions *functions) {
  const struct rvp_elf_labels *labels = &functions->labels;
  note_aliases(functions, labels->items, functions->owners, labels->count);
  note_aliases(functions, labels->covered, functions->covered_owners, labels->covered_count);
}

static bool list_aliases(struct rvp_elf_functions *functions) {
  size_t most = (size_t)functions->labels.count + functions->labels.covered_count;
  const char **next = functions->aliases = calloc(most, sizeof *next);
  if (!next) return false;
  note_all_aliases(functions);
  for (uint32_t i = 0; i < functions->count; i++) {
    struct rvp_elf_function *function = &functions->items[i];
    function->aliases = next;
    next += function->alias_count;
    function->alias_count = 0;
  }
  note_all_aliases(functions);
  return true;
}

bool rvp_elf_functions_build(struct rvp_elf_functions *functions, uint32_t file) {
  if (!functions->labels.count) return true;
  functions->owners = calloc(functions->labels.count, sizeof *functions->owners);
  uint32_t *hot_parts = find_hot_parts(&functions->labels);
  bool assigned = functions->owners && hot_parts && assign_labels(functions, hot_parts, file);
  free(hot_parts);
  return assigned && rvp_ranges_flatten(&functions->ranges) && add_inner_labels(functions, file) &&
         list_aliases(functions);
}

void rvp_elf_functions_free(struct rvp_elf_functions *functions) {
  free(functions->items);
  rvp_elf_labels_free(&functions->labels);
  free(functions->owners);
  free(functions->aliases);
  free(functions->covered_owners);
  free(functions->inner_ranges.items);
  free(functions->ranges.items);
}
