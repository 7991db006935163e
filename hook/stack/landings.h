/* Landings: jumps that are neither a call, nor its return, nor a tail call. */
#pragma once
#include "stack/state.h"

/* Finds the stack that runs at `to`. `from` is the jump; NULL if it was not seen. */
void rvp_land(struct rvp_rules *rules, const struct rvp_code *from, const struct rvp_code *to);

/* The same, for a trap return that its trap frame does not explain. */
void rvp_land_from_trap(struct rvp_rules *rules, const struct rvp_code *to);

/* Roots an empty stack: a new task at a function's entry, and a loss anywhere else. `is_lost` says
 * that the stack before it was lost too, so that new code proves nothing. */
void rvp_land_on_empty_stack(struct rvp_rules *rules, const struct rvp_code *to, bool is_lost);
