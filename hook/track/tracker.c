#include "track/tracker.h"

#include <errno.h>
#include <string.h>

#include "track/region.h"
#include "track/stack.h"
#include "track/timeline.h"
#include "track/tree.h"

enum { FIRST_PERIOD_LENGTH = 256 };

static bool reserve_tree(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  size_t cost_size = tracker->metric_count * sizeof(uint64_t);
  uint64_t roots = 1 + options->max_harts, nodes = roots + options->max_contexts;
  tracker->cut_costs = rvp_reserve(nodes, cost_size);
  tracker->siteless_costs = rvp_reserve(nodes, cost_size);
  if (!tracker->cut_costs || !tracker->siteless_costs ||
      !rvp_table_open(&tracker->nodes, nodes, sizeof(struct rvp_node)) ||
      !rvp_table_open(&tracker->codes, options->max_addresses, sizeof(struct rvp_code)) ||
      !rvp_table_open(&tracker->sites, options->max_addresses + 1,
                      sizeof(struct rvp_site) + cost_size))
    return false;
  for (uint32_t i = 0; i < roots; i++) {
    struct rvp_node *root = rvp_table_add(&tracker->nodes, i);
    root->parent = root->function = root->key = RVP_NONE;
  }
  return true;
}

static bool reserve_functions(struct rvp_tracker *tracker) {
  uint64_t unnamed = tracker->options->max_unnamed;
  size_t count = rvp_bracketed(tracker, RVP_BRACKETED_COUNT) + unnamed;
  tracker->latency_row_limit = (uint32_t)(count * RVP_LATENCY_ROWS);
  tracker->latency_rows = rvp_reserve(count * RVP_LATENCY_ROWS + 1, sizeof *tracker->latency_rows);
  tracker->marks = rvp_reserve(count, sizeof *tracker->marks);
  tracker->functions = rvp_reserve(count, sizeof *tracker->functions);
  tracker->timeline.charged = rvp_reserve(count, sizeof *tracker->timeline.charged);
  return tracker->latency_rows && tracker->marks && tracker->functions &&
         tracker->timeline.charged &&
         rvp_table_open(&tracker->unnamed, unnamed, sizeof(struct rvp_address)) &&
         rvp_table_open(&tracker->vectors, RVP_LEARNT_VECTORS, sizeof(struct rvp_address));
}

static bool reserve_stacks(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  size_t stacks = options->max_harts + options->max_tasks + 1;
  size_t frames = stacks * (tracker->max_depth + RVP_SPARE_FRAMES);
  tracker->harts = rvp_reserve(options->max_harts, sizeof *tracker->harts);
  tracker->stacks = rvp_reserve(stacks, sizeof *tracker->stacks);
  tracker->parked = rvp_reserve(options->max_tasks, sizeof(struct rvp_stack *));
  tracker->frames = rvp_reserve(frames, sizeof *tracker->frames);
  tracker->frame_costs = rvp_reserve(frames, tracker->metric_count * sizeof(uint64_t));
  return tracker->harts && tracker->stacks && tracker->parked && tracker->frames &&
         tracker->frame_costs;
}

enum rvprof_status rvp_tracker_open(struct rvp_tracker *tracker, const struct rvp_image *image,
                                    const struct rvp_options *options, struct rvp_error *error) {
  tracker->image = image;
  tracker->options = options;
  tracker->symbol_count = rvp_image_symbol_count(image);
  tracker->metric_count = RVP_FIRST_COUNTER + options->counters.count;
  tracker->max_depth = (uint32_t)options->max_depth;
  tracker->timeline.period_length = FIRST_PERIOD_LENGTH;
  if (!reserve_tree(tracker) || !reserve_functions(tracker) || !reserve_stacks(tracker)) {
    rvp_error_set(error,
                  "out of memory for the tables; lower max-addresses, max-depth or max-tasks");
    return RVPROF_FAILED;
  }
  for (uint32_t symbol = 0; symbol < tracker->symbol_count; symbol++)
    if (rvp_image_symbol(image, symbol)->is_restore) tracker->marks[symbol] = RVP_MARK_RESTORE;
  errno = 0;
  if (!rvp_region_open(tracker, error)) return errno == ENOMEM ? RVPROF_FAILED : RVPROF_USAGE;

  struct rvp_site *none = tracker->no_site = rvp_table_add(&tracker->sites, 0);
  none->pc = RVP_UNKNOWN;
  none->code = RVP_NONE;
  none->next = none->other = none;
  return RVPROF_OK;
}

void rvp_tracker_close(struct rvp_tracker *tracker) {
  struct rvp_table *tables[] = {&tracker->nodes, &tracker->codes, &tracker->sites,
                                &tracker->unnamed, &tracker->vectors};
  for (size_t i = 0; i < RVP_LENGTH(tables); i++) rvp_table_close(tables[i]);
  void *arrays[] = {tracker->cut_costs, tracker->siteless_costs, tracker->latency_rows,
                    tracker->marks,     tracker->functions,      tracker->timeline.charged,
                    tracker->harts,     tracker->stacks,         tracker->parked,
                    tracker->frames,    tracker->frame_costs};
  for (size_t i = 0; i < RVP_LENGTH(arrays); i++) rvp_release(arrays[i]);
  memset(tracker, 0, sizeof *tracker);
}

void rvp_tracker_settle(struct rvp_tracker *tracker) {
  if (tracker->hart) rvp_timeline_settle(tracker);
  for (uint32_t i = 0; i < tracker->stack_count; i++) {
    rvp_tree_settle_cut_frames(tracker, &tracker->stacks[i]);
    rvp_stack_measure_open_frames(tracker, &tracker->stacks[i]);
  }
}
