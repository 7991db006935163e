/* Text in front of a trace line is the program's output, which lacked a newline, unless every line
 * has some: then it is a time stamp or a prompt, and is dropped. */
#pragma once
#include "readers/reader.h"

/* Zeroed, it holds nothing. */
struct rvp_prefixes {
  unsigned run; /* Trace lines in a row that had a prefix. */
  size_t held_length, stamp_length;
  char held[4096]; /* The run's prefixes, while it is too short to tell. */
  char stamp[256]; /* The latest. */
};

/* Takes what stood before a trace line, which may be nothing. */
void rvp_prefixes_add(struct rvp_prefixes *prefixes, struct rvp_text prefix,
                      const struct rvp_sink *sink);

/* Passes on what is held, so that it precedes other output. */
void rvp_prefixes_flush(struct rvp_prefixes *prefixes, const struct rvp_sink *sink);
