/* Reads an FST waveform as the VCD that GTKWave's fst2vcd makes of it. As a child, that library
 * can neither hang nor crash rvprof, which it does on some truncated files. */
#pragma once
#include "live/child.h"
#include "live/input.h"

struct rvp_converter {
  struct rvp_child child;
  int complaints; /* A file that receives its standard error. */
};

/* Whether an input that has not been read is an FST file. A pipe never is. */
bool rvp_is_fst(const struct rvp_input *input);

/* From here on, the input gives VCD. On failure it is closed. */
bool rvp_converter_start(struct rvp_converter *converter, struct rvp_input *input,
                         struct rvp_error *error);

/* False if it failed. One that was `abandoned` is killed, and has not. */
bool rvp_converter_end(struct rvp_converter *converter, const char *name, bool abandoned,
                       struct rvp_error *error);
