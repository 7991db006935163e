#include "track/harts.h"

#include "track/region.h"
#include "track/registers.h"
#include "track/tasks.h"
#include "track/timeline.h"

static void add_hart(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  if (!tracker->hart_count) {
    tracker->has_cycles = record->flags & RVPROF_HAS_CYCLE;
    rvp_region_set_windows(tracker);
  }
  struct rvp_hart_state *hart = tracker->hart = &tracker->harts[tracker->hart_count++];
  hart->id = record->hart;
  hart->root = RVP_UNCOUNTED_NODE + tracker->hart_count;
  hart->site = tracker->no_site;
  hart->below_sp = RVP_UNKNOWN;
  rvp_registers_forget(hart);
  rvp_tasks_take_stack(tracker);
  /* Its first record costs one cycle. */
  hart->reported_cycle = record->cycle - 1;
  hart->in_cycle_window = rvp_window_holds(tracker->region.cycles, (int64_t)hart->reported_cycle);
}

bool rvp_harts_select(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *previous = tracker->hart;
  if (previous && previous->id == record->hart) return true;
  uint32_t index = 0;
  while (index < tracker->hart_count && tracker->harts[index].id != record->hart) index++;
  if (index == tracker->options->max_harts) {
    tracker->doubts.harts_refused++;
    return false;
  }
  if (index == tracker->hart_count) add_hart(tracker, record);
  tracker->hart = &tracker->harts[index];
  tracker->ticks = tracker->has_cycles ? &tracker->hart->reported_cycle : &tracker->retired;
  if (!tracker->has_cycles) { /* A hart's time is its own instructions. */
    if (previous) previous->time_offset += tracker->retired;
    tracker->hart->time_offset -= tracker->retired;
  }
  rvp_timeline_restart(tracker);
  return true;
}

uint64_t rvp_harts_take_gap(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  uint64_t before = hart->reported_cycle, gap = record->cycle - before;
  if (!tracker->has_cycles) hart->reported_cycle = record->cycle;
  if (!tracker->has_cycles || !(record->flags & RVPROF_HAS_CYCLE) || record->flags & RVPROF_DAMAGED)
    return 0;
  if ((int64_t)gap < 0) {
    bool has_wrapped = before <= UINT32_MAX && (uint32_t)gap <= INT32_MAX;
    gap = has_wrapped ? (uint32_t)gap : 1;
    tracker->doubts.clock_jumps += !has_wrapped;
  }
  hart->time_offset -= record->cycle - before;
  hart->reported_cycle = record->cycle;
  return gap;
}
