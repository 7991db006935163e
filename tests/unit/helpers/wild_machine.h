/* The generator and interpreter behind wild.h. */
#pragma once
#include "helpers/toy_program.h"
#include "helpers/wild.h"

enum { WILD_FUNCTIONS = 8, WILD_HARTS = 2, WILD_REMEMBERED = 8 };

struct wild_hart {
  uint64_t x[32], cycle;
  uint32_t pc, mepc, mtvec, cause;
  bool has_written_epc, enters_handler;
  bool is_user, returns_to_user;
  struct wild_caller {
    uint32_t ra, sp;
  } callers[WILD_REMEMBERED]; /* Loads of ra and sp mostly return these. */
  uint32_t depth;
};

struct wild_machine {
  struct wild_choices choices;
  /* A faithful source marks every trap and reports every register, as one of blocks does. */
  bool is_faithful, has_cycles, has_registers, marks_traps;
  /* It returns from traps into processes, whose code lies where it was linked. */
  bool is_paged, is_linux;
  uint32_t hart_count, running;
  struct wild_caller parked[3];
  uint32_t words[WILD_FUNCTIONS * TOY_WORDS];
  struct wild_hart harts[WILD_HARTS];
};

uint32_t wild_pick(struct wild_machine *machine, uint32_t limit);

/* Fills in a machine whose `choices` are set. */
void wild_generate(struct wild_machine *machine);

/* Runs one instruction of the `running` hart. Its pc is then where that led. */
struct rvprof_record wild_step(struct wild_machine *machine);

/* Now and then, raises an interrupt or turns to another hart. True if it did. */
bool wild_disturb(struct wild_machine *machine);
