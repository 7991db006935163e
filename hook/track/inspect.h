/* A second look at each instruction, for --data.
 *
 * While that is wanted, the fast paths stay closed, so that each record and block arrives here and
 * no other run pays for a test. They are opened just for the time that it takes to retire it. */
#pragma once
#include "track/state.h"

/* As rvp_retire and rvp_retire_block, if `inspection.is_due`. */
enum rvprof_status rvp_inspect_record(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record);
enum rvprof_status rvp_inspect_block(struct rvp_tracker *tracker, struct rvprof_block *block);
