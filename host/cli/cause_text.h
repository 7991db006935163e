/* Cycles by cause, as text for a terminal. */
#pragma once
#include "profile/causes.h"

/* Returned by value, like struct rvp_number. It has room for every cause with its count. */
struct rvp_cause_text {
  char text[RVP_CYCLE_CAUSES * sizeof "multiply 18446744073709551615, "];
};

/* What stands for a cause in a bar. */
char rvp_cause_letter(enum rvp_cycle_cause cause);

/* A stacked bar between brackets, of up to 100 letters: "[......BBLL]". */
struct rvp_cause_text rvp_cause_bar(const struct rvp_by_cause *by, unsigned width);

/* The causes of stalls, largest first: "load 300, branch 198". "" if there are none. */
struct rvp_cause_text rvp_stall_list(struct rvp_by_cause by);
