#pragma once
#include "profile/profile.h"

/* Nothing may be lost: names the part of a profile whose costs do not sum to its totals, or gives
 * NULL. In that case no sum of samples can overflow. */
const char *rvp_find_wrong_sum(const struct rvp_profile *profile);
