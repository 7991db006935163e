/* The canonical order of a merged profile. */
#pragma once
#include "profile/catalog.h"

/* Sorts each array of the catalog's profile by its content, and renumbers what refers to it. Its
 * samples are in no order yet: `sample_contexts` has the context of each. False without memory.
 * Either way, nothing more can be added to the catalog. */
bool rvp_merge_order(struct rvp_catalog *catalog, uint32_t *sample_contexts);
