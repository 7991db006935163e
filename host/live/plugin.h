/* --spike-plugin: Spike itself profiles, so this process becomes Spike. */
#pragma once
#include "live/request.h"

/* Checks the options and files as a run would. Returns only on failure. */
enum rvprof_status rvp_become_spike(const struct rvp_request *request, rvprof *profiler,
                                    struct rvp_error *error);
