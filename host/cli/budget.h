/* A limit on one figure of a profile, as rvprof check takes it: [SUBJECT:]FIELD<=LIMIT or >=. */
#pragma once
#include "profile/compare.h"
#include "profile/timing.h"
#include "support/error.h"

struct rvp_budget {
  char *words;         /* Owned; `subject` and `field` may point into it. */
  const char *subject; /* A function, [hart N] or that of a timing; NULL for the whole run. */
  const char *field;
  bool at_least;
  bool relative;     /* The limit is a change from the baseline, in millionths. */
  long double limit; /* Wide enough for any count. */
};

/* Free `words` either way. */
bool rvp_budget_parse(struct rvp_budget *budget, const char *text, struct rvp_error *error);

/* Reads a limit such as "5%" or "-0.5%" into a budget. */
bool rvp_budget_parse_percent(struct rvp_budget *budget, const char *text);

/* What budgets are held against. Without a baseline, only the new side is used. */
struct rvp_audit {
  const char *path;
  const struct rvp_columns *columns[RVP_SIDES];
  const struct rvp_timings *timings[RVP_SIDES];
  struct rvp_comparison comparison;
  uint32_t over; /* How many figures were beyond their limits. */
};

/* Its name and the end of its file's path, on standard output. */
void rvp_print_function(const struct rvp_function *function);

/* Prints a line for each figure that the budget applies to: several, if functions share the name.
 * Fails if there is none, or if the profile does not know one. */
bool rvp_budget_check(const struct rvp_budget *budget, struct rvp_audit *audit,
                      struct rvp_error *error);
