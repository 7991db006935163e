#include "profile/filter.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/breakdown.h"
#include "profile/data.h"
#include "profile/figures.h"
#include "profile/filter_parts.h"
#include "profile/history.h"
#include "profile/load.h"
#include "profile/locations.h"
#include "profile/lookup.h"
#include "profile/prune.h"
#include "profile/rows.h"
#include "support/order.h"
#include "support/suggest.h"

/* What a function, a line with those it is inlined at, or a whole stack passes through. */
enum { FOCUSED = 1, IGNORED = 2 };

struct marks {
  unsigned char *functions, *lines, *contexts;
  /* Those that are kept: tasks by name, tasks by program, and functions by mode and ELF. */
  bool *tasks, *processes, *code;
};

static bool mark_functions(const struct rvp_profile *profile, const char **names, uint32_t count,
                           unsigned char mark, unsigned char *marks, struct rvp_error *error) {
  for (uint32_t i = 0; i < count; i++) {
    struct rvp_query query;
    if (!rvp_require_function(profile, names[i], &query, error)) return false;
    for (uint32_t j = 0; j < profile->function_count; j++)
      if (rvp_function_answers(&profile->functions[j], query)) marks[j] |= mark;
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

static bool mark_task(const struct rvp_profile *profile, const char *name, bool *kept,
                      struct rvp_error *error) {
  struct rvp_suggester suggester = {.typed = name};
  bool found = false;
  for (uint32_t i = 0; i < profile->task_instance_count; i++) {
    const char *own = profile->task_instances[i].name;
    if (strcmp(name, own) == 0 || fnmatch(name, own, 0) == 0) found = kept[i] = true;
    rvp_suggest_offer(&suggester, own);
  }
  return found || rvp_fail(error, "no task is named %s%s", name, rvp_suggest_text(&suggester, ""));
}

static bool chooses_tasks(const struct rvp_filter *filter) {
  return filter->task_count || filter->program_count;
}

static bool keeps_task(const struct rvp_filter *filter, const struct marks *marks, uint32_t task) {
  if (task == RVP_NONE) return !chooses_tasks(filter);
  return marks->processes[task] && (!filter->task_count || marks->tasks[task]);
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
    if (context->parent == RVP_NONE && !keeps_task(filter, marks, context->task))
      marks->contexts[i] |= IGNORED;
    if (chooses_tasks(filter) && rvp_is_interrupt_frame(&profile->functions[context->function]))
      marks->contexts[i] |= IGNORED;
  }
  /* Only now, since callees do not inherit this. */
  for (uint32_t i = 0; i < profile->context_count; i++)
    if (!marks->code[profile->contexts[i].function] ||
        !rvp_keeps_mode(filter, profile->contexts[i].mode))
      marks->contexts[i] |= IGNORED;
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

/* An access stays with its sample. */
static bool drop_accesses(struct rvp_profile *profile, const struct marks *marks) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->access_count; i++) {
    const struct rvp_data_access *access = &profile->accesses[i];
    if (access->context != RVP_NONE && (marks->contexts[access->context] |
                                        location_mark(profile, marks, access->location)) == FOCUSED)
      profile->accesses[kept++] = *access;
  }
  profile->access_count = kept;
  return rvp_data_refigure(profile);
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
  return rvp_profile_warn(profile, rvp_doubt_of("filter-truncated", 1),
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

static bool keeps_row(const struct rvp_profile *profile, enum rvp_section_id id, uint32_t row,
                      const uint64_t *calls_before) {
  const struct rvp_section *section = &rvp_sections[id];
  if (section->filter != RVP_KEPT_WITH_CALLS && section->filter != RVP_KEPT_WITH_FUNCTION)
    return false;
  uint64_t index = rvp_number_at(rvp_row_at(profile, id, row), section->fields);
  const struct rvp_function *function = &profile->functions[index];
  return function->total[RVP_INSTRUCTIONS] &&
         (section->filter == RVP_KEPT_WITH_FUNCTION || function->calls == calls_before[index]);
}

/* Each trap is a call of a pseudo-function, and nearly always of a handler. */
static bool keeps_traps(const struct rvp_profile *profile, const uint64_t *calls_before) {
  for (uint32_t i = 0; i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[i];
    bool is_of_traps = function->kind == RVP_PSEUDO || function->category == RVP_TRAP_HANDLER;
    if (is_of_traps && function->calls != calls_before[i]) return false;
  }
  return true;
}

/* Latencies are not kept by stack. They stay only where the filter left all of the calls. */
static bool drop_inexact(struct rvp_profile *profile, const uint64_t *calls_before) {
  for (enum rvp_section_id id = RVP_SECTION_COUNT; id-- > 0;) {
    const struct rvp_section *section = &rvp_sections[id];
    if (section->filter == RVP_KEPT ||
        (section->filter == RVP_KEPT_WITH_TRAPS && keeps_traps(profile, calls_before)))
      continue;
    uint32_t count = *rvp_row_count(profile, id), *numbers = rvp_indices(count);
    if (!numbers) return false;
    for (uint32_t i = 0; i < count; i++)
      if (!keeps_row(profile, id, i, calls_before)) numbers[i] = RVP_NONE;
    rvp_keep_rows(profile, id, numbers);
    free(numbers);
  }
  for (uint32_t i = 0; i < profile->function_count; i++) {
    struct rvp_function *function = &profile->functions[i];
    if (function->calls == calls_before[i]) continue;
    free(function->latency.buckets);
    function->latency = (struct rvp_latency){0};
    function->max_elapsed = 0;
    function->max_elapsed_at = (struct rvp_stamp){0};
  }
  return true;
}

/* Those that no context or event is left of go. */
static bool refigure_task_instances(struct rvp_profile *profile) {
  uint32_t *numbers = rvp_indices(profile->task_instance_count);
  /* Threads stay only where they match their tasks both before the filter and after it. */
  bool ok = numbers && rvp_drop_unmatched_threads(profile) && rvp_load_figure_tasks(profile) &&
            rvp_drop_unmatched_threads(profile);
  if (ok) {
    memset(numbers, 0xff, profile->task_instance_count * sizeof *numbers);
    rvp_mark_used(profile, RVP_TASK_INSTANCES, numbers);
    rvp_keep_rows(profile, RVP_TASK_INSTANCES, numbers);
  }
  free(numbers);
  return ok;
}

static bool refigure(struct rvp_profile *profile, const uint64_t *root_costs_before) {
  uint64_t *calls_before = calloc(profile->function_count + 1, sizeof *calls_before);
  if (!calls_before) return false;
  for (uint32_t i = 0; i < profile->function_count; i++)
    calls_before[i] = profile->functions[i].calls;
  bool ok = rvp_figures_from_tree(profile) && drop_inexact(profile, calls_before);
  free(calls_before);
  return ok && refigure_tasks(profile, root_costs_before) && refigure_task_instances(profile) &&
         credit_unknown(profile);
}

/* A hart's last stack is a stack like any other. */
static void drop_last_stacks(struct rvp_profile *profile, const struct rvp_filter *filter,
                             const struct marks *marks) {
  for (uint32_t i = 0; i < profile->hart_count; i++) {
    struct rvp_hart *hart = &profile->harts[i];
    unsigned mark = filter->focus_count ? 0 : FOCUSED;
    for (uint32_t j = 0; j < hart->last_depth; j++) mark |= marks->functions[hart->last_stack[j]];
    if (mark != FOCUSED || !keeps_hart(filter, hart->id) || chooses_tasks(filter) ||
        (hart->last_depth && !marks->code[hart->last_stack[hart->last_depth - 1]]))
      hart->last_depth = 0;
  }
}

/* The history keeps or drops a task's stack whole, by the hart that it began on. A task's
 * interrupts stay, since they show why it waited. Of a focused stack, only the function's own frame
 * and those above it stay. Of a mode or an ELF, only its functions' frames do. */
static bool drop_events(struct rvp_profile *profile, const struct rvp_filter *filter,
                        const struct marks *marks) {
  struct {
    uint32_t depth, focused_at, ignored_at; /* Those are depths from 1, or 0. */
  } *lanes = calloc((size_t)profile->event_count + 1, sizeof *lanes), *lane;
  if (!lanes) return false;
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->event_count; i++) {
    const struct rvp_history_event event = profile->history[i];
    lane = &lanes[event.lane];
    if (rvp_event_opens(event.kind)) {
      unsigned mark = marks->functions[event.function] | (filter->focus_count ? 0 : FOCUSED);
      if (!lane->depth++ && !(keeps_task(filter, marks, event.task) &&
                              keeps_hart(filter, profile->harts[event.hart].id)))
        mark |= IGNORED;
      if (mark & FOCUSED && !lane->focused_at) lane->focused_at = lane->depth;
      if (mark & IGNORED && !lane->ignored_at) lane->ignored_at = lane->depth;
    }
    if (lane->focused_at && !lane->ignored_at && marks->code[event.function])
      profile->history[kept++] = event;
    if (!rvp_event_closes(event.kind)) continue;
    if (lane->focused_at == lane->depth) lane->focused_at = 0;
    if (lane->ignored_at == lane->depth--) lane->ignored_at = 0;
  }
  profile->event_count = kept;
  free(lanes);
  return rvp_history_number_lanes(profile);
}

static bool filter_stacks(struct rvp_profile *profile, const struct rvp_filter *filter,
                          struct rvp_error *error) {
  struct marks marks = {calloc(profile->function_count + 1, 1),
                        calloc(profile->line_count + 1, 1),
                        calloc(profile->context_count + 1, 1),
                        calloc(profile->task_instance_count + 1, sizeof(bool)),
                        calloc(profile->task_instance_count + 1, sizeof(bool)),
                        calloc(profile->function_count + 1, sizeof(bool))};
  bool ok = (marks.functions && marks.lines && marks.contexts && marks.tasks && marks.processes &&
             marks.code) ||
            rvp_fail_memory(error);
  ok = ok && rvp_choose_processes(profile, filter, marks.processes, error) &&
       rvp_choose_code(profile, filter, marks.code, error);
  for (uint32_t i = 0; ok && i < filter->hart_count; i++)
    ok = require_hart(profile, filter->harts[i], error);
  for (uint32_t i = 0; ok && i < filter->task_count; i++)
    ok = mark_task(profile, filter->tasks[i], marks.tasks, error);
  ok = ok &&
       mark_functions(profile, filter->focus, filter->focus_count, FOCUSED, marks.functions,
                      error) &&
       mark_functions(profile, filter->ignore, filter->ignore_count, IGNORED, marks.functions,
                      error);
  if (ok) {
    uint32_t contexts = profile->context_count, samples = profile->sample_count;
    mark_stacks(profile, filter, &marks);
    drop_last_stacks(profile, filter, &marks);
    uint64_t *root_costs = costs_by_root(profile), *location_costs = rvp_location_costs(profile);
    ok = root_costs && location_costs && drop_events(profile, filter, &marks) &&
         drop_accesses(profile, &marks) && drop_stacks(profile, &marks);
    if (ok && (profile->context_count < contexts || profile->sample_count < samples))
      ok = refigure(profile, root_costs) && rvp_locations_refigure(profile, location_costs);
    free(location_costs);
    free(root_costs);
    if (!ok) (void)rvp_fail_memory(error);
  }
  free(marks.functions);
  free(marks.lines);
  free(marks.contexts);
  free(marks.tasks);
  free(marks.processes);
  free(marks.code);
  return ok;
}

/* A hart's peak, or an entry function's, may be that of a task that was dropped. */
static void keep_peaks_of_tasks(struct rvp_profile *profile) {
  uint64_t peak = 0;
  for (uint32_t i = 0; i < profile->task_instance_count; i++)
    if (profile->task_instances[i].peak_stack > peak) peak = profile->task_instances[i].peak_stack;
  for (uint32_t i = 0; i < profile->hart_count; i++)
    if (profile->harts[i].peak_stack > peak) profile->harts[i].peak_stack = peak;
  for (uint32_t i = 0; i < profile->task_count; i++)
    if (profile->tasks[i].peak_stack > peak) profile->tasks[i].peak_stack = peak;
}

bool rvp_filter_apply(struct rvp_profile *profile, const struct rvp_filter *filter,
                      struct rvp_error *error) {
  bool drops_stacks = filter->focus_count || filter->ignore_count || filter->hart_count ||
                      chooses_tasks(filter) || filter->modes || filter->elf_count;
  if (!drops_stacks && !filter->no_inlines) return true;
  rvp_profile_free(profile->unjoined);
  profile->unjoined = NULL;
  if (drops_stacks && !filter_stacks(profile, filter, error)) return false;
  if (chooses_tasks(filter)) keep_peaks_of_tasks(profile);
  for (uint32_t i = 0; filter->no_inlines && i < profile->location_count; i++)
    profile->locations[i].line = rvp_outermost_line(profile, profile->locations[i].line);
  return rvp_prune_unused(profile) || rvp_fail_memory(error);
}
