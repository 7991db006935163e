/* Tells functions apart by the ELF that holds them. An ELF goes by its file's base name. */
#pragma once
#include <stdio.h>

#include "profile/namesakes.h"

static inline const char *rvp_elf_name(const struct rvp_elf *elf) {
  return rvp_path_tail(elf->path, 1);
}

/* The name of an ELF whose functions are never those of another, or else "". It may be RVP_NONE. */
static inline const char *rvp_loaded_name(const struct rvp_profile *profile, uint32_t elf) {
  return elf != RVP_NONE && profile->elfs[elf].is_loaded ? rvp_elf_name(&profile->elfs[elf]) : "";
}

/* Sets each function's `elf_name` and `qualified_name`, which must be NULL. False without memory.
 */
bool rvp_qualify_names(struct rvp_profile *profile);

/* For a heading: its name in full, and its ELF's where that is needed. */
void rvp_print_full_name(const struct rvp_function *function, FILE *stream);
