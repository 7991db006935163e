/* Chooses the names that tables show for functions. */
#pragma once
#include "profile/profile.h"

/* Sets each function's `short_name`, for profiles that are shown together. Functions whose short
 * names would be alike keep their full ones. Those of one name in several ELFs get their ELF's too;
 * see elf_names.h. False without memory. */
bool rvp_shorten_names(struct rvp_profile *const *profiles, size_t count);
