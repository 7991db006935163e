/* Each fast path and the portable one agree on any bytes, wherever a read ends. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "helpers/transcript.h"
#include "readers/line_cache.h"
#include "support/array.h"

/* A log is its lines several times over, so that later ones meet the first in the cache. */
enum { COPIES = 7 };

static const struct sample {
  const char *format;
  unsigned xlen;
  const char *lines;
} samples[] = {
    {"spike", 32,
     "core   0: 3 0x80000010 (0x1141) x2  0x80020ff0\n"
     "core  11: 3 0x80000012 (0x00112623) mem 0x80020ffc 0x89abcdef\r\n"},
    {"spike", 64,
     "core   0: 1 0xffffffc080000010 (0x0182b283) x5  0x0123456789abcdef mem 0xffffffc080001018\n"},
    {"spike", 32, "core   0: 3 0xffffffff80000010 (0x0182b283) x5  0xffffffff89abcdef\n"},
    {"spike", 32,
     "core   0: >>>>  main\n"
     "core   0: 0x80000020 (0x00001141) c.addi  sp, -16\n"
     "core   1: 0x80000022 (0x0000a001) c.j     pc + 0\n"
     "core   0: 0x80000022 (0x00000073) ecall\n"
     "core   0: exception trap_machine_ecall, epc 0x80000022\n"
     "core   1: exception interrupt #7, epc 0x80000022\n"
     "core   1: Executed 3 times\n"},
    {"spike", 32,
     "core   0: 0x80000020 (0x00001141) c.addi  sp, -16\n"
     "core   0: 3 0x80000020 (0x1141) x2  0x80020ff0\n"
     "core   0: exception interrupt #7, epc 0x80000022\n"
     "core   0: 0x80000100 (0x00000073) ecall\n"
     "core   0: exception trap_machine_ecall, epc 0x80000100\n"},
    {"ibex", 32,
     "            226\t1234567890\t80000100\t    1141\t==>c.addi\tx2,-16\t  x2:0x80021000  "
     "x2=0x80020ff0\n"
     "            228\t1234567891\t80000102\t00000073\t-->ecall\t\n"
     "            230\t1234567899\t80000180\t00112623\tsw\tx1,12(x2)\t  x2:0x80020ff0  "
     "x1:0x8000abcd"
     " PA:0x80020ffc store:0x8000abcd\n"},
    {"ibex", 0,
     "[9:41] 2.5 ns 7 80000010 00000073 ecall\n"
     "[9:41] 3.5 ns 12345678 80000040 4505 c.li x10,1 x10=0x00000001\n"},
};

static char *log_of(const struct sample *sample, size_t copies) {
  size_t length = strlen(sample->lines);
  char *log = calloc(copies * length + 1, 1);
  assert_non_null(log);
  for (size_t i = 0; i < copies; i++) memcpy(log + i * length, sample->lines, length);
  return log;
}

static struct transcript by_path(bool portable, const struct sample *sample, const char *log,
                                 size_t length, size_t first, size_t piece) {
  struct rvp_trace_options options = {.format = rvp_trace_format_find(sample->format),
                                      .xlen = sample->xlen,
                                      .line_by_line = portable};
  return transcribe(options, log, length, first, piece);
}

/* Returns the most records that the fast path sent at once. */
static size_t expect_agreement(const struct sample *sample, const char *log, size_t length,
                               size_t first, size_t piece) {
  struct transcript portable = by_path(true, sample, log, length, 0, SIZE_MAX);
  struct transcript fast = by_path(false, sample, log, length, first, piece);
  if (!transcripts_agree(&portable, &fast))
    fail_msg("split at %zu, then every %zu:\n%.*s", first, piece, (int)length, log);
  transcript_free(&portable);
  transcript_free(&fast);
  return fast.largest_batch;
}

static bool host_has_fast_path(void) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

static void expect_batches(const char *format, const char *lines) {
  struct sample sample = {format, 32, lines};
  char *log = log_of(&sample, COPIES);
  assert_int_equal(expect_agreement(&sample, log, strlen(log), 0, SIZE_MAX) > 1,
                   host_has_fast_path());
  free(log);
}

static void the_fast_path_is_taken_where_the_host_has_it(void **state) {
  (void)state;
  expect_batches("spike", samples[0].lines);
  expect_batches("spike", samples[3].lines);
  expect_batches("spike", "core   0: 0x80000020 (0x00001141) c.addi  sp, -16\n"
                          "core   0: 3 0x80000020 (0x1141) x2  0x80020ff0\n");
  expect_batches("ibex", samples[5].lines);
}

/* Both ends of each range of digits, and all that means something in a line. */
static const char awkward[] = "/09:@AFG`afg x)=\t\r\n\0\x80\xb0\xff";

/* Each changed copy of the lines follows an intact one, and more of those end the log. */
static void any_byte_may_change(void **state) {
  (void)state;
  size_t changes = sizeof awkward - 1;
  for (const struct sample *sample = samples; sample < samples + RVP_LENGTH(samples); sample++) {
    char *log = log_of(sample, 2 * changes + COPIES);
    size_t length = strlen(log), copy = strlen(sample->lines);
    for (size_t at = 0; at < copy; at++) {
      for (size_t i = 0; i < changes; i++)
        log[(2 * i + 2) * copy + at] = awkward[(i + at) % changes];
      expect_agreement(sample, log, length, 0, SIZE_MAX);
      for (size_t i = 0; i < changes; i++) log[(2 * i + 2) * copy + at] = sample->lines[at];
    }
    free(log);
  }
}

static uint32_t next_random(uint32_t *seed) {
  *seed = *seed * 1664525 + 1013904223;
  return *seed >> 8;
}

static void a_read_may_end_anywhere(void **state) {
  (void)state;
  uint32_t seed = 1;
  for (const struct sample *sample = samples; sample < samples + RVP_LENGTH(samples); sample++) {
    char *log = log_of(sample, COPIES);
    size_t length = strlen(log), copy = length / COPIES;
    for (size_t split = 4 * copy; split < 5 * copy; split += 5) {
      size_t at = next_random(&seed) % length;
      if (split % 3 == 0) log[at] = (char)next_random(&seed);
      expect_agreement(sample, log, length, split, split % 2 ? SIZE_MAX : 1);
      log[at] = sample->lines[at % copy];
    }
    free(log);
  }
}

/* The cycle runs through every width, up to and past the 16 digits that the cache converts. */
static void ibex_numbers_are_converted_at_any_width(void **state) {
  (void)state;
  enum { ROWS = 400 };
  static char log[ROWS * RVP_CACHED_LINE];
  unsigned long long cycles[ROWS], cycle = 0;
  size_t length = 0;
  for (unsigned i = 0; i < ROWS; i++) {
    cycles[i] = cycle += cycle / 9 + 1;
    length += (size_t)snprintf(log + length, RVP_CACHED_LINE,
                               "%u\t%llu\t80000010\t4505\tc.li\tx10,1\t x10=0x%08x\n", i, cycle,
                               i * 0x9e3779b9);
  }
  struct transcript fast = transcribe_text("ibex", 32, log);
  assert_int_equal(fast.record_count, ROWS);
  for (unsigned i = 0; i < ROWS; i++) {
    assert_int_equal(fast.records[i].cycle, cycles[i]);
    assert_int_equal(fast.records[i].rd_value, i * 0x9e3779b9);
  }
  transcript_free(&fast);
}

/* Symbols fill the cache, since they give no records to fill the transcript. */
static void more_lines_than_the_cache_holds(void **state) {
  (void)state;
  enum { LINES = 3 * RVP_CACHED_LINES };
  static char log[LINES * 64];
  size_t length = 0;
  uint32_t seed = 1;
  for (unsigned i = 0; i < LINES; i++) {
    unsigned pc = 0x80000000 + next_random(&seed) % 4096 * 2;
    length +=
        (size_t)(i % 8 ? snprintf(log + length, 64, "core   0: >>>>  f%u\n", i)
                       : snprintf(log + length, 64, "core   0: 0x%08x (0x00000001) nop\n", pc));
  }
  expect_agreement(&samples[0], log, length, 0, SIZE_MAX);
}

int main(void) {
  /* Fresh pages spare each of the many readers the clearing of its large cache. */
  (void)mallopt(M_MMAP_THRESHOLD, 1 << 20);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_fast_path_is_taken_where_the_host_has_it),
      cmocka_unit_test(any_byte_may_change),
      cmocka_unit_test(a_read_may_end_anywhere),
      cmocka_unit_test(ibex_numbers_are_converted_at_any_width),
      cmocka_unit_test(more_lines_than_the_cache_holds),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
