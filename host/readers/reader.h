/* What a trace format implements. To add one, write its file and give it a row in formats.c.
 *
 * A reader sees one line at a time, without its line end or trailing blanks, and never an empty
 * one. It neither allocates nor prints. trace.c does the rest: it recognises the format, drops time
 * stamps, and passes other text through. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "readers/scan.h"
#include "rvprof.h"

/* Where a trace goes. */
struct rvp_sink {
  /* False if no more records are wanted. */
  bool (*records)(void *context, const struct rvprof_record *records, size_t count);
  /* Bytes that are not trace, such as the program's output. */
  void (*text)(void *context, struct rvp_text text);
  void *context;
};

/* One input being read. */
struct rvp_reading {
  void *state; /* The format's own: `state_size` bytes, zeroed at first. */
  struct rvp_sink sink;
  unsigned xlen;       /* Of the ELF; 0 without one. */
  uint64_t line;       /* The current line's number, from 1. */
  bool lacks_line_end; /* The input ends in this line, so it may be cut. */
  uint32_t next_flags; /* Are added to the next record. */
  bool stopped;        /* The sink wants no more. */

  uint64_t damaged_lines, first_damaged_line;
  const char *caveat; /* A static warning about this input, or NULL. */
};

enum rvp_likeness {
  RVP_UNLIKE,
  RVP_POSSIBLE, /* Another format, or a program's output, could look like this too. */
  RVP_CERTAIN
};

struct rvp_trace_format {
  const char *name; /* For --format. */
  const char *description;
  size_t state_size;

  /* The first certain line decides the format. If none comes within 64 lines of the first possible
   * one, the format with the most possible lines wins, and of those the first in the table. Either
   * way, `read` then gets those lines too. */
  enum rvp_likeness (*recognise)(struct rvp_text line);

  /* Optional. Whether a possible line is certain, given the one before it. */
  bool (*recognise_pair)(struct rvp_text previous, struct rvp_text line);

  /* Emits the records that this line completes; one that takes two lines waits in the state.
   * Returns where the trace's own text begins, or NULL if the line is not trace. What stands
   * before that is a time stamp or the program's output. */
  const char *(*read)(struct rvp_reading *reading, struct rvp_text line);

  /* Optional. Emits what still waits at the end of the input. */
  void (*finish)(struct rvp_reading *reading);

  /* Optional. Reads whole lines from the start of `text`, faster than `read` and with the same
   * effect, and counts them in `line`. Returns where it stopped, which may be at once. */
  const char *(*read_fast)(struct rvp_reading *reading, struct rvp_text text);
};

/* Sends a record on. It sets `size`, and on RV32 drops the upper halves of `pc` and `rd_value`. */
void rvp_emit(struct rvp_reading *reading, struct rvprof_record record);

/* Counts the current line for the warning about damaged lines. The reader still says what became of
 * its instruction, with a RVPROF_DAMAGED record or with RVPROF_AFTER_GAP in `next_flags`. */
void rvp_note_damage(struct rvp_reading *reading);

/* The formats in turn, then NULL. */
const struct rvp_trace_format *rvp_trace_format_at(size_t index);
const struct rvp_trace_format *rvp_trace_format_find(const char *name);
