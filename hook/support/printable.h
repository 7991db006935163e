#pragma once
#include <stddef.h>

/* The length of the printable UTF-8 character that a string starts with, or 0. */
size_t rvp_printable_length(const char *text);

/* A copy of `text` that is safe in any output: control characters and bytes that are not UTF-8 are
 * spelt \xNN. The caller frees it. NULL without memory. */
char *rvp_printable(const char *text);
