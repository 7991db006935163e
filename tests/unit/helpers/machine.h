/* Generates a program of calls, tail calls, longjmps, traps and task switches from a seed, and runs
 * it. The machine knows its true stack because it makes each of those choices itself. */
#pragma once
#include "helpers/toy_program.h"

/* f0 starts; tasks begin at the next few. The last two are the trap handler and the function that
 * loads sp and ra, which serves both as longjmp and to switch tasks. */
enum { MACHINE_TASKS = 6, MACHINE_FUNCTIONS = 24, MACHINE_DEPTH = 512 };
enum { MACHINE_HANDLER = MACHINE_FUNCTIONS - 2, MACHINE_SWITCH };
enum { MACHINE_INTERRUPT = MACHINE_FUNCTIONS, MACHINE_ECALL, MACHINE_NAMES };

struct machine_frame {
  uint32_t function;
  uint32_t x[32]; /* At the call or trap. */
  uint32_t resume_pc;
  uint64_t start;
  bool is_tail, is_indirect;
};

struct machine_task {
  struct machine_frame frames[MACHINE_DEPTH];
  uint32_t depth;
  uint64_t clock; /* Its own cycles, without interrupts. */
  enum { TASK_NEW, TASK_RUNNING, TASK_IN_SWITCH, TASK_PREEMPTED } state;
};

struct machine_figures {
  uint64_t calls, primitive_calls, self_cycles, total_cycles, self_instructions;
  uint64_t completed, latency_sum;
};

struct machine {
  /* Set these, zero the rest, and call machine_generate. */
  uint64_t seed;
  bool reports_traps; /* As RVFI does. Otherwise as Spike's commit log does. */
  bool nests_tail_calls;
  uint32_t call_depth; /* It stops calling about here. */

  uint32_t words[MACHINE_FUNCTIONS * TOY_WORDS];
  uint8_t steps[MACHINE_FUNCTIONS * TOY_WORDS];
  uint32_t operands[MACHINE_FUNCTIONS * TOY_WORDS];
  uint32_t pc, x[32];
  uint64_t cycle;
  struct machine_task tasks[MACHINE_TASKS], *task;
  struct machine_task *next_task; /* Chosen by the load of sp, until the jump that follows. */
  uint32_t next_depth;
  struct machine_frame next_frame;
  bool enters_handler;
  uint8_t pending; /* The latest instruction's step. */

  /* The true stack of the latest record, and the true figures so far. */
  uint32_t stack[MACHINE_DEPTH], depth;
  struct machine_figures figures[MACHINE_NAMES];
};

void machine_generate(struct machine *machine);
struct rvprof_record machine_step(struct machine *machine);
const char *machine_name(uint32_t function);
uint32_t machine_random(uint64_t *seed, uint32_t limit);
