#include "readers/vcd_skim.h"

static inline uint16_t key_at(const char *start) {
  uint16_t key;
  memcpy(&key, start, sizeof key);
  return key;
}

void rvp_filter_add(struct rvp_code_filter *filter, const char start[2]) {
  filter->has_start[key_at(start)] = true;
}

#ifdef __x86_64__
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,bmi,popcnt")))

enum { BLOCK = 64, PREFETCH_DISTANCE = 2048 };

/* Each has a bit for each byte of a block. */
struct classes {
  uint64_t line_ends, blanks, vectors, scalars;
};

AVX2 static inline uint64_t bits(__m256i matches, unsigned shift) {
  return (uint64_t)(uint32_t)_mm256_movemask_epi8(matches) << shift;
}

AVX2 static inline __m256i equals(__m256i bytes, char wanted) {
  return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(wanted));
}

AVX2 static inline void classify(struct classes *classes, const char *block, unsigned offset) {
  /* Each digit stands at the index of its low four bits. */
  const __m256i digits = _mm256_broadcastsi128_si256(_mm_loadu_si128((void *)"01000000x0z00000"));
  __m256i bytes = _mm256_loadu_si256((const __m256i *)(block + offset));
  classes->line_ends |= bits(equals(bytes, '\n'), offset);
  classes->blanks |= bits(equals(_mm256_max_epu8(bytes, _mm256_set1_epi8(' ')), ' '), offset);
  classes->vectors |= bits(equals(bytes, 'b'), offset);
  classes->scalars |= bits(_mm256_cmpeq_epi8(bytes, _mm256_shuffle_epi8(digits, bytes)), offset);
}

/* The lines to pass are "1CODE" and "b101 CODE". Adding a line's first bit to the bits of all that
 * is not blank carries it to that line's first blank, which shows where the code starts. */
AVX2 static const char *skim(const struct rvp_code_filter *filter, struct rvp_text text,
                             uint64_t *lines) {
  const char *line = text.at;
  uint64_t count = 0, starts_line = 1, starts_code = 0, follows_b = 0;
  unsigned char is_in_digits = 0;
  for (const char *block = text.at; text.end - block > BLOCK; block += BLOCK) {
    __builtin_prefetch(block + PREFETCH_DISTANCE);
    struct classes is = {0};
    classify(&is, block, 0);
    classify(&is, block, BLOCK / 2);
    uint64_t starts = is.line_ends << 1 | starts_line;
    uint64_t vectors = starts & is.vectors, scalars = starts & is.scalars;
    unsigned long long sum;
    is_in_digits = _addcarry_u64(is_in_digits, vectors, ~is.blanks, &sum);
    uint64_t gaps = sum & is.blanks, codes = (gaps | scalars) << 1 | starts_code;
    uint64_t stops = (starts & ~(vectors | scalars)) | (gaps ^ (is.blanks & ~is.line_ends)) |
                     ((codes | vectors << 1 | follows_b) & is.blanks);
    for (; codes; codes &= codes - 1)
      stops |= (uint64_t)filter->has_start[key_at(block + _tzcnt_u64(codes))] << _tzcnt_u64(codes);

    uint64_t passed = is.line_ends & ((stops & -stops) - 1);
    count += (uint64_t)__builtin_popcountll(passed);
    line = passed ? block + BLOCK - __builtin_clzll(passed) : line;
    if (stops) break;
    starts_line = is.line_ends >> (BLOCK - 1);
    starts_code = (gaps | scalars) >> (BLOCK - 1);
    follows_b = vectors >> (BLOCK - 1);
  }
  *lines += count;
  return line;
}

const char *rvp_skim_changes(const struct rvp_code_filter *filter, struct rvp_text text,
                             uint64_t *lines) {
  bool can_skim = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi");
  return can_skim ? skim(filter, text, lines) : text.at;
}

#else

const char *rvp_skim_changes(const struct rvp_code_filter *filter, struct rvp_text text,
                             uint64_t *lines) {
  (void)filter, (void)lines;
  return text.at;
}

#endif
