#include "count/tree.h"

#include "count/timeline.h"

static uint32_t node_hash(uint32_t parent, uint32_t function, uint32_t key) {
  return rvp_hash(rvp_pair(parent, function), key);
}

static uint32_t find_node(const struct rvp_counters *counters, uint32_t parent,
                          const struct rvp_counted_frame *frame, uint32_t key) {
  RVP_EACH_CANDIDATE(index, &counters->nodes, node_hash(parent, frame->function, key)) {
    const struct rvp_node *node = rvp_node_at(counters, index);
    if (node->parent == parent && node->function == frame->function && node->key == key &&
        node->mode == frame->mode)
      return index;
  }
  return RVP_NONE;
}

/* This meets each function of the path once, however deep its recursion goes. */
static bool is_on_path(const struct rvp_counters *counters, uint32_t index, uint32_t function) {
  const struct rvp_node *node = rvp_node_at(counters, index);
  while (node->depth && node->function != function)
    node = rvp_node_at(counters, rvp_node_at(counters, node->parent)->distinct);
  return node->depth > 0;
}

static uint32_t add_node(struct rvp_counters *counters, uint32_t parent,
                         const struct rvp_counted_frame *frame, uint32_t key) {
  uint32_t function = frame->function, depth = rvp_node_at(counters, parent)->depth + 1;
  if (depth > counters->max_depth) return RVP_NONE;
  bool is_full = counters->nodes.count == counters->nodes.limit;
  rvp_doubt_if(counters->doubts, RVP_DOUBT_TREE_FULL, is_full);
  if (is_full) return RVP_NONE;
  uint32_t call_site = depth > 1 ? key : RVP_NONE;
  /* Keyed by call site, a function that calls itself twice would double the tree at each level. */
  bool recurses = is_on_path(counters, parent, function);
  if (recurses) key = RVP_ANY_CALL;
  uint32_t distinct = recurses ? rvp_node_at(counters, parent)->distinct : counters->nodes.count;
  struct rvp_node *node = rvp_table_add(&counters->nodes, node_hash(parent, function, key));
  *node = (struct rvp_node){node->row, parent,     function,
                            key,       call_site,  depth,
                            distinct,  0,          &counters->functions[function],
                            0,         frame->mode};
  return counters->nodes.count - 1;
}

/* RVP_NONE if the tree cannot hold it. */
static uint32_t child_node(struct rvp_counters *counters, uint32_t parent,
                           const struct rvp_counted_frame *frame, uint32_t key) {
  uint32_t index = find_node(counters, parent, frame, key);
  if (index != RVP_NONE) return index;
  index = find_node(counters, parent, frame, RVP_ANY_CALL);
  if (index == RVP_NONE) return add_node(counters, parent, frame, key);
  struct rvp_node *node = rvp_node_at(counters, index);
  if (node->call_site != key) node->call_site = RVP_NONE;
  return index;
}

static bool is_outermost(const struct rvp_counted_frame *frame) {
  uint32_t function = frame->function;
  while (!frame->starts_path)
    if ((--frame)->function == function) return false;
  return true;
}

/* Gives each frame of the hart's stack that lacks one its node. */
static void place_frames(struct rvp_counters *counters) {
  struct rvp_counted_stack *stack = counters->hart->stack;
  for (; stack->unplaced; stack->unplaced--) {
    struct rvp_counted_frame *frame = counters->hart->end - stack->unplaced;
    uint32_t parent = frame->starts_path ? stack->root : frame[-1].node, node = RVP_NONE;
    uint32_t key = !frame->starts_path ? frame->call_site : frame->is_trap ? RVP_NONE : stack->task;
    if (frame - stack->frames != counters->max_depth && (frame->starts_path || !frame[-1].is_cut))
      node = child_node(counters, parent, frame, key);
    frame->is_cut = node == RVP_NONE;
    frame->node = frame->is_cut ? parent : node;
    /* The path may hold frames that have since been folded away. */
    frame->is_outermost =
        frame->is_cut && is_outermost(frame) && !is_on_path(counters, parent, frame->function);
  }
}

void rvp_tree_count_call(struct rvp_counters *counters) {
  place_frames(counters);
  const struct rvp_counted_frame *frame = rvp_counted_top(counters->hart);
  if (frame->is_cut) {
    frame->counts->cut_calls++;
    frame->counts->cut_primitive_calls += frame->is_outermost;
    rvp_doubt_if(counters->doubts, RVP_DOUBT_STACK_FULL,
                 rvp_counted_depth(counters->hart) > counters->max_depth);
  } else {
    rvp_node_at(counters, frame->node)->calls++;
  }
}

struct rvp_site *rvp_tree_site(struct rvp_counters *counters, uint32_t node,
                               const struct rvp_code *code) {
  if (code->index == RVP_NONE) return counters->no_site;
  /* Codes are numbered as they first run, so straight code shares the cache lines of
   * its buckets. */
  uint32_t hash = rvp_hash(node, 0) + code->index;
  RVP_EACH_CANDIDATE(index, &counters->sites, hash) {
    struct rvp_site *site = rvp_table_row(&counters->sites, index);
    if (site->node == node && site->code == code->index) return site;
  }
  struct rvp_site *site = rvp_table_add(&counters->sites, hash);
  if (!site) return counters->no_site;
  *site = (struct rvp_site){site->row,          code->pc,
                            code->reported,     node,
                            counters->no_site,  counters->no_site->link,
                            .code = code->index};
  return site;
}

void rvp_tree_seat(struct rvp_counters *counters, const struct rvp_code *code) {
  struct rvp_hart_counts *hart = counters->hart;
  hart->siteless_class = code->instruction.class;
  if (!hart->is_counting) {
    hart->site = rvp_tree_site(counters, RVP_UNCOUNTED_NODE, code);
    return;
  }
  place_frames(counters);
  rvp_timeline_note_function(counters);
  rvp_timeline_note_depth(counters, rvp_counted_depth(hart));
  hart->site = rvp_counted_top(hart)->is_cut
                   ? counters->no_site
                   : rvp_tree_site(counters, rvp_counted_top(hart)->node, code);
}

void rvp_tree_charge_siteless(struct rvp_counters *counters, uint32_t metric, uint64_t amount) {
  const struct rvp_hart_counts *hart = counters->hart;
  if (!hart->is_counting) return;
  const struct rvp_counted_frame *frame = rvp_counted_top(hart);
  size_t metrics = counters->metric_count;
  if (metric == RVP_INSTRUCTIONS) frame->counts->siteless_mix[hart->siteless_class] += amount;
  if (frame->is_cut) {
    counters->cut_costs[frame->node * metrics + metric] += amount;
    hart->stack->cut_costs[(rvp_counted_depth(hart) - 1) * metrics + metric] += amount;
    frame->counts->cut_self[metric] += amount;
  } else {
    counters->siteless_costs[frame->node * metrics + metric] += amount;
    rvp_doubt_if(counters->doubts, RVP_DOUBT_ADDRESSES_FULL, metric == RVP_INSTRUCTIONS);
  }
}

void rvp_tree_settle_cut_frame(struct rvp_counters *counters, struct rvp_counted_stack *stack,
                               uint32_t index) {
  const struct rvp_counted_frame *frame = &stack->frames[index];
  if (!frame->is_cut) return;
  uint32_t metrics = counters->metric_count;
  uint64_t *cost = &stack->cut_costs[(size_t)index * metrics];
  if (frame->is_outermost) rvp_cost_add(frame->counts->cut_total, cost, metrics);
  if (!frame->starts_path && frame[-1].is_cut) rvp_cost_add(cost - metrics, cost, metrics);
  for (uint32_t metric = 0; metric < metrics; metric++) cost[metric] = 0;
}
