#include "profiler/snapshot.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "count/tasks.h"
#include "image/identity.h"
#include "image/source.h"
#include "profile/locations.h"
#include "profiler/task_names.h"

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
  profile->has_stack_use = tracker->rules.has_sp;
  profile->has_elapsed = true;
  /* A source that gives registers loses one only at a gap, which costs one stretch at most. */
  profile->has_masking = tracker->rules.has_sp || !tracker->rules.has_unseen_masking;
  profile->clock_hz = options->clock_hz;
  for (uint32_t i = 0; i < options->counters.count; i++) {
    const char *name = rvp_profile_text(profile, options->counters.items[i]);
    if (!name) return false;
    profile->metric_names[profile->metric_count++] = name;
  }
  for (uint32_t i = 0; i < options->labels.count; i++)
    if (!add_label(profile, options->labels.items[i])) return false;
  return true;
}

/* Of a sysroot's files, only those that have run. */
static bool add_elfs(struct rvp_symbolizer *symbolizer) {
  struct rvp_profile *profile = symbolizer->profile;
  uint32_t count = rvp_image_file_count(symbolizer->image);
  symbolizer->elfs = calloc((size_t)count + 1, sizeof *symbolizer->elfs);
  if (!symbolizer->elfs) return false;
  for (uint32_t i = 0; i < count; i++) {
    const struct rvp_image_file *file = rvp_image_file(symbolizer->image, i);
    bool is_listed = !file->is_offered || symbolizer->tracker->codes.matches[i].ran;
    symbolizer->elfs[i] = is_listed ? profile->elf_count : RVP_NONE;
    if (!is_listed) continue;
    struct rvp_elf elf = {rvp_profile_text(profile, file->path),
                          rvp_profile_text(profile, file->build_id),
                          file->isa.xlen,
                          rvp_profile_text(profile, file->isa.arch ? file->isa.arch : ""),
                          .is_loaded = rvp_is_loaded(symbolizer->tracker, i),
                          .checksum = rvp_image_checksum(symbolizer->image, i),
                          .offset = rvp_image_offset(symbolizer->image, i)};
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
  for (uint32_t i = 0; i < tracker->harts.count; i++) {
    const struct rvp_tracked_hart *tracked = rvp_table_row(&tracker->harts, i);
    const struct rvp_hart_state *state = &tracked->state;
    const struct rvp_code *latest = rvp_latest_code(tracker, tracked);
    struct rvp_hart added = {.id = state->id,
                             .peak_stack = (uint64_t)tracked->counts.peak_stack,
                             .last_pc = latest ? rvp_untagged(latest->pc) : 0};
    if (!RVP_APPEND(profile->harts, profile->hart_count, &added)) return false;
    struct rvp_hart *hart = &profile->harts[i];
    for (uint32_t index = 0; latest && index < state->stack->depth; index++) {
      bool stands_for_many = state->stack->folded && index == tracker->counters.max_depth;
      uint32_t frames[] = {rvp_bracketed(&tracker->codes, RVP_TRUNCATED_FRAME),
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

static void add_what_the_tree_hides(const struct rvp_function_counts *counts, uint32_t metric_count,
                                    struct rvp_function *function) {
  function->calls += counts->cut_calls;
  function->primitive_calls += counts->cut_primitive_calls;
  rvp_cost_add(function->self, counts->cut_self, metric_count);
  rvp_cost_add(function->total, counts->cut_total, metric_count);
  for (size_t i = 0; i < RVP_CLASS_OTHER; i++) function->mix[i] += counts->siteless_mix[i];
}

static bool add_function_figures(struct rvp_symbolizer *symbolizer, uint32_t tracked) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  const struct rvp_function_counts *counts = &tracker->counters.functions[tracked];
  struct rvp_profile *profile = symbolizer->profile;
  bool is_hidden = counts->cut_calls || counts->traps.count;
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    is_hidden |= counts->cut_self[metric] || counts->cut_total[metric];
  if (!is_hidden && rvp_map_get(&symbolizer->functions, tracked, 0) == RVP_NONE) return true;
  uint32_t index = rvp_symbolize_function(symbolizer, tracked);
  if (index == RVP_NONE) return false;

  struct rvp_function *function = &profile->functions[index];
  add_what_the_tree_hides(counts, profile->metric_count, function);
  function->max_stack = (uint64_t)counts->max_stack;
  function->max_elapsed = counts->max_elapsed;
  function->max_interrupts_off = counts->masking.longest_within;
  if (counts->latency.ceiling) function->max_elapsed_at = rvp_stamp_of(counts->max_elapsed_at);
  if (!rvp_snapshot_latency(tracker, &counts->latency, &function->latency)) return false;
  if (!counts->traps.count) return true;
  function->category = RVP_TRAP_HANDLER;
  struct rvp_handler handler = {.function = index, .count = counts->traps.count};
  return RVP_APPEND(profile->handlers, profile->handler_count, &handler) &&
         rvp_snapshot_latency(tracker, &counts->traps.duration,
                              &profile->handlers[profile->handler_count - 1].latency);
}

static bool name_tasks(const struct rvp_symbolizer *symbolizer) {
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_task_names names;
  const struct rvp_tracker *tracker = symbolizer->tracker;
  bool ok = rvp_task_names_find(&names, tracker, tracker->counters.tasks->rows.count);
  for (uint32_t i = 0; ok && i < names.count; i++) {
    uint32_t index = rvp_map_get(&symbolizer->tasks, i, 0);
    if (index == RVP_NONE) continue;
    profile->task_instances[index].is_idle =
        names.items[i].is_idle ||
        tracker->codes.facts[rvp_task_at(&tracker->counters, i)->entry].is_scheduler;
    ok = (profile->task_instances[index].name = rvp_profile_text(profile, names.items[i].text));
  }
  if (ok && names.unused_renaming)
    ok = rvp_profile_warn(profile, rvp_doubt_of("task-not-found", 1),
                          "--task-name=%s renames no task that has run", names.unused_renaming);
  rvp_task_names_free(&names);
  return ok;
}

/* Adds all that refers to locations. */
static bool add_code(struct rvp_symbolizer *symbolizer) {
  uint64_t *costs = rvp_snapshot_tree(symbolizer) ? rvp_location_costs(symbolizer->profile) : NULL;
  bool ok =
      costs && rvp_snapshot_branches(symbolizer, costs) && rvp_snapshot_stalls(symbolizer, costs);
  free(costs);
  rvp_symbolizer_forget_codes(symbolizer);
  return ok;
}

static bool fill(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  if (!describe_run(tracker, symbolizer->profile) || !add_elfs(symbolizer) ||
      !add_harts(symbolizer) || !add_code(symbolizer) || !rvp_snapshot_time(symbolizer) ||
      !rvp_snapshot_history(symbolizer) || !rvp_snapshot_processes(symbolizer) ||
      symbolizer->failed)
    return false;
  for (uint32_t function = 0; function < rvp_function_count(&tracker->codes); function++)
    if (!add_function_figures(symbolizer, function)) return false;
  return name_tasks(symbolizer) && rvp_snapshot_namesakes(symbolizer) &&
         rvp_snapshot_elf_warnings(symbolizer) &&
         rvp_snapshot_warnings(tracker, symbolizer->profile) &&
         rvp_snapshot_unretired(tracker, symbolizer->profile);
}

struct rvp_profile *rvp_snapshot(const struct rvp_tracker *tracker, struct rvp_image *image) {
  struct rvp_symbolizer symbolizer = {
      .tracker = tracker, .image = image, .profile = rvp_profile_new()};
  bool filled = symbolizer.profile && fill(&symbolizer);
  rvp_symbolizer_free(&symbolizer);
  /* In so large a run, reading DWARF again is a small part of a snapshot, but keeping it is not. */
  if (tracker->eviction.count) {
    rvp_source_forget(image);
    (void)malloc_trim(0);
  }
  if (filled) return symbolizer.profile;
  rvp_profile_free(symbolizer.profile);
  return NULL;
}
