/* --trace-calls: prints each change of a stack on the console as it happens. */
#pragma once
#include "rvprof.h"

/* The handle is open. */
void rvp_trace_calls(rvprof *profiler);
