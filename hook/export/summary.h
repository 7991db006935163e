/* The parts of the table that ends a run, which `rvprof top` builds on. */
#pragma once
#include "export/table.h"
#include "profile/profile.h"

/* The totals, with the IPC and the time where they are known. */
void rvp_print_totals(const struct rvp_profile *profile, FILE *stream);

/* The first `rows` of the `ranked` functions, which are of one kind, under the heading `title`.
 * False without memory. */
bool rvp_print_ranked(const struct rvp_profile *profile, const uint32_t *ranked, uint32_t count,
                      const char *title, uint32_t metric, uint64_t rows, FILE *stream);

/* The same for the out-of-line functions, by self cost. */
bool rvp_print_functions(const struct rvp_profile *profile, uint32_t metric, uint64_t rows,
                         FILE *stream);

/* A line for each, in red on a terminal. */
void rvp_print_warnings(const struct rvp_profile *profile, FILE *stream);
