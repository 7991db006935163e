/* Infers why an instruction waited, from the instruction itself and the one that retired before it.
 * The rules are stated in docs/reports.md. */
#pragma once
#include "code/codes.h"
#include "profile/cycle_cause.h"

/* What an instruction's own wait is spent on. RVP_ON_OTHER if it has no reason for one. */
enum rvp_cycle_cause rvp_own_cause(const struct rvp_code *code);

/* What `code` may have waited for, after `before` fell through to it. RVP_ON_OTHER for nothing. */
enum rvp_cycle_cause rvp_cause_after(const struct rvp_code *before, const struct rvp_code *code);

/* Times that one instruction was reached in one way, and the cycles that it stalled in them. */
struct rvp_wait {
  enum rvp_cycle_cause own, before; /* The two suspects. */
  bool has_jumped;
  uint64_t passes, cycles;
};

/* How long a core usually waits for each cause, where that is the only suspect. Zeroed, it has seen
 * nothing. */
struct rvp_usual_waits {
  struct rvp_wait_moments {
    double passes, sum, squares;
  } own[RVP_CYCLE_CAUSES], before[2][RVP_CYCLE_CAUSES]; /* The latter by `has_jumped`. */
};

void rvp_usual_waits_learn(struct rvp_usual_waits *usual, const struct rvp_wait *wait);

/* How many of the wait's cycles are due to what came before. The rest are its own. */
uint64_t rvp_blame_before(const struct rvp_usual_waits *usual, const struct rvp_wait *wait);
