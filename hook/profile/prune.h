/* Removes parts of a profile and renumbers the rest. Figures are left as they were. Both functions
 * are false without memory, and then have changed nothing. */
#pragma once
#include "profile/profile.h"

/* Keeps the contexts and samples that are flagged. What is kept must have its parent kept. */
bool rvp_prune_tree(struct rvp_profile *profile, const bool *contexts, const bool *samples);

/* Removes the locations, lines and functions that nothing refers to, but for out-of-line functions
 * with figures, which a tree that was cut may not show. */
bool rvp_prune_unused(struct rvp_profile *profile);
