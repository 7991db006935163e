/* Keeps a binary file from the trace reader, which would copy it to standard output as a program's
 * text. A program may print binary bytes too, so these are only held back until a line of trace
 * shows that the input is a log. From then on, everything passes. */
#pragma once
#include "readers/trace.h"

/* Zeroed, it is ready. There is one to a process, since its buffer is static. */
struct rvp_screen {
  bool saw_trace, passed_text;
  bool previous_line_fits; /* It could be a line of trace. */
  size_t held, searched;   /* How many bytes wait, and how many of them hold no trace. */
};

/* Both return NULL, or what the input is if it is no trace, such as "an ELF file". A piece is
 * 1 MiB at most. */
const char *rvp_screen_feed(struct rvp_screen *screen, struct rvp_text bytes,
                            struct rvp_trace *trace);
const char *rvp_screen_finish(struct rvp_screen *screen, struct rvp_trace *trace);
