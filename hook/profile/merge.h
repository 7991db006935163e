/* Adds profiles up. The result is the same, index for index, in any order or grouping: every rule
 * here is associative and commutative, and merge_order.c sorts what they leave. Only
 * match.h depends on which profiles meet, so it comes last, and a later merge starts from the sum
 * as it was before: `unjoined`. */
#pragma once
#include "profile/profile.h"
#include "support/error.h"

struct rvp_merger;

/* NULL without memory. */
struct rvp_merger *rvp_merger_new(void);
void rvp_merger_free(struct rvp_merger *merger);

/* Keeps nothing of `input`. It refuses a profile with cycles after one without, and the reverse.
 * After a failure the merger can only be freed. */
bool rvp_merger_add(struct rvp_merger *merger, const struct rvp_profile *input,
                    struct rvp_error *error);

/* The sum of one or more profiles, which lasts as long as the merger. Nothing can be added
 * afterwards. NULL without memory. */
struct rvp_profile *rvp_merger_finish(struct rvp_merger *merger);
