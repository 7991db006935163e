/* What rvprof-live tells the user about the input. */
#pragma once
#include "live/simulator.h"
#include "profile/profile.h"

/* Adds a warning for each kind of fault in the trace. False without memory. */
bool rvp_warn_of_faults(struct rvp_profile *profile, const struct rvp_trace_summary *trace);

/* Says why no instruction arrived, and what to try. `simulator` may be NULL. */
void rvp_explain_no_records(struct rvp_error *message, const struct rvp_trace_summary *trace,
                            const struct rvp_input *input, const struct rvp_simulator *simulator,
                            rvprof *profiler);

void rvp_hint_at_buffering(const struct rvp_options *options);
