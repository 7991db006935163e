/* The layout of --help, on standard output. The man pages and the completion are made from it. */
#pragma once
#include "terminal/flags.h"

/* An indented term, with its text in a second column that wraps to the terminal. */
void rvp_help_row(const char *term, const char *text);

struct rvp_flag_group {
  const char *title;
  const char *names; /* Of its flags, between spaces. Those that a table lacks are passed over. */
};

/* One row for each flag, with its default, under its group's title. A NULL title ends `groups`.
 * Flags of no group come first, with --help, under "Options". */
void rvp_help_flags(const struct rvp_flag *flags, size_t count,
                    const struct rvp_flag_group *groups);
