/* Turns the bytes of a trace, in pieces of any size, into records and other text. Its memory is
 * fixed when it is made. */
#pragma once
#include "readers/reader.h"

enum { RVP_LONGEST_LINE = 1 << 20 };

struct rvp_trace_options {
  const struct rvp_trace_format *format; /* NULL: recognise it. */
  struct rvp_sink sink;
  struct rvp_trace_givens given;
  unsigned xlen;     /* Of the ELF, or 0. */
  bool echo;         /* Each line goes to the sink as text, after its records. */
  bool line_by_line; /* Never use a format's `read_fast`. */
};

/* What the user should know about the input so far. */
struct rvp_trace_summary {
  const struct rvp_trace_format *format; /* NULL while none is recognised. */
  const char *first_line;                /* Its start; "" while all were blank. */
  uint64_t damaged_lines, first_damaged_line;
  uint64_t long_lines, first_long_line;
  uint64_t unknown_valids, unknown_pcs;
  bool is_cut;
  bool ends_lines_with_cr;             /* Alone, so nothing was read. */
  const char *caveat, *hint, *refusal; /* As in the reading, or NULL. */
  struct rvp_text sample;              /* The last lines before the first record, shortened. */
};

struct rvp_trace;

/* NULL without memory. */
struct rvp_trace *rvp_trace_new(const struct rvp_trace_options *options);
void rvp_trace_free(struct rvp_trace *trace);

void rvp_trace_feed(struct rvp_trace *trace, struct rvp_text bytes);

/* Reads whatever still waits. That includes a last line with no line end, unless the input was
 * `abandoned` there. */
void rvp_trace_finish(struct rvp_trace *trace, bool abandoned);

/* Its texts last as long as the trace. */
struct rvp_trace_summary rvp_trace_summary(const struct rvp_trace *trace);
