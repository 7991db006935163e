/* The cycles of a run and of its functions by cause, which follow from the profile's stalls. */
#pragma once
#include "profile/profile.h"

struct rvp_by_cause {
  uint64_t cycles[RVP_CYCLE_CAUSES];
};

struct rvp_causes {
  struct rvp_by_cause run;        /* Sums to the profile's cycles. */
  struct rvp_by_cause *functions; /* Each sums to its self cycles. */
};

/* All are 0 unless the profile `has_causes`. False without memory. Free `functions` either way. */
bool rvp_causes_build(struct rvp_causes *causes, const struct rvp_profile *profile);

/* The cause of the most stalled cycles, or RVP_ON_RETIRING if there are none. */
enum rvp_cycle_cause rvp_main_stall(const struct rvp_by_cause *by);

/* Whether no location has more stalled cycles than cycles. False without memory. */
bool rvp_stalls_check(const struct rvp_profile *profile, bool *fit);

/* The share `part`/`whole` of an amount, rounded down, but all of it if `part` is the whole. */
static inline uint64_t rvp_share_of(uint64_t amount, uint64_t part, uint64_t whole) {
  return part >= whole ? amount : (uint64_t)((long double)amount * part / whole);
}
