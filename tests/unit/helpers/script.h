/* Records written out by hand, for a toy program whose ELF holds no code. They report sp, but not
 * ra, so a return may lead anywhere. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "helpers/toy_program.h"

#include <cmocka.h>

enum { SCRIPT_FUNCTIONS = 8, SCRIPT_SP = 0x800000 };

struct script {
  rvprof *profiler;
  struct rvp_profile *profile; /* The latest snapshot. */
  struct rvprof_record next;   /* Its pc, cycle, hart and flags carry on from record to record. */
  uint32_t sp;
  uint32_t returns[1024], depth;
};

/* Opens a profiler, and retires f0's first instruction, which sets sp, in cycle 1. */
void script_begin(struct script *script, const char *options);
void script_end(struct script *script);

/* Retires one instruction, `cycles` after the last, and moves on by four bytes. */
void script_run(struct script *script, uint32_t word, uint64_t cycles);
void script_write(struct script *script, uint32_t word, uint32_t rd, uint64_t value);

/* Each instruction of these takes one cycle. */
void script_idle(struct script *script, uint32_t instructions);
void script_move_sp(struct script *script, int32_t bytes);
void script_call(struct script *script, uint32_t function);
void script_return(struct script *script);

/* Two instructions: a load of sp, and a return to `pc`. */
void script_land(struct script *script, uint32_t sp, uint32_t pc);

/* Takes a snapshot, and gives that function's figures in it. */
const struct rvp_function *script_figures(struct script *script, const char *name);

/* Whether the hart's stack is this one, as in "f0;f1". */
void script_assert_stack(struct script *script, const char *expected);
