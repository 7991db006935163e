#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "helpers/transcript.h"

/* Each record as "HART:PC/INSN", then "xN=VALUE" and its flags where it has any, then ";". */
static const char *spelt(const struct transcript *transcript) {
  static const char *const flags[] = {"cycle", "trap", "intr", "unknown", "gap", "damaged"};
  static char text[4096];
  FILE *stream = fmemopen(text, sizeof text, "w");
  text[0] = '\0';
  for (size_t i = 0; i < transcript->record_count; i++) {
    const struct rvprof_record *record = &transcript->records[i];
    (void)fprintf(stream, "%" PRIu32 ":%" PRIx64 "/%" PRIx32, record->hart, record->pc,
                  record->insn);
    if (record->rd) (void)fprintf(stream, " x%" PRIu64 "=%" PRIx64, record->rd, record->rd_value);
    for (size_t bit = 0; bit < sizeof flags / sizeof *flags; bit++)
      if (record->flags >> bit & 1) (void)fprintf(stream, " %s", flags[bit]);
    (void)fputc(';', stream);
  }
  assert_int_equal(fclose(stream), 0);
  return text;
}

static void expect(const char *log, const char *records, const char *output, uint64_t damaged) {
  struct transcript transcript = transcribe_text(NULL, 32, log);
  assert_string_equal(spelt(&transcript), records);
  assert_string_equal(transcript.text, output);
  assert_int_equal(transcript.summary.damaged_lines, damaged);
  transcript_free(&transcript);
}

#define FIRST "core   0: 3 0x80000000 (0x0001)\n"
#define LAST "core   0: 3 0x80000008 (0x8082)\n"

static void commit_lines_of_each_version(void **state) {
  (void)state;
  expect("3 0x80000010 (0x1141) x 2 0x80020ff0\n3 0x80000012 (0x00052007) f 0 0xffffffff00000000\n",
         "0:80000010/1141 x2=80020ff0;0:80000012/52007;", "", 0);
  expect("core   1: 1 0x80000010 (0x00a50023) mem 0x80001000 0x5\n"
         "core   1: 0 0x80000014 (0x4505) x10 0x00000001\n",
         "1:80000010/a50023;1:80000014/4505 x10=1;", "", 0);
  expect("core1000: 3 0x80000018 (0x305292f3) c1_fflags 0x00000001 x5  0x00000002 c773_mtvec "
         "0x80000100\n",
         "1000:80000018/305292f3 x5=2;", "", 0);
  expect("core   0: 3 0x80000018 (0x02050407) e8 mf2 l2 v8  0x00000000000000000000000000000102 mem "
         "0x80004040 mem 0x80004041\n",
         "0:80000018/2050407;", "", 0);
}

static void of_several_writes_sp_is_passed(void **state) {
  (void)state;
  expect("core   0: 3 0x80000020 (0xbe52) x1  0x80000004 x2  0x80020ff0 x8  0x00000007\n",
         "0:80000020/be52 x2=80020ff0;", "", 0);
}

static void disassembly_alone_tells_traps(void **state) {
  (void)state;
  expect("core   0: >>>>  main\n"
         "core   0: 0x80000020 (0x00000073) ecall\n"
         "core   0: exception trap_machine_ecall, epc 0x80000020\n"
         "core   0: 0x80000100 (0x00008082) ret\n"
         "core   0: exception trap_instruction_access_fault, epc 0x00000000\n"
         "core   0:           tval 0x00000000\n"
         "core   0: 0x80000100 (0x00000001) c.nop\n"
         "core   0: exception interrupt #7, epc 0x80000102\n"
         "core   1: 0x80000400 (0x00000001) c.nop\n"
         "core   0: 0x80000200 (0x00000001) c.nop\n",
         "0:80000020/73 trap;0:80000100/8082;0:0/0 trap;0:80000100/1;1:80000400/1;"
         "0:80000200/1 intr;",
         "", 0);
}

static void repeats_belong_to_the_harts_previous_line(void **state) {
  (void)state;
  expect("core   0: 0x80000020 (0x0000a001) c.j     pc + 0\n"
         "core   1: 0x80000400 (0x00000001) c.nop\n"
         "core   0: exception interrupt #7, epc 0x80000020\n"
         "core   0: >>>>  handler\n"
         "core   0: Executed 3 times\n"
         "core   0: 0x80000100 (0x00000001) c.nop\n",
         "0:80000020/a001;1:80000400/1;0:80000020/a001;0:80000020/a001;0:80000100/1 intr;", "", 0);
}

static void repeats_that_trapped_are_not_counted_again(void **state) {
  (void)state;
  expect("core   0: 0x80000100 (0x00000073) ecall\n"
         "core   0: exception trap_user_ecall, epc 0x80000100\n"
         "core   0: exception trap_machine_ecall, epc 0x80000100\n"
         "core   0: Executed 2 times\n",
         "0:80000100/73 trap;0:80000100/73 trap;", "", 0);
}

static size_t count_of(unsigned xlen, const char *log, bool *has_caveat) {
  struct transcript transcript = transcribe_text("spike", xlen, log);
  size_t count = transcript.record_count;
  assert_int_equal(transcript.records[0].pc, xlen == 32 ? 0x80000020 : 0xffffffff80000020);
  *has_caveat = transcript.summary.caveat;
  transcript_free(&transcript);
  return count;
}

#define SPIN(times)                                                                                \
  "core   0: 0xffffffff80000020 (0x0000a001) c.j pc + 0\ncore   0: Executed " times " times\n"

static void the_oldest_spike_counts_in_hexadecimal(void **state) {
  (void)state;
  bool has_caveat;
  assert_int_equal(count_of(32, SPIN("12"), &has_caveat), 0x12);
  assert_int_equal(count_of(64, SPIN("12"), &has_caveat), 12);
  assert_int_equal(count_of(64, SPIN("1f") SPIN("12"), &has_caveat), 0x1f + 0x12);
  assert_false(has_caveat);
  count_of(64, SPIN("12") SPIN("1f"), &has_caveat);
  assert_true(has_caveat);
}

static void with_both_kinds_each_instruction_counts_once(void **state) {
  (void)state;
  expect("core   2: 0x00001000 (0x0000a001) c.j     pc + 0\n"
         "3 0x00001000 (0xa001)\n"
         "3 0x00001000 (0xa001)\n"
         "core   2: exception interrupt #7, epc 0x00001000\n"
         "core   2: Executed 2 times\n"
         "core   2: 0x80000100 (0x00100073) ebreak\n"
         "core   2: exception trap_breakpoint, epc 0x80000100\n",
         "2:1000/a001;2:1000/a001;2:80000100/100073 trap intr;", "", 0);
}

static void other_text_passes_through_unchanged(void **state) {
  (void)state;
  expect("bbl loader\r\n\n" FIRST "core 1: ready \nr\xc3\xa9sultat: " LAST "at 0x80000004 (0x0001)",
         "0:80000000/1;0:80000008/8082;",
         "bbl loader\r\n\ncore 1: ready \nr\xc3\xa9sultat: at 0x80000004 (0x0001)", 0);
}

static void time_stamps_are_dropped_but_output_after_them_is_not(void **state) {
  (void)state;
  char log[8192] = "";
  for (int i = 0; i < 120; i++)
    (void)snprintf(log + strlen(log), sizeof log - strlen(log), "[%4d.5] %s" FIRST, i,
                   i == 100 ? "610 ok: " : "");
  struct transcript transcript = transcribe_text(NULL, 32, log);
  assert_int_equal(transcript.record_count, 120);
  assert_string_equal(transcript.text, "610 ok: ");
  transcript_free(&transcript);
}

static struct transcript with_cut(const char *line, size_t at, const char *output) {
  char log[512];
  (void)snprintf(log, sizeof log, FIRST "%.*s%s%s\n" LAST, (int)at, line, output, line + at);
  return transcribe_text(NULL, 32, log);
}

static const char cut_line[] = "core   0: 3 0x80000004 (0x4112) x2  0x80020ff0 mem 0x80004040";

/* A blank at the output's edge could as well be Spike's, so these outputs have none. */
static void a_line_cut_anywhere_is_rejoined(void **state) {
  (void)state;
  static const char *const outputs[] = {"hello\n", "result:", "one\ntwo\nthree:"};
  for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
    for (size_t at = 1; at <= strlen(cut_line); at++) {
      struct transcript transcript = with_cut(cut_line, at, outputs[i]);
      assert_string_equal(spelt(&transcript),
                          "0:80000000/1;0:80000004/4112 x2=80020ff0;0:80000008/8082;");
      assert_int_equal(transcript.summary.damaged_lines, 1);
      if (!strstr(transcript.text, outputs[i])) fail_msg("%zu: %s", at, transcript.text);
      transcript_free(&transcript);
    }
  }
}

static void output_that_looks_like_digits_gives_no_false_value(void **state) {
  (void)state;
  static const char *const outputs[] = {"610 1 118.59\n", "deadbeef!\n", "610",
                                        "0x1 ",           "ok\ncd",      "n = 1\n2"};
  for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
    for (size_t at = strlen("core   0: "); at <= strlen(cut_line); at++) {
      struct transcript transcript = with_cut(cut_line, at, outputs[i]);
      if (transcript.record_count != 3) fail_msg("%s at %zu", outputs[i], at);
      const struct rvprof_record *record = &transcript.records[1];
      bool pc_is_right = record->flags & RVPROF_DAMAGED || record->pc == 0x80000004;
      bool sp_is_right = !record->rd || record->flags & RVPROF_RD_UNKNOWN ||
                         (record->rd == 2 && record->rd_value == 0x80020ff0);
      if (!pc_is_right || !sp_is_right) fail_msg("%s at %zu", outputs[i], at);
      transcript_free(&transcript);
    }
  }
}

static void a_line_without_its_second_half_still_counts(void **state) {
  (void)state;
  expect(FIRST "core   0: 3 0x8000\n" LAST, "0:80000000/1;0:0/0 damaged;0:80000008/8082;", "", 1);
  expect(FIRST "core   0: 3 0x80000004 (0x1141) x2  0x800" LAST,
         "0:80000000/1;0:80000004/1141 x2=0 unknown;0:80000008/8082;", "", 1);
}

static void an_overlong_line_leaves_a_gap(void **state) {
  (void)state;
  for (int excess = 0; excess < 2; excess++) {
    char *log;
    assert_true(asprintf(&log, FIRST "%*s\n" LAST, RVP_LONGEST_LINE + excess, "x") > 0);
    for (size_t piece = 4096; piece < 1 << 23; piece *= 1024) {
      struct transcript transcript =
          transcribe((struct rvp_trace_options){0}, log, strlen(log), 0, piece);
      assert_string_equal(spelt(&transcript), excess ? "0:80000000/1;0:80000008/8082 gap;"
                                                     : "0:80000000/1;0:80000008/8082;");
      assert_int_equal(transcript.summary.first_long_line, excess ? 2 : 0);
      assert_int_equal(transcript.text_length, excess ? 0 : RVP_LONGEST_LINE + 1);
      transcript_free(&transcript);
    }
    free(log);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(commit_lines_of_each_version),
      cmocka_unit_test(of_several_writes_sp_is_passed),
      cmocka_unit_test(disassembly_alone_tells_traps),
      cmocka_unit_test(repeats_belong_to_the_harts_previous_line),
      cmocka_unit_test(repeats_that_trapped_are_not_counted_again),
      cmocka_unit_test(the_oldest_spike_counts_in_hexadecimal),
      cmocka_unit_test(with_both_kinds_each_instruction_counts_once),
      cmocka_unit_test(other_text_passes_through_unchanged),
      cmocka_unit_test(time_stamps_are_dropped_but_output_after_them_is_not),
      cmocka_unit_test(a_line_cut_anywhere_is_rejoined),
      cmocka_unit_test(output_that_looks_like_digits_gives_no_false_value),
      cmocka_unit_test(a_line_without_its_second_half_still_counts),
      cmocka_unit_test(an_overlong_line_leaves_a_gap),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
