/* report.txt and report.json, from an analysed sweep. Both are false without memory; write errors
 * stick to the stream. */
#pragma once
#include <stdio.h>

#include "cli/sweep.h"

bool rvp_write_report_text(const struct rvp_sweep *sweep, FILE *stream);
bool rvp_write_report_json(const struct rvp_sweep *sweep, FILE *stream);
