#include "profile/edges.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "isa/syscalls.h"
#include "profile/lookup.h"
#include "profile/view.h"

const char *const rvp_containment_names[RVP_SHARED + 1] = {"root", "contained", "shared"};

struct builder {
  const struct rvp_profile *profile;
  struct rvp_edges *edges;
  struct rvp_view view;
  struct rvp_map index; /* (caller, callee) to edge */
  uint32_t *edge_of;    /* By frame: the edge into the function that holds it, or RVP_NONE. */
  uint32_t *edge_open_until, *function_open_until; /* The end of the outermost frame so far. */
};

static uint32_t find_edge(struct builder *builder, uint32_t caller, uint32_t callee) {
  struct rvp_edges *edges = builder->edges;
  uint32_t *slot = rvp_map_slot(&builder->index, caller, callee);
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE) {
    struct rvp_edge edge = {.caller = caller, .callee = callee};
    if (RVP_APPEND(edges->edges, edges->edge_count, &edge)) *slot = edges->edge_count - 1;
  }
  return *slot;
}

static bool find_edges(struct builder *builder) {
  const struct rvp_view_frame *frames = builder->view.frames;
  for (uint32_t i = 0; i < builder->view.frame_count; i++) {
    const struct rvp_view_frame *frame = &frames[i];
    builder->edge_of[i] = frame->inlined ? builder->edge_of[frame->parent] : RVP_NONE;
    if (frame->inlined || frame->function == RVP_NONE) continue;
    const struct rvp_view_frame *caller = &frames[frame->parent];
    while (caller->inlined) caller = &frames[caller->parent];
    builder->edge_of[i] = find_edge(builder, caller->function, frame->function);
    if (builder->edge_of[i] == RVP_NONE) return false;
  }
  rvp_map_free(&builder->index);
  return true;
}

static bool allot_costs(struct rvp_edges *edges, size_t metric_count) {
  edges->costs = calloc(edges->edge_count + 1, 2 * metric_count * sizeof *edges->costs);
  for (size_t i = 0; edges->costs && i < edges->edge_count; i++) {
    edges->edges[i].self = &edges->costs[2 * i * metric_count];
    edges->edges[i].total = edges->edges[i].self + metric_count;
  }
  return edges->costs;
}

static void add_call(struct builder *builder, uint32_t index) {
  const struct rvp_view_frame *frame = &builder->view.frames[index];
  bool primitive = index >= builder->function_open_until[frame->function];
  if (primitive) builder->function_open_until[frame->function] = frame->end;

  uint32_t found = builder->edge_of[index];
  struct rvp_edge *edge = &builder->edges->edges[found];
  edge->calls += frame->calls;
  if (primitive) edge->primitive_calls += frame->calls;
  if (index >= builder->edge_open_until[found]) {
    builder->edge_open_until[found] = frame->end;
    rvp_cost_add(edge->total, rvp_view_total(&builder->view, index), builder->view.metric_count);
  }
}

static void add_frames(struct builder *builder) {
  const struct rvp_view *view = &builder->view;
  for (uint32_t i = 0; i < view->frame_count; i++) {
    if (builder->edge_of[i] == RVP_NONE) continue;
    if (!view->frames[i].inlined) add_call(builder, i);
    rvp_cost_add(builder->edges->edges[builder->edge_of[i]].self, rvp_view_self(view, i),
                 view->metric_count);
  }
}

static bool collect_edges(struct rvp_edges *edges, const struct rvp_profile *profile) {
  struct builder builder = {.profile = profile, .edges = edges};
  bool ok = rvp_view_build(&builder.view, profile);
  builder.edge_of = rvp_indices(builder.view.frame_count);
  builder.edge_open_until = calloc(builder.view.frame_count + 1, sizeof(uint32_t));
  builder.function_open_until = calloc(profile->function_count + 1, sizeof(uint32_t));
  ok = ok && builder.edge_of && builder.edge_open_until && builder.function_open_until &&
       find_edges(&builder) && allot_costs(edges, profile->metric_count);
  if (ok) add_frames(&builder);
  free(builder.edge_of);
  free(builder.edge_open_until);
  free(builder.function_open_until);
  rvp_map_free(&builder.index);
  rvp_view_free(&builder.view);
  return ok;
}

static int by_falling_total(const void *left, const void *right, void *context) {
  const struct rvp_profile *profile = context;
  const struct rvp_edge *a = left, *b = right;
  uint32_t metric = rvp_default_metric(profile);
  if (a->total[metric] != b->total[metric]) return rvp_compare(b->total[metric], a->total[metric]);
  if (a->caller == RVP_NONE || b->caller == RVP_NONE) return rvp_compare(a->caller, b->caller);
  if (a->caller != b->caller) return rvp_compare_functions(profile, a->caller, b->caller);
  return rvp_compare_functions(profile, a->callee, b->callee);
}

static bool list_neighbours(struct rvp_edges *edges, const struct rvp_profile *profile) {
  edges->by_caller = calloc(edges->edge_count + 1, sizeof(struct rvp_edge *));
  edges->by_callee = calloc(edges->edge_count + 1, sizeof(struct rvp_edge *));
  if (!edges->by_caller || !edges->by_callee) return false;
  if (edges->edge_count)
    qsort_r(edges->edges, edges->edge_count, sizeof *edges->edges, by_falling_total,
            (void *)profile);
  for (uint32_t i = 0; i < edges->edge_count; i++) {
    const struct rvp_edge *edge = &edges->edges[i];
    if (edge->caller == RVP_NONE) {
      edges->of[edge->callee].as_root = edge;
    } else {
      edges->of[edge->caller].callee_count++;
      edges->of[edge->callee].caller_count++;
    }
  }
  /* Each list starts at its end, and is filled backwards. */
  const struct rvp_edge **callees = edges->by_caller, **callers = edges->by_callee;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    edges->of[i].callees = callees += edges->of[i].callee_count;
    edges->of[i].callers = callers += edges->of[i].caller_count;
  }
  for (uint32_t i = edges->edge_count; i-- > 0;) {
    const struct rvp_edge *edge = &edges->edges[i];
    if (edge->caller == RVP_NONE) continue;
    *--edges->of[edge->caller].callees = edge;
    *--edges->of[edge->callee].callers = edge;
  }
  return true;
}

static void find_containment(struct rvp_neighbours *neighbours, const struct rvp_profile *profile) {
  bool entered_otherwise = neighbours->as_root;
  for (uint32_t i = 0; i < neighbours->caller_count; i++) {
    const struct rvp_edge *edge = neighbours->callers[i];
    bool pseudo = profile->functions[edge->caller].kind == RVP_PSEUDO;
    entered_otherwise |= pseudo;
    if (pseudo || edge->caller == edge->callee) continue;
    neighbours->sharers++;
    neighbours->container = edge->caller;
  }
  bool contained = neighbours->sharers == 1 && !entered_otherwise;
  neighbours->containment = contained ? RVP_CONTAINED : neighbours->sharers ? RVP_SHARED : RVP_ROOT;
  if (!contained) neighbours->container = RVP_NONE;
}

static uint64_t hidden_calls(const struct rvp_neighbours *neighbours, uint64_t calls) {
  uint64_t shown = neighbours->as_root ? neighbours->as_root->calls : 0;
  for (uint32_t i = 0; i < neighbours->caller_count; i++) shown += neighbours->callers[i]->calls;
  return calls > shown ? calls - shown : 0;
}

static int by_number(const void *left, const void *right, void *profile) {
  const struct rvp_ecall *a = left, *b = right;
  if (a->number != b->number) return rvp_compare(a->number, b->number);
  int order = rvp_compare_functions(profile, a->edge->caller, b->edge->caller);
  return order ? order : rvp_compare_functions(profile, a->edge->callee, b->edge->callee);
}

/* Reads [ecall], [ecall 64], [syscall 999] or [syscall write]. False for any other frame. */
static bool parse_ecall(const char *name, uint32_t *number) {
  if (strncmp(name, "[ecall", strlen("[ecall")) != 0 &&
      strncmp(name, "[syscall ", strlen("[syscall ")) != 0)
    return false;
  const char *space = strchr(name, ' ');
  *number = !space ? RVP_NONE
            : isdigit((unsigned char)space[1])
                ? (uint32_t)strtoul(space, NULL, 10)
                : rvp_syscall_number(space + 1, strcspn(space + 1, "]"));
  return true;
}

static bool list_ecalls(struct rvp_edges *edges, const struct rvp_profile *profile) {
  for (uint32_t i = 0; i < edges->edge_count; i++) {
    const struct rvp_function *callee = &profile->functions[edges->edges[i].callee];
    struct rvp_ecall ecall = {.edge = &edges->edges[i]};
    if (callee->kind != RVP_PSEUDO || ecall.edge->caller == RVP_NONE ||
        !parse_ecall(callee->name, &ecall.number))
      continue;
    if (!RVP_APPEND(edges->ecalls, edges->ecall_count, &ecall)) return false;
  }
  if (edges->ecalls)
    qsort_r(edges->ecalls, edges->ecall_count, sizeof *edges->ecalls, by_number, (void *)profile);
  return true;
}

bool rvp_edges_build(struct rvp_edges *edges, const struct rvp_profile *profile) {
  *edges = (struct rvp_edges){.of = calloc(profile->function_count + 1, sizeof *edges->of)};
  if (!edges->of || !collect_edges(edges, profile) || !list_neighbours(edges, profile))
    return false;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    find_containment(&edges->of[i], profile);
    edges->of[i].hidden_calls = hidden_calls(&edges->of[i], profile->functions[i].calls);
  }
  return list_ecalls(edges, profile);
}

void rvp_edges_free(struct rvp_edges *edges) {
  free(edges->edges);
  free(edges->costs);
  free(edges->of);
  free(edges->ecalls);
  free(edges->by_caller);
  free(edges->by_callee);
  *edges = (struct rvp_edges){0};
}
