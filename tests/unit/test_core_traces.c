/* The records that each core's trace gives, line by line. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "helpers/transcript.h"

static void spell(FILE *out, const struct rvprof_record *record) {
  static const struct {
    uint32_t flag;
    const char *word;
  } words[] = {{RVPROF_TRAP, " trap"},
               {RVPROF_INTR, " intr"},
               {RVPROF_AFTER_GAP, " gap"},
               {RVPROF_DAMAGED, " damaged"}};
  if (record->hart) fprintf(out, "h%u ", record->hart);
  if (record->flags & RVPROF_HAS_CYCLE) fprintf(out, "@%" PRIu64 " ", record->cycle);
  fprintf(out, "%" PRIx64 " %x", record->pc, record->insn);
  if (record->flags & RVPROF_RD_UNKNOWN)
    fprintf(out, " x%" PRIu64 "=?", record->rd);
  else if (record->rd)
    fprintf(out, " x%" PRIu64 "=%" PRIx64, record->rd, record->rd_value);
  for (size_t i = 0; i < sizeof words / sizeof *words; i++)
    if (record->flags & words[i].flag) fputs(words[i].word, out);
  fputs("; ", out);
}

/* The format must be recognised from the log. `expected` spells its records, then any count of
 * damaged lines, then "caveat; " if there is one, then the text that passes through. */
static void expect(const char *format, unsigned xlen, const char *log, const char *expected) {
  struct transcript transcript = transcribe_text(NULL, xlen, log);
  char *spelt;
  size_t size;
  FILE *out = open_memstream(&spelt, &size);
  assert_non_null(out);
  for (size_t i = 0; i < transcript.record_count; i++) spell(out, &transcript.records[i]);
  if (transcript.summary.damaged_lines)
    fprintf(out, "%" PRIu64 " damaged; ", transcript.summary.damaged_lines);
  if (transcript.summary.caveat) fputs("caveat; ", out);
  fputs(transcript.text, out);
  assert_int_equal(fclose(out), 0);
  assert_string_equal(transcript.summary.format ? transcript.summary.format->name : "none", format);
  assert_string_equal(spelt, expected);
  free(spelt);
  transcript_free(&transcript);
}

/* The logs below keep one line of trace to a line. */
// clang-format off
#define PC(low) "0x00000000800000" low
#define HEADER(low, word) "core   0: " PC(low) " (0x" word ")"
#define COMMIT(low, word, rest) "3 " PC(low) " (0x" word ")" rest "\n"
#define PUSH COMMIT("10", "1141", " x 2 0x0000000080020ff0")

static void cva6_headers(void **state) {
  (void)state;
  const char *plain = "80000010 1141 x2=80020ff0; ", *timed = "@412 80000010 1141 x2=80020ff0; ";
  expect("cva6", 64, HEADER("10", "00001141") " DASM(00001141)\n" PUSH, plain);
  expect("cva6", 64, HEADER("10", "00001141") " c.addi  sp, -16\n" PUSH, plain);
  expect("cva6", 64, HEADER("10", "00001141") " @       412 DASM(00001141)\n" PUSH, timed);
  expect("cva6", 64, HEADER("10", "00001141") " @ 412 c.addi  sp, -16\n" PUSH, timed);
  expect("cva6", 64, "       412 | " HEADER("10", "00001141") " DASM(00001141)\n" PUSH, timed);
  expect("cva6", 64, "*** [rvfi_tracer] WARNING No valid address\n" HEADER("10", "00001141") " @ 7",
         "@7 80000010 1141; ");
  expect("cva6", 64, HEADER("10", "00001141") " DASM(00001141)\ncore 0: up\n",
         "80000010 1141; core 0: up\n");
}

static void cva6_is_not_mistaken_for_spike(void **state) {
  (void)state;
  expect("spike", 64,
         "core   0: 0x0000000000001000 (0x00000297) auipc   t0, 0x0\n"
         "3 0x0000000000001000 (0x00000297) x 5 0x0000000000001000\n",
         "1000 297 x5=1000; ");
  expect("spike", 64, HEADER("10", "00001141") " c.addi  sp, -16\n", "80000010 1141; ");
}

static void cva6_passes_no_float_register(void **state) {
  (void)state;
  expect("cva6", 32,
         HEADER("10", "00013107") " DASM(00013107)\n" COMMIT("10", "00013107", " f 2 0x00000007")
             COMMIT("14", "2102", " x 2 0x00000007 mem 0x80001000"),
         "80000010 13107; 80000014 2102; ");
}

static void cva6_traps(void **state) {
  (void)state;
  expect("cva6", 64,
         HEADER("00", "00000073") " DASM(00000073)\n" COMMIT("00", "00000073", "") PUSH,
         "80000000 73 trap; 80000010 1141 x2=80020ff0; ");
  expect("cva6", 64,
         "exception : " PC("20") "\nILLEGAL_INSTR exception @ " PC("24") "\n"
         "LD_ACCESS_FAULT exception @ " PC("28") " (0x4502)\n",
         "80000020 0 trap; 80000024 0 trap; 80000028 4502 trap; ");
  expect("cva6", 64, " exception @ " PC("20") " (0x0001)\n" PUSH,
         "80000010 1141 x2=80020ff0 intr; ");
  expect("cva6", 64,
         "BREAKPOINT exception @ " PC("20") " (0x9002)\n"
         "BREAKPOINT exception @ " PC("30") " (0x0001)\n" PUSH,
         "80000020 9002 trap; 80000010 1141 x2=80020ff0 intr; ");
}

static void cva6_interrupt_lines_have_no_cycle(void **state) {
  (void)state;
#define INTERRUPT "core   INTERRUPT 0: " PC("10") " (0x00001141) DASM(00001141)\n" PUSH
#define NOP "9 | " HEADER("12", "00000001") " DASM(00000001)\n" COMMIT("12", "0001", "")
  expect("cva6", 64, NOP INTERRUPT "50 | " HEADER("12", "00000001"),
         "@9 80000012 1; @49 80000010 1141 x2=80020ff0 intr; @50 80000012 1; ");
  expect("cva6", 64, NOP INTERRUPT, "@9 80000012 1; 80000010 1141 x2=80020ff0 intr; ");
  expect("cva6", 64, INTERRUPT NOP, "@8 80000010 1141 x2=80020ff0 intr; @9 80000012 1; ");
}

static void cva6_second_trace(void **state) {
  (void)state;
  expect("cva6", 64,
         "                 265 0x10000 M (0x00100413) DASM(00100413)\n"
         "Exception Cause: Illegal Instructions, DASM(00000000) PC=0000000000010004\n"
         "                 270 0x800 D (0x00004281) c.li    t0, 0\n"
         "Exception Cause: 9223372036854775815, DASM(00000000) PC=0000000000000802\n"
         "                 280 0x80000000 U (0x00000001) DASM(00000001)\n"
         "Exception Cause:     5, unknown PC=0000000080000002\n"
         "                 290 0x8000\n"
         "                 291 0x80000008 S (0x00000001) DASM(00000001)\n",
         "@265 10000 100413; @269 10004 0 trap; @270 800 4281; @280 80000000 1 intr; "
         "@290 80000002 0 trap; @291 80000008 1 gap; 1 damaged; ");
}

#define IBEX_HEADER "Time\tCycle\tPC\tInsn\tDecoded instruction\tRegister and memory contents\n"
#define IBEX(cycle, rest) "           1200\t       " cycle "\t" rest "\n"
#define VECTOR(low) IBEX("9", "001000" low "\t0100006f\tjal\tx0,100010\t  x0=0x00000000")

static void ibex_rows(void **state) {
  (void)state;
  expect("ibex", 32,
         IBEX_HEADER IBEX("5", "00100420\t010000ef\tjal\tx1,100430\t  x1=0x00100424")
         "   1.5 ns\t  10000000\t00100430\t    1141\tc.addi\tx2,-16\t  x2:0x00100000  x2=0x000ffff0\n"
         IBEX("7", "00100432\t30200073\tmret\t"),
         "@5 100420 10000ef x1=100424; @10000000 100430 1141 x2=ffff0; @7 100432 30200073; ");
  expect("ibex", 32, "20000000 10000000 00100420 010000ef jal x1,100430 x1=0x00100424\n",
         "@10000000 100420 10000ef x1=100424; ");
  expect("ibex", 32, IBEX_HEADER IBEX("5", "00100420\t0100") VECTOR("10"),
         "@9 100010 100006f gap; 1 damaged; ");
}

static void ibex_marked_traps(void **state) {
  (void)state;
  expect("ibex", 32,
         IBEX("5", "00100420\t00052503\t-->lw\tx10,0(x10)\t x10:0x00000001 x10=0x00000007")
         IBEX("9", "0010001c\t0100006f\t==>jal\tx0,10002c\t  x0=0x00000000"),
         "@5 100420 52503 trap; @9 10001c 100006f intr; ");
}

static void ibex_unmarked_traps(void **state) {
  (void)state;
#define STORE IBEX("5", "001004fc\t00a52023\tsw\tx10,0(x10)\t PA:0x00000004 store:0x????0004")
#define INVALID IBEX("5", "0010000c\t0000000b\tINVALID\t")
  expect("ibex", 32, STORE VECTOR("00"), "@5 1004fc a52023 trap; @9 100000 100006f; ");
  expect("ibex", 32, STORE VECTOR("1c"), "@5 1004fc a52023; @9 10001c 100006f; ");
  expect("ibex", 32, STORE IBEX("6", "00100500\t0001\tc.nop\t"), "@5 1004fc a52023; @6 100500 1; ");
  expect("ibex", 32, INVALID VECTOR("00"), "@5 10000c b trap; @9 100000 100006f; ");
  expect("ibex", 32, INVALID VECTOR("10"), "@5 10000c b; @9 100010 100006f; ");
  expect("ibex", 32, STORE IBEX("6", "00100500\t9002\tc.ebreak\t"),
         "@5 1004fc a52023; @6 100500 9002 trap; ");
}

#define ROCKET(head, low, write, word)                                                             \
  "C" head " pc=[00000000800000" low "] W[r" write " R[r 0=0000000000000000] "                     \
  "R[r 0=0000000000000000] inst=[" word "] DASM(" word ")\n"
#define NO_WRITE " 0=0000000000000000][0]"
#define IDLE(head, low) ROCKET(head, low, NO_WRITE, "00000001")

static void rocket_register_writes(void **state) {
  (void)state;
  expect("rocket", 64,
         "using random seed 1\n"
         ROCKET("0:  1 [1]", "10", " 1=0000000080000014][1]", "010000ef")
         ROCKET("0:  2 [1]", "20", " 0=0000000080000024][1]", "00008067")
         ROCKET("0:  3 [1]", "14", " 2=0000000000000000][0]", "00013103")
         ROCKET("0:  4 [1]", "18", " 2=0000000000000000][0]", "00013107")
         ROCKET("0:  5 [1]", "1c", " 0=0000000000000123]", "00006100")
         ROCKET("0:  6 [1]", "1e", "10=0000000000000123]", "00006108") "*** PASSED ***\n",
         "@1 80000010 10000ef x1=80000014; @2 80000020 8067; @3 80000014 13103 x2=?; "
         "@4 80000018 13107; @5 8000001c 6100 x8=?; @6 8000001e 6108 x10=123; "
         "using random seed 1\n*** PASSED ***\n");
  expect("rocket", 32, ROCKET("0: 1 [1]", "10", " 2=00000000][0]", "00006102"),
         "@1 80000010 6102; ");
  expect("rocket", 64, "C0: 1 [1] pc=[ffc0001000] W[r" NO_WRITE " inst=[00000001] nop\n",
         "@1 ffffffffc0001000 1; ");
}

static void rocket_lines_that_did_not_retire(void **state) {
  (void)state;
#define ECALL(head) ROCKET(head, "10", NO_WRITE, "00000073")
  expect("rocket", 64, ECALL("0: 1 [0]") IDLE("0: 6 [1]", "40") ECALL("0: 7 [0]"),
         "@1 80000010 73 trap; @6 80000040 1; @7 80000010 73 trap; ");
  expect("rocket", 64, IDLE("1: 1 [0]", "10") IDLE("0: 2 [1]", "20") IDLE("1: 6 [1]", "40"),
         "@2 80000020 1; h1 @6 80000040 1 intr; ");
  expect("rocket", 64,
         ECALL("0: 1 [0]") IDLE("0: 2 [0]", "10") IDLE("0: 3 [1]", "40") ECALL("0: 4 [0]"),
         "@3 80000040 1; ");
}

static void rocket_cycles_survive_wraps_and_writes(void **state) {
  (void)state;
  expect("rocket", 64, IDLE("0: 4294967295 [1]", "10") IDLE("0: 2 [1]", "12"),
         "@4294967295 80000010 1; @4294967298 80000012 1; ");
  expect("rocket", 64,
         ROCKET("0: 50 [1]", "10", NO_WRITE, "b0051073") IDLE("0: 9000 [1]", "14")
         IDLE("0: 9003 [1]", "16"),
         "@50 80000010 b0051073; @51 80000014 1; @54 80000016 1; ");
  expect("rocket", 64, IDLE("0: 50 [1]", "10") IDLE("0: 3 [1]", "12"),
         "@50 80000010 1; @51 80000012 1; caveat; ");
}

static void rocket_cut_lines(void **state) {
  (void)state;
  expect("rocket", 64,
         IDLE("0: 1 [1]", "10") "C0: 2 [1] pc=[0000000080000012] W[r 2=000\n"
         "0] inst=[00001141]\nC0: 3 [1] pc=[0000\n" IDLE("0: 4 [1]", "16")
         "0] inst=[00001141]\n" IDLE("0: 6 [1]", "1a"),
         "@1 80000010 1; @2 80000012 0; @3 0 0 damaged; @4 80000016 1; @6 8000001a 1 gap; "
         "3 damaged; ");
}

static void plain_spellings(void **state) {
  (void)state;
  static const char *const logs[] = {
      "10 80000000 1141\n12 8000000a\n",
      "  10\t0x80000000\t0x00001141\r\n  12\t0X8000000A\r\n",
      "cycle,pc,insn\n10, 0x80000000, 0x1141\n,,\n0xc,0x8000000a,\n",
      "\xef\xbb\xbf\"Cycle\";\"PC\";\"Insn\"\n\"10\";\"80000000\";\"1141\"\n\"12\";\"8000000a\";\"\"",
      "# cycle, pc, insn\n10 80000000 c6061141\n# a remark\n12 8000000a\n",
      "text,PC,insn,CYCLE\n\"addi sp,sp,-16\",80000000,1141,10\nno word,8000000a,,12\n",
      "pc cycle insn\nffffffff80000000 10 1141\nffffffff8000000a 12\n",
  };
  for (size_t i = 0; i < sizeof logs / sizeof *logs; i++)
    expect("plain", 32, logs[i], "@10 80000000 1141; @12 8000000a 0; ");
  expect("plain", 32, "hart,cycle,pc\n1,5,80\n", "h1 @5 80 0; ");
  expect("plain", 32, "Run 7\ncycle and pc trace\n5 80 13\n6 84 13\n", "@5 80 13; @6 84 13; Run 7\n");
}

static void plain_traps_and_damage(void **state) {
  (void)state;
  expect("plain", 32, "1 80 73\n5 10 1\n6 12 73\n7 16 1\n",
         "@1 80 73 trap; @5 10 1; @6 12 73; @7 16 1; ");
  expect("plain", 32, "cycle pc\n1 80\n2 xxxxxxxx\n3 8.00E+07\n4 apples\n5 90\n",
         "@1 80 0; @5 90 0 gap; 2 damaged; 4 apples\n");
  expect("plain", 32, "cycle,pc\n1.0,80\nn/a,82\n3,#REF!\n4,86\n",
         "@1 80 0; @4 86 0 gap; 2 damaged; ");
  expect("plain", 32, "1 2147483648\n", "@1 47483648 0; caveat; ");
}

static void plain_rows_after_output(void **state) {
  (void)state;
  expect("plain", 32,
         "7 80000000 13\n8 80000004 13\nH9 80000008 13\n5   10 8000000c 13\nsum 12 14\n"
         "# 11 80000000 13\n",
         "@7 80000000 13; @8 80000004 13; @9 80000008 13; @10 8000000c 13; H5sum 12 14\n");
  expect("plain", 32, "cycle,pc\n7,0x80000000\nok8,0x80000004\n",
         "@7 80000000 0; @8 80000004 0; ok");
  expect("plain", 32, "7 80000000\n8 80000004\ncrc 1 12345678\nand\nthe\nend\n",
         "@7 80000000 0; @8 80000004 0; crc 1 12345678\nand\nthe\nend\n");
}

static void plain_row_cut_by_the_end(void **state) {
  (void)state;
  expect("plain", 32, "1 80000000 00001141\n2 8000", "@1 80000000 1141; 1 damaged; ");
  expect("plain", 32, "1 80000000 00001141\n2 80000002 0101", "@1 80000000 1141; @2 80000002 0; ");
  expect("plain", 32, "1 80000000 1141\n2 80000002 73", "@1 80000000 1141; @2 80000002 73 trap; ");
  expect("plain", 32, "1 80000000\n2 1000\n3 1004", "@1 80000000 0; @2 1000 0; @3 1004 0; ");
  expect("plain", 32, "1 80000000 ff010113\n2 1000 8082\n", "@1 80000000 ff010113; @2 1000 8082; ");
  expect("plain", 32, "1 80000000\n2 1000\n", "@1 80000000 0; @2 1000 0; ");
}

static void other_traces_are_not_guessed_at(void **state) {
  (void)state;
  const char *cv32e40p = "Time Cycle PC Instr Ctx Decoded instruction\n"
                         "  130 ns   61 00000080 ff010113     c.addi x2, -16   x2=00000ff0\n"
                         "  140 ns   62 00000082 00000013     c.nop\n";
  expect("none", 32, cv32e40p, cv32e40p);
}

// clang-format on

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(cva6_headers),
      cmocka_unit_test(cva6_is_not_mistaken_for_spike),
      cmocka_unit_test(cva6_passes_no_float_register),
      cmocka_unit_test(cva6_traps),
      cmocka_unit_test(cva6_interrupt_lines_have_no_cycle),
      cmocka_unit_test(cva6_second_trace),
      cmocka_unit_test(ibex_rows),
      cmocka_unit_test(ibex_marked_traps),
      cmocka_unit_test(ibex_unmarked_traps),
      cmocka_unit_test(rocket_register_writes),
      cmocka_unit_test(rocket_lines_that_did_not_retire),
      cmocka_unit_test(rocket_cycles_survive_wraps_and_writes),
      cmocka_unit_test(rocket_cut_lines),
      cmocka_unit_test(plain_spellings),
      cmocka_unit_test(plain_traps_and_damage),
      cmocka_unit_test(plain_rows_after_output),
      cmocka_unit_test(plain_row_cut_by_the_end),
      cmocka_unit_test(other_traces_are_not_guessed_at),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
