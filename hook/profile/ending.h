/* What reports and gates make of how a run ended, and of a counter that nothing fed. */
#pragma once
#include "profile/profile.h"

/* One line for any report, such as "ending: failed (...)". NULL if the run finished, or the profile
 * does not say. hook/export/page/shell.js has the same words. */
const char *rvp_ending_note(const struct rvp_profile *profile);

/* The ending of a merge: the worse of the two. A run that finished cannot vouch for one that does
 * not say, so together they do not say. */
enum rvp_ending rvp_ending_of_both(enum rvp_ending one, enum rvp_ending other);

/* Why the figures cannot stand for a run, as "the run failed", or NULL. A profile that states no
 * ending gives no reason. */
const char *rvp_why_unfinished(const struct rvp_profile *profile);

/* A counter that its source never charged reads 0 whatever happened. The first function records
 * that in a warning, and is false without memory. */
bool rvp_warn_of_unfed_counter(struct rvp_profile *profile, uint32_t metric);
bool rvp_counter_is_unfed(const struct rvp_profile *profile, uint32_t metric);

/* An empty file in an output folder: a later run has begun there, and has written no profile. */
#define RVP_SUPERSEDED_MARK ".rvprof-superseded"

/* Warns if that lies beside this profile.json. False without memory. */
bool rvp_warn_if_superseded(struct rvp_profile *profile, const char *file);
