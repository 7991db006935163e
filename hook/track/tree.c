#include "track/tree.h"

static bool is_node(const struct rvp_node *node, uint32_t parent, uint32_t function, uint32_t key) {
  return node->parent == parent && node->function == function && node->key == key;
}

static uint32_t node_hash(uint32_t parent, uint32_t function, uint32_t key) {
  return rvp_hash(rvp_pair(parent, function), key);
}

static uint32_t find_node(const struct rvp_tracker *tracker, uint32_t parent, uint32_t function,
                          uint32_t key) {
  RVP_EACH_CANDIDATE(index, &tracker->nodes, node_hash(parent, function, key)) {
    if (is_node(rvp_node_at(tracker, index), parent, function, key)) return index;
  }
  return RVP_NONE;
}

static bool is_on_path(const struct rvp_tracker *tracker, uint32_t index, uint32_t function) {
  const struct rvp_node *node = rvp_node_at(tracker, index);
  while (node->depth && node->function != function) node = rvp_node_at(tracker, node->parent);
  return node->depth > 0;
}

static uint32_t add_node(struct rvp_tracker *tracker, uint32_t parent, uint32_t function,
                         uint32_t key) {
  uint32_t depth = rvp_node_at(tracker, parent)->depth + 1;
  if (depth > tracker->max_depth) return RVP_NONE;
  if (tracker->nodes.count == tracker->nodes.limit) {
    tracker->doubts.paths_cut++;
    return RVP_NONE;
  }
  uint32_t call_site = depth > 1 ? key : RVP_NONE;
  /* Keyed by call site, a function that calls itself twice would double the tree at each level. */
  if (is_on_path(tracker, parent, function)) key = RVP_ANY_CALL;
  struct rvp_node *node = rvp_table_add(&tracker->nodes, node_hash(parent, function, key));
  *node = (struct rvp_node){node->row, parent, function, key,
                            call_site, depth,  0,        &tracker->functions[function]};
  return tracker->nodes.count - 1;
}

/* RVP_NONE if the tree cannot hold it. */
static uint32_t child_node(struct rvp_tracker *tracker, uint32_t parent, uint32_t function,
                           uint32_t key) {
  uint32_t index = tracker->hart->site->other->context;
  struct rvp_node *node = rvp_node_at(tracker, index);
  if (is_node(node, parent, function, key)) return index;
  if (!is_node(node, parent, function, RVP_ANY_CALL)) {
    index = find_node(tracker, parent, function, RVP_ANY_CALL);
    if (index == RVP_NONE) index = find_node(tracker, parent, function, key);
    if (index == RVP_NONE) return add_node(tracker, parent, function, key);
    node = rvp_node_at(tracker, index);
  }
  if (node->call_site != key) node->call_site = RVP_NONE;
  return index;
}

static bool is_outermost(const struct rvp_frame *frame) {
  uint32_t function = frame->function;
  while (!frame->starts_path)
    if ((--frame)->function == function) return false;
  return true;
}

static void place_frame(struct rvp_tracker *tracker, struct rvp_stack *stack, uint32_t index) {
  struct rvp_frame *frame = &stack->frames[index];
  uint32_t parent = stack->hart->root, node = RVP_NONE;
  uint32_t key = frame->kind == RVP_FRAME_TRAP ? RVP_NONE : stack->task;
  if (!frame->starts_path) {
    parent = frame[-1].node;
    key = frame->call_site;
  }
  if (index != tracker->max_depth && (frame->starts_path || !frame[-1].is_cut))
    node = child_node(tracker, parent, frame->function, key);
  frame->is_cut = node == RVP_NONE;
  frame->node = frame->is_cut ? parent : node;
  if (frame->is_cut) frame->is_outermost = is_outermost(frame);
}

void rvp_tree_place_frames(struct rvp_tracker *tracker, struct rvp_stack *stack) {
  while (stack->placed < stack->depth) place_frame(tracker, stack, stack->placed++);
}

void rvp_tree_count_entry(struct rvp_tracker *tracker, struct rvp_stack *stack) {
  rvp_tree_place_frames(tracker, stack);
  const struct rvp_frame *frame = tracker->hart->top;
  if (RVP_UNLIKELY(frame->is_cut)) {
    struct rvp_function_counts *counts = &tracker->functions[frame->function];
    counts->cut_calls++;
    counts->cut_primitive_calls += frame->is_outermost;
    tracker->doubts.too_deep += stack->depth > tracker->max_depth;
  } else {
    rvp_node_at(tracker, frame->node)->calls++;
  }
}

/* The call gets a node of its own, with no cost, so that callers and callees stay exact. */
void rvp_tree_count_reentry(struct rvp_tracker *tracker, struct rvp_stack *stack, uint32_t function,
                            uint32_t call_site) {
  rvp_tree_place_frames(tracker, stack);
  const struct rvp_frame *top = tracker->hart->top;
  uint32_t node = top->is_cut ? RVP_NONE : child_node(tracker, top->node, function, call_site);
  if (node == RVP_NONE) {
    tracker->functions[function].cut_calls++;
  } else {
    rvp_node_at(tracker, node)->calls++;
    tracker->latest_reentry = node;
  }
}

struct rvp_site *rvp_tree_site(struct rvp_tracker *tracker, uint32_t node,
                               const struct rvp_code *code) {
  if (code->index == RVP_NONE) return tracker->no_site;
  uint32_t hash = rvp_hash(node, code->index);
  RVP_EACH_CANDIDATE(index, &tracker->sites, hash) {
    struct rvp_site *site = rvp_table_row(&tracker->sites, index);
    if (site->context == node && site->code == code->index) return site;
  }
  struct rvp_site *site = rvp_table_add(&tracker->sites, hash);
  if (!site) return tracker->no_site;
  site->pc = code->pc;
  site->reported = code->reported;
  site->context = node;
  site->code = code->index;
  site->steps_sp = code->moves_sp && code->instruction.effect != RVP_EFFECT_POP;
  site->next = site->other = tracker->no_site;
  return site;
}

void rvp_tree_charge_siteless(struct rvp_tracker *tracker, uint32_t metric, uint64_t amount) {
  const struct rvp_hart_state *hart = tracker->hart;
  if (!hart->is_counting) return;
  const struct rvp_frame *frame = hart->top;
  struct rvp_function_counts *counts = &tracker->functions[frame->function];
  size_t metrics = tracker->metric_count;
  if (metric == RVP_INSTRUCTIONS)
    counts->siteless_mix[hart->siteless_code->instruction.class] += amount;
  if (frame->is_cut) {
    tracker->cut_costs[frame->node * metrics + metric] += amount;
    hart->stack->cut_costs[(hart->stack->depth - 1) * metrics + metric] += amount;
    counts->cut_self[metric] += amount;
  } else {
    tracker->siteless_costs[frame->node * metrics + metric] += amount;
    tracker->doubts.siteless += metric == RVP_INSTRUCTIONS;
  }
}

void rvp_tree_settle_cut_frame(struct rvp_tracker *tracker, struct rvp_stack *stack,
                               uint32_t index) {
  const struct rvp_frame *frame = &stack->frames[index];
  uint32_t metrics = tracker->metric_count;
  uint64_t *cost = &stack->cut_costs[(size_t)index * metrics];
  if (frame->is_outermost)
    rvp_cost_add(tracker->functions[frame->function].cut_total, cost, metrics);
  if (!frame->starts_path && frame[-1].is_cut) rvp_cost_add(cost - metrics, cost, metrics);
  for (uint32_t metric = 0; metric < metrics; metric++) cost[metric] = 0;
}

void rvp_tree_settle_cut_frames(struct rvp_tracker *tracker, struct rvp_stack *stack) {
  for (uint32_t index = stack->placed; index-- > 0;)
    if (stack->frames[index].is_cut) rvp_tree_settle_cut_frame(tracker, stack, index);
}
