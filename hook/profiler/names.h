#pragma once
#include "track/state.h"

/* The name of one of the tracker's functions. The caller frees it. NULL without memory. */
char *rvp_function_name(const struct rvp_tracker *tracker, uint32_t function);

/* Where a function that no symbol covers starts. */
uint64_t rvp_nameless_entry(const struct rvp_tracker *tracker, uint32_t function);
