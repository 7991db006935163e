#include "profile/filter.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/figures.h"
#include "profile/lookup.h"
#include "profile/prune.h"

/* What a function, a line with those it is inlined at, or a whole stack passes through. */
enum { FOCUSED = 1, IGNORED = 2 };

struct marks {
  unsigned char *functions, *lines, *contexts;
};

static bool mark_functions(const struct rvp_profile *profile, const char **names, uint32_t count,
                           unsigned char mark, unsigned char *marks, struct rvp_error *error) {
  for (uint32_t i = 0; i < count; i++) {
    if (!rvp_require_function(profile, names[i], error)) return false;
    for (uint32_t j = 0; j < profile->function_count; j++)
      if (rvp_function_is_named(&profile->functions[j], names[i])) marks[j] |= mark;
  }
  return true;
}

static bool keeps_hart(const struct rvp_filter *filter, uint32_t id) {
  for (uint32_t i = 0; i < filter->hart_count; i++)
    if (filter->harts[i] == id) return true;
  return !filter->hart_count;
}

static bool require_hart(const struct rvp_profile *profile, uint32_t id, struct rvp_error *error) {
  for (uint32_t i = 0; i < profile->hart_count; i++)
    if (profile->harts[i].id == id) return true;
  rvp_error_set(error, "no hart %" PRIu32 " in this profile", id);
  for (uint32_t i = 0; i < profile->hart_count; i++)
    rvp_error_set(error, "%s%s %" PRIu32, error->text, i ? "," : "; it has", profile->harts[i].id);
  return false;
}

static unsigned char location_mark(const struct rvp_profile *profile, const struct marks *marks,
                                   uint32_t location) {
  return location == RVP_NONE ? 0 : marks->lines[profile->locations[location].line];
}

static void mark_stacks(const struct rvp_profile *profile, const struct rvp_filter *filter,
                        struct marks *marks) {
  for (uint32_t i = 0; i < profile->line_count; i++) {
    const struct rvp_line *line = &profile->lines[i];
    marks->lines[i] = marks->functions[line->function];
    if (line->outer != RVP_NONE) marks->lines[i] |= marks->lines[line->outer];
  }
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    marks->contexts[i] =
        marks->functions[context->function] | location_mark(profile, marks, context->call_site);
    if (context->parent != RVP_NONE) marks->contexts[i] |= marks->contexts[context->parent];
    if (!filter->focus_count) marks->contexts[i] |= FOCUSED;
    if (!keeps_hart(filter, profile->harts[context->hart].id)) marks->contexts[i] |= IGNORED;
  }
}

/* Keeps the samples that are wanted, and the contexts that are wanted or lead to what is. */
static bool drop_stacks(struct rvp_profile *profile, const struct marks *marks) {
  bool *contexts = calloc(profile->context_count + 1, sizeof *contexts);
  bool *samples = calloc(profile->sample_count + 1, sizeof *samples);
  bool ok = contexts && samples;
  for (uint32_t i = profile->context_count; ok && i-- > 0;) {
    const struct rvp_context *context = &profile->contexts[i];
    contexts[i] |= marks->contexts[i] == FOCUSED;
    for (uint32_t j = context->first_sample; j < context->first_sample + context->sample_count;
         j++) {
      samples[j] = (marks->contexts[i] |
                    location_mark(profile, marks, profile->sample_locations[j])) == FOCUSED;
      contexts[i] |= samples[j];
    }
    if (contexts[i] && context->parent != RVP_NONE) contexts[context->parent] = true;
  }
  ok = ok && rvp_prune_tree(profile, contexts, samples);
  free(contexts);
  free(samples);
  return ok;
}

static uint32_t find_unknown(struct rvp_profile *profile) {
  const char *name = rvp_profile_text(profile, "[unknown]"), *empty = rvp_profile_text(profile, "");
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].name == name && profile->functions[i].kind == RVP_OUT_OF_LINE)
      return i;
  struct rvp_function unknown = {name, name, empty, .elf = RVP_NONE};
  bool added = name && empty && RVP_APPEND(profile->functions, profile->function_count, &unknown);
  return added ? profile->function_count - 1 : RVP_NONE;
}

/* Only the run's own figures knew which functions stand behind [truncated]. Its cost goes to
 * [unknown], so that self costs still sum to the totals. */
static bool credit_unknown(struct rvp_profile *profile) {
  uint64_t cost[RVP_MAX_METRICS] = {0};
  bool any = false;
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    if (profile->functions[context->function].kind != RVP_PSEUDO) continue;
    any |= context->sample_count != 0;
    for (uint32_t j = 0; j < context->sample_count; j++)
      rvp_cost_add(cost, rvp_sample_cost(profile, context->first_sample + j),
                   profile->metric_count);
  }
  if (!any) return true;
  uint32_t index = find_unknown(profile);
  if (index == RVP_NONE) return false;
  struct rvp_function *unknown = &profile->functions[index];
  rvp_cost_add(unknown->self, cost, profile->metric_count);
  unknown->mix[RVP_CLASS_OTHER] += cost[RVP_INSTRUCTIONS];
  for (uint32_t i = 0; i < profile->metric_count; i++) {
    /* [truncated] may stand under [unknown], and then is in its total already. */
    uint64_t room = profile->totals[i] - unknown->total[i];
    unknown->total[i] += cost[i] < room ? cost[i] : room;
  }
  return rvp_profile_warn(profile,
                          "a filter cannot see into [truncated]: its cost counts as [unknown]");
}

/* For each function, the cost of the stacks rooted in it. The caller frees it. */
static uint64_t *costs_by_root(const struct rvp_profile *profile) {
  size_t metrics = profile->metric_count;
  uint32_t *roots = rvp_indices(profile->context_count);
  uint64_t *costs = roots ? calloc(profile->function_count + 1, metrics * sizeof *costs) : NULL;
  for (uint32_t i = 0; costs && i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    roots[i] = context->parent == RVP_NONE ? context->function : roots[context->parent];
    for (uint32_t j = 0; j < context->sample_count; j++)
      rvp_cost_add(&costs[roots[i] * metrics], rvp_sample_cost(profile, context->first_sample + j),
                   profile->metric_count);
  }
  free(roots);
  return costs;
}

/* A task's cost is that of the stacks rooted in its entry. Where that did not hold `before` the
 * filter, as when a tail call replaced the root, it is no longer known, and the task goes. */
static bool refigure_tasks(struct rvp_profile *profile, const uint64_t *before) {
  uint64_t *after = costs_by_root(profile);
  if (!after) return false;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->task_count; i++) {
    struct rvp_task task = profile->tasks[i];
    size_t at = (size_t)task.entry * profile->metric_count;
    if (before[at] != task.cost[RVP_INSTRUCTIONS] || !after[at]) continue;
    memcpy(task.cost, &after[at], profile->metric_count * sizeof *after);
    profile->tasks[kept++] = task;
  }
  profile->task_count = kept;
  free(after);
  return true;
}

/* Latencies are not kept by stack. They stay only where the filter left all of the calls. */
static void drop_latencies(struct rvp_profile *profile, const uint64_t *calls_before) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->handler_count; i++) {
    struct rvp_handler handler = profile->handlers[i];
    const struct rvp_function *function = &profile->functions[handler.function];
    if (function->calls == calls_before[handler.function] && function->total[RVP_INSTRUCTIONS])
      profile->handlers[kept++] = handler;
    else
      free(handler.latency.buckets);
  }
  profile->handler_count = kept;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    if (function->calls == calls_before[i]) continue;
    free(function->latency.buckets);
    function->latency = (struct rvp_latency){0};
  }
}

static bool refigure(struct rvp_profile *profile, const uint64_t *root_costs_before) {
  uint64_t *calls_before = calloc(profile->function_count + 1, sizeof *calls_before);
  if (!calls_before) return false;
  for (uint32_t i = 0; i < profile->function_count; i++)
    calls_before[i] = profile->functions[i].calls;
  bool ok = rvp_figures_from_tree(profile);
  if (ok) drop_latencies(profile, calls_before);
  free(calls_before);
  profile->period_count = 0;
  return ok && refigure_tasks(profile, root_costs_before) && credit_unknown(profile);
}

/* A hart's last stack is a stack like any other. */
static void drop_last_stacks(struct rvp_profile *profile, const struct rvp_filter *filter,
                             const struct marks *marks) {
  for (uint32_t i = 0; i < profile->hart_count; i++) {
    struct rvp_hart *hart = &profile->harts[i];
    unsigned mark = filter->focus_count ? 0 : FOCUSED;
    for (uint32_t j = 0; j < hart->last_depth; j++) mark |= marks->functions[hart->last_stack[j]];
    if (mark != FOCUSED || !keeps_hart(filter, hart->id)) hart->last_depth = 0;
  }
}

static bool filter_stacks(struct rvp_profile *profile, const struct rvp_filter *filter,
                          struct rvp_error *error) {
  struct marks marks = {calloc(profile->function_count + 1, 1), calloc(profile->line_count + 1, 1),
                        calloc(profile->context_count + 1, 1)};
  bool ok = (marks.functions && marks.lines && marks.contexts) || rvp_fail_memory(error);
  for (uint32_t i = 0; ok && i < filter->hart_count; i++)
    ok = require_hart(profile, filter->harts[i], error);
  ok = ok &&
       mark_functions(profile, filter->focus, filter->focus_count, FOCUSED, marks.functions,
                      error) &&
       mark_functions(profile, filter->ignore, filter->ignore_count, IGNORED, marks.functions,
                      error);
  if (ok) {
    uint32_t contexts = profile->context_count, samples = profile->sample_count;
    mark_stacks(profile, filter, &marks);
    drop_last_stacks(profile, filter, &marks);
    uint64_t *root_costs = costs_by_root(profile);
    ok = root_costs && drop_stacks(profile, &marks);
    if (ok && (profile->context_count < contexts || profile->sample_count < samples))
      ok = refigure(profile, root_costs);
    free(root_costs);
    if (!ok) (void)rvp_fail_memory(error);
  }
  free(marks.functions);
  free(marks.lines);
  free(marks.contexts);
  return ok;
}

bool rvp_filter_apply(struct rvp_profile *profile, const struct rvp_filter *filter,
                      struct rvp_error *error) {
  bool drops_stacks = filter->focus_count || filter->ignore_count || filter->hart_count;
  if (!drops_stacks && !filter->no_inlines) return true;
  if (drops_stacks && !filter_stacks(profile, filter, error)) return false;
  for (uint32_t i = 0; filter->no_inlines && i < profile->location_count; i++)
    profile->locations[i].line = rvp_outermost_line(profile, profile->locations[i].line);
  return rvp_prune_unused(profile) || rvp_fail_memory(error);
}
