/* VCD's fast path. Nearly all lines of a dump change a variable that is not needed, and vector
 * instructions pass over those without parsing them. */
#pragma once
#include "readers/scan.h"

/* Which codes may be needed, by their first two bytes. Zeroed, none are. */
struct rvp_code_filter {
  bool has_start[1 << 16];
};

/* A code of one character has a line end for its second. */
void rvp_filter_add(struct rvp_code_filter *filter, const char start[2]);

/* Passes over whole lines that are each one change of a variable outside the filter, and adds their
 * number to `lines`. Returns the start of the next line. Without AVX2, that is the first. */
const char *rvp_skim_changes(const struct rvp_code_filter *filter, struct rvp_text text,
                             uint64_t *lines);
