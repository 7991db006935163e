#include "readers/line_cache.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "support/array.h"

#define AVX2 __attribute__((target("avx2")))

/* The markers in a pattern, which is otherwise ASCII. */
enum { ANY_DIGIT = 0x80, PAST_THE_END = 0xff };

enum {
  VECTOR = 32,
  MOST_DIGITS = 16,
  KEY_WORDS = 3,
  PREFETCH_DISTANCE = 2048, /* A mapped file is not yet in the processor's caches. */
  /* Loads run past a line's end, so the last lines of a text are left to the portable path. */
  READ_AHEAD = RVP_CACHED_LINE + VECTOR
};

static uint16_t *ways_of(struct rvp_line_cache *cache, const char *line) {
  uint64_t key[KEY_WORDS], hash = 0;
  memcpy(key, line + cache->key_start, sizeof key);
  for (size_t i = 0; i < KEY_WORDS; i++)
    hash = (hash ^ __builtin_bswap64(key[i])) * 0x9e3779b97f4a7c15;
  return cache->by_key[(hash >> 32) * RVP_LENGTH(cache->by_key) >> 32];
}

AVX2 static inline __m128i load_16(const void *bytes) { return _mm_loadu_si128(bytes); }

/* Each member of `set` stands at the index of its low four bits, and repeats fill the 16 places. */
AVX2 static inline __m256i is_one_of(__m256i bytes, const char *set) {
  return _mm256_cmpeq_epi8(bytes,
                           _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(load_16(set)), bytes));
}

AVX2 static inline __m256i load(const char *bytes) {
  return _mm256_loadu_si256((const __m256i *)bytes);
}

/* The top bit of each byte says whether it fits the pattern. */
AVX2 static inline __m256i fits_vector(const char *line, const char *pattern) {
  __m256i seen = load(line), wanted = load(pattern);
  __m256i is_digit =
      _mm256_or_si256(is_one_of(seen, "0123456789999999"), is_one_of(seen, "aabcdeffffffffff"));
  __m256i is_past_the_end = _mm256_add_epi8(wanted, wanted); /* Of the markers, by bit 6. */
  return _mm256_blendv_epi8(_mm256_cmpeq_epi8(seen, wanted),
                            _mm256_or_si256(is_digit, is_past_the_end), wanted);
}

AVX2 static inline bool fits(const char *line, const struct rvp_cached_line *known) {
  const char *pattern = known->pattern;
  __m256i all = known->starts_plain ? _mm256_cmpeq_epi8(load(line), load(pattern))
                                    : fits_vector(line, pattern);
  all = _mm256_and_si256(all, fits_vector(line + VECTOR, pattern + VECTOR));
  for (size_t at = 2 * VECTOR; at < known->length; at += VECTOR)
    all = _mm256_and_si256(all, fits_vector(line + at, pattern + at));
  return _mm256_movemask_epi8(all) == -1;
}

/* Of a character's distances from '0' and from 'a' - 10, the smaller is its value as a digit. */
AVX2 static inline uint64_t hex_value(const char *line, const struct rvp_cached_number *number) {
  __m128i text = _mm_shuffle_epi8(load_16(line + number->start), load_16(number->digits));
  __m128i digits = _mm_min_epu8(_mm_subs_epu8(text, _mm_set1_epi8('0')),
                                _mm_sub_epi8(text, _mm_set1_epi8('a' - 10)));
  __m128i pairs = _mm_maddubs_epi16(digits, _mm_set1_epi16(0x1001));
  return (uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(pairs, pairs));
}

/* Turns 0x1234 into 1234, by pairs of digits, then fours and eights. False if one is a letter. */
static inline bool as_decimal(uint64_t digits, uint64_t *value) {
  if (digits & (digits << 1 | digits << 2) & 0x8888888888888888) return false;
  digits -= (digits >> 4 & 0x0f0f0f0f0f0f0f0f) * (0x10 - 10);
  digits -= (digits >> 8 & 0x00ff00ff00ff00ff) * (0x100 - 100);
  digits -= (digits >> 16 & 0x0000ffff0000ffff) * (0x10000 - 10000);
  *value = digits - (digits >> 32) * (0x100000000 - 100000000);
  return true;
}

static void make_pattern(char *pattern, struct rvp_text line, const struct rvp_line_facts *facts) {
  memset(pattern, PAST_THE_END, RVP_CACHED_LINE);
  memcpy(pattern, line.at, rvp_text_length(line));
  for (const char *at = facts->time.at; at != facts->time.end; at++)
    if (*at >= '0' && *at <= '9') pattern[at - line.at] = (char)ANY_DIGIT;
  for (struct rvp_text rest = facts->numbers; rest.at != rest.end;) {
    if (!rvp_take(&rest, "0x")) {
      rest.at++;
      continue;
    }
    char *digits = pattern + (rest.at - line.at);
    uint64_t unused;
    memset(digits, ANY_DIGIT, rvp_take_hex(&rest, &unused));
  }
}

/* Of more than `most` digits, the last ones count. */
static struct rvp_cached_number place_of(struct rvp_text digits, size_t most, const char *line) {
  size_t count = rvp_text_length(digits) < most ? rvp_text_length(digits) : most;
  struct rvp_cached_number number = {.start = count ? (uint8_t)(digits.end - count - line) : 0};
  for (size_t i = 0; i < MOST_DIGITS; i++) number.digits[i] = (int8_t)((int)count - 1 - (int)i);
  return number;
}

static bool is_ascii(struct rvp_text text) {
  uint8_t bits = 0;
  for (; text.at < text.end; text.at++) bits |= (uint8_t)*text.at;
  return bits < ANY_DIGIT;
}

/* Fills an entry from the line at `start`. False if the line is not for this path. */
static bool learn(struct rvp_line_cache *cache, const struct rvp_reading *reading,
                  rvp_describe_line *describe, const char *start) {
  const char *newline = memchr(start, '\n', RVP_CACHED_LINE);
  if (!newline) return false;
  struct rvp_text line = {start, newline + 1};
  struct rvp_line_facts facts = {0};
  if (!describe(reading, rvp_text_trimmed(line), &facts) || !is_ascii(line) ||
      rvp_text_length(facts.cycle) > MOST_DIGITS)
    return false;

  cache->key_start = (uint16_t)(facts.key - start);
  cache->newest = (cache->newest + 1U) % RVP_CACHED_LINES;
  uint16_t *ways = ways_of(cache, start);
  memmove(ways + 1, ways, (RVP_CACHE_WAYS - 1) * sizeof *ways);
  ways[0] = cache->newest;

  struct rvp_cached_line *known = &cache->lines[cache->newest];
  known->record = facts.record;
  known->record.size = sizeof known->record;
  if (reading->xlen == 32) known->record.pc &= UINT32_MAX;
  known->value = place_of(facts.value, reading->xlen == 32 ? 8 : MOST_DIGITS, start);
  known->cycle = place_of(facts.cycle, MOST_DIGITS, start);
  known->length = (uint16_t)rvp_text_length(line);
  known->note = facts.note;
  make_pattern(known->pattern, line, &facts);
  known->starts_plain = is_ascii((struct rvp_text){known->pattern, known->pattern + VECTOR});
  known->next = known;
  if (!cache->latest) cache->latest = known;
  return true;
}

AVX2 static struct rvp_cached_line *find(struct rvp_line_cache *cache, const char *line) {
  const uint16_t *ways = ways_of(cache, line);
  for (size_t i = 0; i < RVP_CACHE_WAYS; i++) {
    struct rvp_cached_line *known = &cache->lines[ways[i]];
    if (known->length && fits(line, known)) return known;
  }
  return NULL;
}

/* A line is first taken for the one that followed last time. The processor can then run ahead,
 * whereas a look-up would have to wait for the previous line's length. */
AVX2 static size_t take_known(struct rvp_line_cache *cache, struct rvp_text *text,
                              struct rvp_known_lines *lines, size_t count) {
  const char *line = text->at, *last_start = text->end - READ_AHEAD;
  struct rvp_cached_line *latest = cache->latest;
  if (!latest) return count;
  for (; count < RVP_BATCH && line <= last_start; count++) {
    __builtin_prefetch(line + PREFETCH_DISTANCE);
    struct rvp_cached_line *known = latest->next;
    if (__builtin_expect(!fits(line, known), 0)) {
      known = find(cache, line);
      if (!known) break;
      latest->next = known;
    }
    struct rvprof_record *record = &lines->records[count];
    *record = known->record;
    record->rd_value = hex_value(line, &known->value);
    if (known->record.flags & RVPROF_HAS_CYCLE &&
        !as_decimal(hex_value(line, &known->cycle), &record->cycle))
      break;
    lines->notes[count] = known->note;
    line += known->length;
    latest = known;
  }
  cache->latest = latest;
  text->at = line;
  return count;
}

bool rvp_line_cache_take(struct rvp_line_cache *cache, struct rvp_reading *reading,
                         rvp_describe_line *describe, struct rvp_text *text,
                         struct rvp_known_lines *lines) {
  if (reading->stopped || rvp_text_length(*text) < READ_AHEAD || !__builtin_cpu_supports("avx2"))
    return false;
  size_t count = take_known(cache, text, lines, 0);
  for (const char *learnt = NULL; count < RVP_BATCH && rvp_text_length(*text) >= READ_AHEAD;) {
    if (text->at == learnt || !learn(cache, reading, describe, text->at)) break;
    learnt = text->at;
    count = take_known(cache, text, lines, count);
  }
  lines->count = count;
  reading->line += count;
  return count;
}

#else

bool rvp_line_cache_take(struct rvp_line_cache *cache, struct rvp_reading *reading,
                         rvp_describe_line *describe, struct rvp_text *text,
                         struct rvp_known_lines *lines) {
  (void)cache, (void)reading, (void)describe, (void)text, (void)lines;
  return false;
}

#endif
