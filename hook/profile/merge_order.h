/* The canonical order of a merged profile. */
#pragma once
#include "profile/profile.h"

/* Sorts each section by its content, and renumbers what refers to it. The samples are in no order
 * yet: `sample_contexts` has the context of each. False without memory. */
bool rvp_merge_order(struct rvp_profile *profile, uint32_t *sample_contexts);
