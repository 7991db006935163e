/* runs.csv and functions.csv. Write errors stick to the stream. */
#pragma once
#include <stdio.h>

#include "cli/sweep.h"
#include "support/error.h"

/* The rows of functions.csv wait in a temporary file, since any later run may add a label or a
 * counter to the header. Zeroed, it is empty. */
struct rvp_function_rows {
  FILE *spool;
  struct rvp_names columns;
  struct rvp_spooled_run *runs;
  uint32_t run_count;
};

/* Call it once for each run of the sweep. */
bool rvp_function_rows_add(struct rvp_function_rows *rows, struct rvp_sweep *sweep,
                           const struct rvp_profile *profile, struct rvp_error *error);
void rvp_function_rows_free(struct rvp_function_rows *rows);

bool rvp_write_functions_csv(const struct rvp_sweep *sweep, const struct rvp_function_rows *rows,
                             FILE *stream, struct rvp_error *error);
void rvp_write_runs_csv(const struct rvp_sweep *sweep, const struct rvp_function_rows *rows,
                        FILE *stream);
