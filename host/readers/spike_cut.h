/* Mends a line that the program's output has cut in two. With --log=/dev/stdout, Spike writes its
 * log in blocks, and the output lands between two of them, usually inside a line. */
#pragma once
#include "readers/reader.h"
#include "readers/spike_line.h"

/* Everything from the start of the cut line on. Zeroed, it holds nothing. */
struct rvp_spike_cut {
  size_t length;
  size_t last_line; /* Where the latest line starts, which should end with the second half. */
  char text[1 << 16];
};

/* Holds the cut line, or one that follows it. False if there is no room. */
bool rvp_spike_cut_hold(struct rvp_spike_cut *cut, struct rvp_text line);

/* Call when the log goes on. Returns the rejoined line without any field that is in doubt, or else
 * what the first half says, and sends the rest to the sink. `pc_digits` is the log's usual width,
 * or 0. The result's pointers last until the next line is held. */
struct rvp_spike_line rvp_spike_cut_close(struct rvp_spike_cut *cut, unsigned pc_digits,
                                          const struct rvp_sink *sink);
