#include "helpers/transcript.h"

#include <stdlib.h>

#include "readers/nearest.h"

static void *resized(void *memory, size_t size) {
  void *moved = realloc(memory, size);
  if (!moved) abort();
  return moved;
}

static bool keep_records(void *context, const struct rvprof_record *records, size_t count) {
  struct transcript *transcript = context;
  if (count > transcript->largest_batch) transcript->largest_batch = count;
  for (size_t i = 0; i < count && transcript->record_count < TRANSCRIPT_RECORDS; i++) {
    size_t held = transcript->record_count++;
    if ((held & (held - 1)) == 0)
      transcript->records = resized(transcript->records, (2 * held + 1) * sizeof *records);
    transcript->records[held] = records[i];
  }
  return transcript->record_count < TRANSCRIPT_RECORDS;
}

static void keep_text(void *context, struct rvp_text text) {
  struct transcript *transcript = context;
  size_t length = rvp_text_length(text);
  transcript->text = resized(transcript->text, transcript->text_length + length + 1);
  memcpy(transcript->text + transcript->text_length, text.at, length);
  transcript->text_length += length;
  transcript->text[transcript->text_length] = '\0';
}

struct transcript transcribe(struct rvp_trace_options options, const void *bytes, size_t length,
                             size_t first, size_t piece) {
  struct transcript transcript = {.text = strdup("")};
  options.sink =
      (struct rvp_sink){.records = keep_records, .text = keep_text, .context = &transcript};
  struct rvp_trace *trace = rvp_trace_new(&options);
  if (!trace || !transcript.text) abort();
  for (size_t done = 0, size = first ? first : piece; done < length; done += size, size = piece) {
    if (size > length - done) size = length - done;
    char *copy = memcpy(resized(NULL, size), (const char *)bytes + done, size);
    rvp_trace_feed(trace, (struct rvp_text){copy, copy + size});
    free(copy);
  }
  rvp_trace_finish(trace, false);
  transcript.summary = rvp_trace_summary(trace);
  struct rvp_error advice = {""}; /* Only so that the sanitizers see it made. */
  if (!transcript.record_count)
    rvp_name_nearest(&advice, transcript.summary.sample, transcript.summary.format, NULL);
  rvp_trace_free(trace);
  return transcript;
}

static struct rvp_trace_options options_for(const char *format, unsigned xlen) {
  struct rvp_trace_options options = {.format = format ? rvp_trace_format_find(format) : NULL,
                                      .xlen = xlen};
  if (format && !options.format) abort();
  return options;
}

struct transcript transcribe_text(const char *format, unsigned xlen, const char *text) {
  return transcribe(options_for(format, xlen), text, strlen(text), 0, SIZE_MAX);
}

bool transcripts_agree(const struct transcript *a, const struct transcript *b) {
  return a->record_count == b->record_count && a->text_length == b->text_length &&
         (!a->record_count ||
          memcmp(a->records, b->records, a->record_count * sizeof *a->records) == 0) &&
         memcmp(a->text, b->text, a->text_length) == 0 && a->summary.format == b->summary.format &&
         a->summary.damaged_lines == b->summary.damaged_lines &&
         a->summary.first_damaged_line == b->summary.first_damaged_line &&
         a->summary.long_lines == b->summary.long_lines &&
         !a->summary.refusal == !b->summary.refusal;
}

void transcript_free(struct transcript *transcript) {
  free(transcript->records);
  free(transcript->text);
}

void fuzz_format(const char *format, const uint8_t *bytes, size_t length) {
  struct rvp_trace_options options = options_for(format, 32 * (unsigned)(length % 3));
  struct transcript fast = transcribe(options, bytes, length, length % 61, length / 2 + 1);
  options.line_by_line = true;
  struct transcript plain = transcribe(options, bytes, length, 0, SIZE_MAX);
  if (!transcripts_agree(&fast, &plain)) abort();
  transcript_free(&fast);
  transcript_free(&plain);
}
