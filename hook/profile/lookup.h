/* Finds functions and metrics by the names that users type, and ranks functions. */
#pragma once
#include "profile/profile.h"
#include "support/error.h"
#include "support/order.h"

/* By its name or its symbol, with or without C++ parameters, template arguments or a clone's
 * suffix, or as FILE:NAME. Several functions may answer to one name. */
bool rvp_function_is_named(const struct rvp_function *function, const char *name);

/* Fails, with the nearest names, unless some function answers to `name`. */
bool rvp_require_function(const struct rvp_profile *profile, const char *name,
                          struct rvp_error *error);

/* NULL names the default metric. Fails with the names that the profile has. */
bool rvp_find_metric(const struct rvp_profile *profile, const char *name, uint32_t *metric,
                     struct rvp_error *error);

/* False only for cycles in a profile without them. */
static inline bool rvp_has_metric(const struct rvp_profile *profile, uint32_t metric) {
  return metric != RVP_CYCLES || profile->has_cycles;
}

static inline bool rvp_has_time(const struct rvp_profile *profile) {
  return profile->has_cycles && profile->clock_hz;
}

/* The line, in an out-of-line function, that holds `line` or is it. */
static inline uint32_t rvp_outermost_line(const struct rvp_profile *profile, uint32_t line) {
  while (profile->lines[line].outer != RVP_NONE) line = profile->lines[line].outer;
  return line;
}

/* The indices of the functions of one kind, by falling self cost, then total cost, then name. The
 * caller frees them. NULL without memory. */
uint32_t *rvp_rank_functions(const struct rvp_profile *profile, enum rvp_function_kind kind,
                             uint32_t metric, uint32_t *count);

/* Orders by name, then by what tells namesakes apart, so that outputs do not depend on indices. */
int rvp_compare_functions(const struct rvp_profile *profile, uint32_t first, uint32_t second);
