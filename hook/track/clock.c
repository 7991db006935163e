#include "track/clock.h"

#include "count/frames.h"
#include "count/in_flight.h"
#include "count/region.h"
#include "count/threads.h"
#include "count/timeline.h"
#include "stack/events.h"

enum { LONG_STALL = 1 << 18 }; /* A gap of more cycles leaves the fast path. */

/* Without cycles, each instruction stands for one, as in Spike's own mcycle. */
static struct rvp_window *window_of(struct rvp_tracker *tracker, struct rvp_moment moment) {
  bool in_cycles = tracker->reports_cycles && moment.unit != RVP_IN_INSTRUCTIONS;
  return in_cycles ? &tracker->cycle_window : &tracker->instruction_window;
}

void rvp_clock_open(struct rvp_tracker *tracker, const struct rvprof_record *first) {
  tracker->has_cycles = tracker->reports_cycles = first->flags & RVPROF_HAS_CYCLE;
  tracker->cycle_window = tracker->instruction_window = (struct rvp_window){INT64_MIN, INT64_MAX};
  struct rvp_moment from = tracker->options->from, to = tracker->options->to;
  if (from.unit && from.count) window_of(tracker, from)->from = (int64_t)from.count;
  if (to.unit) window_of(tracker, to)->to = (int64_t)to.count;
}

void rvp_clock_add_hart(struct rvp_tracker *tracker, const struct rvprof_record *first) {
  struct rvp_tracked_hart *hart = tracker->hart;
  hart->cycle = first->cycle - 1; /* Its first record costs one cycle. */
  hart->is_in_cycle_window = rvp_window_holds(tracker->cycle_window, (int64_t)hart->cycle);
}

static void measure_from_now(struct rvp_tracker *tracker) {
  tracker->settled_instructions = tracker->retired;
  tracker->settled_time = tracker->counters.timeline.charged_until = rvp_hart_time(tracker);
}

void rvp_clock_turn_to_hart(struct rvp_tracker *tracker, struct rvp_tracked_hart *previous) {
  tracker->ticks = tracker->reports_cycles ? &tracker->hart->cycle : &tracker->retired;
  if (!tracker->reports_cycles) { /* A hart's time is its own instructions. */
    if (previous) previous->time_offset += tracker->retired;
    tracker->hart->time_offset -= tracker->retired;
    tracker->hart->counts.offsets.skew = -tracker->hart->time_offset;
  }
  measure_from_now(tracker);
}

void rvp_clock_settle(struct rvp_tracker *tracker) {
  struct rvp_tracked_hart *hart = tracker->hart;
  uint64_t now = rvp_hart_time(tracker), still = hart->still_instructions;
  uint64_t instructions = tracker->retired - tracker->settled_instructions;
  uint64_t cycles = tracker->reports_cycles ? now - tracker->settled_time : 0;
  if (tracker->has_clock) hart->still_instructions = cycles ? 0 : still + instructions;
  rvp_doubt_if(&tracker->doubts, RVP_DOUBT_CLOCK_STALLED,
               still <= RVP_MOST_IN_A_CYCLE && hart->still_instructions > RVP_MOST_IN_A_CYCLE);
  rvp_timeline_charge(&tracker->counters, &hart->counts, hart->counts.is_counting, now);
  if (hart->counts.is_counting) {
    tracker->counters.timeline.open.instructions += instructions;
    tracker->counters.timeline.open.cycles += cycles;
    tracker->counters.timeline.open.owned[hart->counts.owner] +=
        tracker->reports_cycles ? cycles : instructions;
    if (hart->counts.thread != RVP_NONE)
      rvp_cost_add(rvp_thread_at(&tracker->counters, hart->counts.thread)->cost,
                   (uint64_t[]){[RVP_INSTRUCTIONS] = instructions, [RVP_CYCLES] = cycles},
                   RVP_FIRST_COUNTER);
  }
  measure_from_now(tracker);
}

void rvp_clock_skip(struct rvp_tracker *tracker, uint64_t cycles) {
  rvp_clock_settle(tracker);
  tracker->hart->time_offset += cycles;
  measure_from_now(tracker);
}

void rvp_clock_tick_without_cycles(struct rvp_tracker *tracker) {
  struct rvp_tracked_hart *hart = tracker->hart;
  hart->time_offset++;
  rvp_timeline_charge(&tracker->counters, &hart->counts, hart->counts.is_counting,
                      rvp_hart_time(tracker));
  measure_from_now(tracker);
  if (++hart->still_instructions > 2) tracker->has_cycles = false;
}

/* Takes back the time that stood in for the clock. All open calls began in its first cycle. */
static void start_clock(struct rvp_tracker *tracker) {
  tracker->has_clock = tracker->has_cycles = true;
  for (uint32_t i = 0; i < tracker->harts.count; i++) {
    struct rvp_tracked_hart *hart = rvp_table_row(&tracker->harts, i);
    rvp_doubt_if(&tracker->doubts, RVP_DOUBT_CLOCK_STALLED,
                 hart->still_instructions > RVP_MOST_IN_A_CYCLE);
    hart->time_offset -= hart->still_instructions;
    hart->still_instructions = 0;
    rvp_count_rewind(&hart->counts, hart->time_offset + hart->cycle);
  }
  measure_from_now(tracker);
}

/* A counter that restarts looks like one that wraps after a very long stall. So a wrap is believed
 * only after a sleep, or where the stall is not far beyond those seen before. */
static uint64_t longest_plausible_gap(const struct rvp_tracked_hart *hart) {
  uint64_t seen = hart->longest_stall > LONG_STALL ? hart->longest_stall : LONG_STALL;
  return seen > INT32_MAX / 4 || hart->state.latest->instruction.flow == RVP_FLOW_WFI ? INT32_MAX
                                                                                      : 4 * seen;
}

uint64_t rvp_clock_take_gap(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_tracked_hart *hart = tracker->hart;
  uint64_t before = hart->cycle, gap = record->cycle - before;
  if (!tracker->reports_cycles) hart->cycle = record->cycle;
  if (!tracker->reports_cycles || !(record->flags & RVPROF_HAS_CYCLE) ||
      record->flags & RVPROF_DAMAGED)
    return 0;
  if ((int64_t)gap < 0) {
    bool has_wrapped =
        hart->state.latest && before <= UINT32_MAX && (uint32_t)gap <= longest_plausible_gap(hart);
    gap = has_wrapped ? (uint32_t)gap : 1;
    rvp_doubt_if(&tracker->doubts, RVP_DOUBT_CLOCK_BACKWARDS, !has_wrapped);
  }
  if (gap && !tracker->has_clock && hart->state.latest) start_clock(tracker);
  if (gap > hart->longest_stall) hart->longest_stall = gap;
  hart->time_offset -= record->cycle - before;
  hart->cycle = record->cycle;
  return gap;
}

void rvp_clock_update_window(struct rvp_tracker *tracker) {
  struct rvp_tracked_hart *hart = tracker->hart;
  hart->counts.is_in_window =
      !tracker->options->paused && hart->is_in_cycle_window &&
      rvp_window_holds(tracker->instruction_window, (int64_t)tracker->retired);
  rvp_region_update_gate(&tracker->counters);
  tracker->rules.now = rvp_hart_time(tracker);
  rvp_events_follow_region(&tracker->rules);
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

void rvp_clock_set_next_check(struct rvp_tracker *tracker) {
  enum { GAP_NEAR_AN_EDGE = 64, LONGEST_UNCHECKED = 1 << 14 };
  const struct rvp_timeline *timeline = &tracker->counters.timeline;
  uint64_t retired = tracker->retired, limit = tracker->options->max_instructions;
  uint64_t steps =
      (uint64_t)rvp_window_next_edge(tracker->instruction_window, (int64_t)retired - 1) - retired;
  if (limit) steps = least(steps, limit - retired);
  if (tracker->hart->counts.is_counting)
    steps = least(steps, timeline->period_length - timeline->open.instructions);
  /* A clock that stands still shows between two checks. */
  if (tracker->reports_cycles)
    steps = least(steps, least(retired / 16 + RVP_MOST_IN_A_CYCLE, LONGEST_UNCHECKED));

  const struct rvp_history *history = &tracker->rules.history;
  if (history->await_room) {
    history->await_room(history->reader);
    steps = least(steps, RVP_UNPACED_INSTRUCTIONS);
  }

  int64_t now = (int64_t)rvp_hart_time(tracker);
  int64_t edge = rvp_window_next_edge(tracker->cycle_window, now - 1);
  tracker->longest_gap = edge == INT64_MAX ? LONG_STALL : GAP_NEAR_AN_EDGE;
  if (edge != INT64_MAX) steps = least(steps, (uint64_t)(edge - now) / GAP_NEAR_AN_EDGE);
  tracker->next_check = retired + steps;
  tracker->deadline = 0;
}
