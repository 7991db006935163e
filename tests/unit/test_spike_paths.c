/* The tuned path and the portable one agree on any bytes, wherever a read ends. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "helpers/transcript.h"

#define RV32_LINES                                                                                 \
  "core   0: 3 0x80000010 (0x1141) x2  0x80020ff0\n"                                               \
  "core  11: 3 0x80000012 (0x00112623) mem 0x80020ffc 0x89abcdef\r\n"
#define RV64_LINE                                                                                  \
  "core   0: 1 0xffffffc080000010 (0x0182b283) x5  0x0123456789abcdef mem 0xffffffc080001018\n"

/* Each line comes twice, so that the second meets the first in the cache. */
static const char *const logs[] = {
    RV32_LINES RV32_LINES RV32_LINES,
    RV64_LINE RV64_LINE RV64_LINE RV64_LINE RV64_LINE,
};

static struct transcript by_path(bool portable, const char *log, size_t length, size_t first,
                                 size_t piece) {
  struct rvp_trace_options options = {.format = rvp_trace_format_find("spike"),
                                      .line_by_line = portable};
  return transcribe(options, log, length, first, piece);
}

static void expect_agreement(const struct transcript *portable, const char *log, size_t length,
                             size_t first, size_t piece) {
  struct transcript tuned = by_path(false, log, length, first, piece);
  if (!transcripts_agree(portable, &tuned))
    fail_msg("split at %zu, then every %zu:\n%.*s", first, piece, (int)length, log);
  transcript_free(&tuned);
}

static void the_tuned_path_is_taken_where_the_host_has_it(void **state) {
  (void)state;
  static const char log[] = RV32_LINES RV32_LINES RV32_LINES RV32_LINES RV32_LINES RV32_LINES;
  struct transcript tuned = by_path(false, log, strlen(log), 0, SIZE_MAX);
#ifdef __x86_64__
  assert_int_equal(tuned.largest_batch > 1, __builtin_cpu_supports("avx2") != 0);
#endif
  assert_int_equal(tuned.record_count, 12);
  assert_int_equal(tuned.records[6].rd_value, 0x80020ff0);
  assert_int_equal(tuned.records[7].hart, 11);
  transcript_free(&tuned);
}

/* Both ends of each range of digits, and all that means something in a line. */
static const char awkward[] = "/09:@AFG`afg x)\r\n\0\x80\xb0\xff";

static void any_byte_may_change(void **state) {
  (void)state;
  for (size_t i = 0; i < sizeof logs / sizeof *logs; i++) {
    size_t length = strlen(logs[i]);
    char *log = strdup(logs[i]);
    for (size_t at = length / 3; at < 2 * length / 3; at++) {
      for (size_t byte = at % 3; byte < sizeof awkward - 1; byte += 3) {
        log[at] = awkward[byte];
        struct transcript portable = by_path(true, log, length, 0, SIZE_MAX);
        expect_agreement(&portable, log, length, 0, SIZE_MAX);
        transcript_free(&portable);
      }
      log[at] = logs[i][at];
    }
    free(log);
  }
}

static void a_read_may_end_anywhere(void **state) {
  (void)state;
  uint32_t random = 1;
  for (size_t i = 0; i < 4; i++) {
    char *log = strdup(logs[i % 2]);
    size_t length = strlen(log);
    for (size_t changes = i / 2 * 3; changes--;) {
      random = random * 1664525 + 1013904223;
      log[(random >> 8) % length] = (char)(random >> 24);
    }
    struct transcript portable = by_path(true, log, length, 0, SIZE_MAX);
    for (size_t split = 1; split < length; split++)
      expect_agreement(&portable, log, length, split, split % 2 ? SIZE_MAX : split);
    expect_agreement(&portable, log, length, 1, 1);
    transcript_free(&portable);
    free(log);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tuned_path_is_taken_where_the_host_has_it),
      cmocka_unit_test(any_byte_may_change),
      cmocka_unit_test(a_read_may_end_anywhere),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
