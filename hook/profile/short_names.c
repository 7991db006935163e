#include "profile/short_names.h"

#include <stdlib.h>

#include "profile/elf_names.h"
#include "support/short_name.h"

static bool propose(struct rvp_profile *profile, bool *has_any) {
  for (uint32_t i = 0; i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    function->short_name = function->elf_name = function->qualified_name = NULL;
    if (function->name == function->symbol || !*function->symbol) continue; /* Never mangled. */
    char *text = rvp_short_name(function->name);
    const char *kept = text ? rvp_profile_text(profile, text) : NULL;
    free(text);
    if (!kept) return false;
    if (kept != function->name) function->short_name = kept;
    *has_any |= kept != function->name;
  }
  return true;
}

/* Counts the different full names behind each short one. Texts of two profiles are told apart by
 * their hashes. */
static bool count_meanings(const struct rvp_profile *profile, struct rvp_map *seen,
                           struct rvp_map *meanings) {
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    uint32_t *mark = rvp_map_slot(seen, rvp_hash_text(function->name), 0);
    uint32_t *count = rvp_map_slot(meanings, rvp_hash_text(rvp_shown_name(function)), 0);
    if (!mark || !count) return false;
    if (*mark == RVP_NONE) *count = *count == RVP_NONE ? 1 : *count + 1;
    *mark = 0;
  }
  return true;
}

static void withdraw_ambiguous(struct rvp_profile *profile, const struct rvp_map *meanings) {
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const char **name = &profile->functions[i].short_name;
    if (*name && rvp_map_get(meanings, rvp_hash_text(*name), 0) != 1) *name = NULL;
  }
}

bool rvp_shorten_names(struct rvp_profile *const *profiles, size_t count) {
  struct rvp_map seen = {0}, meanings = {0};
  bool ok = true, has_any = false;
  for (size_t i = 0; ok && i < count; i++) ok = propose(profiles[i], &has_any);
  for (size_t i = 0; ok && has_any && i < count; i++)
    ok = count_meanings(profiles[i], &seen, &meanings);
  for (size_t i = 0; ok && has_any && i < count; i++) withdraw_ambiguous(profiles[i], &meanings);
  for (size_t i = 0; ok && i < count; i++) ok = rvp_qualify_names(profiles[i]);
  rvp_map_free(&seen);
  rvp_map_free(&meanings);
  return ok;
}
