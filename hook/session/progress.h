/* The text that shows a run while it goes on. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"

struct rvp_pace {
  uint64_t instructions;
  double per_second;
  double fraction_done; /* Negative if the run's length is unknown. */
  double seconds;       /* So far. */
  const char *function;
};

/* One line: a bar and the time left where they are known, instructions, rate and function. */
void rvp_print_pace(const struct rvp_pace *pace, FILE *stream);

/* A table of the functions with the highest self cost. False without memory. */
bool rvp_print_hottest(const struct rvp_profile *profile, FILE *stream);
