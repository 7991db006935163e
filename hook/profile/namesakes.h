/* What tells the functions of one name in one program apart. */
#pragma once
#include "profile/profile.h"

/* Sets `namesake` and `standing` in all of a program's functions of one name. Where `namesake` is
 * already set, it only rises. False without memory. */
bool rvp_namesakes_describe(struct rvp_function *functions, uint32_t count);

/* Orders functions by kind, name, and the last `parts` of their files' paths. */
int rvp_compare_identities(const struct rvp_function *a, const struct rvp_function *b,
                           unsigned parts);

/* Orders namesakes by path, line, symbol and address. */
int rvp_compare_places(const struct rvp_function *a, const struct rvp_function *b);

/* Orders functions as a catalog tells them apart. */
int rvp_compare_ranks(const struct rvp_function *a, const struct rvp_function *b);

/* The last `parts` of a path, between / or \: with 1, its base name. */
const char *rvp_path_tail(const char *path, unsigned parts);

/* Otherwise its file, if it has one, is only the name in the symbol table of what was compiled. */
static inline bool rvp_has_declaration(const struct rvp_function *function) {
  return function->line != 0;
}
