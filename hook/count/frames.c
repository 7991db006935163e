#include "count/frames.h"

#include "count/region.h"
#include "count/requests.h"
#include "count/tasks.h"
#include "count/tree.h"

/* A frame's time so far, without interrupts and other tasks. */
static uint64_t own_time(const struct rvp_hart_counts *hart, const struct rvp_counted_frame *frame,
                         uint64_t now) {
  return now - frame->start - (hart->offsets.time_away - frame->offsets.time_away);
}

static void time_frame(struct rvp_counters *counters, struct rvp_latency_counts *latency,
                       const struct rvp_counted_frame *frame, uint64_t now) {
  rvp_latency_add(counters, latency, own_time(counters->hart, frame, now),
                  frame->start + frame->offsets.skew);
}

/* A trap that is passed on has two handlers in turn. */
static void begin_handler(struct rvp_counters *counters, uint32_t handler, uint64_t now) {
  struct rvp_counted_frame *trap = rvp_counted_top(counters->hart);
  if (trap->handler != RVP_NONE && trap->epoch == counters->epoch)
    time_frame(counters, &counters->functions[trap->handler].traps.duration, trap, now);
  trap->handler = handler;
  counters->functions[handler].traps.count += rvp_region_holds(counters->hart);
  if (trap->function == counters->interrupt) rvp_requests_note_interrupt(counters);
}

void rvp_count_cause(struct rvp_counters *counters, uint32_t index, uint32_t cause) {
  struct rvp_counted_frame *trap = &counters->hart->stack->frames[index];
  if (trap->function == counters->interrupt) rvp_requests_note_cause(counters, cause);
  if (!trap->epoch) return;
  if (trap->cause != RVP_NONE) counters->causes[trap->cause].count--;
  counters->causes[trap->cause = cause].count++;
}

void rvp_count_push(struct rvp_counters *counters, struct rvp_counted_entry entry, uint64_t now) {
  struct rvp_hart_counts *hart = counters->hart;
  struct rvp_counted_stack *stack = hart->stack;
  if (entry.handler != RVP_NONE) begin_handler(counters, entry.handler, now);
  bool has_started_before = false;
  if (entry.starts_task && stack->task == RVP_NONE)
    stack->task = rvp_tasks_identify(counters, entry.function, entry.sp, &has_started_before);

  struct rvp_function_counts *counts = &counters->functions[entry.function];
  struct rvp_counted_frame *frame = hart->end++;
  stack->unplaced++;
  stack->interrupts += entry.function == counters->interrupt;
  bool starts_path = frame == stack->frames ||
                     (entry.function == counters->interrupt && !counters->options->nest_traps);
  bool is_inside = counts->is_only || (entry.replaces && frame->is_inside) ||
                   (starts_path ? !counters->options->only.count : frame[-1].is_inside);
  *frame = (struct rvp_counted_frame){.start = now,
                                      .offsets = hart->offsets,
                                      .counts = counts,
                                      .function = entry.function,
                                      .call_site = entry.call_site,
                                      .handler = RVP_NONE,
                                      .cause = RVP_NONE,
                                      .mode = (uint8_t)entry.mode,
                                      .is_trap = entry.is_trap,
                                      .starts_path = starts_path,
                                      .is_inside = is_inside};
  if (!entry.is_seen) return;
  rvp_region_note_edge(counters, counts->starts_region, counts->stops_region);
  if (!rvp_region_holds(hart)) return;
  frame->epoch = counters->epoch;
  if (entry.starts_task && !has_started_before) rvp_task_at(counters, stack->task)->starts++;
  rvp_tree_count_call(counters);
}

void rvp_count_open_frame(struct rvp_counters *counters, uint32_t stack, uint32_t depth,
                          uint32_t index, int64_t stack_use) {
  struct rvp_counted_stack *counted = &counters->stacks[stack];
  if (index >= depth - counted->unplaced) return; /* Nothing was counted in it. */
  struct rvp_function_counts *counts = counted->frames[index].counts;
  if (stack_use > counts->max_stack) counts->max_stack = stack_use;
  rvp_tree_settle_cut_frame(counters, counted, index);
}

/* An interrupt is no part of the latency of what it interrupts. */
static void end_trap(struct rvp_counters *counters, const struct rvp_counted_frame *trap,
                     bool is_timed, uint64_t now) {
  if (is_timed) time_frame(counters, &counters->functions[trap->handler].traps.duration, trap, now);
  if (is_timed && trap->cause != RVP_NONE)
    time_frame(counters, &counters->causes[trap->cause].duration, trap, now);
  if (trap->function != counters->interrupt) return;
  counters->hart->offsets.time_away += own_time(counters->hart, trap, now);
  rvp_requests_note_return(counters);
}

static void end_call(struct rvp_counters *counters, const struct rvp_counted_frame *frame,
                     uint64_t now) {
  struct rvp_function_counts *counts = frame->counts;
  uint64_t own = own_time(counters->hart, frame, now), elapsed = now - frame->start;
  if ((int64_t)elapsed < (int64_t)own)
    elapsed = own; /* It moved to a hart whose clock is behind. */
  /* A handler that preempts a task may stay open until that task runs again. */
  const struct rvp_counted_stack *stack = counters->hart->stack;
  if (stack->interrupts && (int64_t)(stack->resumed_at - frame->start) > 0) elapsed = own;
  if (elapsed > counts->max_elapsed || !counts->latency.ceiling) {
    counts->max_elapsed = elapsed;
    counts->max_elapsed_at = frame->start + frame->offsets.skew;
    counters->has_slower_call |= counts->is_followed;
  }
  time_frame(counters, &counts->latency, frame, now);
}

void rvp_count_pop(struct rvp_counters *counters, bool is_completed, int64_t stack_use,
                   uint64_t now) {
  struct rvp_hart_counts *hart = counters->hart;
  struct rvp_counted_stack *stack = hart->stack;
  const struct rvp_counted_frame *frame = rvp_counted_top(hart);
  bool is_timed = is_completed && frame->epoch == counters->epoch;
  if (is_timed) end_call(counters, frame, now);
  if (frame->is_trap) end_trap(counters, frame, is_timed, now);
  uint32_t depth = rvp_counted_depth(hart);
  rvp_count_open_frame(counters, (uint32_t)(stack - counters->stacks), depth, depth - 1, stack_use);
  stack->unplaced -= stack->unplaced > 0;
  stack->interrupts -= frame->function == counters->interrupt;
  hart->end--;
}

/* Takes the nodes from the frames at `first` and above, so that they are placed anew. */
static void unplace(struct rvp_counters *counters, uint32_t first) {
  struct rvp_counted_stack *stack = counters->hart->stack;
  for (uint32_t placed = rvp_counted_depth(counters->hart) - stack->unplaced; placed > first;
       stack->unplaced++) {
    rvp_tree_settle_cut_frame(counters, stack, --placed);
    struct rvp_counted_frame *frame = &stack->frames[placed];
    frame->mode = (uint8_t)rvp_node_at(counters, frame->node)->mode;
  }
}

bool rvp_count_mode(struct rvp_counters *counters, enum rvp_mode mode) {
  struct rvp_counted_frame *frame = rvp_counted_top(counters->hart);
  if (!counters->hart->stack->unplaced) {
    if (frame->is_cut || rvp_node_at(counters, frame->node)->mode == mode) return false;
    unplace(counters, rvp_counted_depth(counters->hart) - 1);
  }
  bool is_new = frame->mode != mode;
  frame->mode = (uint8_t)mode;
  return is_new;
}

/* A task has come from another hart. Without cycles, each hart's time is its own instructions. */
static void migrate(struct rvp_counters *counters) {
  const struct rvp_hart_counts *hart = counters->hart;
  uint64_t shift = hart->stack->skew - hart->offsets.skew;
  for (struct rvp_counted_frame *frame = hart->stack->frames; frame < hart->end; frame++) {
    frame->start += shift;
    frame->offsets.time_away += shift;
    frame->offsets.skew -= shift;
  }
  unplace(counters, 0);
}

void rvp_count_switch(struct rvp_counters *counters, uint32_t index, bool is_new, uint64_t now) {
  struct rvp_hart_counts *hart = counters->hart;
  if (hart->stack) {
    hart->stack->parked_at = now - hart->offsets.time_away;
    hart->stack->skew = hart->offsets.skew;
    hart->stack->end = hart->end;
  }
  struct rvp_counted_stack *stack = hart->stack = &counters->stacks[index];
  if (is_new) {
    size_t first = (size_t)index * counters->stack_size;
    *stack = (struct rvp_counted_stack){&counters->frames[first],
                                        &counters->frames[first],
                                        &counters->frame_costs[first * counters->metric_count],
                                        .task = RVP_NONE,
                                        .thread = RVP_NONE,
                                        .parked_at = now};
  }
  hart->end = stack->end;
  stack->resumed_at = now;
  hart->offsets.time_away = now - stack->parked_at;
  if (stack->root != hart->root) migrate(counters);
  stack->root = hart->root;
  if (stack->task != RVP_NONE) rvp_task_at(counters, stack->task)->resumes += hart->is_gate_open;
}

void rvp_count_fold(struct rvp_counters *counters, uint32_t first, uint32_t count) {
  struct rvp_hart_counts *hart = counters->hart;
  struct rvp_counted_frame *given_up = &hart->stack->frames[first], *kept = given_up + count;
  uint32_t above = (uint32_t)(hart->end - kept), *unplaced = &hart->stack->unplaced;
  /* What an interrupt costs must not reach the totals of the frames below it. */
  for (uint32_t index = 0; index < count; index++) {
    kept->starts_path |= given_up[index].starts_path;
    hart->stack->interrupts -= given_up[index].function == counters->interrupt;
  }
  memmove(given_up, kept, above * sizeof *kept);
  hart->end -= count;
  if (*unplaced > above) *unplaced = *unplaced > above + count ? *unplaced - count : above;
}

void rvp_count_rename_top(struct rvp_counters *counters, uint32_t function) {
  unplace(counters, rvp_counted_depth(counters->hart) - 1);
  struct rvp_counted_frame *frame = rvp_counted_top(counters->hart);
  counters->hart->stack->interrupts -= frame->function == counters->interrupt;
  frame->function = function;
  frame->counts = &counters->functions[function];
  frame->epoch = 0;
}

void rvp_count_rewind(struct rvp_hart_counts *hart, uint64_t now) {
  for (uint32_t index = 0; hart->stack && index < rvp_counted_depth(hart); index++) {
    uint64_t *start = &hart->stack->frames[index].start;
    if ((int64_t)(*start - now) > 0) *start = now;
  }
}
