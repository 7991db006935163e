/* Writes users' text so that it stays text. It must be printable already, as a profile's is. */
#pragma once
#include <stdio.h>

#include "profile/columns.h"

/* One CSV field, quoted if need be, with ' before it if a spreadsheet would take it for
 * a formula. */
void rvp_write_csv_text(FILE *stream, const char *text);

/* One CSV field; empty if the value is not known. */
void rvp_write_csv_value(FILE *stream, struct rvp_value value);

/* For the content or a quoted attribute of an HTML or XML element. */
void rvp_write_html_text(FILE *stream, const char *text);
