/* Gives a function one number in any number of profiles.
 *
 * Functions are the same if they have one name and their source files have one base name, so that
 * other addresses and other checkouts do not matter. Where a program has several such namesakes,
 * their rank by path, line and address tells them apart. It is stored, since a run may reach only
 * some; those that store the same one take the next free. The rule looks at one profile at a time,
 * which is what makes it independent of the order and grouping of the profiles. */
#pragma once
#include "profile/profile.h"

struct rvp_catalog {
  /* Each function and each ELF seen so far. Figures start at 0, and are the caller's to add to. Of
   * a function's differing paths and addresses it keeps those that sort first. */
  struct rvp_profile *profile;
  struct rvp_map functions, file_names, elfs;
};

/* False without memory. Free the catalog either way. */
bool rvp_catalog_init(struct rvp_catalog *catalog);
void rvp_catalog_free(struct rvp_catalog *catalog);

/* For each function of `input`, its index in the catalog's profile; no two share one. The caller
 * frees the result. NULL without memory. */
uint32_t *rvp_catalog_add(struct rvp_catalog *catalog, const struct rvp_profile *input);

/* One number for all paths with one base name, or RVP_NONE without memory. */
uint32_t rvp_catalog_file_name(struct rvp_catalog *catalog, const char *path);

/* Orders functions by kind, name, and the last `parts` of their files' paths. */
int rvp_compare_identities(const struct rvp_function *a, const struct rvp_function *b,
                           unsigned parts);

/* Orders namesakes by path, line, symbol and address. */
int rvp_compare_places(const struct rvp_function *a, const struct rvp_function *b);

/* Orders functions as the catalog tells them apart. */
int rvp_compare_ranks(const struct rvp_function *a, const struct rvp_function *b);

int rvp_compare_elfs(const struct rvp_elf *a, const struct rvp_elf *b);

/* The last `parts` of a path, between / or \: with 1, its base name. */
const char *rvp_path_tail(const char *path, unsigned parts);
