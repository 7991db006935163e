#include "profile/elf_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SEVERAL (RVP_NONE - 1)

static bool qualify(struct rvp_profile *profile, struct rvp_function *function) {
  char *name;
  if (asprintf(&name, "%s (%s)", rvp_shown_name(function), function->elf_name) < 0) return false;
  function->qualified_name = rvp_profile_text(profile, name);
  free(name);
  return function->qualified_name;
}

bool rvp_qualify_names(struct rvp_profile *profile) {
  struct rvp_map firsts = {0}; /* By name: its first function, or SEVERAL if their ELFs differ. */
  bool ok = true;
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    if (function->elf == RVP_NONE) continue;
    const struct rvp_elf *elf = &profile->elfs[function->elf];
    if (profile->mixes_elfs && !elf->is_loaded) continue;
    function->elf_name = rvp_elf_name(elf);
    if (profile->elf_count == 1) continue;
    uint32_t *first = rvp_map_slot(&firsts, (uintptr_t)function->name, 0);
    ok = first;
    if (ok && *first == RVP_NONE) *first = i;
    if (ok && *first != SEVERAL &&
        strcmp(profile->functions[*first].elf_name, function->elf_name) != 0)
      *first = SEVERAL;
  }
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    if (function->elf_name && rvp_map_get(&firsts, (uintptr_t)function->name, 0) == SEVERAL)
      ok = qualify(profile, function);
  }
  rvp_map_free(&firsts);
  return ok;
}

void rvp_print_full_name(const struct rvp_function *function, FILE *stream) {
  (void)fputs(function->name, stream);
  if (function->qualified_name) (void)fprintf(stream, " (%s)", function->elf_name);
}
