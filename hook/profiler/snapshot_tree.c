#include <stdlib.h>
#include <string.h>

#include "profiler/snapshot.h"

/* What is known of one of the tracker's nodes on its way into the profile. */
struct copied_node {
  uint32_t first_site; /* A list through `next_sites`; 0 ends it. */
  uint32_t context, hart, task;
  bool is_used; /* It, or a node below it, has calls or a cost. */
};

struct copier {
  struct rvp_symbolizer *symbolizer;
  const struct rvp_tracker *tracker;
  struct rvp_profile *profile;
  struct copied_node *nodes;
  uint32_t *next_sites;
  struct rvp_map tasks;
};

/* False if the cost is nothing. Without cycles, the tracker's cycle counters mean nothing. */
static bool take_cost(const struct rvp_tracker *tracker, const uint64_t *counted, uint64_t *cost) {
  memcpy(cost, counted, tracker->metric_count * sizeof *cost);
  if (!tracker->has_cycles) cost[RVP_CYCLES] = 0;
  for (uint32_t metric = 0; metric < tracker->metric_count; metric++)
    if (cost[metric]) return true;
  return false;
}

static bool take_node_cost(const struct rvp_tracker *tracker, const uint64_t *costs, uint32_t node,
                           uint64_t *cost) {
  return take_cost(tracker, &costs[(size_t)node * tracker->metric_count], cost);
}

static void find_used_nodes(struct copier *copier) {
  const struct rvp_tracker *tracker = copier->tracker;
  uint64_t cost[RVP_MAX_METRICS];
  for (uint32_t index = tracker->sites.count; index-- > 1;) {
    const struct rvp_site *site = rvp_table_row(&tracker->sites, index);
    if (!take_cost(tracker, site->cost, cost)) continue;
    copier->next_sites[index] = copier->nodes[site->context].first_site;
    copier->nodes[site->context].first_site = index;
  }
  for (uint32_t index = tracker->nodes.count; index-- > 1;) {
    const struct rvp_node *node = rvp_node_at(tracker, index);
    struct copied_node *copied = &copier->nodes[index];
    copied->is_used |= copied->first_site || node->calls ||
                       take_node_cost(tracker, tracker->siteless_costs, index, cost) ||
                       take_node_cost(tracker, tracker->cut_costs, index, cost);
    if (node->depth) copier->nodes[node->parent].is_used |= copied->is_used;
  }
}

/* The profile's task with this entry; RVP_NONE for none, or without memory. */
static uint32_t find_task(struct copier *copier, uint32_t entry) {
  if (entry == RVP_NONE) return RVP_NONE;
  struct rvp_profile *profile = copier->profile;
  const struct rvp_function_counts *counts = &copier->tracker->functions[entry];
  uint32_t *slot = rvp_map_slot(&copier->tasks, entry, 0);
  if (slot && *slot != RVP_NONE) return *slot;
  struct rvp_task task = {.entry = rvp_symbolize_function(copier->symbolizer, entry),
                          .starts = counts->task_starts,
                          .resumes = counts->task_resumes,
                          .peak_stack = (uint64_t)counts->task_peak};
  if (slot && RVP_APPEND(profile->tasks, profile->task_count, &task))
    return *slot = profile->task_count - 1;
  copier->symbolizer->failed = true;
  return RVP_NONE;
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
                                .calls = calls};
  return RVP_APPEND(copier->profile->contexts, copier->profile->context_count, &context);
}

static bool copy_node(struct copier *copier, uint32_t index) {
  const struct rvp_tracker *tracker = copier->tracker;
  const struct rvp_node *node = rvp_node_at(tracker, index);
  struct copied_node *copied = &copier->nodes[index], *parent = &copier->nodes[node->parent];
  uint32_t call_site = rvp_symbolize_code(copier->symbolizer, node->call_site,
                                          rvp_node_at(tracker, node->parent)->function);
  if (!add_context(copier, parent, node->function, call_site, node->calls)) return false;
  copied->context = copier->profile->context_count - 1;
  copied->hart = parent->hart;
  copied->task = node->depth == 1 ? find_task(copier, node->key) : parent->task;

  uint64_t cost[RVP_MAX_METRICS];
  for (uint32_t at = copied->first_site; at; at = copier->next_sites[at]) {
    const struct rvp_site *site = rvp_table_row(&tracker->sites, at);
    take_cost(tracker, site->cost, cost);
    uint32_t location = rvp_symbolize_code(copier->symbolizer, site->code, node->function);
    if (!add_sample(copier, copied, location, cost)) return false;
  }
  return !take_node_cost(tracker, tracker->siteless_costs, index, cost) ||
         add_sample(copier, copied, RVP_NONE, cost);
}

static bool copy_cut_cost(struct copier *copier, uint32_t index) {
  const struct rvp_tracker *tracker = copier->tracker;
  const struct copied_node *node = &copier->nodes[index];
  uint64_t cost[RVP_MAX_METRICS];
  return !take_node_cost(tracker, tracker->cut_costs, index, cost) ||
         (add_context(copier, node, rvp_bracketed(tracker, RVP_TRUNCATED_FRAME), RVP_NONE, 0) &&
          add_sample(copier, node, RVP_NONE, cost));
}

static bool copy_tree(struct copier *copier) {
  const struct rvp_tracker *tracker = copier->tracker;
  find_used_nodes(copier);
  for (uint32_t i = 0; i < tracker->hart_count; i++) {
    struct copied_node *root = &copier->nodes[tracker->harts[i].root];
    root->context = root->task = RVP_NONE;
    while (copier->profile->harts[root->hart].id != tracker->harts[i].id) root->hart++;
  }
  for (uint32_t index = 1; index < tracker->nodes.count; index++) {
    if (!copier->nodes[index].is_used) continue;
    if (rvp_node_at(tracker, index)->depth && !copy_node(copier, index)) return false;
    if (!copy_cut_cost(copier, index) || copier->symbolizer->failed) return false;
  }
  for (uint32_t function = 0; function < rvp_function_count(tracker); function++)
    if (tracker->functions[function].task_starts) find_task(copier, function);
  return !copier->symbolizer->failed;
}

bool rvp_snapshot_tree(struct rvp_symbolizer *symbolizer) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  struct copier copier = {.symbolizer = symbolizer,
                          .tracker = tracker,
                          .profile = symbolizer->profile,
                          .nodes = calloc(tracker->nodes.count, sizeof *copier.nodes),
                          .next_sites = calloc(tracker->sites.count, sizeof *copier.next_sites)};
  bool copied = copier.nodes && copier.next_sites && copy_tree(&copier);
  free(copier.nodes);
  free(copier.next_sites);
  rvp_map_free(&copier.tasks);
  rvp_symbolizer_forget_codes(symbolizer);
  return copied;
}
