/* pattern.h explains the patterns, and described.h the rest. To add a format, describe it here and
 * list it in descriptions.h and formats.c. */
#include "readers/descriptions.h"

#include "readers/pattern.h"
#include "support/array.h"

// clang-format off
#define LINES(...) (const struct rvp_line_kind[]){__VA_ARGS__, {0}}
#define LINE(meaning, likeness, pattern) {RVP_LINE_##meaning, RVP_##likeness, pattern, NULL}
#define REFUSE(pattern, why) {RVP_LINE_REFUSED, RVP_CERTAIN, pattern, why}
#define DAMAGED(pattern) LINE(DAMAGED, UNLIKE, pattern)

/* A compressed instruction is shown expanded. "=" is a write and ":" a read. */
#define CV32E40P_ROW "%t %c %8p %8i {(C)%T |}"
const struct rvp_description rvp_cv32e40p = {
    .format = {"cv32e40p", "CV32E40P's and RI5CY's trace_core_*.log",
               "36.000 ns 12 80000004 00c000ef jal x1, 12 x1=80000008", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, CV32E40P_ROW "{*%s~=%v|*%r~=%v}"),
        LINE(INVALID, FAINT, CV32E40P_ROW "INVALID"),
        LINE(INSTRUCTION, FAINT, CV32E40P_ROW),
        LINE(REMARK, CERTAIN, "Time Cycle{s|} PC Instr {Mnemonic|Ctx|Decoded}"),
        DAMAGED("%t {%d {%x|%v}|%d%$|%$}")),
    .has_writes = true,
};

/* Results and reads look alike, but the result comes first. */
const struct rvp_description rvp_cva6_log = {
    .format = {"cva6-log", "CVA6's trace_hart_*.log",
               "1200ns 60 M 80000004 0 00c000ef jal ra, pc + 12 ra :0000000080000008", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, "%t %c {M|S|U|D|VS|VU|HS} %p {0|1|x} %8i {*%r~:~%v|}"),
        LINE(INTERRUPT, FAINT, "Exception @~%t, PC: %x, Cause: *{Interrupt|Debug}"),
        LINE(EXCEPTION, FAINT, "Exception @~%t, PC: %p, Cause:"),
        LINE(REMARK, UNLIKE, "tval: %v%$"),
        DAMAGED("{%dns {%d|%$}|Exception @}")),
    .has_writes = true,
    .has_amendments = true,
};

/* The EH1 of 2019 has a time for the cycle, and numbers its registers. EH2 has two harts. */
const struct rvp_description rvp_veer = {
    .format = {"veer", "VeeR's and SweRV's exec.log",
               "21 : #2 0 80000004 00c000ef ra=80000008 ; jal ra,0x80000010", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, "%t : #~%d %h {0x|}%8p {0x|}%i r {{0x|}{00|0} |%w {0x|}%v|}"),
        LINE(INSTRUCTION, CERTAIN, "%c : #~%d %h {0x|}%8p {0x|}%8i {%r=%v|}"),
        LINE(RESULT, FAINT, "%d : {%h |}%r=%v ; nb"),
        LINE(REMARK, FAINT, "//{~Cycle~:|~Time~:|--|%$}"),
        DAMAGED("%d : {#|%$}")),
    .has_writes = true,
    .has_late_results = true,
};

const struct rvp_description rvp_neorv32 = {
    .format = {"neorv32", "NEORV32's neorv32.tracer*.log",
               "1 14 0x00000004 0x00c000ef M jal x1, 12", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, "%d %c 0x%8p 0x%i {M|U|D|?} {*<TRAP_ENTRY>%I|}"),
        DAMAGED("%d %d 0x")),
};

/* Spike v1.0.0's line, until a narrow pc or a result that is not ready shows otherwise. */
#define PRIVILEGE "{0|1|2|3} "
#define WRITE "{ %r 0x%v|}"
const struct rvp_description rvp_rocket_commit = {
    .format = {"rocket-commit", "Rocket's and BOOM's commit log",
               "3 0x0080000010 (0x00013103) x 2 p 2 0xXXXXXXXXXXXXXXXX", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, PRIVILEGE "0x%p (0x%i) {x|f}~%d p~%d 0xXXXXXXXX"),
        LINE(INSTRUCTION, CERTAIN, PRIVILEGE "0x{%10p|%9p} (0x%i)" WRITE),
        LINE(INSTRUCTION, FAINT, PRIVILEGE "0x%p (0x%i)" WRITE),
        LINE(RESULT, UNLIKE, "%r p~%d 0x%v"),
        LINE(REMARK, UNLIKE, "f~%d p~%d 0x%v"),
        DAMAGED(PRIVILEGE "0x")),
    .has_writes = true,
    .has_late_results = true,
    .has_narrow_pcs = true,
};

const struct rvp_description rvp_dromajo = {
    .format = {"dromajo", "Dromajo's --trace",
               "0 3 0x0000000080000004 (0x00c000ef) x 1 0x0000000080000008", RVP_DESCRIBED,
               .recognise_pair = rvp_returns_to_hart_0},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, "%h " PRIVILEGE "0x%p (0x%i) exception %d, tval%T"),
        LINE(INSTRUCTION, FAINT, "%h " PRIVILEGE "0x%p (0x%i)" WRITE),
        DAMAGED("%d " PRIVILEGE "0x")),
    .has_writes = true,
};

/* A line is printed before its block runs. The low nine bits of its last number limit the block's
 * instructions; QEMU's own messages say when it did not run. */
#define QEMU_BLOCK "Trace %h: %w [%x/%p/%x"
#define QEMU_TRAP "riscv_cpu_do_interrupt: hart:%h, async:"
#define QEMU_FLAGS "run QEMU with -d exec,nochain,int and -singlestep, or from QEMU 8.1 on, " \
                   "-accel tcg,one-insn-per-tb=on"
const struct rvp_description rvp_qemu = {
    .format = {"qemu", "QEMU's -d exec,nochain,int, one instruction to a block",
               "Trace 0: 0x7f0000000100 [00000000/80000004/00109003/ff000201] _start", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, QEMU_BLOCK "/%5x{0|2|4|6|8|a|c|e}01]"),
        REFUSE(QEMU_BLOCK "/%8x]", "each line of this log is a whole block; " QEMU_FLAGS),
        REFUSE("Trace %h: %w [%x/%x/{0x|}%x]",
               "a QEMU this old does not say whether a line is one instruction; if it ran with "
               "-singlestep and -d exec,nochain, pipe the log through cut -d/ -f2 and give --columns=pc"),
        LINE(CANCEL, UNLIKE, "Stopped execution of TB chain before %w [%p]"),
        LINE(CANCEL, UNLIKE, "cpu_io_recompile: rewound execution of TB to %p"),
        LINE(INTERRUPT, UNLIKE, QEMU_TRAP "1, cause:%k"),
        LINE(EXCEPTION, UNLIKE, QEMU_TRAP "0, cause:%k, epc:0x%p"),
        LINE(REMARK, UNLIKE, "Linking TBs "),
        DAMAGED("Trace %d: 0x")),
    .has_amendments = true,
};

const struct rvp_description rvp_execlog = {
    .format = {"execlog", "QEMU's execlog plugin",
               "0, 0x80000004, 0xc000ef, \"jal ra,12\"", RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, "%h, 0x%p, 0x%i, \""),
        DAMAGED("%d, 0x")),
};

#define GEM5_HEAD "%t: %n {A%d |}{T%h : |}"
const struct rvp_description rvp_gem5 = {
    .format = {"gem5", "gem5's --debug-flags=Exec",
               "52000: system.cpu: T0 : 0x10104 @main+4 : jal ra, 12 : IntAlu : D=0x0000000000010108",
               RVP_DESCRIBED},
    .lines = LINES(
        LINE(INSTRUCTION, CERTAIN, GEM5_HEAD "0x%p{ @%w|.%w|.|} {.|}~{%d |}: {*D=0x%v|}"),
        REFUSE(GEM5_HEAD "@%w {.|}~{%d |}: ",
               "this gem5 prints a symbol in place of the pc; give it --debug-flags=Exec,-ExecSymbol"),
        DAMAGED("%d: %w {A%d |}T%d :")),
    .has_writes = true,
    .has_amendments = true,
    .has_micro_operations = true,
};

static const struct rvp_line_kind unreadable[] = {
    REFUSE("pc,instr,gpr,csr,binary,",
           "riscv-dv's CSV can leave out branches and stores; give the log that it was made from"),
    REFUSE("{pc|PC} %| *rs1_{addr|data|rdata}",
           "CV32E40X's table has no cycles, words or traps; bind the monitor"),
};
// clang-format on

const char *rvp_why_unreadable(struct rvp_text line) {
  struct rvp_match match;
  rvp_take_blanks(&line);
  for (size_t i = 0; i < RVP_LENGTH(unreadable); i++)
    if (rvp_match_line(unreadable[i].pattern, line, &match)) return unreadable[i].refusal;
  return NULL;
}
