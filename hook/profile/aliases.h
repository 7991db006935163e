/* A function's other names. See `aliases` in struct rvp_function. */
#pragma once
#include "profile/profile.h"

/* Gives one of the profile's functions these aliases too, except its own name. Even with
 * none, its list is no longer NULL. False without memory. */
bool rvp_aliases_add(struct rvp_profile *profile, struct rvp_function *function,
                     const char *const *names, uint32_t count);

bool rvp_has_alias(const struct rvp_function *function, const char *name);
