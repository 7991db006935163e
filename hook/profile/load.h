/* How a run's cost divides among its tasks, interrupts and sleep, as the tree shows it. */
#pragma once
#include "profile/columns.h"

struct rvp_share {
  const char *name;
  bool is_idle;
  uint64_t cost[RVP_MAX_METRICS];
  uint64_t sleep; /* The cycles that its wfi instructions waited, which [idle] has instead. */
  bool has_wfi;
};

/* These follow the shares of `task_instances`. */
enum { RVP_INTERRUPTS_SHARE, RVP_SLEEP_SHARE, RVP_UNKNOWN_TASK_SHARE, RVP_OTHER_SHARES };

struct rvp_load {
  struct rvp_share *shares; /* Their costs sum to the totals. */
  uint32_t count;
  uint64_t busy; /* What is not idle, in the default metric. */
  bool is_known; /* Without cycles, nothing says how long a wfi slept. */
};

/* Whether this is [trap], which all that an interrupt runs stands under. */
bool rvp_is_interrupt_frame(const struct rvp_function *function);

/* False without memory. Free `shares` either way. */
bool rvp_load_build(struct rvp_load *load, const struct rvp_profile *profile);

/* `busy` as a percentage of the whole. */
struct rvp_value rvp_load_percent(const struct rvp_load *load, const struct rvp_profile *profile);

/* Gives each task instance its cost. False without memory. */
bool rvp_load_figure_tasks(struct rvp_profile *profile);
