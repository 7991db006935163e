#include "readers/trace.h"

#include <stdlib.h>

#include "readers/prefix.h"

enum { MOST_FORMATS = 16, LINES_TO_DECIDE = 64 };

/* Lines that wait until their format is known. */
struct undecided {
  unsigned lines, filled_lines;
  unsigned possible[MOST_FORMATS];
  size_t length;
  struct rvp_text latest; /* The last line in `text` that is not blank, trimmed. */
  char text[2 * RVP_LONGEST_LINE + 2];
};

struct rvp_trace {
  struct rvp_trace_options options;
  const struct rvp_trace_format *format;
  struct rvp_reading reading;
  struct rvp_prefixes prefixes;
  uint64_t long_lines, first_long_line;
  char first_line[120];
  bool ends_lines_with_cr;

  struct undecided undecided;
  size_t partial_length; /* Of the line whose end is still to come. It may exceed the buffer. */
  char partial[RVP_LONGEST_LINE + 1];
};

static void drop_text(void *context, struct rvp_text text) { (void)context, (void)text; }

struct rvp_trace *rvp_trace_new(const struct rvp_trace_options *options) {
  size_t state_size = options->format ? options->format->state_size : 1;
  for (size_t i = 0; !options->format && rvp_trace_format_at(i); i++)
    if (rvp_trace_format_at(i)->state_size > state_size)
      state_size = rvp_trace_format_at(i)->state_size;
  struct rvp_trace *trace = calloc(1, sizeof *trace);
  void *state = calloc(1, state_size ? state_size : 1);
  if (!trace || !state) {
    free(trace);
    free(state);
    return NULL;
  }
  trace->options = *options;
  trace->format = options->format;
  trace->reading =
      (struct rvp_reading){.state = state, .sink = options->sink, .xlen = options->xlen};
  if (options->echo) trace->reading.sink.text = drop_text;
  return trace;
}

void rvp_trace_free(struct rvp_trace *trace) {
  if (trace) free(trace->reading.state);
  free(trace);
}

/* Lines keep their line ends up to here, so that output passes through unchanged. */
static void read_line(struct rvp_trace *trace, struct rvp_text line) {
  struct rvp_reading *reading = &trace->reading;
  if (reading->stopped) return;
  reading->line++;
  reading->lacks_line_end = line.end[-1] != '\n';
  struct rvp_text text = rvp_text_trimmed(line);
  if (reading->line == 1) rvp_take(&text, "\xef\xbb\xbf");
  const char *start =
      trace->format && text.at < text.end ? trace->format->read(reading, text) : NULL;

  const struct rvp_sink *sink = &trace->options.sink;
  if (start && !trace->options.echo) {
    rvp_prefixes_add(&trace->prefixes, (struct rvp_text){text.at, start}, sink);
  } else {
    rvp_prefixes_flush(&trace->prefixes, sink);
    sink->text(sink->context, line);
  }
}

/* A format must fit at least half of the lines. Without one, they were just output. */
static void decide(struct rvp_trace *trace) {
  struct undecided *undecided = &trace->undecided;
  size_t best = 0;
  for (size_t i = 1; i < MOST_FORMATS; i++)
    if (undecided->possible[i] > undecided->possible[best]) best = i;
  if (!trace->format && undecided->lines &&
      2 * undecided->possible[best] >= undecided->filled_lines)
    trace->format = rvp_trace_format_at(best);

  struct rvp_text rest = {undecided->text, undecided->text + undecided->length};
  while (rest.at < rest.end) {
    const char *newline = memchr(rest.at, '\n', rvp_text_length(rest));
    const char *end = newline ? newline + 1 : rest.end;
    read_line(trace, (struct rvp_text){rest.at, end});
    rest.at = end;
  }
  memset(undecided, 0, offsetof(struct undecided, text));
}

static void recognise_line(struct rvp_trace *trace, struct rvp_text line) {
  struct undecided *undecided = &trace->undecided;
  struct rvp_text text = rvp_text_trimmed(line);
  rvp_take(&text, "\xef\xbb\xbf");
  bool possible = false;
  for (size_t i = 0; text.at < text.end && i < MOST_FORMATS && rvp_trace_format_at(i); i++) {
    const struct rvp_trace_format *format = rvp_trace_format_at(i);
    enum rvp_likeness likeness = format->recognise(text);
    if (likeness == RVP_POSSIBLE && undecided->lines && format->recognise_pair &&
        format->recognise_pair(undecided->latest, text))
      likeness = RVP_CERTAIN;
    if (likeness == RVP_CERTAIN && !trace->format) trace->format = format;
    undecided->possible[i] += likeness == RVP_POSSIBLE;
    possible |= likeness == RVP_POSSIBLE;
  }
  if (!undecided->lines && !possible) {
    read_line(trace, line);
    return;
  }
  const char *copy = memcpy(undecided->text + undecided->length, line.at, rvp_text_length(line));
  if (text.at < text.end) undecided->latest = (struct rvp_text){copy, copy + (text.end - line.at)};
  undecided->length += rvp_text_length(line);
  undecided->filled_lines += text.at < text.end;
  /* A possible line at the very end may be the first of a pair, so it gets one more. */
  if (++undecided->lines >= (unsigned)LINES_TO_DECIDE + possible || trace->format ||
      undecided->length > RVP_LONGEST_LINE)
    decide(trace);
}

static void note_first_line(struct rvp_trace *trace, struct rvp_text line) {
  size_t length = rvp_text_length(rvp_text_trimmed(line));
  if (length >= sizeof trace->first_line) length = sizeof trace->first_line - 1;
  memcpy(trace->first_line, line.at, length);
  for (size_t i = 0; i < length; i++)
    if (!trace->first_line[i]) trace->first_line[i] = '.';
}

static void take_line(struct rvp_trace *trace, struct rvp_text line) {
  if (!trace->first_line[0]) note_first_line(trace, line);
  if (trace->format)
    read_line(trace, line);
  else
    recognise_line(trace, line);
}

static void take_partial(struct rvp_trace *trace) {
  if (trace->partial_length <= sizeof trace->partial) {
    take_line(trace, (struct rvp_text){trace->partial, trace->partial + trace->partial_length});
  } else {
    decide(trace);
    trace->reading.line++;
    if (!trace->long_lines++) trace->first_long_line = trace->reading.line;
    trace->reading.next_flags |= RVPROF_AFTER_GAP;
  }
  trace->partial_length = 0;
}

static void add_to_partial(struct rvp_trace *trace, struct rvp_text piece) {
  size_t length = rvp_text_length(piece);
  if (trace->partial_length + length <= sizeof trace->partial) {
    memcpy(trace->partial + trace->partial_length, piece.at, length);
    trace->partial_length += length;
  } else {
    trace->partial_length = sizeof trace->partial + 1;
  }
}

static const char *read_fast(struct rvp_trace *trace, struct rvp_text bytes) {
  if (!trace->format || !trace->format->read_fast || trace->partial_length ||
      trace->options.line_by_line || trace->options.echo || trace->prefixes.run)
    return bytes.at;
  return trace->format->read_fast(&trace->reading, bytes);
}

void rvp_trace_feed(struct rvp_trace *trace, struct rvp_text bytes) {
  while (!trace->reading.stopped && (bytes.at = read_fast(trace, bytes)) < bytes.end) {
    const char *newline = memchr(bytes.at, '\n', rvp_text_length(bytes));
    struct rvp_text piece = {bytes.at, newline ? newline + 1 : bytes.end};
    bytes.at = piece.end;
    if (newline && !trace->partial_length && rvp_text_length(piece) <= sizeof trace->partial) {
      take_line(trace, piece);
    } else {
      add_to_partial(trace, piece);
      if (newline) take_partial(trace);
    }
  }
}

/* Read as the one line that it is, such a file would pass for a trace of one instruction. */
static bool is_one_line_with_crs(const struct rvp_trace *trace) {
  size_t length = trace->partial_length;
  if (length > sizeof trace->partial) length = sizeof trace->partial;
  struct rvp_text text =
      rvp_text_trimmed((struct rvp_text){trace->partial, trace->partial + length});
  return !trace->first_line[0] && rvp_text_find(text, "\r");
}

void rvp_trace_finish(struct rvp_trace *trace, bool abandoned) {
  trace->ends_lines_with_cr = is_one_line_with_crs(trace);
  if (trace->partial_length && !abandoned && !trace->ends_lines_with_cr) take_partial(trace);
  decide(trace);
  if (trace->format && trace->format->finish && !trace->reading.stopped)
    trace->format->finish(&trace->reading);
  rvp_prefixes_flush(&trace->prefixes, &trace->options.sink);
}

struct rvp_trace_summary rvp_trace_summary(const struct rvp_trace *trace) {
  return (struct rvp_trace_summary){
      .format = trace->format,
      .first_line = trace->first_line,
      .damaged_lines = trace->reading.damaged_lines,
      .first_damaged_line = trace->reading.first_damaged_line,
      .long_lines = trace->long_lines,
      .first_long_line = trace->first_long_line,
      .ends_lines_with_cr = trace->ends_lines_with_cr,
      .caveat = trace->reading.caveat,
  };
}
