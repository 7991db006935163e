#include <stdlib.h>
#include <string.h>

#include "count/archive.h"
#include "count/tasks.h"
#include "profiler/snapshot.h"

/* What is known of one of the tracker's nodes on its way into the profile. */
struct copied_node {
  uint32_t context, hart, task;
  bool is_used; /* It, or a node below it, has calls or a cost. */
};

struct copier {
  struct rvp_symbolizer *symbolizer;
  const struct rvp_tracker *tracker;
  struct rvp_profile *profile;
  struct copied_node *nodes;
  struct rvp_site_walk walk;          /* At the first site that is not copied yet. */
  struct rvp_node_contexts *contexts; /* For each node, with --data; else NULL. */
  uint32_t *tasks; /* For each of the tracker's, the profile's row of its entry plus one, or 0. */
  struct rvp_map entries;
};

/* False if the cost is nothing. Without cycles, the tracker's cycle counters mean nothing. */
static bool take_cost(const struct rvp_tracker *tracker, const uint64_t *counted, uint64_t *cost) {
  memcpy(cost, counted, tracker->counters.metric_count * sizeof *cost);
  if (!tracker->has_cycles) cost[RVP_CYCLES] = 0;
  for (uint32_t metric = 0; metric < tracker->counters.metric_count; metric++)
    if (cost[metric]) return true;
  return false;
}

static bool take_node_cost(const struct rvp_tracker *tracker, const uint64_t *costs, uint32_t node,
                           uint64_t *cost) {
  return take_cost(tracker, &costs[(size_t)node * tracker->counters.metric_count], cost);
}

static void find_used_nodes(struct copier *copier) {
  const struct rvp_tracker *tracker = copier->tracker;
  uint64_t cost[RVP_MAX_METRICS];
  for (struct rvp_site_walk walk = rvp_site_walk_start(&tracker->counters);
       rvp_site_walk_next(&walk);) {
    struct copied_node *copied = &copier->nodes[walk.site.node];
    copied->is_used = copied->is_used || take_cost(tracker, walk.site.cost, cost);
  }
  for (uint32_t index = tracker->counters.nodes.count; index-- > 1;) {
    const struct rvp_node *node = rvp_node_at(&tracker->counters, index);
    struct copied_node *copied = &copier->nodes[index];
    copied->is_used |= node->calls ||
                       take_node_cost(tracker, tracker->counters.siteless_costs, index, cost) ||
                       take_node_cost(tracker, tracker->counters.cut_costs, index, cost);
    if (node->depth) copier->nodes[node->parent].is_used |= copied->is_used;
  }
}

/* Adds one of the tracker's tasks to the profile's row for its entry, once. Gives that row;
 * RVP_NONE for no task, or without memory. */
static uint32_t find_task(struct copier *copier, uint32_t index) {
  if (index == RVP_NONE) return RVP_NONE;
  struct rvp_profile *profile = copier->profile;
  const struct rvp_task_counts *counts = rvp_task_at(&copier->tracker->counters, index);
  if (copier->tasks[index]) return copier->tasks[index] - 1;
  uint32_t *slot = rvp_map_slot(&copier->entries, counts->entry, 0);
  if (slot && *slot == RVP_NONE) {
    struct rvp_task added = {.entry = rvp_symbolize_function(copier->symbolizer, counts->entry)};
    if (RVP_APPEND(profile->tasks, profile->task_count, &added)) *slot = profile->task_count - 1;
  }
  if (!slot || *slot == RVP_NONE) {
    copier->symbolizer->failed = true;
    return RVP_NONE;
  }
  struct rvp_task *task = &profile->tasks[*slot];
  task->starts += counts->starts;
  task->resumes += counts->resumes;
  if ((uint64_t)counts->peak_stack > task->peak_stack)
    task->peak_stack = (uint64_t)counts->peak_stack;
  copier->tasks[index] = *slot + 1;
  return *slot;
}

static bool add_sample(struct copier *copier, const struct copied_node *node, uint32_t location,
                       const uint64_t *cost) {
  struct rvp_profile *profile = copier->profile;
  if (node->task != RVP_NONE)
    rvp_cost_add(profile->tasks[node->task].cost, cost, profile->metric_count);
  return rvp_profile_add_sample(profile, location, cost);
}

static bool add_context(struct copier *copier, const struct copied_node *parent, uint32_t function,
                        uint32_t call_site, uint64_t calls) {
  struct rvp_context context = {.parent = parent->context,
                                .function = rvp_symbolize_function(copier->symbolizer, function),
                                .call_site = call_site,
                                .hart = parent->hart,
                                .calls = calls,
                                .task = RVP_NONE};
  return RVP_APPEND(copier->profile->contexts, copier->profile->context_count, &context);
}

static enum rvp_privilege privilege_of(enum rvp_mode mode) {
  if (mode == RVP_USER_MODE) return RVP_PRIVILEGE_USER;
  return mode == RVP_SUPERVISOR_MODE ? RVP_PRIVILEGE_SUPERVISOR : RVP_PRIVILEGE_MACHINE;
}

static bool copy_node(struct copier *copier, uint32_t index) {
  const struct rvp_tracker *tracker = copier->tracker;
  const struct rvp_node *node = rvp_node_at(&tracker->counters, index);
  struct copied_node *copied = &copier->nodes[index], *parent = &copier->nodes[node->parent];
  uint32_t call_site = rvp_symbolize_code(copier->symbolizer, node->call_site,
                                          rvp_node_at(&tracker->counters, node->parent)->function);
  if (!add_context(copier, parent, node->function, call_site, node->calls)) return false;
  copied->context = copier->profile->context_count - 1;
  if (tracker->rules.has_lower_modes)
    copier->profile->contexts[copied->context].mode = privilege_of(node->mode);
  if (node->depth == 1)
    copier->profile->contexts[copied->context].task =
        rvp_symbolize_task(copier->symbolizer, node->key);
  copied->hart = parent->hart;
  copied->task = node->depth == 1 ? find_task(copier, node->key) : parent->task;

  uint64_t cost[RVP_MAX_METRICS];
  for (const struct rvp_site_cost *site = &copier->walk.site; site->node <= index;
       rvp_site_walk_next(&copier->walk)) {
    if (site->node < index || !take_cost(tracker, site->cost, cost)) continue;
    uint32_t location = rvp_symbolize_code(copier->symbolizer, site->code, node->function);
    if (!add_sample(copier, copied, location, cost)) return false;
  }
  return !take_node_cost(tracker, tracker->counters.siteless_costs, index, cost) ||
         add_sample(copier, copied, RVP_NONE, cost);
}

static bool copy_cut_cost(struct copier *copier, uint32_t index) {
  const struct rvp_tracker *tracker = copier->tracker;
  const struct copied_node *node = &copier->nodes[index];
  uint64_t cost[RVP_MAX_METRICS];
  return !take_node_cost(tracker, tracker->counters.cut_costs, index, cost) ||
         (add_context(copier, node, rvp_bracketed(&tracker->codes, RVP_TRUNCATED_FRAME), RVP_NONE,
                      0) &&
          add_sample(copier, node, RVP_NONE, cost));
}

static bool copy_tree(struct copier *copier) {
  const struct rvp_tracker *tracker = copier->tracker;
  find_used_nodes(copier);
  for (uint32_t i = 0; i < tracker->harts.count; i++) {
    const struct rvp_tracked_hart *hart = rvp_table_row(&tracker->harts, i);
    struct copied_node *root = &copier->nodes[hart->counts.root];
    root->context = root->task = RVP_NONE;
    root->hart = rvp_symbolize_hart(copier->symbolizer, i);
  }
  for (uint32_t index = 1; index < tracker->counters.nodes.count; index++) {
    if (!copier->nodes[index].is_used) continue;
    if (rvp_node_at(&tracker->counters, index)->depth && !copy_node(copier, index)) return false;
    uint32_t next = copier->profile->context_count;
    if (!copy_cut_cost(copier, index) || copier->symbolizer->failed) return false;
    if (copier->contexts)
      copier->contexts[index] = (struct rvp_node_contexts){
          copier->nodes[index].context, next < copier->profile->context_count ? next : RVP_NONE};
  }
  for (uint32_t task = 0; task < tracker->counters.tasks->rows.count; task++) {
    if (!rvp_task_at(&tracker->counters, task)->starts) continue;
    find_task(copier, task);
    rvp_symbolize_task(copier->symbolizer, task);
  }
  return !copier->symbolizer->failed;
}

static bool copy_tree_and_data(struct copier *copier) {
  size_t size = copier->tracker->counters.nodes.count * sizeof *copier->contexts;
  copier->contexts = malloc(size);
  if (!copier->contexts) return false;
  memset(copier->contexts, 0xff, size);
  bool copied = copy_tree(copier) && rvp_snapshot_data(copier->symbolizer, copier->contexts);
  free(copier->contexts);
  return copied;
}

bool rvp_snapshot_tree(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  struct copier copier = {
      .symbolizer = symbolizer,
      .tracker = tracker,
      .profile = symbolizer->profile,
      .nodes = calloc(tracker->counters.nodes.count, sizeof *copier.nodes),
      .walk = rvp_site_walk_start(&tracker->counters),
      .tasks = calloc(tracker->counters.tasks->rows.count + 1, sizeof *copier.tasks)};
  bool copied = copier.nodes && copier.tasks &&
                (tracker->inspection.data ? copy_tree_and_data(&copier) : copy_tree(&copier));
  free(copier.nodes);
  free(copier.tasks);
  rvp_map_free(&copier.entries);
  return copied;
}
