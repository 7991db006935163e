#include "profile/match.h"

#include <stdlib.h>
#include <string.h>

#include "profile/aliases.h"
#include "profile/elf_names.h"
#include "support/order.h"

/* A function is compared with this many others of its name at most, so that time stays linear. */
enum { MOST_CANDIDATES = 1024 };

/* That two functions are the same, weakest first. */
enum evidence { DIFFERENT, SAME_POSITION, SAME_ADDRESS, SAME_FILE, SAME_FOLDER };

struct entry {
  const struct rvp_function *function;
  const char *name; /* The one that a profile with aliases gives it. */
  const char *base_name, *extension;
  const struct rvp_elf *elf; /* Or NULL. */
  /* Both lead to the first entry of its set: as settled, and as the evidence on trial has it. */
  uint32_t settled, proposed;
  bool is_ambiguous; /* In the first of a proposed set. */
};

static bool names_agree(const struct rvp_function *a, const struct rvp_function *b) {
  return a->name == b->name || (!a->aliases && rvp_has_alias(b, a->symbol)) ||
         (!b->aliases && rvp_has_alias(a, b->symbol));
}

/* The symbol table has main.c for what util.h declares, and a temporary .o for assembly. */
static bool are_files_comparable(const struct entry *a, const struct entry *b) {
  if (rvp_has_declaration(a->function) && rvp_has_declaration(b->function)) return true;
  return *a->base_name && *b->base_name && strcmp(a->extension, b->extension) == 0 &&
         strcmp(a->extension, ".o") != 0;
}

static bool paths_agree(const struct rvp_function *a, const struct rvp_function *b,
                        uint32_t parts) {
  return strcmp(rvp_path_tail(a->file, parts), rvp_path_tail(b->file, parts)) == 0;
}

static bool elfs_agree(const struct rvp_elf *a, const struct rvp_elf *b) {
  if (!(a && a->is_loaded) && !(b && b->is_loaded)) return true;
  return a && b && strcmp(rvp_elf_name(a), rvp_elf_name(b)) == 0;
}

/* Any two functions of one program are DIFFERENT. */
static enum evidence weigh(const struct entry *first, const struct entry *second) {
  const struct rvp_function *a = first->function, *b = second->function;
  const struct rvp_standing *x = &a->standing, *y = &b->standing;
  bool same_base_name = strcmp(first->base_name, second->base_name) == 0;
  if ((!same_base_name && are_files_comparable(first, second)) || !names_agree(a, b) ||
      !elfs_agree(first->elf, second->elf))
    return DIFFERENT;
  bool alike = rvp_has_declaration(a) == rvp_has_declaration(b), has_file = *a->file;
  uint32_t parts = x->path_parts > y->path_parts ? x->path_parts : y->path_parts;
  if (same_base_name && has_file) {
    bool by_path = x->path_parts && y->path_parts;
    if (by_path ? paths_agree(a, b, parts) : alike && a->namesake == b->namesake)
      return paths_agree(a, b, 2) ? SAME_FOLDER : SAME_FILE;
    if (alike && a->namesake != b->namesake) return DIFFERENT;
  }
  bool same_count = x->count == y->count, same_position = same_count && x->position == y->position;
  /* Without aliases, a profile is too old to store positions, so its own are estimates. */
  bool may_be_misplaced = !same_count || !a->aliases != !b->aliases || (!a->aliases && !alike);
  if (a->size && a->size == b->size && a->address == b->address &&
      (same_position || may_be_misplaced))
    return SAME_ADDRESS;
  bool has_only_rank = !same_count && same_base_name && !has_file;
  return same_position || (has_only_rank && a->namesake == b->namesake) ? SAME_POSITION : DIFFERENT;
}

static uint32_t proposed_set(struct entry *entries, uint32_t at) {
  while (entries[at].proposed != at)
    at = entries[at].proposed = entries[entries[at].proposed].proposed;
  return at;
}

static void propose(struct entry *entries, uint32_t a, uint32_t b) {
  a = proposed_set(entries, a);
  b = proposed_set(entries, b);
  entries[a > b ? a : b].proposed = a > b ? b : a;
}

/* Joins the sets that evidence this strong connects, unless two of their members differ. */
static void join_sets(struct entry *entries, uint32_t count, enum evidence least) {
  for (uint32_t i = 0; i < count; i++) {
    entries[i].proposed = entries[i].settled;
    entries[i].is_ambiguous = false;
  }
  for (uint32_t i = 0; i < count; i++)
    for (uint32_t j = i + 1; j < count && j - i <= MOST_CANDIDATES; j++)
      if (weigh(&entries[i], &entries[j]) >= least) propose(entries, i, j);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t set = proposed_set(entries, i);
    bool *is_ambiguous = &entries[set].is_ambiguous;
    *is_ambiguous |= i - set > MOST_CANDIDATES;
    for (uint32_t j = set; j < i && !*is_ambiguous; j++)
      *is_ambiguous = proposed_set(entries, j) == set && !weigh(&entries[j], &entries[i]);
  }
  for (uint32_t i = 0; i < count; i++) {
    uint32_t set = proposed_set(entries, i);
    if (!entries[set].is_ambiguous) entries[i].settled = set;
  }
}

static bool is_better_described(const struct rvp_function *a, const struct rvp_function *b) {
  int order = rvp_compare(rvp_has_declaration(b), rvp_has_declaration(a));
  if (!order) order = rvp_compare(!*a->file, !*b->file);
  if (!order) order = rvp_compare(!a->aliases, !b->aliases);
  if (!order) order = rvp_compare_places(a, b);
  return (order ? order : rvp_compare_ranks(a, b)) < 0;
}

/* `entries` share a name. */
static void match_namesakes(struct entry *entries, uint32_t count,
                            const struct rvp_function *functions, uint32_t *leaders) {
  for (uint32_t i = 0; i < count; i++) entries[i].settled = i;
  for (enum evidence least = SAME_FOLDER; least > DIFFERENT; least--)
    join_sets(entries, count, least);
  for (uint32_t i = 0; i < count; i++) {
    uint32_t *leader = &leaders[entries[entries[i].settled].function - functions];
    if (is_better_described(entries[i].function, &functions[*leader]))
      *leader = (uint32_t)(entries[i].function - functions);
  }
  for (uint32_t i = 0; i < count; i++)
    leaders[entries[i].function - functions] =
        leaders[entries[entries[i].settled].function - functions];
}

/* Gives the functions that lack aliases the name of one that has theirs as an alias, unless their
 * own is still in use in their file. False without memory. */
static bool update_names(struct entry *entries, uint32_t count) {
  struct rvp_map holders = {0}, in_use = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < count; i++) {
    const struct rvp_function *function = entries[i].function;
    if (!function->aliases || function->kind != RVP_OUT_OF_LINE) continue;
    uint32_t *slot =
        rvp_map_slot(&in_use, (uintptr_t)function->name, rvp_hash_text(entries[i].base_name));
    ok = slot;
    if (ok) *slot = i;
    for (uint32_t j = 0; ok && j < function->alias_count; j++) {
      slot = rvp_map_slot(&holders, (uintptr_t)function->aliases[j], 0);
      ok = slot;
      if (ok && (*slot == RVP_NONE || strcmp(function->name, entries[*slot].name) < 0)) *slot = i;
    }
  }
  for (uint32_t i = 0; ok && i < count; i++) {
    struct entry *entry = &entries[i];
    if (entry->function->aliases || entry->function->kind != RVP_OUT_OF_LINE ||
        rvp_map_get(&in_use, (uintptr_t)entry->name, rvp_hash_text(entry->base_name)) != RVP_NONE)
      continue;
    uint32_t holder = rvp_map_get(&holders, (uintptr_t)entry->function->symbol, 0);
    if (holder != RVP_NONE) entry->name = entries[holder].name;
  }
  rvp_map_free(&holders);
  rvp_map_free(&in_use);
  return ok;
}

static int compare_names(const struct entry *a, const struct entry *b) {
  int order = rvp_compare(a->function->kind, b->function->kind);
  return order ? order : strcmp(a->name, b->name);
}

static int by_name_and_rank(const void *left, const void *right) {
  const struct entry *a = left, *b = right;
  int order = compare_names(a, b);
  return order ? order : rvp_compare_ranks(a->function, b->function);
}

uint32_t *rvp_match_functions(const struct rvp_profile *catalogued) {
  uint32_t count = catalogued->function_count, *leaders = rvp_indices(count);
  struct entry *entries = calloc((size_t)count + 1, sizeof *entries);
  for (uint32_t i = 0; entries && i < count; i++) {
    const struct rvp_function *function = &catalogued->functions[i];
    const char *base_name = rvp_path_tail(function->file, 1), *dot = strrchr(base_name, '.');
    entries[i] = (struct entry){function, function->name, base_name, .extension = dot ? dot : ""};
    if (function->elf != RVP_NONE) entries[i].elf = &catalogued->elfs[function->elf];
  }
  bool ok = leaders && entries && update_names(entries, count);
  if (ok) qsort(entries, count, sizeof *entries, by_name_and_rank);
  for (uint32_t first = 0, end = 0; ok && first < count; first = end) {
    while (end < count && !compare_names(&entries[first], &entries[end])) end++;
    match_namesakes(entries + first, end - first, catalogued->functions, leaders);
  }
  free(entries);
  if (ok) return leaders;
  free(leaders);
  return NULL;
}
