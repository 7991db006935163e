/* The forms of a finished coverage. Write errors stick to the stream. */
#pragma once
#include <stdio.h>

#include "cli/coverage_sum.h"

/* False without memory. */
typedef bool rvp_coverage_writer(const struct rvp_coverage *coverage, FILE *stream);

rvp_coverage_writer rvp_write_coverage_table, rvp_write_lcov, rvp_write_cobertura;

/* "lines", "functions" and "branches". */
extern const char *const rvp_coverage_kind_names[RVP_COVERAGE_KINDS];

/* One line with the three ratios of the whole. */
void rvp_print_coverage_totals(const struct rvp_coverage *coverage, FILE *stream);

/* What follows `folder` in a path that lies under it; otherwise the path. `folder` may be NULL. */
const char *rvp_path_under(const char *folder, const char *path);
