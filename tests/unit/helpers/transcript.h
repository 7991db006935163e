/* Runs bytes through the trace reader and keeps all that comes out. */
#pragma once
#include "readers/trace.h"

/* A transcript stops the reader here, since one line can stand for any number of records. */
enum { TRANSCRIPT_RECORDS = 1 << 14 };

struct transcript {
  struct rvprof_record *records;
  size_t record_count;
  size_t largest_batch;
  char *text; /* What passed through, with a terminator. */
  size_t text_length;
  struct rvp_trace_summary summary; /* Its texts are gone, so only test them for NULL. */
};

/* Feeds `first` bytes, then the rest in pieces of `piece`, each from an allocation of its own size.
 * The sink in `options` is ignored. It aborts without memory. */
struct transcript transcribe(struct rvp_trace_options options, const void *bytes, size_t length,
                             size_t first, size_t piece);

/* The same, in one piece. `format` is a name, or NULL to recognise it. */
struct transcript transcribe_text(const char *format, unsigned xlen, const char *text);

bool transcripts_agree(const struct transcript *a, const struct transcript *b);
void transcript_free(struct transcript *transcript);

/* For fuzz targets: aborts unless the bytes read the same line by line in one piece, as by the
 * fastest path in several. */
void fuzz_format(const char *format, const uint8_t *bytes, size_t length);
