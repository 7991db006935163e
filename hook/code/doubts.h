/* Where the tracker had to guess or cut, and the signs that one of its rules went wrong. Each
 * becomes a warning; docs/warnings.md explains them. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum rvp_doubt_kind {
  RVP_DOUBT_STACK_LOST,
  RVP_DOUBT_NO_SP,
  RVP_DOUBT_UNSEEN_CODE,
  RVP_DOUBT_FOUND_LATE,
  RVP_DOUBT_FOUND_TWICE,
  RVP_DOUBT_CLOCK_BACKWARDS,
  RVP_DOUBT_CLOCK_STALLED,

  /* Things that real firmware does not do. */
  RVP_DOUBT_ODD_TRAP,
  RVP_DOUBT_TRAP_UNRETURNED,
  RVP_DOUBT_TRAP_MISSED,
  RVP_DOUBT_CALL_MISSED,
  RVP_DOUBT_RETURN_MISSED,
  RVP_DOUBT_FROM_NOWHERE,
  RVP_DOUBT_TASK_RESTARTS,
  RVP_DOUBT_STACK_GROWS,

  /* Things that no core does. */
  RVP_DOUBT_PC_STUCK,
  RVP_DOUBT_VALID_HELD,
  RVP_DOUBT_TRAP_STUCK,
  RVP_DOUBT_INTR_STUCK,
  RVP_DOUBT_OUT_OF_ORDER,

  /* Full tables. */
  RVP_DOUBT_TREE_FULL,
  RVP_DOUBT_STACK_FULL,
  RVP_DOUBT_ADDRESSES_FULL,
  RVP_DOUBT_ARCS_FULL,
  RVP_DOUBT_TASKS_FULL,
  RVP_DOUBT_UNNAMED_FULL,
  RVP_DOUBT_HARTS_FULL,
  RVP_DOUBT_KINDS
};

struct rvp_tally {
  uint64_t count, first_pc;
};

struct rvp_doubts {
  uint64_t pc; /* Of the record that is being followed. */
  struct rvp_tally tallies[RVP_DOUBT_KINDS];
};

static inline void rvp_tally_add(struct rvp_tally *tally, uint64_t pc) {
  if (tally->count++ == 0) tally->first_pc = pc;
}

static inline void rvp_doubt_if(struct rvp_doubts *doubts, enum rvp_doubt_kind kind, bool holds) {
  if (holds) rvp_tally_add(&doubts->tallies[kind], doubts->pc);
}

/* Switches one stack rule. Tests break each in turn, to show that a wrong rule raises a doubt. */
#ifdef RVPROF_BREAKABLE_RULES
bool rvp_rule_holds(const char *name);
#define RVP_RULE(name) rvp_rule_holds(name)
#else
#define RVP_RULE(name) true
#endif
