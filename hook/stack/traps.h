/* Entering traps and returning from them. */
#pragma once
#include "stack/state.h"

/* The latest instruction, `from`, is followed by a trap's vector. */
void rvp_traps_enter(struct rvp_rules *rules, const struct rvp_code *from,
                     const struct rvp_code *vector);

/* Opens the first frame of a handler, on a trap's frame. */
void rvp_traps_push_handler(struct rvp_rules *rules, const struct rvp_code *vector);

/* Gives the innermost trap to the S-mode handler, if `vector` is that handler's. */
bool rvp_traps_pass_on(struct rvp_rules *rules, const struct rvp_code *vector);

/* A trap return has reached `to`. */
void rvp_traps_return(struct rvp_rules *rules, const struct rvp_code *to);

/* Carries on at `to` on a stack that was unwound or resumed, finishing what a trap put off. */
void rvp_traps_carry_on(struct rvp_rules *rules, const struct rvp_code *to);

/* Whether the innermost trap frame waits at `to`, with the hart's sp. */
bool rvp_traps_wait_at(const struct rvp_rules *rules, const struct rvp_code *to);

/* The same, where the running function would not come to `to` by itself. */
bool rvp_traps_struck_at(const struct rvp_rules *rules, const struct rvp_code *to);

/* Ends the innermost trap if a plain jump to `to` goes back into the code that it interrupted. */
bool rvp_traps_jump_back(struct rvp_rules *rules, const struct rvp_code *to);
