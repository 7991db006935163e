/* The layout of --help, on standard output. The man pages are made from it. */
#pragma once
#include "terminal/flags.h"

/* An indented term, with its text in a second column that wraps to the terminal. */
void rvp_help_row(const char *term, const char *text);

/* One row for each flag, with its default. */
void rvp_help_flags(const struct rvp_flag *flags, size_t count);
