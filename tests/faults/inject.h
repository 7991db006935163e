/* Makes one allocation or one output call fail, in rvprof or in any library beneath it. */
#pragma once
#include <stdbool.h>

enum fault_kind { NO_FAULT, ALLOCATION_FAULT, OUTPUT_FAULT };

struct fault_plan {
  enum fault_kind kind;
  unsigned long countdown; /* The call of that kind that takes this to 0 fails. */
  bool lasting;            /* So do all later ones, as on a full disk. */
  bool spare_json;         /* Loading or saving profile.json counts as one allocation. */
  bool trace;              /* Print the stack of the call that fails. */
};

/* Of the main thread alone, so that the calls come in one order. */
extern _Thread_local struct fault_plan fault_plan;

/* Returns what to set fault_plan.kind back to. */
static inline enum fault_kind suspend_faults(void) {
  enum fault_kind kind = fault_plan.kind;
  fault_plan.kind = NO_FAULT;
  return kind;
}

/* The programs that are linked in. */
typedef int program(int argc, char **argv);
program rvprof_main, rvprof_live_main, c_api_main;
