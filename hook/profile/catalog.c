#include "profile/catalog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/aliases.h"
#include "profile/elf_names.h"
#include "profile/merge_rows.h"
#include "support/order.h"

bool rvp_catalog_init(struct rvp_catalog *catalog) {
  *catalog = (struct rvp_catalog){.profile = rvp_profile_new()};
  return catalog->profile != NULL;
}

void rvp_catalog_free(struct rvp_catalog *catalog) {
  rvp_profile_free(catalog->profile);
  rvp_map_free(&catalog->functions);
  rvp_map_free(&catalog->text_numbers);
  rvp_map_free(&catalog->rows);
}

/* One number for equal texts, or RVP_NONE without memory. */
static uint32_t number_text(struct rvp_catalog *catalog, const char *text) {
  text = rvp_profile_text(catalog->profile, text);
  uint32_t *slot = text ? rvp_map_slot(&catalog->text_numbers, (uintptr_t)text, 0) : NULL;
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE) *slot = (uint32_t)catalog->text_numbers.count;
  return *slot;
}

static bool describe(struct rvp_profile *known, struct rvp_function *function,
                     const struct rvp_function *input, uint32_t elf) {
  const char *symbol = rvp_profile_text(known, input->symbol);
  const char *file = rvp_profile_text(known, input->file);
  if (!symbol || !file) return false;
  function->symbol = symbol;
  function->file = file;
  function->line = input->line;
  function->elf = elf;
  function->address = input->address;
  function->size = input->size;
  return true;
}

static bool sorts_first(const struct rvp_profile *known, const struct rvp_function *input,
                        uint32_t elf, const struct rvp_function *function) {
  int order = rvp_compare_places(input, function);
  if (order) return order < 0;
  if (elf == RVP_NONE || function->elf == RVP_NONE) return elf != RVP_NONE;
  return rvp_compare_rows(RVP_ELFS, &known->elfs[elf], &known->elfs[function->elf]) < 0;
}

/* `elf` is an index in `known`. Returns the function's, or RVP_NONE without memory. */
static uint32_t append_function(struct rvp_profile *known, const struct rvp_function *input,
                                uint32_t elf) {
  struct rvp_function function = {.name = rvp_profile_text(known, input->name),
                                  .namesake = input->namesake,
                                  .standing = input->standing,
                                  .kind = input->kind};
  bool ok = function.name && describe(known, &function, input, elf) &&
            RVP_APPEND(known->functions, known->function_count, &function);
  return ok ? known->function_count - 1 : RVP_NONE;
}

static bool add_traits(struct rvp_profile *known, struct rvp_function *function,
                       const struct rvp_function *input) {
  if (input->category > function->category) function->category = input->category;
  return !input->aliases || rvp_aliases_add(known, function, input->aliases, input->alias_count);
}

/* Functions that are described alike have one key. False without memory. */
static bool make_key(struct rvp_catalog *catalog, const struct rvp_function *input,
                     const char *loaded, uint64_t key[2]) {
  const struct rvp_standing *standing = &input->standing;
  char numbers[64];
  (void)snprintf(numbers, sizeof numbers, "%d%d%d %x %x %x %x", (int)input->kind, !input->aliases,
                 rvp_has_declaration(input), input->namesake, standing->count, standing->position,
                 standing->path_parts);
  uint32_t name = number_text(catalog, input->name);
  const char *tail = rvp_path_tail(input->file, standing->path_parts ? standing->path_parts : 1);
  uint32_t file = number_text(catalog, tail), rest = number_text(catalog, numbers);
  uint32_t elf = number_text(catalog, loaded);
  key[0] = rvp_pair(name, elf);
  key[1] = rvp_pair(file, rest);
  return name != RVP_NONE && elf != RVP_NONE && file != RVP_NONE && rest != RVP_NONE;
}

/* A function of `elf` is about to count as `function`. */
static void note_mixing(struct rvp_profile *known, const struct rvp_function *function,
                        uint32_t elf) {
  if (function->elf == elf || function->kind != RVP_OUT_OF_LINE) return;
  known->mixes_elfs |=
      function->elf == RVP_NONE || elf == RVP_NONE ||
      strcmp(rvp_elf_name(&known->elfs[function->elf]), rvp_elf_name(&known->elfs[elf])) != 0;
}

/* As append_function, for one that the catalog may have. */
static uint32_t add_function(struct rvp_catalog *catalog, const struct rvp_function *input,
                             uint32_t elf) {
  struct rvp_profile *known = catalog->profile;
  uint64_t key[2];
  uint32_t *slot = make_key(catalog, input, rvp_loaded_name(known, elf), key)
                       ? rvp_map_slot(&catalog->functions, key[0], key[1])
                       : NULL;
  if (slot && *slot == RVP_NONE) *slot = append_function(known, input, elf);
  if (!slot || *slot == RVP_NONE) return RVP_NONE;
  struct rvp_function *function = &known->functions[*slot];
  note_mixing(known, function, elf);
  if (sorts_first(known, input, elf, function) && !describe(known, function, input, elf))
    return RVP_NONE;
  return add_traits(known, function, input) ? *slot : RVP_NONE;
}

/* For each of the input's ELFs, its index in the catalog. NULL without memory. */
static uint32_t *add_elfs(struct rvp_catalog *catalog, const struct rvp_profile *input) {
  struct rvp_addition add = {catalog->profile, &catalog->rows, .input = input};
  if (rvp_add_section(&add, RVP_ELFS)) return add.numbers[RVP_ELFS];
  free(add.numbers[RVP_ELFS]);
  return NULL;
}

/* Inlined functions and those of release 1 store no standing, and in a file that was edited two may
 * store the same. The functions that are listed must then tell it. False without memory. */
static bool complete_standings(struct rvp_catalog *catalog, struct rvp_function *namesakes,
                               uint32_t count) {
  struct rvp_map seen = {0};
  bool ok = true, complete = true;
  for (uint32_t i = 0; i < count; i++) complete &= namesakes[i].standing.count != 0;
  for (uint32_t i = 0; ok && complete && count > 1 && i < count; i++) {
    uint64_t key[2];
    ok = make_key(catalog, &namesakes[i], "", key) && rvp_map_slot(&seen, key[0], key[1]);
    complete = seen.count > i;
  }
  rvp_map_free(&seen);
  return ok && (complete || rvp_namesakes_describe(namesakes, count));
}

static int by_name(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_profile *profile = context;
  const struct rvp_function *first = &profile->functions[a], *second = &profile->functions[b];
  int order = rvp_compare_identities(first, second, 0);
  return order
             ? order
             : strcmp(rvp_loaded_name(profile, first->elf), rvp_loaded_name(profile, second->elf));
}

uint32_t *rvp_catalog_add(struct rvp_catalog *catalog, const struct rvp_profile *input) {
  uint32_t count = input->function_count, *order = rvp_order(count, by_name, input);
  uint32_t *elfs = add_elfs(catalog, input), *functions = rvp_indices(count);
  struct rvp_function *namesakes = NULL;
  bool ok = order && elfs && functions;
  for (uint32_t first = 0, length = 0; ok && first < count; first += length) {
    for (length = 0;
         ok && first + length < count && !by_name(order[first], order[first + length], input);)
      ok = RVP_APPEND(namesakes, length, &input->functions[order[first + length]]);
    ok = ok && complete_standings(catalog, namesakes, length);
    for (uint32_t i = 0; ok && i < length; i++) {
      uint32_t *index = &functions[order[first + i]];
      *index = add_function(catalog, &namesakes[i], rvp_look_up(elfs, namesakes[i].elf));
      ok = *index != RVP_NONE;
    }
  }
  free(namesakes);
  free(order);
  free(elfs);
  if (ok) return functions;
  free(functions);
  return NULL;
}

/* A profile with aliases has chosen the better name among them. */
static bool take_name(struct rvp_profile *known, struct rvp_function *function,
                      const struct rvp_function *input) {
  if (function->aliases || !input->aliases) return true;
  function->name = rvp_profile_text(known, input->name);
  function->symbol = rvp_profile_text(known, input->symbol);
  return function->name && function->symbol;
}

uint32_t *rvp_catalog_add_matched(struct rvp_catalog *catalog, const struct rvp_profile *input,
                                  const uint32_t *leaders) {
  struct rvp_profile *known = catalog->profile;
  uint32_t *elfs = add_elfs(catalog, input), *functions = rvp_indices(input->function_count);
  bool ok = elfs && functions;
  for (uint32_t i = 0; ok && i < input->function_count; i++) {
    const struct rvp_function *leader = &input->functions[i];
    if (leaders[i] != i) continue;
    functions[i] = append_function(known, leader, rvp_look_up(elfs, leader->elf));
    ok = functions[i] != RVP_NONE && add_traits(known, &known->functions[functions[i]], leader);
  }
  for (uint32_t i = 0; ok && i < input->function_count; i++) {
    functions[i] = functions[leaders[i]];
    struct rvp_function *function = &known->functions[functions[i]];
    note_mixing(known, function, rvp_look_up(elfs, input->functions[i].elf));
    ok = take_name(known, function, &input->functions[i]) &&
         add_traits(known, function, &input->functions[i]);
  }
  free(elfs);
  if (ok) return functions;
  free(functions);
  return NULL;
}
