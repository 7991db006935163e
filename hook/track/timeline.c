#include "track/timeline.h"

void rvp_timeline_restart(struct rvp_tracker *tracker) {
  struct rvp_timeline *timeline = &tracker->timeline;
  timeline->settled_instructions = tracker->retired;
  timeline->settled_time = timeline->charged_until = rvp_hart_time(tracker);
}

void rvp_timeline_settle(struct rvp_tracker *tracker) {
  struct rvp_timeline *timeline = &tracker->timeline;
  uint64_t now = rvp_hart_time(tracker);
  rvp_timeline_charge(tracker, now);
  if (tracker->hart->is_counting) {
    timeline->open.instructions += tracker->retired - timeline->settled_instructions;
    if (tracker->has_cycles) timeline->open.cycles += now - timeline->settled_time;
  }
  rvp_timeline_restart(tracker);
}

static void offer_leader(struct rvp_period_counts *period, struct rvp_leader leader) {
  if (leader.cost <= period->leaders[RVP_PERIOD_LEADERS - 1].cost) return;
  size_t at = RVP_PERIOD_LEADERS - 1;
  for (; at > 0 && period->leaders[at - 1].cost < leader.cost; at--)
    period->leaders[at] = period->leaders[at - 1];
  period->leaders[at] = leader;
}

struct rvp_period_counts rvp_timeline_open_period(const struct rvp_tracker *tracker) {
  const struct rvp_timeline *timeline = &tracker->timeline;
  struct rvp_period_counts period = timeline->open;
  for (uint32_t i = 0; i < timeline->charged_count; i++) {
    uint32_t function = timeline->charged[i];
    offer_leader(&period, (struct rvp_leader){tracker->functions[function].period_cost, function});
  }
  return period;
}

static struct rvp_period_counts join(struct rvp_period_counts first,
                                     struct rvp_period_counts second) {
  struct rvp_period_counts both = {
      .instructions = first.instructions + second.instructions,
      .cycles = first.cycles + second.cycles,
      .max_depth = first.max_depth > second.max_depth ? first.max_depth : second.max_depth};
  for (size_t i = 0; i < RVP_PERIOD_LEADERS && first.leaders[i].cost; i++) {
    for (size_t j = 0; j < RVP_PERIOD_LEADERS; j++) {
      if (second.leaders[j].function != first.leaders[i].function) continue;
      first.leaders[i].cost += second.leaders[j].cost;
      second.leaders[j].cost = 0;
    }
    offer_leader(&both, first.leaders[i]);
  }
  for (size_t j = 0; j < RVP_PERIOD_LEADERS; j++) offer_leader(&both, second.leaders[j]);
  return both;
}

void rvp_timeline_advance(struct rvp_tracker *tracker) {
  struct rvp_timeline *timeline = &tracker->timeline;
  if (timeline->open.instructions < timeline->period_length) return;
  timeline->closed[timeline->count++] = rvp_timeline_open_period(tracker);
  timeline->open = (struct rvp_period_counts){0};
  for (uint32_t i = 0; i < timeline->charged_count; i++)
    tracker->functions[timeline->charged[i]].period_cost = 0;
  if (timeline->count < RVP_PERIODS) return;
  timeline->count /= 2;
  timeline->period_length *= 2;
  for (size_t i = 0; i < timeline->count; i++)
    timeline->closed[i] = join(timeline->closed[2 * i], timeline->closed[2 * i + 1]);
}
