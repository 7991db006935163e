/* Entering traps and returning from them. */
#pragma once
#include "track/state.h"

/* The latest instruction, `from`, is followed by a trap's vector. `is_marked` if the source says
 * that a handler begins, so that an ecall before it would have had a record. */
void rvp_traps_enter(struct rvp_tracker *tracker, const struct rvp_code *from,
                     const struct rvp_code *vector, bool is_marked);

/* A trap return has reached `to`. */
void rvp_traps_return(struct rvp_tracker *tracker, const struct rvp_code *to);

/* Carries on at `to` on a stack that was unwound or resumed, finishing what a trap put off. */
void rvp_traps_carry_on(struct rvp_tracker *tracker, const struct rvp_code *to);

/* Whether the innermost trap frame waits at `to`, with the hart's sp. */
bool rvp_traps_wait_at(const struct rvp_tracker *tracker, const struct rvp_code *to);
