/* Carries bytes from a file or a pipe to the trace reader, unpacking them if need be. */
#pragma once
#include <stdio.h>

#include "live/pacer.h"
#include "live/screen.h"
#include "live/unpacker.h"
#include "support/error.h"

struct rvp_input {
  const char *name; /* For messages. */
  bool is_standard; /* It is standard input. */
  int descriptor;   /* To poll. -1 after the end. */
  FILE *copy;       /* Receives the bytes too, or NULL. The caller owns it. */
  struct rvp_pacer pacer;
  uint64_t size, consumed; /* `size` is 0 unless it is a regular file. */

  /* The first bytes wait here while they are too few to tell whether the input is packed. */
  char start[RVP_PACKING_SIGNATURE];
  size_t start_length;
  const struct rvp_packing *packing; /* Or NULL. */
  struct rvp_unpacker *unpacker;
  struct rvp_screen screen;
  bool is_truncated; /* It was packed, and ended inside a frame. */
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
