#include "track/tracker.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "count/archive.h"
#include "count/data.h"
#include "count/in_flight.h"
#include "count/region.h"
#include "count/requests.h"
#include "count/tasks.h"
#include "count/tree.h"
#include "stack/events.h"
#include "stack/processes.h"
#include "stack/registers.h"
#include "stack/vectors.h"
#include "track/blocks.h"
#include "track/clock.h"
#include "track/eviction.h"
#include "track/shortcuts.h"

enum { FIRST_PERIOD_LENGTH = 256 };

static size_t most_functions(const struct rvp_tracker *tracker) {
  return rvp_bracketed(&tracker->codes, RVP_BRACKETED_COUNT) + tracker->options->max_unnamed;
}

/* A task that is being parked has its stack until the next has one. */
static size_t most_stacks(const struct rvp_options *options) {
  return options->max_harts + options->max_tasks + 1;
}

static void open_codes(struct rvp_tracker *tracker, const struct rvp_image *image) {
  struct rvp_codes *codes = &tracker->codes;
  struct rvp_arena *arena = &tracker->arena;
  *codes = (struct rvp_codes){
      .image = image, .doubts = &tracker->doubts, .symbol_count = rvp_image_symbol_count(image)};
  rvp_table_open(&codes->table, arena, tracker->options->max_addresses, sizeof(struct rvp_code));
  rvp_table_open(&codes->nameless, arena, tracker->options->max_unnamed,
                 sizeof(struct rvp_nameless));
  codes->facts = rvp_reserve(arena, most_functions(tracker), sizeof *codes->facts);
  rvp_spaces_open(&codes->spaces, arena);
  codes->spaces.translates = rvp_image_has_overlaps(image);
  codes->matches = rvp_reserve(arena, rvp_image_file_count(image), sizeof *codes->matches);
}

static void open_rules(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  struct rvp_rules *rules = &tracker->rules;
  struct rvp_arena *arena = &tracker->arena;
  *rules = (struct rvp_rules){.counters = &tracker->counters,
                              .codes = &tracker->codes,
                              .image = tracker->codes.image,
                              .doubts = &tracker->doubts,
                              .max_depth = (uint32_t)options->max_depth,
                              .max_parked = (uint32_t)options->max_tasks,
                              .replaces_tail_calls = options->replace_tail_calls};
  while (rules->bucket_mask < rules->max_parked) rules->bucket_mask = 2 * rules->bucket_mask + 1;
  rvp_table_open(&rules->vectors, arena, RVP_LEARNT_VECTORS, sizeof(struct rvp_vector));
  rules->parked_by_sp =
      rvp_reserve(arena, rules->bucket_mask + (size_t)1, sizeof(struct rvp_stack *));
  rules->forks = rvp_reserve(arena, 1,
                             sizeof *rules->forks + sizeof *rules->frames * RVP_FORKS *
                                                        (rules->max_depth + RVP_SPARE_FRAMES));
  rules->stacks = rvp_reserve(arena, most_stacks(options), sizeof *rules->stacks);
  rules->frames = rvp_reserve(arena, most_stacks(options) * (rules->max_depth + RVP_SPARE_FRAMES),
                              sizeof *rules->frames);
}

static struct rvp_ring open_ring(struct rvp_arena *arena, size_t capacity) {
  struct rvp_event *events = rvp_reserve(arena, capacity, sizeof *events);
  return (struct rvp_ring){events, events, events ? events + capacity : NULL, .laps = 0};
}

static void open_history(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  struct rvp_history *history = &tracker->rules.history;
  if (options->history.mode == RVP_HISTORY_OFF) return;
  /* So much slack lets a reader and the counting run side by side. */
  size_t slack = options->history.mode == RVP_HISTORY_ALL
                     ? 16 * rvp_most_unpaced_events(0) + options->max_depth
                     : 0;
  history->ring = open_ring(&tracker->arena, options->max_events + slack);
  history->kept = open_ring(&tracker->arena, options->max_events);
  history->closers = rvp_reserve(&tracker->arena, most_stacks(options) * options->max_depth,
                                 sizeof *history->closers);
}

static void open_tasks(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  struct rvp_arena *arena = &tracker->arena;
  struct rvp_task_table *tasks = tracker->counters.tasks = rvp_reserve(arena, 1, sizeof *tasks);
  if (!tasks) return;
  tasks->limit = (uint32_t)most_stacks(options);
  /* Beyond the limit, each entry function may still get one row. */
  rvp_table_open(&tasks->rows, arena, tasks->limit + most_functions(tracker),
                 sizeof(struct rvp_task_counts));
  uint32_t threads = RVP_MOST_THREADS + tasks->rows.limit;
  tracker->counters.threads =
      (struct rvp_pool){rvp_reserve(arena, threads, sizeof(struct rvp_thread_counts)), 0, threads};
  tasks->creations = rvp_reserve(arena, tasks->limit, sizeof *tasks->creations);
  tasks->pending_names = rvp_reserve(arena, tasks->limit, sizeof *tasks->pending_names);
}

static void open_counters(struct rvp_tracker *tracker) {
  const struct rvp_options *options = tracker->options;
  struct rvp_counters *counters = &tracker->counters;
  struct rvp_arena *arena = &tracker->arena;
  counters->options = options;
  counters->doubts = &tracker->doubts;
  counters->metric_count = RVP_FIRST_COUNTER + options->counters.count;
  counters->max_depth = (uint32_t)options->max_depth;
  counters->stack_size = counters->max_depth + RVP_SPARE_FRAMES;
  counters->interrupt = rvp_bracketed(&tracker->codes, RVP_TRAP_FRAME);
  counters->timeline.period_length = FIRST_PERIOD_LENGTH;

  size_t cost_size = counters->metric_count * sizeof(uint64_t), functions = most_functions(tracker);
  size_t nodes = 1 + options->max_harts + options->max_contexts,
         frames = most_stacks(options) * counters->stack_size;
  rvp_table_open(&counters->nodes, arena, nodes, sizeof(struct rvp_node));
  rvp_table_open(&counters->sites, arena, options->max_addresses + 1,
                 sizeof(struct rvp_site) + cost_size);
  rvp_archive_open(counters, arena);
  counters->cut_costs = rvp_reserve(arena, nodes, cost_size);
  counters->siteless_costs = rvp_reserve(arena, nodes, cost_size);
  counters->functions = rvp_reserve(arena, functions, sizeof *counters->functions);
  counters->causes = rvp_reserve(arena, RVP_CAUSES, sizeof *counters->causes);
  rvp_table_open(&counters->arcs, arena, options->max_addresses, sizeof(struct rvp_arc_counts));
  counters->requests = rvp_reserve(arena, 1,
                                   sizeof *counters->requests +
                                       (options->max_harts + 1) * sizeof(struct rvp_hart_requests));
  size_t histograms = 2 * functions + RVP_CAUSES + RVP_REQUEST_LINES;
  counters->latency_rows =
      rvp_reserve(arena, histograms * RVP_LATENCY_ROWS + 1, sizeof *counters->latency_rows);
  counters->timeline.charged = rvp_reserve(arena, functions, sizeof *counters->timeline.charged);
  counters->stacks = rvp_reserve(arena, most_stacks(options), sizeof *counters->stacks);
  counters->frames = rvp_reserve(arena, frames, sizeof *counters->frames);
  counters->frame_costs = rvp_reserve(arena, frames, cost_size);
}

enum rvprof_status rvp_tracker_open(struct rvp_tracker *tracker, const struct rvp_image *image,
                                    const struct rvp_options *options, struct rvp_error *error) {
  struct rvp_counters *counters = &tracker->counters;
  tracker->options = options;
  open_codes(tracker, image);
  open_rules(tracker);
  open_counters(tracker);
  open_tasks(tracker);
  open_history(tracker);
  if (options->data)
    tracker->inspection.data = rvp_data_open(counters, &tracker->codes, &tracker->arena);
  if (options->counters.count)
    tracker->inspection.in_flight = rvp_in_flight_open(counters, &tracker->arena);
  tracker->inspection.is_due |= options->data;
  rvp_lookahead_open(&tracker->lookahead, &tracker->arena);
  rvp_table_open(&tracker->harts, &tracker->arena, options->max_harts,
                 sizeof(struct rvp_tracked_hart));
  /* Only one instruction in several starts a run, or jumps. */
  uint32_t shortcuts = (uint32_t)(options->max_addresses / 4 + RVP_SHARED_LINKS);
  tracker->links =
      (struct rvp_pool){rvp_reserve(&tracker->arena, shortcuts, sizeof(struct rvp_link)),
                        RVP_SHARED_LINKS, shortcuts};
  tracker->runs = (struct rvp_pool){rvp_reserve(&tracker->arena, shortcuts, sizeof(struct rvp_run)),
                                    1, shortcuts};
  if (tracker->arena.has_failed) {
    rvp_error_set(
        error,
        "out of memory for the tables; lower max-addresses, max-depth, max-tasks or max-unnamed");
    return RVPROF_FAILED;
  }

  for (uint32_t index = 0; index < tracker->codes.symbol_count; index++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(image, index);
    const struct rvp_kernel_call *call = rvp_kernel_call_of(symbol->name);
    if (symbol->is_restore) tracker->codes.facts[index].is_restore = true;
    if (rvp_kernel_starts_threads(symbol->name)) tracker->codes.facts[index].starts_threads = true;
    if (call) tracker->codes.facts[index].kernel_call = call;
  }
  for (uint32_t i = 0; i <= options->max_harts; i++) {
    struct rvp_node *root = rvp_table_add(&counters->nodes, i);
    root->parent = root->function = root->key = RVP_NONE;
  }
  counters->no_site = rvp_table_add(&counters->sites, 0);
  counters->no_site->pc = RVP_UNKNOWN;
  counters->no_site->code = RVP_NONE;
  rvp_blocks_open(tracker);
  rvp_eviction_open(tracker);
  rvp_shortcuts_forget(tracker);
  rvp_leave_fast_path(tracker);
  errno = 0;
  if (rvp_region_open(counters, &tracker->codes, error)) return RVPROF_OK;
  return errno == ENOMEM ? RVPROF_FAILED : RVPROF_USAGE;
}

void rvp_tracker_close(struct rvp_tracker *tracker) {
  free(tracker->codes.watched);
  rvp_arena_release(&tracker->arena);
  memset(tracker, 0, sizeof *tracker);
  rvp_leave_fast_path(tracker);
}

void rvp_tracker_settle(struct rvp_tracker *tracker) {
  if (tracker->hart) rvp_clock_settle(tracker);
  rvp_blocks_settle(tracker);
  rvp_evict_for_snapshot(tracker);
  rvp_sites_sort(&tracker->counters);
  rvp_vectors_settle(&tracker->rules);
  for (uint32_t i = 0; i < tracker->rules.stack_count; i++)
    rvp_report_open_frames(&tracker->rules, &tracker->rules.stacks[i]);
  const struct rvp_history *history = &tracker->rules.history;
  if (tracker->hart && history->ring.first && !history->has_slowest_call)
    rvp_history_keep(&tracker->rules, rvp_hart_time(tracker) + tracker->hart->counts.offsets.skew);
}

static void count_events(struct rvp_tracker *tracker,
                         const struct rvp_deferred_arguments *arguments) {
  uint64_t counter = arguments->items[1], amount = arguments->items[2];
  struct rvp_tracked_hart *hart =
      arguments->items[0] == RVP_LATEST_HART
          ? tracker->hart
          : rvp_tracker_find_hart(tracker, (uint32_t)arguments->items[0]);
  if (!hart || counter >= tracker->open_counters) return;
  tracker->counters.hart = &hart->counts;
  rvp_tree_charge(&tracker->counters, RVP_FIRST_COUNTER + (uint32_t)counter, amount);
  tracker->counters.hart = &tracker->hart->counts;
}

void rvp_tracker_count(struct rvp_tracker *tracker, uint64_t hart, unsigned counter,
                       uint64_t amount) {
  rvp_lookahead_call(tracker, count_events,
                     &(struct rvp_deferred_arguments){{hart, counter, amount}});
}

struct rvp_tracked_hart *rvp_tracker_find_hart(const struct rvp_tracker *tracker, uint32_t id) {
  if (!tracker->hart || tracker->hart->state.id == id) return tracker->hart;
  RVP_EACH_CANDIDATE(index, &tracker->harts, rvp_hash(id, 0)) {
    struct rvp_tracked_hart *hart = rvp_table_row(&tracker->harts, index);
    if (hart->state.id == id) return hart;
  }
  return NULL;
}

bool rvp_tracker_select_hart(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_tracked_hart *previous = tracker->hart,
                          *known = rvp_tracker_find_hart(tracker, record->hart);
  if (known && known == previous) return true;
  struct rvp_tracked_hart *hart =
      known ? known : rvp_table_add(&tracker->harts, rvp_hash(record->hart, 0));
  rvp_doubt_if(&tracker->doubts, RVP_DOUBT_HARTS_FULL, !hart);
  if (!hart) return false;
  tracker->hart = hart;
  tracker->rules.hart = &hart->state;
  tracker->counters.hart = &hart->counts;
  if (!previous) rvp_clock_open(tracker, record);
  if (!known) {
    hart->state.id = record->hart;
    hart->state.index = tracker->harts.count - 1;
    hart->state.below_sp = RVP_UNKNOWN;
    hart->state.spaces = &tracker->codes.spaces;
    hart->counts.thread = RVP_NONE;
    rvp_registers_forget(&hart->state);
    hart->counts.root = tracker->rules.hart_count = tracker->harts.count;
    hart->counts.site = tracker->counters.no_site;
    rvp_clock_add_hart(tracker, record);
  }
  rvp_clock_turn_to_hart(tracker, previous);
  return true;
}
