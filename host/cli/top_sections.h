/* The tables that rvprof top prints besides that of the functions. Each goes to standard output,
 * after a blank line, and only if it has rows. False without memory. */
#pragma once
#include "profile/edges.h"
#include "support/error.h"

struct rvp_top {
  const struct rvp_profile *profile;
  struct rvp_edges edges;
  uint32_t metric;
  uint64_t rows;     /* At most, in a table that can be long. */
  uint64_t few_rows; /* The same in a table that only adds detail. */
  bool is_filtered, has_given_rows;
};

enum rvp_direction { RVP_CALLERS, RVP_CALLEES };

/* One function's figures, and then its callers or callees. */
bool rvp_top_neighbours(const struct rvp_top *top, uint32_t function, enum rvp_direction direction);

/* The cost by privilege mode, by process and by ELF. In top_parts.c. */
bool rvp_top_parts(const struct rvp_top *top);

/* In top_causes.c. */
bool rvp_top_cycle_causes(const struct rvp_top *top);
bool rvp_top_branches(const struct rvp_top *top);

/* Each task's share, and the CPU's load. In top_tasks.c. */
bool rvp_top_tasks(const struct rvp_top *top);

/* In top_deadlines.c. */
bool rvp_top_held_up_calls(const struct rvp_top *top);
bool rvp_top_interrupts_off(const struct rvp_top *top);
bool rvp_top_interrupt_latency(const struct rvp_top *top);
bool rvp_top_handlers(const struct rvp_top *top);
bool rvp_top_trap_causes(const struct rvp_top *top);

/* In top_data.c. The last prints the functions that touch the data of this name, and the data that
 * the functions of this name touch. The name must have passed the second. */
bool rvp_top_data(const struct rvp_top *top);
bool rvp_top_require_data(const struct rvp_profile *profile, const char *name,
                          struct rvp_error *error);
bool rvp_top_data_uses(const struct rvp_top *top, const char *name);

bool rvp_top_ecalls(const struct rvp_top *top);

/* Each hart's cost, peak stack, and stack at the end. */
bool rvp_top_harts(const struct rvp_top *top);
