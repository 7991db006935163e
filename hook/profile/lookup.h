/* Finds functions and metrics by the names that users type, and ranks functions. */
#pragma once
#include "profile/profile.h"
#include "support/error.h"
#include "support/order.h"

/* What a user has typed for a function. */
struct rvp_query {
  const char *text;
  bool is_pattern; /* As a shell's. It is none if it names a function, as `operator*` may. */
};

/* Makes the query. Fails, with the nearest names, unless some function answers to it. */
bool rvp_require_function(const struct rvp_profile *profile, const char *name,
                          struct rvp_query *query, struct rvp_error *error);

/* By its name, its symbol or an alias, with or without C++ parameters, template arguments or a
 * clone's suffix, or as FILE:NAME or ELF:NAME. Several functions may answer. */
bool rvp_function_answers(const struct rvp_function *function, struct rvp_query query);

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

/* A profile may list a function that ran only outside the counted region, or that a filter dropped.
 */
static inline bool rvp_function_ran(const struct rvp_function *function) {
  return function->calls || function->total[RVP_INSTRUCTIONS] || function->total[RVP_CYCLES];
}

/* The indices of the functions of one kind that ran, by falling self cost, then total cost, then
 * name. The caller frees them. NULL without memory. */
uint32_t *rvp_rank_functions(const struct rvp_profile *profile, enum rvp_function_kind kind,
                             uint32_t metric, uint32_t *count);

/* Orders by name, then by what tells namesakes apart, so that outputs do not depend on indices. */
int rvp_compare_functions(const struct rvp_profile *profile, uint32_t first, uint32_t second);
