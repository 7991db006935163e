/* What the tracker's tasks are called. docs/time.md gives the order of preference. */
#pragma once
#include "track/state.h"

struct rvp_task_names {
  struct rvp_task_name {
    char *text;   /* No two are equal. */
    bool is_idle; /* By its name. */
  } *items;
  uint32_t count;
  const char *unused_renaming; /* A "task-name" option that names no task, or NULL. */
};

/* Names the first `count` tasks. Another thread may do this while counting goes on. False without
 * memory. Free the names either way. */
bool rvp_task_names_find(struct rvp_task_names *names, const struct rvp_tracker *tracker,
                         uint32_t count);
void rvp_task_names_free(struct rvp_task_names *names);
