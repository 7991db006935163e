/* Shortcuts: what the rules decided about a site's successor, kept so that the next time needs a
 * few comparisons instead. Whatever they do, the rules would do too. */
#pragma once
#include "rvprof.h"
#include "track/state.h"

/* Keeps what the rules have just done, going from `previous` to the hart's site by this record.
 * The stack was `depth_before` deep. */
void rvp_shortcuts_learn(struct rvp_tracker *tracker, struct rvp_site *previous,
                         uint32_t depth_before, const struct rvprof_record *record);

/* For each kind of link: retires a usual record that follows a site with it, by the rules if the
 * link does not hold this time. */
typedef enum rvprof_status rvp_shortcut(struct rvp_tracker *tracker,
                                        const struct rvprof_record *record);
extern rvp_shortcut *const rvp_shortcuts[RVP_LINKS];
