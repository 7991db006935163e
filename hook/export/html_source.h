/* The source text that a report shows when a function is opened. */
#pragma once
#include <stdio.h>

#include "export/source_files.h"
#include "profile/profile.h"

/* Writes a hidden element for each file, with the lines that ran in the costliest functions and
 * those that lead up to them. A file that cannot be read is left out. False without memory. */
bool rvp_write_html_source(const struct rvp_profile *profile, struct rvp_source_files *sources,
                           FILE *page);
