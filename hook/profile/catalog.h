/* Gives a function one number in any number of profiles.
 *
 * Functions share a number if they are described alike: one name, one standing among namesakes, one
 * loaded ELF or none, and paths that end alike, so that other addresses and other checkouts do not
 * matter. That looks at one profile at a time, so no order or grouping of the profiles changes it.
 * match.h then finds those that are the same although they are described differently. */
#pragma once
#include "profile/namesakes.h"

struct rvp_catalog {
  /* Each function and each ELF seen so far. Figures start at 0, and are the caller's to add to. Of
   * a function's differing paths and addresses it keeps those that sort first. */
  struct rvp_profile *profile;
  struct rvp_map functions, text_numbers, rows;
};

/* False without memory. Free the catalog either way. */
bool rvp_catalog_init(struct rvp_catalog *catalog);
void rvp_catalog_free(struct rvp_catalog *catalog);

/* For each function of `input`, its index in the catalog's profile; no two share one. The caller
 * frees the result. NULL without memory. */
uint32_t *rvp_catalog_add(struct rvp_catalog *catalog, const struct rvp_profile *input);

/* The same for an empty catalog and another's profile, whose functions share an index if
 * rvp_match_functions gave them one leader. */
uint32_t *rvp_catalog_add_matched(struct rvp_catalog *catalog, const struct rvp_profile *input,
                                  const uint32_t *leaders);
