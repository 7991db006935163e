/* A second look at each instruction, for --data and for events by address.
 *
 * While that is wanted, the fast paths stay closed, so that each record and block arrives here and
 * no other run pays for a test. They are opened just for the time that it takes to retire it. */
#pragma once
#include "track/state.h"

/* As rvp_retire and rvp_retire_block, if `inspection.is_due`. */
enum rvprof_status rvp_inspect_record(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record);
enum rvprof_status rvp_inspect_block(struct rvp_tracker *tracker, struct rvprof_block *block);

/* Inspects from now on, even if the tracker has yet to be opened. Only then can an event come after
 * its instruction's record. */
void rvp_inspect_expect_events(struct rvp_tracker *tracker);

/* As rvprof_count_at. If the hart's latest records are of `cycle`, it counts as raised before
 * them. That may be RVP_UNKNOWN. */
void rvp_inspect_event(struct rvp_tracker *tracker, uint32_t hart, unsigned counter,
                       uint64_t amount, uint64_t pc, uint32_t in_flight, uint64_t cycle);
