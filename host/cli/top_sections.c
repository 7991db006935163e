#include "cli/top_sections.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/top_cells.h"
#include "export/summary.h"
#include "profile/elf_names.h"
#include "profile/lookup.h"
#include "profile/number.h"

static bool print_figures(const struct rvp_top *top, const struct rvp_function *function) {
  const struct rvp_profile *profile = top->profile;
  putchar('\n');
  rvp_print_full_name(function, stdout);
  if (*function->file) printf(" (%s)", function->file);
  printf(": %" PRIu64 " calls, %" PRIu64 " self and %" PRIu64 " total %s", function->calls,
         function->self[top->metric], function->total[top->metric],
         profile->metric_names[top->metric]);
  if (profile->has_stack_use && function->kind == RVP_OUT_OF_LINE)
    printf(", %" PRIu64 " bytes of stack", function->max_stack);
  putchar('\n');
  if (!function->latency.count) return true;
  struct rvp_text_table table = {0};
  rvp_top_spread_columns(&table, profile, "latency");
  rvp_top_spread(&table, profile, &function->latency);
  if (!rvp_top_print(&table, 0, 0)) return false;
  if (!function->max_elapsed_at.is_known) return true;
  uint64_t start = function->max_elapsed_at.moment;
  printf("\nlongest call, with interrupts and other tasks: %" PRIu64 " %s\n", function->max_elapsed,
         profile->metric_names[rvp_default_metric(profile)]);
  printf("to count only that, rerun with --from=%" PRIu64 " --to=%" PRIu64 "\n", start,
         start + function->max_elapsed);
  return true;
}

struct edge_order {
  const struct rvp_edge **edges;
  uint32_t metric;
};

static int by_falling_total(uint32_t a, uint32_t b, const void *context) {
  const struct edge_order *order = context;
  return rvp_compare(order->edges[b]->total[order->metric], order->edges[a]->total[order->metric]);
}

bool rvp_top_neighbours(const struct rvp_top *top, uint32_t function,
                        enum rvp_direction direction) {
  const struct rvp_function *functions = top->profile->functions;
  const struct rvp_neighbours *of = &top->edges.of[function];
  bool callers = direction == RVP_CALLERS;
  const struct rvp_edge **edges = callers ? of->callers : of->callees;
  uint32_t count = callers ? of->caller_count : of->callee_count;
  if (!print_figures(top, &functions[function])) return false;
  if (of->hidden_calls)
    printf("\n%" PRIu64 " of its calls are in [truncated], and not shown\n", of->hidden_calls);
  if (!count) {
    printf("\nno %s\n", callers ? "callers" : "callees");
    return true;
  }
  uint32_t *order = rvp_order(count, by_falling_total, &(struct edge_order){edges, top->metric});
  struct rvp_text_table table = {.out_of_memory = !order};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "calls");
  rvp_top_cost_columns(&table, top);
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "%s", callers ? "caller" : "callee");
  for (uint32_t i = 0; order && i < count && i < top->rows; i++) {
    const struct rvp_edge *edge = edges[order[i]];
    rvp_text_table_cell(&table, "%" PRIu64, edge->calls);
    rvp_top_cost(&table, top, edge->total, functions[function].total);
    rvp_text_table_cell(&table, "%s",
                        rvp_shown_name(&functions[callers ? edge->caller : edge->callee]));
  }
  free(order);
  return rvp_top_print(&table, count, top->rows);
}

static int by_falling_cost(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_top *top = context;
  const struct rvp_ecall *ecalls = top->edges.ecalls;
  int order = rvp_compare(ecalls[b].edge->total[top->metric], ecalls[a].edge->total[top->metric]);
  return order ? order : rvp_compare(a, b);
}

/* By number, unless the table is cut: then it is the costliest that matter. */
bool rvp_top_ecalls(const struct rvp_top *top) {
  uint32_t count = top->edges.ecall_count;
  if (!count) return true;
  uint32_t *order = count > top->rows ? rvp_order(count, by_falling_cost, top) : rvp_indices(count);
  struct rvp_text_table table = {.out_of_memory = !order};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "calls");
  rvp_top_cost_columns(&table, top);
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "ecall");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "made by");
  for (uint32_t i = 0; order && i < count && i < top->rows; i++) {
    const struct rvp_edge *edge = top->edges.ecalls[order[i]].edge;
    rvp_text_table_cell(&table, "%" PRIu64, edge->calls);
    rvp_top_cost(&table, top, edge->total, top->profile->totals);
    rvp_text_table_cell(&table, "%s", rvp_shown_name(&top->profile->functions[edge->callee]));
    rvp_text_table_cell(&table, "%s", rvp_shown_name(&top->profile->functions[edge->caller]));
  }
  free(order);
  return rvp_top_print(&table, count, top->rows);
}

static bool recurses(const struct rvp_hart *hart, uint32_t frame) {
  return frame + 1 < hart->last_depth && hart->last_stack[frame + 1] == hart->last_stack[frame];
}

/* A frame to a line, and one line for direct recursion. Of a long stack, only both ends. */
static bool print_last_stack(const struct rvp_top *top, const struct rvp_hart *hart) {
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_TEXT_COLUMN,
                        "hart %" PRIu32 ": stack at the end, pc 0x%" PRIx64, hart->id,
                        hart->last_pc);
  uint32_t lines = 0;
  for (uint32_t i = 0; i < hart->last_depth; i++) lines += !recurses(hart, i);
  for (uint32_t i = 0, line = 0, repeats = 1; i < hart->last_depth; i++, repeats++) {
    if (recurses(hart, i)) continue;
    const char *name = rvp_shown_name(&top->profile->functions[hart->last_stack[i]]);
    if (line >= top->rows && lines - line > top->rows) {
      if (line == top->rows) rvp_text_table_cell(&table, "  ... (--rows=0 shows all)");
    } else if (repeats > 1) {
      rvp_text_table_cell(&table, "  %s (%" PRIu32 " deep)", name, repeats);
    } else {
      rvp_text_table_cell(&table, "  %s", name);
    }
    line++;
    repeats = 0;
  }
  return rvp_top_print(&table, 0, 0);
}

bool rvp_top_harts(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  bool ok = true;
  if (profile->hart_count > 1 || profile->has_stack_use) {
    struct rvp_text_table table = {0};
    rvp_top_cost_columns(&table, top);
    if (profile->has_stack_use) rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "peak stack");
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "hart");
    for (const struct rvp_hart *hart = profile->harts; hart < profile->harts + profile->hart_count;
         hart++) {
      if (!hart->cost[RVP_INSTRUCTIONS] && !hart->last_depth) continue; /* It was filtered out. */
      rvp_top_cost(&table, top, hart->cost, profile->totals);
      if (profile->has_stack_use) rvp_text_table_cell(&table, "%" PRIu64, hart->peak_stack);
      rvp_text_table_cell(&table, "%" PRIu32, hart->id);
    }
    ok = rvp_top_print(&table, 0, 0);
  }
  for (uint32_t i = 0; ok && i < profile->hart_count; i++)
    if (profile->harts[i].last_depth) ok = print_last_stack(top, &profile->harts[i]);
  return ok;
}
