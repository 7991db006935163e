/* Landings: jumps that are neither a call, nor its return, nor a tail call. */
#pragma once
#include "track/state.h"

/* Finds the stack that runs at `to`. `from` is the jump; NULL if it was not seen. */
void rvp_land(struct rvp_tracker *tracker, const struct rvp_code *from, const struct rvp_code *to);

/* The same, for a trap return that its trap frame does not explain. */
void rvp_land_from_trap(struct rvp_tracker *tracker, const struct rvp_code *to);

/* Roots an empty stack: a new task at a function's entry, and a loss anywhere else. */
void rvp_land_on_empty_stack(struct rvp_tracker *tracker, const struct rvp_code *to);

/* Gives the stack up, and carries on under [unknown]. */
void rvp_lose_stack(struct rvp_tracker *tracker, const struct rvp_code *to);
