/* What the terminal behind a stream can show. */
#pragma once
#include <stdbool.h>
#include <stdio.h>

/* Both are 0 for a file or a pipe, which has no edge. COLUMNS can only narrow a terminal:
 * readline leaves it at 80 for every child of a Python script, whose output must not be cut. */
struct rvp_terminal_size {
  unsigned columns, rows;
};

struct rvp_terminal_size rvp_terminal_size(FILE *stream);

/* The stream is a terminal that takes control codes. */
bool rvp_terminal_has_cursor(FILE *stream);

/* So it is, and NO_COLOR does not forbid colour. */
bool rvp_terminal_has_colour(FILE *stream);
