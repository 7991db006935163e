/* What a cycle was spent on. */
#pragma once

enum rvp_cycle_cause {
  RVP_ON_RETIRING,
  RVP_ON_BRANCH,
  RVP_ON_JUMP,
  RVP_ON_LOAD,
  RVP_ON_STORE,
  RVP_ON_LOAD_USE,
  RVP_ON_MULTIPLY,
  RVP_ON_DIVIDE,
  RVP_ON_FLOAT,
  RVP_ON_VECTOR,
  RVP_ON_SYSTEM,
  RVP_ON_TRAP,
  RVP_ON_SLEEP,
  RVP_ON_OTHER,
  RVP_CYCLE_CAUSES
};

/* "retiring", "branch" and so on, as profile.json spells them. */
extern const char *const rvp_cycle_cause_names[RVP_CYCLE_CAUSES];
