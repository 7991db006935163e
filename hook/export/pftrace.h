/* Lays a history out on Perfetto's tracks: one for each task, and for each hart one of its
 * interrupts and one of which task it runs. */
#pragma once
#include "export/tracks.h"
#include "profile/profile.h"

/* Set `profile`, and `tracks` as that asks, and zero the rest. The profile only names what events
 * refer to, and may grow between them. */
struct rvp_pftrace {
  struct rvp_tracks tracks;
  const struct rvp_profile *profile;
  struct rvp_pftrace_lane *lanes;
  struct rvp_pftrace_hart *harts;
  struct rvp_task_track *task_tracks;
  uint32_t lane_count, hart_count, task_track_count;
  struct rvp_map first_task_tracks;
  uint64_t moment; /* The latest. */
};

void rvp_pftrace_add(struct rvp_pftrace *trace, const struct rvp_history_event *event);

/* Gives each task's track the name that the profile now has for it. */
void rvp_pftrace_rename_tasks(struct rvp_pftrace *trace);

/* False if memory ran out at any step. */
bool rvp_pftrace_close(struct rvp_pftrace *trace);
