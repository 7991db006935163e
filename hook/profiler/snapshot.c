#include "profiler/snapshot.h"

#include <stdlib.h>
#include <string.h>

#include "profile/figures.h"
#include "track/timeline.h"

/* A later value of a key replaces an earlier one. */
static bool add_label(struct rvp_profile *profile, const char *pair) {
  const char *equals = strchr(pair, '=');
  char *key = strndup(pair, (size_t)(equals - pair));
  struct rvp_label label = {key ? rvp_profile_text(profile, key) : NULL,
                            rvp_profile_text(profile, equals + 1)};
  free(key);
  if (!label.key || !label.value) return false;
  for (uint32_t i = 0; i < profile->label_count; i++) {
    if (profile->labels[i].key != label.key) continue;
    profile->labels[i] = label;
    return true;
  }
  return RVP_APPEND(profile->labels, profile->label_count, &label);
}

static bool describe_run(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_options *options = tracker->options;
  profile->has_cycles = tracker->has_cycles;
  profile->has_stack_use = tracker->has_sp;
  profile->clock_hz = options->clock_hz;
  for (uint32_t i = 0; i < options->counters.count; i++) {
    const char *name = rvp_profile_text(profile, options->counters.items[i]);
    if (!name) return false;
    profile->metric_names[profile->metric_count++] = name;
  }
  for (uint32_t i = 0; i < options->labels.count; i++)
    if (!add_label(profile, options->labels.items[i])) return false;
  for (uint32_t i = 0; i < rvp_image_file_count(tracker->image); i++) {
    const struct rvp_image_file *file = rvp_image_file(tracker->image, i);
    struct rvp_elf elf = {rvp_profile_text(profile, file->path),
                          rvp_profile_text(profile, file->build_id), file->isa.xlen,
                          rvp_profile_text(profile, file->isa.arch ? file->isa.arch : "")};
    if (!elf.path || !elf.arch || !elf.build_id ||
        !RVP_APPEND(profile->elfs, profile->elf_count, &elf))
      return false;
  }
  return true;
}

static int by_id(const void *a, const void *b) {
  uint32_t first = ((const struct rvp_hart *)a)->id, second = ((const struct rvp_hart *)b)->id;
  return (first > second) - (first < second);
}

static bool add_harts(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  struct rvp_profile *profile = symbolizer->profile;
  for (uint32_t i = 0; i < tracker->hart_count; i++) {
    const struct rvp_hart_state *state = &tracker->harts[i];
    const struct rvp_code *latest = rvp_latest_code(tracker, state);
    struct rvp_hart added = {.id = state->id,
                             .peak_stack = (uint64_t)state->peak_stack,
                             .last_pc = latest ? latest->pc : 0};
    if (!RVP_APPEND(profile->harts, profile->hart_count, &added)) return false;
    struct rvp_hart *hart = &profile->harts[i];
    for (uint32_t index = 0; index < state->stack->depth; index++) {
      bool stands_for_many = state->stack->folded && index == tracker->max_depth;
      uint32_t frames[] = {rvp_bracketed(tracker, RVP_TRUNCATED_FRAME),
                           state->stack->frames[index].function};
      for (size_t j = !stands_for_many; j < RVP_LENGTH(frames); j++) {
        uint32_t function = rvp_symbolize_function(symbolizer, frames[j]);
        if (!RVP_APPEND(hart->last_stack, hart->last_depth, &function)) return false;
      }
    }
  }
  if (profile->hart_count)
    qsort(profile->harts, profile->hart_count, sizeof *profile->harts, by_id);
  return true;
}

static bool add_timeline(struct rvp_symbolizer *symbolizer) {
  const struct rvp_timeline *timeline = &symbolizer->tracker->timeline;
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_period_counts open = rvp_timeline_open_period(symbolizer->tracker);
  for (uint32_t i = 0; i < timeline->count + (open.instructions || open.cycles); i++) {
    const struct rvp_period_counts *counts = i < timeline->count ? &timeline->closed[i] : &open;
    struct rvp_period period = {counts->instructions, counts->cycles, counts->max_depth, RVP_NONE};
    if (counts->leaders[0].cost)
      period.hottest = rvp_symbolize_function(symbolizer, counts->leaders[0].function);
    if (!RVP_APPEND(profile->timeline, profile->period_count, &period)) return false;
  }
  return true;
}

static bool copy_latency(const struct rvp_tracker *tracker, const struct rvp_latency_counts *counts,
                         struct rvp_latency *latency) {
  *latency = (struct rvp_latency){.sum = counts->sum, .min = counts->min, .max = counts->max};
  for (uint32_t row = 0; row < RVP_LATENCY_ROWS; row++) {
    for (uint32_t column = 0; counts->rows[row] && column < RVP_LATENCY_ROW; column++) {
      struct rvp_latency_bucket bucket = {row * RVP_LATENCY_ROW + column,
                                          tracker->latency_rows[counts->rows[row]][column]};
      latency->count += bucket.count;
      if (bucket.count && !RVP_APPEND(latency->buckets, latency->bucket_count, &bucket))
        return false;
    }
  }
  return true;
}

static void add_what_the_tree_hides(const struct rvp_function_counts *counts, uint32_t metric_count,
                                    struct rvp_function *function) {
  function->calls += counts->cut_calls;
  function->primitive_calls += counts->cut_primitive_calls;
  rvp_cost_add(function->self, counts->cut_self, metric_count);
  rvp_cost_add(function->total, counts->cut_total, metric_count);
  /* Beyond --max-depth a total can miss the frames that were folded away. */
  for (uint32_t metric = 0; metric < metric_count; metric++)
    if (function->total[metric] < function->self[metric])
      function->total[metric] = function->self[metric];
  function->mix[RVP_CLASS_OTHER] = function->self[RVP_INSTRUCTIONS];
  for (size_t i = 0; i < RVP_CLASS_OTHER; i++) {
    function->mix[i] += counts->siteless_mix[i];
    function->mix[RVP_CLASS_OTHER] -= function->mix[i];
  }
}

static bool add_function_figures(struct rvp_symbolizer *symbolizer, uint32_t tracked) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  const struct rvp_function_counts *counts = &tracker->functions[tracked];
  struct rvp_profile *profile = symbolizer->profile;
  bool is_hidden = counts->cut_calls || counts->traps_handled;
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    is_hidden |= counts->cut_self[metric] || counts->cut_total[metric];
  if (!is_hidden && rvp_map_get(&symbolizer->functions, tracked, 0) == RVP_NONE) return true;
  uint32_t index = rvp_symbolize_function(symbolizer, tracked);
  if (index == RVP_NONE) return false;

  struct rvp_function *function = &profile->functions[index];
  add_what_the_tree_hides(counts, profile->metric_count, function);
  function->max_stack = (uint64_t)counts->max_stack;
  if (!copy_latency(tracker, &counts->latency, &function->latency)) return false;
  if (!counts->traps_handled) return true;
  function->category = RVP_TRAP_HANDLER;
  struct rvp_handler handler = {.function = index, .count = counts->traps_handled};
  return RVP_APPEND(profile->handlers, profile->handler_count, &handler) &&
         copy_latency(tracker, &counts->trap_latency,
                      &profile->handlers[profile->handler_count - 1].latency);
}

static bool fill(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  if (!describe_run(tracker, symbolizer->profile) || !add_harts(symbolizer) ||
      !rvp_snapshot_tree(symbolizer) || !add_timeline(symbolizer) || symbolizer->failed ||
      !rvp_figures_from_tree(symbolizer->profile))
    return false;
  for (uint32_t function = 0; function < rvp_function_count(tracker); function++)
    if (!add_function_figures(symbolizer, function)) return false;
  return rvp_snapshot_namesakes(symbolizer) && rvp_snapshot_warnings(tracker, symbolizer->profile);
}

struct rvp_profile *rvp_snapshot(const struct rvp_tracker *tracker, struct rvp_image *image) {
  struct rvp_symbolizer symbolizer = {
      .tracker = tracker, .image = image, .profile = rvp_profile_new()};
  bool filled = symbolizer.profile && fill(&symbolizer);
  rvp_symbolizer_free(&symbolizer);
  if (filled) return symbolizer.profile;
  rvp_profile_free(symbolizer.profile);
  return NULL;
}
