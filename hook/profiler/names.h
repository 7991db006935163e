#pragma once
#include "track/state.h"

/* The name of one of the tracker's functions. The caller frees it. NULL without memory. */
char *rvp_function_name(const struct rvp_tracker *tracker, uint32_t function);

/* Where a function that no symbol covers starts. */
uint64_t rvp_nameless_entry(const struct rvp_tracker *tracker, uint32_t function);

/* The base name of a file, which may be RVP_NONE. It lasts as long as the image. */
const char *rvp_program_name(const struct rvp_tracker *tracker, uint32_t file);
