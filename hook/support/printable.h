#pragma once

/* A copy of `text` that is safe in any output: control characters and bytes that are not UTF-8 are
 * spelt \xNN. The caller frees it. NULL without memory. */
char *rvp_printable(const char *text);
