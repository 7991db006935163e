#include "profile/figures.h"

#include <stdlib.h>
#include <string.h>

#include "profile/load.h"
#include "profile/short_names.h"
#include "profile/view.h"

static void clear_figures(struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->hart_count; i++)
    memset(profile->harts[i].cost, 0, sizeof profile->harts[i].cost);
  for (uint32_t i = 0; i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    function->calls = function->primitive_calls = 0;
    memset(function->self, 0, sizeof function->self);
    memset(function->total, 0, sizeof function->total);
    memset(function->mix, 0, sizeof function->mix);
  }
}

static void add_self(struct rvp_profile *profile, uint32_t function, const uint64_t *cost,
                     enum rvp_class instruction_class) {
  rvp_cost_add(profile->functions[function].self, cost, profile->metric_count);
  profile->functions[function].mix[instruction_class] += cost[RVP_INSTRUCTIONS];
}

static void add_samples(struct rvp_profile *profile, const struct rvp_context *context) {
  for (uint32_t i = 0; i < context->sample_count; i++) {
    const uint64_t *cost = rvp_sample_cost(profile, context->first_sample + i);
    uint32_t location = profile->sample_locations[context->first_sample + i];
    enum rvp_class instruction_class = RVP_CLASS_OTHER;
    if (location != RVP_NONE) {
      instruction_class = profile->locations[location].instruction_class;
      const struct rvp_line *line = &profile->lines[profile->locations[location].line];
      if (line->outer != RVP_NONE) add_self(profile, line->function, cost, instruction_class);
    }
    add_self(profile, context->function, cost, instruction_class);
    rvp_cost_add(profile->harts[context->hart].cost, cost, profile->metric_count);
  }
}

/* `open_until` holds, for each function, the end of its outermost frame met so far. */
static void add_frames(struct rvp_profile *profile, const struct rvp_view *view,
                       uint32_t *open_until) {
  for (uint32_t i = 0; i < view->frame_count; i++) {
    const struct rvp_view_frame *frame = &view->frames[i];
    if (frame->function == RVP_NONE) continue;
    struct rvp_function *function = &profile->functions[frame->function];
    function->calls += frame->calls;
    if (i < open_until[frame->function]) continue;
    open_until[frame->function] = frame->end;
    function->primitive_calls += frame->calls;
    rvp_cost_add(function->total, rvp_view_total(view, i), profile->metric_count);
  }
}

static bool add_tree(struct rvp_profile *profile) {
  struct rvp_view view;
  uint32_t *open_until = calloc(profile->function_count + 1, sizeof *open_until);
  bool ok = rvp_view_build(&view, profile) && open_until;
  if (ok) {
    memcpy(profile->totals, view.total, profile->metric_count * sizeof *view.total);
    for (uint32_t i = 0; i < profile->context_count; i++)
      add_samples(profile, &profile->contexts[i]);
    add_frames(profile, &view, open_until);
  }
  rvp_view_free(&view);
  free(open_until);
  return ok;
}

bool rvp_figures_from_tree(struct rvp_profile *profile) {
  clear_figures(profile);
  return add_tree(profile);
}

bool rvp_figures_complete(struct rvp_profile *profile) {
  if (!rvp_view_keep(profile) || !add_tree(profile) || !rvp_load_figure_tasks(profile))
    return false;
  for (uint32_t index = 0; index < profile->function_count; index++) {
    struct rvp_function *function = &profile->functions[index];
    /* Beyond --max-depth a total can miss the frames that were folded away. */
    for (uint32_t metric = 0; metric < profile->metric_count; metric++)
      if (function->total[metric] < function->self[metric])
        function->total[metric] = function->self[metric];
    function->mix[RVP_CLASS_OTHER] = function->self[RVP_INSTRUCTIONS];
    for (size_t i = 0; i < RVP_CLASS_COUNT; i++)
      if (i != RVP_CLASS_OTHER) function->mix[RVP_CLASS_OTHER] -= function->mix[i];
  }
  return rvp_shorten_names(&profile, 1);
}
