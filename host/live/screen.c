#include "live/screen.h"

#include "support/array.h"
#include "support/printable.h"

enum {
  MOST_HELD = 4 << 20,
  TEXT_BYTES_PER_STRAY = 32, /* Bytes count as text if no more than one in so many is not. */
  TELLING_LENGTH = 16        /* A line of trace that is this long does not arise by chance. */
};

/* A terminator follows what is held. */
static char held[MOST_HELD + 1];

#define SIGNATURE(offset, bytes) offset, sizeof(bytes) - 1, bytes
#define AS_A_FILE "; give --input the file itself, since fst2vcd must seek in it"
#define AS_UTF_8 "; convert it with iconv -t UTF-8 -f "

static const struct kind {
  size_t offset, length;
  const char *signature, *description;
  bool is_certain; /* No program prints this by chance, and lines of trace may lie inside. */
} kinds[] = {
    {SIGNATURE(0, "\177ELF"), "an ELF file; give the firmware as an argument, not as the input",
     true},
    {SIGNATURE(0, "PK\3\4"), "a zip archive; pipe the trace in with unzip -p", true},
    {SIGNATURE(257, "ustar\0"), "a tar archive; pipe the trace in with tar -xOf", true},
    {SIGNATURE(257, "ustar  \0"), "a tar archive; pipe the trace in with tar -xOf", true},
    {SIGNATURE(0, "7z\xbc\xaf\x27\x1c"), "a 7-Zip archive; pipe the trace in with 7z x -so", true},
    {SIGNATURE(0, "\x04\x22\x4d\x18"), "an lz4 file; pipe it in with lz4 -dc", true},
    {SIGNATURE(0, "!<arch>\n"), "an ar archive", true},
    {SIGNATURE(0, "%PDF-"), "a PDF document", true},
    {SIGNATURE(0, "\0\0\0\0\0\0\0\1\x49"), "an FST waveform" AS_A_FILE, true},
    {SIGNATURE(0, "\xfe\0\0\0"), "an FST waveform" AS_A_FILE, false},
    {SIGNATURE(0, "BZh"), "a bzip2 file; pipe it in with bzip2 -dc", false},
    {SIGNATURE(0, "\x5d\0\0"), "an lzma file; pipe it in with xz -dc", false},
    {SIGNATURE(0, "\x1f\x8b"), "a gzip file inside another, or a damaged one", false},
    {SIGNATURE(0, "\x28\xb5\x2f\xfd"), "a zstd file inside another", false},
    {SIGNATURE(0, "\3757zXZ"), "an xz file inside another", false},
    {SIGNATURE(0, "\x89PNG"), "a PNG image", false},
    {SIGNATURE(0, "\xff\xfe\0\0"), "UTF-32 text" AS_UTF_8 "UTF-32", false},
    {SIGNATURE(0, "\0\0\xfe\xff"), "UTF-32 text" AS_UTF_8 "UTF-32", false},
    {SIGNATURE(0, "\xff\xfe"), "UTF-16 text" AS_UTF_8 "UTF-16", false},
    {SIGNATURE(0, "\xfe\xff"), "UTF-16 text" AS_UTF_8 "UTF-16", false},
};

static const struct kind *find_kind(const struct rvp_screen *screen) {
  for (const struct kind *kind = kinds; kind < kinds + RVP_LENGTH(kinds); kind++)
    if (!screen->passed_text && kind->offset + kind->length <= screen->held &&
        memcmp(held + kind->offset, kind->signature, kind->length) == 0)
      return kind;
  return NULL;
}

/* Whether the bytes from `first` on are zero and not zero in turn, as ASCII is in UTF-16. */
static bool alternates(size_t first, size_t length) {
  enum { ENOUGH = 16 };
  for (size_t i = 0; i < ENOUGH; i++)
    if (i >= length || !held[i] != (i % 2 == first)) return false;
  return true;
}

static const char *describe(const struct rvp_screen *screen) {
  const struct kind *kind = find_kind(screen);
  if (kind) return kind->description;
  if (alternates(1, screen->held)) return "UTF-16 text" AS_UTF_8 "UTF-16LE";
  if (alternates(0, screen->held)) return "UTF-16 text" AS_UTF_8 "UTF-16BE";
  return "binary data";
}

/* Counts the bytes that are neither UTF-8 nor one of a terminal's usual controls. */
static size_t count_strays(struct rvp_text text) {
  size_t strays = 0;
  while (text.at < text.end) {
    size_t length = rvp_printable_length(text.at);
    strays += !length && !(*text.at && strchr("\a\b\t\n\f\r\033", *text.at));
    text.at += length ? length : 1;
  }
  return strays;
}

static bool could_be_trace(struct rvp_text line) {
  if (line.at == line.end || rvp_text_length(line) > RVP_LONGEST_LINE) return false;
  const struct rvp_trace_format *format;
  for (size_t i = 0; (format = rvp_trace_format_at(i)); i++)
    if (format->recognise(format, line) != RVP_UNLIKE) return true;
  return false;
}

static bool is_text(struct rvp_text text) {
  return count_strays(text) <= rvp_text_length(text) / TEXT_BYTES_PER_STRAY;
}

static void search_line(struct rvp_screen *screen, const char *end) {
  struct rvp_text line = rvp_text_trimmed((struct rvp_text){held + screen->searched, end});
  screen->searched = (size_t)(end - held);
  bool fits = is_text(line) && could_be_trace(line);
  if (fits && (screen->previous_line_fits || rvp_text_length(line) >= TELLING_LENGTH))
    screen->saw_trace = true;
  screen->previous_line_fits = fits;
}

static void pass_held(struct rvp_screen *screen, struct rvp_trace *trace) {
  rvp_trace_feed(trace, (struct rvp_text){held, held + screen->held});
  screen->passed_text = true;
  screen->held = screen->searched = 0;
}

const char *rvp_screen_feed(struct rvp_screen *screen, struct rvp_text bytes,
                            struct rvp_trace *trace) {
  size_t length = rvp_text_length(bytes);
  if (screen->saw_trace) rvp_trace_feed(trace, bytes);
  if (screen->saw_trace || !length) return NULL;
  if (length > MOST_HELD - screen->held) {
    if (!is_text((struct rvp_text){held, held + screen->held})) return describe(screen);
    pass_held(screen, trace);
  }

  bool was_holding = screen->held;
  const char *fresh = memcpy(held + screen->held, bytes.at, length), *end = fresh + length;
  screen->held += length;
  held[screen->held] = '\0';
  const struct kind *kind = find_kind(screen);
  if (kind && kind->is_certain) return kind->description;
  while (!screen->saw_trace && (fresh = memchr(fresh, '\n', (size_t)(end - fresh))))
    search_line(screen, ++fresh);
  if (screen->saw_trace || (!was_holding && is_text((struct rvp_text){held, end})))
    pass_held(screen, trace);
  return NULL;
}

const char *rvp_screen_finish(struct rvp_screen *screen, struct rvp_trace *trace) {
  if (!screen->held) return NULL;
  search_line(screen, held + screen->held);
  if (!screen->saw_trace && !is_text((struct rvp_text){held, held + screen->held}))
    return describe(screen);
  pass_held(screen, trace);
  return NULL;
}
