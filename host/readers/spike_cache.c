#include "readers/spike_cache.h"

#ifdef __x86_64__
#include <immintrin.h>

#include "readers/spike_line.h"

#define AVX2 __attribute__((target("avx2")))

/* The markers in a pattern, which is otherwise ASCII. */
enum { ANY_DIGIT = 0x80, PAST_THE_END = 0xff };

enum { PC_START = sizeof "core   0: 3 0x" - 1, HART_END = sizeof "core   0" - 1, BATCH = 128 };

static struct rvp_cached_line *slot_of(struct rvp_spike_cache *cache, const char *line,
                                       unsigned pc_digits) {
  uint64_t low_digits;
  memcpy(&low_digits, line + PC_START + pc_digits - sizeof low_digits, sizeof low_digits);
  uint64_t key = __builtin_bswap64(low_digits) ^ (uint64_t)line[HART_END - 1] << 56;
  return &cache->lines[key * 0x9e3779b97f4a7c15 >> (64 - RVP_CACHE_BITS)];
}

AVX2 static __m256i is_between(__m256i bytes, char low, char high) {
  __m256i shifted = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(INT8_MAX - high)));
  return _mm256_cmpgt_epi8(shifted, _mm256_set1_epi8((char)(INT8_MAX - 1 - (high - low))));
}

/* The top bit of each byte says whether it fits the pattern. */
AVX2 static __m256i fits_32(const char *line, const char *pattern) {
  __m256i seen = _mm256_loadu_si256((const __m256i *)line);
  __m256i wanted = _mm256_loadu_si256((const __m256i *)pattern);
  __m256i is_digit = _mm256_or_si256(is_between(seen, '0', '9'), is_between(seen, 'a', 'f'));
  __m256i is_past_the_end = _mm256_add_epi8(wanted, wanted); /* Of the markers, by bit 6. */
  return _mm256_blendv_epi8(_mm256_cmpeq_epi8(seen, wanted),
                            _mm256_or_si256(is_digit, is_past_the_end), wanted);
}

/* The first 32 bytes hold no marker. */
AVX2 static bool fits(const char *line, const struct rvp_cached_line *known) {
  const char *pattern = known->pattern;
  __m256i start = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)line),
                                    _mm256_loadu_si256((const __m256i *)pattern));
  __m256i rest =
      _mm256_and_si256(fits_32(line + 32, pattern + 32), fits_32(line + 64, pattern + 64));
  return _mm256_movemask_epi8(_mm256_and_si256(start, rest)) == -1;
}

/* The 16 characters before `end`, as lower-case hexadecimal digits. */
AVX2 static uint64_t value_before(const char *end) {
  __m128i text = _mm_loadu_si128((const __m128i *)(end - 16));
  __m128i is_letter = _mm_cmpgt_epi8(text, _mm_set1_epi8('9'));
  __m128i digits = _mm_add_epi8(text, _mm_and_si128(is_letter, _mm_set1_epi8(9)));
  __m128i pairs =
      _mm_maddubs_epi16(_mm_and_si128(digits, _mm_set1_epi8(0x0f)), _mm_set1_epi16(0x0110));
  return __builtin_bswap64((uint64_t)_mm_cvtsi128_si64(_mm_packus_epi16(pairs, pairs)));
}

/* Marks the digits of each number after the instruction. */
static void mark_values(char *pattern, size_t length) {
  struct rvp_text rest = {memchr(pattern, ')', length), pattern + length};
  for (const char *number; (number = rvp_text_find(rest, " 0x"));) {
    uint64_t unused;
    rest.at = number + 3;
    size_t digits = rvp_take_hex(&rest, &unused);
    memset(pattern + (number + 3 - pattern), ANY_DIGIT, digits);
  }
}

/* Remembers the line if it is one for this path. */
static bool learn(struct rvp_cached_line *known, const char *start, unsigned pc_digits,
                  uint64_t xlen_mask) {
  const char *newline = memchr(start, '\n', RVP_CACHED_LINE);
  if (!newline) return false;
  struct rvp_spike_line line = rvp_spike_parse(rvp_text_trimmed((struct rvp_text){start, newline}));
  if (line.kind != RVP_SPIKE_COMMIT || !line.whole || !line.names_hart ||
      line.pc_digits != pc_digits || start[HART_END] != ':')
    return false;

  size_t digits = line.record.rd ? rvp_text_length(line.number) : 0;
  *known = (struct rvp_cached_line){
      .pc = line.record.pc & xlen_mask,
      .value_mask = digits ? xlen_mask & UINT64_MAX >> (64 - 4 * digits) : 0,
      .insn = line.record.insn,
      .hart = line.record.hart,
      .rd = (uint8_t)line.record.rd,
      .value_end = (uint8_t)(digits ? line.number.end - start : 16),
      .length = (uint8_t)(newline + 1 - start),
  };
  memset(known->pattern, PAST_THE_END, sizeof known->pattern);
  memcpy(known->pattern, start, known->length);
  mark_values(known->pattern, known->length);
  return true;
}

/* Fills `records` for as long as the lines are known, and moves `text` past them. */
AVX2 static size_t read_known(struct rvp_spike_cache *cache, struct rvp_text *text,
                              unsigned pc_digits, struct rvprof_record *records, size_t room) {
  const char *line = text->at;
  struct rvprof_record *record = records;
  for (; record < records + room; record++) {
    const struct rvp_cached_line *known = slot_of(cache, line, pc_digits);
    if (!fits(line, known) || !known->length) break;
    *record = (struct rvprof_record){
        .size = sizeof *record,
        .insn = known->insn,
        .hart = known->hart,
        .pc = known->pc,
        .rd_value = value_before(line + known->value_end) & known->value_mask,
        .rd = known->rd,
    };
    line += known->length;
  }
  text->at = line;
  return (size_t)(record - records);
}

const char *rvp_spike_cache_read(struct rvp_spike_cache *cache, struct rvp_reading *reading,
                                 struct rvp_text text, unsigned pc_digits, uint32_t *hart) {
  if (!__builtin_cpu_supports("avx2")) return text.at;
  uint64_t xlen_mask = reading->xlen == 32 ? UINT32_MAX : UINT64_MAX;
  const char *learnt = NULL;
  /* Each line is loaded at the longest length, so the last few bytes are left to the plain path. */
  while (!reading->stopped && rvp_text_length(text) >= RVP_CACHED_LINE) {
    struct rvprof_record records[BATCH];
    size_t room = rvp_text_length(text) / RVP_CACHED_LINE;
    size_t count = read_known(cache, &text, pc_digits, records, room < BATCH ? room : BATCH);
    if (count) {
      *hart = records[count - 1].hart;
      reading->line += count;
      reading->stopped = !reading->sink.records(reading->sink.context, records, count);
    } else if (text.at != learnt &&
               learn(slot_of(cache, text.at, pc_digits), text.at, pc_digits, xlen_mask)) {
      learnt = text.at;
    } else {
      break;
    }
  }
  return text.at;
}

#else

const char *rvp_spike_cache_read(struct rvp_spike_cache *cache, struct rvp_reading *reading,
                                 struct rvp_text text, unsigned pc_digits, uint32_t *hart) {
  (void)cache, (void)reading, (void)pc_digits, (void)hart;
  return text.at;
}

#endif
