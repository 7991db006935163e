#include "image/functions.h"

#include <stdlib.h>
#include <string.h>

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
static uint32_t find_hot_part(const struct rvp_label *label, const struct named *index,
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
static uint32_t *find_hot_parts(const struct rvp_labels *labels) {
  struct named *index = calloc(labels->count, sizeof *index);
  uint32_t *hot_parts = index ? calloc(labels->count, sizeof *hot_parts) : NULL;
  if (hot_parts) {
    for (uint32_t i = 0; i < labels->count; i++) {
      const struct rvp_label *label = &labels->items[i];
      index[i] = (struct named){label->name, strlen(label->name), label->scope, i};
    }
    qsort(index, labels->count, sizeof *index, by_name_and_scope);
    for (uint32_t i = 0; i < labels->count; i++)
      hot_parts[i] = find_hot_part(&labels->items[i], index, labels->count);
  }
  free(index);
  return hot_parts;
}

static bool add_function(struct rvp_functions *functions, const struct rvp_label *label,
                         uint32_t file) {
  static const char restore[] = "__riscv_restore_";
  struct rvp_function function = {
      .symbol = {.name = label->name,
                 .address = label->address,
                 .size = label->end - label->address,
                 .file = file,
                 .is_restore = strncmp(label->name, restore, sizeof restore - 1) == 0},
      .file_name = label->file_name};
  return RVP_APPEND(functions->items, functions->count, &function);
}

/* The first label at an address names the function, and the others are its aliases. */
static bool assign_labels(struct rvp_functions *functions, const uint32_t *hot_parts,
                          uint32_t file) {
  const struct rvp_labels *labels = &functions->labels;
  const struct rvp_label *named = NULL;
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_label *label = &labels->items[i];
    if (hot_parts[i] != RVP_NONE) continue;
    if (!named || named->address != label->address) {
      named = label;
      if (!add_function(functions, label, file) ||
          !rvp_ranges_add(&functions->ranges, label->address, label->end, i))
        return false;
    }
    functions->owners[i] = functions->count - 1;
  }
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_label *label = &labels->items[i];
    if (hot_parts[i] == RVP_NONE) continue;
    functions->owners[i] = functions->owners[hot_parts[i]];
    if (!rvp_ranges_add(&functions->ranges, label->address, label->end, i)) return false;
  }
  return true;
}

bool rvp_functions_read(struct rvp_functions *functions, Elf *elf, uint32_t file) {
  if (!rvp_labels_read(&functions->labels, elf)) return false;
  if (!functions->labels.count) return true;
  functions->owners = calloc(functions->labels.count, sizeof *functions->owners);
  uint32_t *hot_parts = find_hot_parts(&functions->labels);
  bool assigned = functions->owners && hot_parts && assign_labels(functions, hot_parts, file);
  free(hot_parts);
  return assigned && rvp_ranges_flatten(&functions->ranges);
}

void rvp_functions_free(struct rvp_functions *functions) {
  free(functions->items);
  free(functions->labels.items);
  free(functions->owners);
  free(functions->ranges.items);
}
