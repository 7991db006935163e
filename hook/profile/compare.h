/* Sets the functions of two profiles side by side. */
#pragma once
#include "profile/causes.h"
#include "profile/lookup.h"
#include "profile/profile.h"

enum { RVP_OLD, RVP_NEW, RVP_SIDES };

struct rvp_figures {
  uint64_t self, total, calls;
};

/* An out-of-line function whose cost or calls differ. */
struct rvp_change {
  const struct rvp_function *function; /* The new one, unless it has vanished. */
  enum rvp_change_kind { RVP_CHANGED, RVP_APPEARED, RVP_VANISHED } kind; /* As reports list them. */
  struct rvp_figures figures[RVP_SIDES];
  const struct rvp_by_cause *by_cause[RVP_SIDES]; /* All 0 where it did not run. */
};

/* Set the profiles and the compared metric's index in each, and zero the rest. */
struct rvp_comparison {
  const struct rvp_profile *profiles[RVP_SIDES];
  uint32_t metrics[RVP_SIDES];
  uint32_t *partners[RVP_SIDES]; /* For each function, the same one opposite, or RVP_NONE. */
  struct rvp_change *changes;    /* By falling change in self cost, then total cost, then calls. */
  uint32_t change_count;
  struct rvp_causes causes[RVP_SIDES];
};

/* Partners are as match.h finds them. False without memory. Free the comparison either way. */
bool rvp_comparison_build(struct rvp_comparison *comparison);
void rvp_comparison_free(struct rvp_comparison *comparison);

static inline bool rvp_compares_causes(const struct rvp_comparison *comparison) {
  return comparison->profiles[RVP_OLD]->has_causes && comparison->profiles[RVP_NEW]->has_causes;
}

static inline uint64_t rvp_distance(uint64_t a, uint64_t b) { return a > b ? a - b : b - a; }
