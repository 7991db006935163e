/* A large profile, packed so that its page stays small and opens quickly. page/packed.js reads it.
 *
 * It is two zlib streams in base 64, with a space between. The first is profile.json with every
 * context's samples left empty. The second has those as unsigned LEB128 numbers: for each context,
 * runs of samples with consecutive locations and one cost, and then a 0. A run is its length, the
 * distance from the end of the context's previous run (zigzag coded; "no location" is -1), and the
 * cost as profile.json has it. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

/* A small one stays plain JSON, which any tool can take from the page. */
bool rvp_is_worth_packing(const struct rvp_profile *profile);

/* Write the profile's JSON to the result, and close it. Write errors stick to the page, so closing
 * cannot fail. The profile must last until then. NULL without memory. */
FILE *rvp_open_packed(const struct rvp_profile *profile, FILE *page);
