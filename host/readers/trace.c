#include "readers/trace.h"

#include <stdlib.h>

#include "readers/descriptions.h"
#include "readers/prefix.h"

enum { LINES_TO_DECIDE = 64, SAMPLE = 1 << 14, LONGEST_SAMPLED = 256 };

/* Lines that wait until their format is known. */
struct undecided {
  unsigned lines, filled_lines;
  unsigned possible[RVP_MOST_FORMATS];
  size_t length;
  struct rvp_text latest; /* The last line in `text` that is not blank, trimmed. */
  char text[2 * RVP_LONGEST_LINE + 2];
};

struct rvp_trace {
  struct rvp_trace_options options;
  struct rvp_reading reading;
  bool is_surveyed;
  struct rvp_prefixes prefixes;
  uint64_t long_lines, first_long_line;
  char first_line[120];
  bool ends_lines_with_cr;

  size_t sample_length;
  char sample[SAMPLE]; /* The latest lines, while there is no record. */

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
  trace->reading = (struct rvp_reading){.format = options->format,
                                        .state = state,
                                        .given = options->given,
                                        .sink = options->sink,
                                        .xlen = options->xlen};
  if (options->echo) trace->reading.sink.text = drop_text;
  return trace;
}

void rvp_trace_free(struct rvp_trace *trace) {
  if (trace) free(trace->reading.state);
  free(trace);
}

static void sample_line(struct rvp_trace *trace, struct rvp_text text) {
  size_t length = rvp_text_length(text);
  if (length > LONGEST_SAMPLED) length = LONGEST_SAMPLED;
  if (trace->sample_length + length >= SAMPLE) {
    struct rvp_text kept = {trace->sample + SAMPLE / 2, trace->sample + trace->sample_length};
    rvp_take_line(&kept);
    trace->sample_length = rvp_text_length(kept);
    memmove(trace->sample, kept.at, trace->sample_length);
  }
  memcpy(trace->sample + trace->sample_length, text.at, length);
  trace->sample_length += length;
  trace->sample[trace->sample_length++] = '\n';
}

static const char *read_text(struct rvp_trace *trace, struct rvp_text text) {
  struct rvp_reading *reading = &trace->reading;
  if (!reading->has_records) sample_line(trace, text);
  if (!reading->format) return NULL;
  const struct rvp_trace_format *variant = reading->format->variant;
  if (variant && !trace->options.format && variant->recognise(variant, text) == RVP_CERTAIN) {
    if (reading->format->finish) reading->format->finish(reading);
    reading->format = variant;
    memset(reading->state, 0, variant->state_size);
  }
  return reading->format->read(reading, text);
}

/* Lines keep their line ends up to here, so that output passes through unchanged. */
static void read_line(struct rvp_trace *trace, struct rvp_text line) {
  struct rvp_reading *reading = &trace->reading;
  if (reading->stopped) return;
  reading->line++;
  reading->lacks_line_end = line.end[-1] != '\n';
  struct rvp_text text = rvp_text_trimmed(line);
  if (reading->line == 1) rvp_take(&text, "\xef\xbb\xbf");
  const char *start = text.at < text.end ? read_text(trace, text) : NULL;
  if (text.at == text.end && reading->format && reading->format->owns_blank_lines) start = text.at;

  const struct rvp_sink *sink = &trace->options.sink;
  if (start && !trace->options.echo) {
    rvp_prefixes_add(&trace->prefixes, (struct rvp_text){text.at, start}, sink);
  } else {
    rvp_prefixes_flush(&trace->prefixes, sink);
    sink->text(sink->context, line);
  }
}

static bool is_settled(const struct rvp_trace *trace) {
  return trace->reading.format && (!trace->reading.format->survey || trace->is_surveyed);
}

/* A format must fit at least half of the lines. Without one, they were just output. */
static void decide(struct rvp_trace *trace) {
  struct undecided *undecided = &trace->undecided;
  struct rvp_reading *reading = &trace->reading;
  if (!undecided->lines) return;
  size_t best = 0;
  for (size_t i = 1; i < RVP_MOST_FORMATS; i++)
    if (undecided->possible[i] > undecided->possible[best]) best = i;
  if (!reading->format && 2 * undecided->possible[best] >= undecided->filled_lines)
    reading->format = rvp_trace_format_at(best);

  struct rvp_text rest = {undecided->text, undecided->text + undecided->length}, lines = rest;
  rvp_take(&lines, "\xef\xbb\xbf");
  if (reading->format && !is_settled(trace))
    trace->is_surveyed = reading->format->survey(reading, lines);
  while (rest.at < rest.end) read_line(trace, rvp_take_line(&rest));
  memset(undecided, 0, offsetof(struct undecided, text));
}

/* Counts the line's votes, and takes a format that is certain. False if it is like none. */
static bool recognise(struct rvp_trace *trace, struct rvp_text text) {
  struct undecided *undecided = &trace->undecided;
  const char *why_unreadable = rvp_why_unreadable(text);
  if (why_unreadable) rvp_refuse(&trace->reading, "%s", why_unreadable);
  bool is_alike = false;
  for (size_t i = 0; !trace->reading.format && rvp_trace_format_at(i); i++) {
    const struct rvp_trace_format *format = rvp_trace_format_at(i);
    enum rvp_likeness likeness = format->recognise(format, text);
    if (likeness == RVP_CERTAIN || (undecided->lines && format->recognise_pair &&
                                    format->recognise_pair(format, undecided->latest, text)))
      trace->reading.format = format;
    undecided->possible[i] += likeness == RVP_POSSIBLE;
    is_alike |= likeness != RVP_UNLIKE;
  }
  return is_alike;
}

static void hold_line(struct rvp_trace *trace, struct rvp_text line) {
  struct undecided *undecided = &trace->undecided;
  struct rvp_text text = rvp_text_trimmed(line);
  rvp_take(&text, "\xef\xbb\xbf");
  bool is_alike = text.at < text.end && (trace->reading.format || recognise(trace, text));
  if (!undecided->lines && !is_alike) {
    read_line(trace, line);
    return;
  }
  const char *copy = memcpy(undecided->text + undecided->length, line.at, rvp_text_length(line));
  if (text.at < text.end) undecided->latest = (struct rvp_text){copy, copy + (text.end - line.at)};
  undecided->length += rvp_text_length(line);
  undecided->filled_lines += text.at < text.end;
  /* A possible line at the very end may be the first of a pair, so it gets one more. */
  if (++undecided->lines >= (unsigned)LINES_TO_DECIDE + is_alike || is_settled(trace) ||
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
  if (is_settled(trace))
    read_line(trace, line);
  else
    hold_line(trace, line);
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
  if (!is_settled(trace) || !trace->reading.format->read_fast || trace->partial_length ||
      !trace->first_line[0] || trace->options.line_by_line || trace->options.echo ||
      trace->prefixes.run)
    return bytes.at;
  trace->reading.is_batching = true;
  const char *rest = trace->reading.format->read_fast(&trace->reading, bytes);
  trace->reading.is_batching = false;
  rvp_send_batch(&trace->reading);
  return rest;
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
  if (trace->reading.format && trace->reading.format->finish && !trace->reading.stopped)
    trace->reading.format->finish(&trace->reading);
  rvp_prefixes_flush(&trace->prefixes, &trace->options.sink);
}

struct rvp_trace_summary rvp_trace_summary(const struct rvp_trace *trace) {
  return (struct rvp_trace_summary){
      .format = trace->reading.format,
      .first_line = trace->first_line,
      .damaged_lines = trace->reading.damaged_lines,
      .first_damaged_line = trace->reading.first_damaged_line,
      .long_lines = trace->long_lines,
      .first_long_line = trace->first_long_line,
      .unknown_valids = trace->reading.unknown_valids,
      .unknown_pcs = trace->reading.unknown_pcs,
      .is_cut = trace->reading.is_cut,
      .ends_lines_with_cr = trace->ends_lines_with_cr,
      .caveat = trace->reading.caveat,
      .hint = trace->reading.hint,
      .refusal = *trace->reading.refusal.text ? trace->reading.refusal.text : NULL,
      .sample = {trace->sample, trace->sample + trace->sample_length},
  };
}
