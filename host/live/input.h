/* Carries bytes from a file or a pipe to the trace reader, through gzip if need be. */
#pragma once
#include <stdio.h>
#include <zlib.h>

#include "live/pacer.h"
#include "readers/trace.h"
#include "support/error.h"

struct rvp_input {
  const char *name; /* For messages. */
  bool is_standard; /* It is standard input. */
  int descriptor;   /* To poll. -1 after the end. */
  FILE *copy;       /* Receives the bytes too, or NULL. The caller owns it. */
  struct rvp_pacer pacer;
  uint64_t size, consumed; /* `size` is 0 unless it is a regular file. */

  bool gzipped;
  bool inside_gzip; /* After the end: the file is cut short. */
  z_stream inflater;
};

/* NULL or "-" is standard input. The name must outlive the input. */
bool rvp_input_open(struct rvp_input *input, const char *path, struct rvp_error *error);

/* Takes over a descriptor. */
void rvp_input_adopt(struct rvp_input *input, int descriptor, const char *name);

/* Reads once; poll first. At the end, or on failure, it closes the input. */
bool rvp_input_pump(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error);

/* Reads what a pipe holds now, and closes the input. */
bool rvp_input_drain(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error);

/* It may be closed already. */
void rvp_input_close(struct rvp_input *input);
