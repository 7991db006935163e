/* Copies what tells when things happened: latencies, the timeline, traps and interrupts. */
#include <stdlib.h>

#include "count/latencies.h"
#include "count/requests.h"
#include "count/timeline.h"
#include "profiler/snapshot.h"

bool rvp_snapshot_latency(const struct rvp_tracker *tracker,
                          const struct rvp_latency_counts *counts, struct rvp_latency *latency) {
  *latency = (struct rvp_latency){
      .sum = counts->sum, .min = counts->min, .max = counts->ceiling - (counts->ceiling > 0)};
  if (counts->ceiling) latency->max_at = rvp_stamp_of(counts->max_at);
  for (uint32_t row = 0; row < RVP_LATENCY_ROWS; row++) {
    for (uint32_t column = 0; counts->rows[row] && column < RVP_LATENCY_ROW; column++) {
      struct rvp_latency_bucket bucket = {
          row * RVP_LATENCY_ROW + column,
          tracker->counters.latency_rows[counts->rows[row]][column]};
      if (bucket.count && !latency->count && bucket.index < RVP_EXACT_LATENCIES)
        latency->min = bucket.index;
      latency->count += bucket.count;
      if (bucket.count && !RVP_APPEND(latency->buckets, latency->bucket_count, &bucket))
        return false;
    }
  }
  return true;
}

/* Those of the latest period. */
static bool add_shares(struct rvp_symbolizer *symbolizer, const struct rvp_period_counts *counts) {
  struct rvp_profile *profile = symbolizer->profile;
  for (uint32_t owner = 0; owner < RVP_PERIOD_OWNERS; owner++) {
    if (!counts->owned[owner]) continue;
    uint32_t task = owner < RVP_TO_FIRST_TASK ? RVP_NONE : owner - RVP_TO_FIRST_TASK;
    struct rvp_period_share share = {
        profile->period_count - 1, rvp_symbolize_task(symbolizer, task), owner == RVP_TO_INTERRUPTS,
        owner == RVP_TO_SLEEP, counts->owned[owner]};
    if (!RVP_APPEND(profile->period_shares, profile->period_share_count, &share)) return false;
  }
  return true;
}

static bool add_timeline(struct rvp_symbolizer *symbolizer) {
  const struct rvp_timeline *timeline = &symbolizer->tracker->counters.timeline;
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_period_counts open = timeline->open;
  rvp_timeline_find_leaders(&symbolizer->tracker->counters, &open);
  for (uint32_t i = 0; i < timeline->count + (open.instructions || open.cycles); i++) {
    const struct rvp_period_counts *counts = i < timeline->count ? &timeline->closed[i] : &open;
    struct rvp_period period = {counts->instructions, counts->cycles, counts->max_depth, RVP_NONE};
    if (counts->leaders[0].cost)
      period.hottest = rvp_symbolize_function(symbolizer, counts->leaders[0].function);
    if (!RVP_APPEND(profile->timeline, profile->period_count, &period) ||
        !add_shares(symbolizer, counts))
      return false;
  }
  bool is_divided = false;
  for (uint32_t i = 0; i < profile->period_share_count; i++)
    is_divided |= profile->period_shares[i].task != profile->period_shares[0].task ||
                  profile->period_shares[i].is_interrupts || profile->period_shares[i].is_sleep;
  if (!is_divided) profile->period_share_count = 0;
  return true;
}

static bool add_trap_causes(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  for (uint32_t index = 0; index < RVP_CAUSES; index++) {
    const struct rvp_trap_counts *counts = &tracker->counters.causes[index];
    struct rvp_trap_cause row = {.is_interrupt = index >= RVP_CAUSE_CODES,
                                 .cause = index % RVP_CAUSE_CODES,
                                 .count = counts->count};
    if (counts->count &&
        (!RVP_APPEND(profile->trap_causes, profile->trap_cause_count, &row) ||
         !rvp_snapshot_latency(tracker, &counts->duration,
                               &profile->trap_causes[profile->trap_cause_count - 1].latency)))
      return false;
  }
  return true;
}

/* Gives a row the functions on the path to a node. */
static bool copy_path(struct rvp_symbolizer *symbolizer, uint32_t index, uint32_t **stack,
                      uint32_t *depth) {
  const struct rvp_counters *counters = &symbolizer->tracker->counters;
  const struct rvp_node *node = rvp_node_at(counters, index);
  *stack = calloc((size_t)node->depth + 1, sizeof **stack);
  if (!*stack) return false;
  for (*depth = node->depth; node->depth; node = rvp_node_at(counters, node->parent))
    (*stack)[node->depth - 1] = rvp_symbolize_function(symbolizer, node->function);
  return true;
}

static bool add_interrupts_off(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  struct rvp_profile *profile = symbolizer->profile;
  for (uint32_t i = 0; profile->has_masking && i < rvp_function_count(&tracker->codes); i++) {
    const struct rvp_masking_counts *counts = &tracker->counters.functions[i].masking;
    if (!counts->count) continue;
    struct rvp_interrupts_off added = {rvp_symbolize_function(symbolizer, i), counts->count,
                                       counts->total, counts->longest,
                                       .longest_at = rvp_stamp_of(counts->longest_at)};
    if (!RVP_APPEND(profile->interrupts_off, profile->interrupts_off_count, &added)) return false;
    struct rvp_interrupts_off *row = &profile->interrupts_off[profile->interrupts_off_count - 1];
    if (!copy_path(symbolizer, counts->node, &row->stack, &row->depth)) return false;
  }
  if (profile->interrupts_off_count)
    qsort(profile->interrupts_off, profile->interrupts_off_count, sizeof *profile->interrupts_off,
          rvp_longest_first);
  return true;
}

static bool add_request_lines(struct rvp_symbolizer *symbolizer) {
  struct rvp_profile *profile = symbolizer->profile;
  for (uint32_t line = 0; profile->has_cycles && line < RVP_REQUEST_LINES; line++) {
    const struct rvp_line_counts *counts = &symbolizer->tracker->counters.requests->lines[line];
    if (!counts->latency.ceiling) continue;
    struct rvp_request_line added = {.line = line, .masker = counts->longest.masker};
    if (added.masker != RVP_NONE) added.masker = rvp_symbolize_function(symbolizer, added.masker);
    if (!RVP_APPEND(profile->request_lines, profile->request_line_count, &added)) return false;
    struct rvp_request_line *row = &profile->request_lines[profile->request_line_count - 1];
    if (!rvp_snapshot_latency(symbolizer->tracker, &counts->latency, &row->latency) ||
        !copy_path(symbolizer, counts->longest.node, &row->stack, &row->depth))
      return false;
  }
  return true;
}

bool rvp_snapshot_time(struct rvp_symbolizer *symbolizer) {
  return add_timeline(symbolizer) && add_trap_causes(symbolizer->tracker, symbolizer->profile) &&
         add_interrupts_off(symbolizer) && add_request_lines(symbolizer);
}
