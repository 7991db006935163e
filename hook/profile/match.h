/* The one rule for which functions of different profiles are the same.
 *
 * They must have one name. A profile without aliases may have named a function by any of them. Then
 * the evidence counts, strongest first:
 *  1. Their paths end alike, as far as is needed to tell each from its namesakes. Namesakes in one
 *     file must also have one rank.
 *  2. They have one address and size, as in an ELF and its stripped copy.
 *  3. Each is the Nth of M namesakes by address, which most often is the only one.
 * Source files of different names rule a match out. So do ELFs of different names, if either is
 * loaded: many programs have a main, but firmware is the same under any name. Where the evidence
 * would tie a function to two that cannot be the same, it is ignored. No order of the profiles
 * changes the result. */
#pragma once
#include "profile/catalog.h"

/* For each function of a catalog's profile, the one that stands for all that are the same as it,
 * which is the best described. The caller frees the result. NULL without memory. */
uint32_t *rvp_match_functions(const struct rvp_profile *catalogued);
