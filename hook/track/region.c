#include "track/region.h"

#include <stdlib.h>

static bool mark(struct rvp_tracker *tracker, const struct rvp_texts *names, enum rvp_mark mark,
                 struct rvp_error *error) {
  bool *matches = calloc(tracker->symbol_count + 1, sizeof *matches);
  if (!matches) return rvp_fail_memory(error);
  bool found = true;
  for (uint32_t i = 0; found && i < names->count; i++)
    found = rvp_image_find(tracker->image, names->items[i], matches, error);
  for (uint32_t symbol = 0; symbol < tracker->symbol_count; symbol++)
    if (matches[symbol]) tracker->marks[symbol] |= (uint8_t)mark;
  free(matches);
  return found;
}

bool rvp_region_open(struct rvp_tracker *tracker, struct rvp_error *error) {
  const struct rvp_options *options = tracker->options;
  const struct rvp_window always = {INT64_MIN, INT64_MAX};
  tracker->region = (struct rvp_region){
      .epoch = 1, .is_started = !options->start.count, .instructions = always, .cycles = always};
  if (options->from.unit && options->from.unit == options->to.unit &&
      options->from.count >= options->to.count)
    return rvp_fail(error, "the region is empty: 'from' must lie before 'to'");
  return mark(tracker, &options->start, RVP_MARK_START, error) &&
         mark(tracker, &options->stop, RVP_MARK_STOP, error) &&
         mark(tracker, &options->only, RVP_MARK_ONLY, error);
}

/* Without cycles, each instruction stands for one, as in Spike's own mcycle. */
static struct rvp_window *window_of(struct rvp_tracker *tracker, struct rvp_moment moment) {
  bool in_cycles = tracker->has_cycles && moment.unit != RVP_IN_INSTRUCTIONS;
  return in_cycles ? &tracker->region.cycles : &tracker->region.instructions;
}

void rvp_region_set_windows(struct rvp_tracker *tracker) {
  struct rvp_moment from = tracker->options->from, to = tracker->options->to;
  if (from.unit && from.count) window_of(tracker, from)->from = (int64_t)from.count;
  if (to.unit) window_of(tracker, to)->to = (int64_t)to.count;
}

void rvp_region_update_gate(struct rvp_tracker *tracker) {
  struct rvp_region *region = &tracker->region;
  struct rvp_hart_state *hart = tracker->hart;
  bool is_open = !tracker->options->paused && region->is_started && hart->in_cycle_window &&
                 rvp_window_holds(region->instructions, (int64_t)tracker->retired);
  if (hart->is_gate_open && !is_open && ++region->epoch == 0) region->epoch = 1;
  hart->is_gate_open = is_open;
}
