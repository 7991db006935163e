/* The fast path of the formats that print an instruction alike each time, but for a few numbers.
 * A line is parsed once and kept as a pattern. Later lines are compared with it by vector
 * instructions, and only their register value and cycle are converted. */
#pragma once
#include "readers/reader.h"

/* What a format says of a line. It must hold, whatever the reader's state, for every line that
 * differs from this one only in the digits named here. Each text may be empty. */
struct rvp_line_facts {
  struct rvprof_record record;
  uint16_t note;           /* The format's own. It comes back with each such line. */
  const char *key;         /* The 24 bytes from here tell most instructions apart. */
  struct rvp_text time;    /* Its decimal digits may be any hexadecimal ones. */
  struct rvp_text numbers; /* So may the digits after each "0x" in it. */
  struct rvp_text value;   /* In `numbers`, the digits of `record.rd_value`. */
  struct rvp_text cycle;   /* In `time`, those of `record.cycle`. They stay decimal. */
};

/* Parses a line, as `read` would get it, with no effect. False leaves the line to `read`. */
typedef bool rvp_describe_line(const struct rvp_reading *reading, struct rvp_text line,
                               struct rvp_line_facts *facts);

enum { RVP_CACHED_LINE = 192, RVP_CACHED_LINES = 1 << 15, RVP_CACHE_WAYS = 4 };

/* Where a number stands in a line. */
struct rvp_cached_number {
  int8_t
      digits[16]; /* The offset of each from `start`, the lowest digit first; negative if none. */
  uint8_t start;
};

struct rvp_cached_line {
  struct rvprof_record record;
  struct rvp_cached_number value, cycle;
  uint16_t length; /* With the line end. 0: the entry is empty. */
  uint16_t note;
  bool starts_plain;             /* The first 32 bytes of `pattern` hold no marker. */
  struct rvp_cached_line *next;  /* The entry that followed this one last time. */
  char pattern[RVP_CACHED_LINE]; /* The line, with a marker for each digit that may vary. */
};

/* Zeroed, it is empty, and its pages are touched only as it fills. When it is full, a new line
 * replaces the oldest. An index is only a guess that `pattern` decides, so it may be stale. */
struct rvp_line_cache {
  struct rvp_cached_line *latest; /* That of the latest line taken. */
  uint16_t newest;                /* The entry that was filled last. */
  uint16_t key_start;
  uint16_t by_key[RVP_CACHED_LINES / 2][RVP_CACHE_WAYS]; /* The newest first. */
  struct rvp_cached_line lines[RVP_CACHED_LINES];
};

struct rvp_known_lines {
  size_t count;
  uint16_t notes[RVP_BATCH];
  struct rvprof_record records[RVP_BATCH]; /* Ready for the sink. */
};

/* Takes whole lines off the front of `text`, and counts them in `reading->line`. False if it took
 * none, as always once the reading has stopped, and on a host without AVX2. */
bool rvp_line_cache_take(struct rvp_line_cache *cache, struct rvp_reading *reading,
                         rvp_describe_line *describe, struct rvp_text *text,
                         struct rvp_known_lines *lines);
