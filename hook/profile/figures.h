/* Figures that follow from the call tree. */
#pragma once
#include "profile/profile.h"

/* Sets the totals, each hart's cost, and each function's calls, primitive calls, self and total
 * cost and mix to what the tree shows, in time linear in its size. An inlined function gets the
 * costs of the stacks that hold it, and no calls. False without memory. */
bool rvp_figures_from_tree(struct rvp_profile *profile);
