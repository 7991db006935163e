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
  if (record->flags & RVPROF_HAS_CAUSE) fprintf(out, " cause %" PRIx64, record->cause);
  fputs("; ", out);
}

/* The format must be recognised from the log. `expected` spells its records, then any count of
 * damaged lines, then "caveat; " and "refused; " if so, then the text that passes through. */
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
  if (transcript.summary.refusal) fputs("refused; ", out);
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

static void plain_without_cycles(void **state) {
  (void)state;
  static const char *const logs[] = {
      "80000000 1141\n80000002 00000013\n80000006 8082\n",
      "0x80000000: 0x1141\n0x80000002: 0x00000013\n0x80000006: 0x8082\n",
      ("0x80000000:   1141  addi sp, sp, -16 [f (entry)]\n0x80000002:   00000013  nop [f]\n"
      "0x80000006:   8082  ret [f]\n"),
      "Instruction;Program Counter\n1141;80000000\n13;80000002\n8082;80000006\n",
      "time (ns)  pc  insn\n1.5 ns 80000000 1141\n2.5 ns 80000002 13\n3.5 ns 80000006 8082\n",
  };
  for (size_t i = 0; i < sizeof logs / sizeof *logs; i++)
    expect("plain", 32, logs[i], "80000000 1141; 80000002 13; 80000006 8082; ");
  expect("plain", 32, "80000000\n80000004\nface\nok80000008\n42\n8000000C\n",
         "80000000 0; 80000004 0; 80000008 0; 8000000c 0 gap; 1 damaged; face\nok");
  expect("plain", 32, "PC\n80\n84\n", "80 0; 84 0; ");
}

static void plain_writes_and_flags(void **state) {
  (void)state;
  expect("plain", 32,
         "rvfi_valid hart id pc insn rd wdata trap intr\n"
         "1 1 80 00000813 16 5 0 0\n1 1 84 00000813 10 6 0 0\n1 1 88 00000813 a6 xxxxxxxx 0 0\n"
         "0 x xx xxxxxxxx x x x x\n1 1 8c 00a12023 2 7 0 0\n1 1 90 00012107 2 7 0 0\n"
         "1 1 94 00012503 10 7 1 0\n1 1 10 xxxxxxxx 0 0 x 1\n",
         "h1 80 813 x16=5; h1 84 813 x16=6; h1 88 813 x16=?; h1 8c a12023; h1 90 12107; "
         "h1 94 12503 trap; h1 10 0 intr; ");
  expect("plain", 32, "pc,insn,rd,wdata\n80,00c000ef,1,132\n", "80 c000ef x1=132; caveat; ");
  expect("plain", 32, "time cycle pc insn decoded instruction\n500 5 80 8082 ret\n", "@5 80 8082; ");
}

static void plain_is_not_read_in_the_wrong_way(void **state) {
  (void)state;
  static const char *const logs[] = {
      "0 80000000 13\n1 80000000 13\n0 80000004 13\n1 80000004 13\n0 80000008 13\n",
      "5 0 80000000\n6 0 80000004\n8 0 80000008\n",
      "500 10 80000000\n600 12 80000004\n700 14 80000008\n",
      "80000008 10\n8000000c 12\n80000010 14\n",
  };
  for (size_t i = 0; i < sizeof logs / sizeof *logs; i++) expect("plain", 32, logs[i], "refused; ");
  expect("plain", 32, "15 80\n25 84\n45 88\n55 8c\n65 90\n",
         "@15 80 0; @25 84 0; @45 88 0; @55 8c 0; @65 90 0; caveat; ");
  expect("plain", 32, "10 80000000\n12 80000000\n14 80000000\n",
         "@10 80000000 0; @12 80000000 0; @14 80000000 0; ");
  expect("none", 32, "pc,instr,gpr,csr,binary,mode\n80000004,,,,00c000ef,3\n", "refused; ");
}

static void a_transcripts_mark_is_no_comment(void **state) {
  (void)state;
  expect("plain", 32, "# run -all\n# cycle pc\n# 1 80000000\n# hello\n# 2 80000004\n",
         "@1 80000000 0; @2 80000004 0; # run -all\n# hello\n");
  expect("plain", 32, "# 1 80000000\n# 2 80000004\n", "@1 80000000 0; @2 80000004 0; ");
  expect("plain", 32, "# cycle pc\n# 0 00000000\n1 80000000\n2 80000004\n",
         "@1 80000000 0; @2 80000004 0; ");
  expect("neorv32", 32, "# 1 14 0x00000004 0x4502 M c.lwsp\n", "@14 4 4502; ");
}

static void unknown_digits_are_no_damage(void **state) {
  (void)state;
  expect("ibex", 32, IBEX("5", "00100420\t4502\tc.lwsp\tx10,0(x2)\t x10=0x00Xxxxzz"),
         "@5 100420 4502 x10=?; ");
  expect("rocket", 64, ROCKET("0: 1 [1]", "10", "10=xxxxxxxxxxxxxxxx][1]", "00004502"),
         "@1 80000010 4502 x10=?; ");
  expect("cva6", 32,
         HEADER("10", "00004502") " DASM(00004502)\n" COMMIT("10", "4502", " x10 0xxxxxxxxx mem 0x80001000")
         COMMIT("12", "c02a", " mem 0x80001000 0xxxxxxxxx"),
         "80000010 4502 x10=?; 80000012 c02a; ");
}

static void cv32e40p_rows(void **state) {
  (void)state;
  expect("cv32e40p", 32,
         "  130ns 9 0000007c 00000013 nop\n"
         "  400000     10 80000000 80100137 lui     x2, 0x80100   x2=80100000\n"
         "  42.000 ns  14 80000010 00012503     c.lw  x10, 0(x2)  x10=xxxxxxxx  x2:80100000  PA:80100000\n"
         "  44.000 ns  15 80000012 0041208b     cv.lw  ra, (sp), 4    ra=00000005   sp=80100004  sp:80100000\n"
         "  46.000 ns  16 80000016 00012107     flw  f2, 0(x2)   f2=00000005  x2:80100004\n"
         "  47.000 ns  17 8000\n"
         "  48.000 ns  18 8000001e 00000000 (C) INVALID\n",
         "@9 7c 13; @10 80000000 80100137 x2=80100000; @14 80000010 12503 x10=?; "
         "@15 80000012 41208b x2=80100004; @16 80000016 12107; @18 8000001e 0 trap gap; 1 damaged; ");
  expect("cv32e40p", 32, "Time\tCycle\tPC\tInstr\tDecoded instruction\n"
         "10 1 00000080 ffffffff INVALID\n20 2 00000000 00000013 nop\n",
         "@1 80 ffffffff trap; @2 0 13; ");
}

static void cva6_log_rows(void **state) {
  (void)state;
  expect("cva6-log", 64,
         "  1260ns  63 M 80000010 0 00012503 lw a0, 0(sp)  a0  :0000000000000005 sp  :0000000080100000 VA: 80100000\n"
         "  1280ns  64 S 0000000080000014 1 0000e006 c.sdsp ra, 0(sp)  ra  :0000000080000008 sp  :0000000080100000\n"
         "Exception @      1300, PC: 80000016, Cause: Illegal Instruction, \n\t\t\t\ttval: 0000000000000000\n"
         "  1400ns  70 M 80000100 0 00000001 c.nop\n"
         "Exception @      1500, PC: 80000102, Cause: Machine Timer Interrupt\n"
         "  1600ns  80 M 80000100 0 00000001 c.nop\n",
         "@63 80000010 12503 x10=5; @64 80000014 e006; @69 80000016 0 trap; @70 80000100 1; "
         "@80 80000100 1 intr; ");
}

static void veer_rows(void **state) {
  (void)state;
  expect("veer", 32,
         "//   Cycle : #inst    0    pc    opcode    reg=value    csr=value     ; mnemonic\n"
         "  21 :  #2 0 80000004 34011173  sp=80000008  c340=00000001 ; csrrw sp,mscratch,sp\n"
         "  24 :  #3 0 80000008 00052103                             ; lw sp,0(a0)\n"
         "  25 :  #4 0 8000000c 02b54533                             ; div a0,a0,a1\n"
         "  26 :  #5 0 80000010 00004505  a0=00000001                ; c.li a0,1\n"
         "  27 :                          sp=80100000                ; nbL\n",
         "@21 80000004 34011173 x2=80000008; @24 80000008 52103 x2=80100000; "
         "@25 8000000c 2b54533 x10=?; @26 80000010 4505 x10=1; ");
  expect("veer", 32, "    0 : #1 0 0x00000004 0x00c000ef r 01 0x00000008\n    0 : #2 0 00000010 00008067 r 00 00000014\n",
         "4 c000ef x1=8; 10 8067; ");
}

static void neorv32_rows(void **state) {
  (void)state;
  expect("neorv32", 32,
         "2 21 0x00000010 0x00000073 U ecall\n3 30 0x00000200 0x4502     M c.lwsp x10, 0(x2) <TRAP_ENTRY>\n",
         "@21 10 73 trap; @30 200 4502 intr; ");
}

static void logs_that_are_nearly_spikes(void **state) {
  (void)state;
  expect("rocket-commit", 64,
         "3 0xffc0000010 (0x00013103) x 2 p 2 0xXXXXXXXXXXXXXXXX\n"
         "3 0x0080000014 (0x00013107) f 2 p34 0xXXXXXXXXXXXXXXXX\nf 2 p34 0x0000000000000001\n"
         "3 0x0080000018 (0x00008067) x 0 0x000000008000001c\nx 2 p 2 0x0000000080100000\n",
         "ffffffffc0000010 13103 x2=80100000; 80000014 13107; 80000018 8067; ");
  expect("rocket-commit", 32,
         "3 0x00001000 (0x00000297) x 5 0x00001000\n3 0x00001004 (0x0002a103) x 2 p 2 0xXXXXXXXX\n"
         "x 2 p 2 0x80100000\n",
         "1000 297 x5=1000; 1004 2a103 x2=80100000; ");
  expect("dromajo", 64,
         "1 3 " PC("00") " (0x00001141) x 2 0xffffffff80100000\n"
         "0 3 " PC("10") " (0x00003503) exception 5, tval 0000000000000000\n",
         "h1 80000000 1141 x2=ffffffff80100000; 80000010 3503 trap; ");
  expect("spike", 64, "17 " PUSH "18 " PUSH, "80000010 1141 x2=80020ff0; 80000010 1141 x2=80020ff0; 17 18 ");
}

static void qemu_logs(void **state) {
  (void)state;
#define BLOCK(hart, low, flags) "Trace " hart ": 0x7f4da0000900 [00000000/800000" low "/00109003/ff0" flags "] f\n"
#define STOPPED(low) "Stopped execution of TB chain before 0x7f4da0000900 [800000" low "] f\n"
#define TAKEN(rest) "riscv_cpu_do_interrupt: hart:0, async:" rest ", tval:0x00000000, desc=x\n"
  expect("qemu", 32,
         BLOCK("0", "00", "20201") "cpu_io_recompile: rewound execution of TB to 80000000\n"
         "ok" BLOCK("0", "00", "38201") BLOCK("0", "04", "00201") STOPPED("04")
         TAKEN("1, cause:00000007, epc:0x80000004") BLOCK("0", "40", "00201") STOPPED("40")
         BLOCK("0", "40", "00201") TAKEN("0, cause:00000005, epc:0x80000040") BLOCK("0", "80", "00201"),
         "80000000 0; 80000040 0 trap intr cause 8000000000000007; 80000080 0 intr cause 5; ok");
  expect("qemu", 32, BLOCK("0", "00", "00201") BLOCK("1", "04", "00201") STOPPED("00"), "h1 80000004 0; ");
  expect("qemu", 32, BLOCK("0", "00", "00200"), "refused; ");
  expect("qemu", 32, BLOCK("0", "00", "00301"), "refused; ");
  expect("execlog", 32,
         "0, 0x80000010, 0x12503, \"lw a0,0(sp)\", load, 0x80100000, RAM\n1, 0x80000014, 0x11418082, \"ret\"\n",
         "80000010 12503; h1 80000014 8082; ");
}

static void gem5_harts(void **state) {
  (void)state;
  expect("gem5", 64,
         "  500: system.cpu1: A0 T0 : 0x10104 @f.part.0+4    : c_nop : IntAlu :\n"
         " 1000: system.switch_cpus1: T0 : 0x10106    : c_nop : IntAlu :\n"
         " 1000: system.cluster2.cpu1: T0 : 0x10200 @g. 0 : c_nop : IntAlu :\n",
         "h1 10104 0; h1 10106 0; h2 10200 0; ");
  expect("gem5", 64, "  500: system.cpu: T0 : @main+4    : c_nop : IntAlu :\n", "refused; ");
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
      cmocka_unit_test(plain_without_cycles),
      cmocka_unit_test(plain_writes_and_flags),
      cmocka_unit_test(plain_is_not_read_in_the_wrong_way),
      cmocka_unit_test(a_transcripts_mark_is_no_comment),
      cmocka_unit_test(unknown_digits_are_no_damage),
      cmocka_unit_test(cv32e40p_rows),
      cmocka_unit_test(cva6_log_rows),
      cmocka_unit_test(veer_rows),
      cmocka_unit_test(neorv32_rows),
      cmocka_unit_test(logs_that_are_nearly_spikes),
      cmocka_unit_test(qemu_logs),
      cmocka_unit_test(gem5_harts),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
