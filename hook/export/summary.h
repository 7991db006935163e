/* The parts of the table that ends a run, which `rvprof top` builds on. */
#pragma once
#include "export/table.h"
#include "profile/profile.h"

/* The totals, with the IPC and the time where they are known. */
void rvp_print_totals(const struct rvp_profile *profile, FILE *stream);

/* The `rows` costliest functions of a kind, under the heading `title`. False without memory. */
bool rvp_print_functions(const struct rvp_profile *profile, enum rvp_function_kind kind,
                         const char *title, uint32_t metric, uint64_t rows, FILE *stream);

/* A line for each, in red on a terminal. */
void rvp_print_warnings(const struct rvp_profile *profile, FILE *stream);
