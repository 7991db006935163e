/* What a trace format implements. Most need no code: see descriptions.c.
 *
 * A reader sees one line at a time, without its line end or trailing blanks, and never an empty
 * one. It neither allocates nor prints. trace.c does the rest: it recognises the format, drops time
 * stamps, and passes other text through. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "readers/scan.h"
#include "rvprof.h"
#include "support/error.h"

/* Where a trace goes. */
struct rvp_sink {
  /* False if no more records are wanted. */
  bool (*records)(void *context, const struct rvprof_record *records, size_t count);
  /* Bytes that are not trace, such as the program's output. */
  void (*text)(void *context, struct rvp_text text);
  void *context;
  /* Optional. These are rvprof_count and rvprof_request_interrupts. */
  void (*count)(void *context, unsigned counter, uint64_t amount);
  void (*requests)(void *context, uint32_t hart, uint64_t lines, uint64_t cycle);
};

enum { RVP_BATCH = 128, RVP_MOST_FORMATS = 16 };

/* What is known of an input beforehand. Each member may be zero, and all outlive the reading. */
struct rvp_trace_givens {
  const struct rvp_image *image;
  const struct rvp_layout *columns;     /* --columns */
  uint64_t clock_period;                /* --clock-period, as rvp_take_time gives it. */
  const struct rvp_wave_request *waves; /* --scope and --signals */
};

/* One input being read. */
struct rvp_reading {
  const struct rvp_trace_format *format; /* NULL until it is recognised. */
  void *state; /* The format's own: `state_size` bytes, zeroed at first. */
  struct rvp_trace_givens given;
  struct rvp_sink sink;
  unsigned xlen;       /* Of the ELF; 0 without one. */
  uint64_t line;       /* The current line's number, from 1. */
  bool lacks_line_end; /* The input ends in this line, so it may be cut. */
  uint32_t next_flags; /* Are added to the next record. */
  bool stopped;        /* The sink wants no more, or the input is refused. */
  bool has_records;    /* The sink has had one. */
  bool has_clock_phase;
  uint64_t clock_phase;

  uint64_t damaged_lines, first_damaged_line;
  uint64_t unknown_valids, unknown_pcs; /* For rvp_rvfi_warn_of_unknown. */
  bool is_cut;                          /* The format shows that its writer did not finish. */
  const char *caveat;       /* A warning about this input, or NULL. It may lie in the state. */
  const char *hint;         /* Advice on an input whose profile is right, or NULL. Likewise. */
  struct rvp_error refusal; /* Why the reader has given up, or "". */

  /* During `read_fast`, which passes no text on, records go to the sink in batches. */
  bool is_batching;
  size_t batched;
  struct rvprof_record batch[RVP_BATCH];
};

enum rvp_likeness {
  RVP_UNLIKE,
  RVP_FAINT,    /* It fits, but only a certain line after it can choose this format. */
  RVP_POSSIBLE, /* Another format, or a program's output, could look like this too. */
  RVP_CERTAIN
};

struct rvp_trace_format {
  const char *name; /* For --format. */
  const char *description;
  const char *example; /* A typical line, or NULL. A refusal shows the nearest. */
  size_t state_size;
  bool owns_blank_lines; /* Otherwise they pass through, as a program's output. */

  /* The first certain line decides the format. If none comes within 64 lines of the first possible
   * one, the format with the most possible lines wins, and of those the first in the table. Either
   * way, `read` then gets those lines too. */
  enum rvp_likeness (*recognise)(const struct rvp_trace_format *format, struct rvp_text line);

  /* Optional. Whether a line is certain, given the one before it. */
  bool (*recognise_pair)(const struct rvp_trace_format *format, struct rvp_text previous,
                         struct rvp_text line);

  /* Optional. A format whose log starts like this one's. It takes over at a line that is certain
   * for it, unless the user has named this one. */
  const struct rvp_trace_format *variant;

  /* Optional. Sees the next 64 lines before `read` does, again and again until it returns true. */
  bool (*survey)(struct rvp_reading *reading, struct rvp_text lines);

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

/* Hands the sink what `rvp_emit` has batched. */
void rvp_send_batch(struct rvp_reading *reading);

/* Sends a record on. It sets `size`, and on RV32 drops the upper halves of `pc` and `rd_value`. */
static inline void rvp_emit(struct rvp_reading *reading, const struct rvprof_record *record) {
  struct rvprof_record *sent = &reading->batch[reading->batched++];
  *sent = *record;
  sent->size = sizeof *sent;
  sent->flags |= reading->next_flags;
  reading->next_flags = 0;
  if (reading->xlen == 32) {
    sent->pc &= UINT32_MAX;
    sent->rd_value &= UINT32_MAX;
  }
  if (!reading->is_batching || reading->batched == RVP_BATCH) rvp_send_batch(reading);
}

/* Sends records on as they are, without `next_flags`. */
void rvp_emit_all(struct rvp_reading *reading, const struct rvprof_record *records, size_t count);

/* These two follow the records that have been emitted. */
void rvp_emit_count(struct rvp_reading *reading, unsigned counter, uint64_t amount);
void rvp_emit_requests(struct rvp_reading *reading, uint32_t hart, uint64_t lines, uint64_t cycle);

/* Counts the current line for the warning about damaged lines. The reader still says what became of
 * its instruction, with a RVPROF_DAMAGED record or with RVPROF_AFTER_GAP in `next_flags`. */
void rvp_note_damage(struct rvp_reading *reading);

/* Stops the reading for good. The run fails with this message, behind the input's name. */
#define rvp_refuse(reading, ...)                                                                   \
  ((reading)->stopped = true, rvp_error_set(&(reading)->refusal, __VA_ARGS__))

/* The ELF's instruction at an address, or 0. */
uint32_t rvp_word_at(const struct rvp_reading *reading, uint64_t pc);

/* Gives a record the cycle of a time from rvp_take_time, if the clock's period is known. */
void rvp_date(struct rvp_reading *reading, struct rvprof_record *record, uint64_t time);

/* The formats in turn, then NULL. */
const struct rvp_trace_format *rvp_trace_format_at(size_t index);
const struct rvp_trace_format *rvp_trace_format_find(const char *name);
