/* Figures that follow from the call tree. */
#pragma once
#include "profile/profile.h"

/* Sets the totals, each hart's cost, and each function's calls, primitive calls, self and total
 * cost and mix to what the tree shows, in time linear in its size. An inlined function gets the
 * costs of the stacks that hold it, and no calls. False without memory. */
bool rvp_figures_from_tree(struct rvp_profile *profile);

/* The same for a snapshot, whose functions so far have only the figures that its tree hides. Call
 * it once. The profile keeps its view; see rvp_view_keep. */
bool rvp_figures_complete(struct rvp_profile *profile);
