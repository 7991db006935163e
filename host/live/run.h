/* One run: from a file, a pipe or a simulator, through a reader, to the profile. */
#pragma once
#include "live/request.h"

/* Takes over the handle, whose options are set. Prints any failure, and returns the exit status. */
int rvp_run(const struct rvp_request *request, rvprof *profiler);
