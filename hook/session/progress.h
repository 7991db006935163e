/* The progress line. */
#pragma once
#include <stdint.h>
#include <stdio.h>

struct rvp_pace {
  uint64_t instructions;
  double per_second;
  double fraction_done; /* Negative if the run's length is unknown. */
  double seconds;       /* So far. */
  const char *function;
};

/* One line: a bar and the time left where they are known, instructions, rate and function. */
void rvp_print_pace(const struct rvp_pace *pace, FILE *stream);
