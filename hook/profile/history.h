/* The history that a profile keeps. */
#pragma once
#include "profile/profile.h"

#define RVP_NO_HISTORY                                                                             \
  "there is no history: it was off, the filters leave none, or this is a merge or an old profile"

/* For each event that opens a frame, the one that closes it, and the reverse. The caller frees
 * them. NULL without memory. */
uint32_t *rvp_history_partners(const struct rvp_profile *profile);

/* Leaves out the frames that were open for less than this. False without memory. */
bool rvp_history_drop_short(struct rvp_profile *profile, uint64_t min_duration);

/* Sets whether it is as struct rvp_history_event promises, with lanes numbered from 0 in the order
 * of their first events. False without memory. */
bool rvp_history_check(const struct rvp_profile *profile, bool *is_balanced);

/* Numbers the lanes so, after events were added or dropped. False without memory. */
bool rvp_history_number_lanes(struct rvp_profile *profile);
