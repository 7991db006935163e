#include "count/timeline.h"

#include <string.h>

static void offer_leader(struct rvp_leader *leaders, struct rvp_leader leader) {
  if (leader.cost <= leaders[RVP_PERIOD_LEADERS - 1].cost) return;
  size_t at = 0;
  while (leaders[at].cost >= leader.cost) at++;
  for (; at < RVP_PERIOD_LEADERS && leader.cost; at++) {
    struct rvp_leader displaced = leaders[at];
    leaders[at] = leader;
    leader = displaced;
  }
}

/* Most functions have not run in the period, so one pass also clears those that have. */
static void find_leaders(const struct rvp_counters *counters, struct rvp_period_counts *period,
                         bool is_closing) {
  const uint32_t *charged = counters->timeline.charged;
  struct rvp_function_counts *functions = counters->functions;
  for (const uint32_t *end = charged + counters->timeline.charged_count; charged < end; charged++) {
    uint64_t *cost = &functions[*charged].period_cost;
    if (!*cost) continue;
    offer_leader(period->leaders, (struct rvp_leader){*cost, *charged});
    if (is_closing) *cost = 0;
  }
}

void rvp_timeline_find_leaders(const struct rvp_counters *counters,
                               struct rvp_period_counts *period) {
  find_leaders(counters, period, false);
}

/* Adds `second`, which is used up, to `first`. */
static void join(struct rvp_period_counts *first, struct rvp_period_counts *second) {
  first->instructions += second->instructions;
  first->cycles += second->cycles;
  for (size_t i = 0; i < RVP_PERIOD_OWNERS; i++) first->owned[i] += second->owned[i];
  if (second->max_depth > first->max_depth) first->max_depth = second->max_depth;
  size_t others = 0;
  while (others < RVP_PERIOD_LEADERS && second->leaders[others].cost) others++;
  struct rvp_leader leaders[RVP_PERIOD_LEADERS] = {0};
  for (size_t i = 0; i < RVP_PERIOD_LEADERS && first->leaders[i].cost; i++) {
    for (size_t j = 0; j < others; j++) {
      if (second->leaders[j].function != first->leaders[i].function) continue;
      first->leaders[i].cost += second->leaders[j].cost;
      second->leaders[j].cost = 0;
    }
    offer_leader(leaders, first->leaders[i]);
  }
  for (size_t j = 0; j < others; j++) offer_leader(leaders, second->leaders[j]);
  memcpy(first->leaders, leaders, sizeof leaders);
}

void rvp_timeline_advance(struct rvp_counters *counters) {
  struct rvp_timeline *timeline = &counters->timeline;
  if (timeline->open.instructions < timeline->period_length) return;
  find_leaders(counters, &timeline->open, true);
  timeline->closed[timeline->count++] = timeline->open;
  timeline->open = (struct rvp_period_counts){0};
  if (timeline->count < RVP_PERIODS) return;
  timeline->count /= 2;
  timeline->period_length *= 2;
  for (size_t i = 0; i < timeline->count; i++) {
    join(&timeline->closed[2 * i], &timeline->closed[2 * i + 1]);
    if (i) timeline->closed[i] = timeline->closed[2 * i];
  }
}
