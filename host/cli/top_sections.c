#include "cli/top_sections.h"

#include <inttypes.h>
#include <stdlib.h>

#include "export/summary.h"
#include "profile/lookup.h"
#include "profile/number.h"

static bool print_table(struct rvp_table *table, uint32_t count, uint64_t rows) {
  putchar('\n');
  if (!rvp_table_print(table, rvp_style_of(stdout), stdout)) return false;
  if (count > rows) printf("and %" PRIu64 " more\n", count - rows);
  return true;
}

static void add_cost_columns(struct rvp_table *table, const struct rvp_top *top) {
  rvp_table_column(table, RVP_NUMBER_COLUMN, "%s", top->profile->metric_names[top->metric]);
  rvp_table_column(table, RVP_OPTIONAL_COLUMN, "share");
  if (top->profile->has_cycles) rvp_table_column(table, RVP_OPTIONAL_COLUMN, "IPC");
  if (rvp_has_time(top->profile)) rvp_table_column(table, RVP_OPTIONAL_COLUMN, "time");
}

static void add_cost(struct rvp_table *table, const struct rvp_top *top, const uint64_t *cost,
                     const uint64_t *whole) {
  rvp_table_cell(table, "%" PRIu64, cost[top->metric]);
  rvp_table_cell(table, "%s", rvp_format_percent(cost[top->metric], whole[top->metric]).text);
  if (top->profile->has_cycles)
    rvp_table_cell(table, "%s", rvp_format_ratio(cost[RVP_INSTRUCTIONS], cost[RVP_CYCLES]).text);
  if (rvp_has_time(top->profile))
    rvp_table_cell(table, "%s", rvp_format_time(cost[RVP_CYCLES], top->profile->clock_hz).text);
}

static void add_latency_columns(struct rvp_table *table, const struct rvp_profile *profile) {
  static const char *const others[] = {"min latency", "mean", "p50", "p95", "p99"};
  for (size_t i = 0; i < RVP_LENGTH(others); i++)
    rvp_table_column(table, RVP_OPTIONAL_COLUMN, "%s", others[i]);
  rvp_table_column(table, RVP_NUMBER_COLUMN, "max latency");
  if (rvp_has_time(profile)) rvp_table_column(table, RVP_OPTIONAL_COLUMN, "max time");
}

static void add_latency(struct rvp_table *table, const struct rvp_profile *profile,
                        const struct rvp_latency *latency) {
  static const unsigned percents[] = {50, 95, 99};
  if (!latency->count) {
    for (size_t i = 0; i < 3 + RVP_LENGTH(percents) + rvp_has_time(profile); i++)
      rvp_table_cell(table, "-");
    return;
  }
  rvp_table_cell(table, "%" PRIu64, latency->min);
  rvp_table_cell(table, "%s",
                 rvp_format_real((double)latency->sum / (double)latency->count, 1).text);
  for (size_t i = 0; i < RVP_LENGTH(percents); i++)
    rvp_table_cell(table, "%" PRIu64, rvp_latency_percentile(latency, percents[i]));
  rvp_table_cell(table, "%" PRIu64, latency->max);
  if (rvp_has_time(profile))
    rvp_table_cell(table, "%s", rvp_format_time(latency->max, profile->clock_hz).text);
}

static bool print_figures(const struct rvp_top *top, const struct rvp_function *function) {
  const struct rvp_profile *profile = top->profile;
  printf("\n%s", function->name);
  if (*function->file) printf(" (%s)", function->file);
  printf(": %" PRIu64 " calls, %" PRIu64 " self and %" PRIu64 " total %s", function->calls,
         function->self[top->metric], function->total[top->metric],
         profile->metric_names[top->metric]);
  if (profile->has_stack_use && function->kind == RVP_OUT_OF_LINE)
    printf(", %" PRIu64 " bytes of stack", function->max_stack);
  putchar('\n');
  if (!function->latency.count) return true;
  struct rvp_table table = {0};
  add_latency_columns(&table, profile);
  add_latency(&table, profile, &function->latency);
  return print_table(&table, 0, 0);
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
  struct rvp_table table = {.out_of_memory = !order};
  rvp_table_column(&table, RVP_NUMBER_COLUMN, "calls");
  add_cost_columns(&table, top);
  rvp_table_column(&table, RVP_TEXT_COLUMN, "%s", callers ? "caller" : "callee");
  for (uint32_t i = 0; order && i < count && i < top->rows; i++) {
    const struct rvp_edge *edge = edges[order[i]];
    rvp_table_cell(&table, "%" PRIu64, edge->calls);
    add_cost(&table, top, edge->total, functions[function].total);
    rvp_table_cell(&table, "%s", functions[callers ? edge->caller : edge->callee].name);
  }
  free(order);
  return print_table(&table, count, top->rows);
}

static int by_falling_task_cost(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_top *top = context;
  return rvp_compare(top->profile->tasks[b].cost[top->metric],
                     top->profile->tasks[a].cost[top->metric]);
}

bool rvp_top_tasks(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->task_count) return true;
  uint32_t *order = rvp_order(profile->task_count, by_falling_task_cost, top);
  struct rvp_table table = {.out_of_memory = !order};
  add_cost_columns(&table, top);
  rvp_table_column(&table, RVP_OPTIONAL_COLUMN, "resumes");
  if (profile->has_stack_use) rvp_table_column(&table, RVP_OPTIONAL_COLUMN, "peak stack");
  rvp_table_column(&table, RVP_OPTIONAL_COLUMN, "starts");
  rvp_table_column(&table, RVP_TEXT_COLUMN, "task");
  for (uint32_t i = 0; order && i < profile->task_count && i < top->rows; i++) {
    const struct rvp_task *task = &profile->tasks[order[i]];
    add_cost(&table, top, task->cost, profile->totals);
    rvp_table_cell(&table, "%" PRIu64, task->resumes);
    if (profile->has_stack_use) rvp_table_cell(&table, "%" PRIu64, task->peak_stack);
    rvp_table_cell(&table, "%" PRIu64, task->starts);
    rvp_table_cell(&table, "%s", profile->functions[task->entry].name);
  }
  free(order);
  return print_table(&table, profile->task_count, top->rows);
}

bool rvp_top_handlers(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->handler_count) return true;
  struct rvp_table table = {0};
  rvp_table_column(&table, RVP_NUMBER_COLUMN, "traps");
  add_latency_columns(&table, profile);
  rvp_table_column(&table, RVP_TEXT_COLUMN, "handler");
  for (uint32_t i = 0; i < profile->handler_count && i < top->rows; i++) {
    rvp_table_cell(&table, "%" PRIu64, profile->handlers[i].count);
    add_latency(&table, profile, &profile->handlers[i].latency);
    rvp_table_cell(&table, "%s", profile->functions[profile->handlers[i].function].name);
  }
  return print_table(&table, profile->handler_count, top->rows);
}

bool rvp_top_ecalls(const struct rvp_top *top) {
  if (!top->edges.ecall_count) return true;
  struct rvp_table table = {0};
  rvp_table_column(&table, RVP_NUMBER_COLUMN, "calls");
  add_cost_columns(&table, top);
  rvp_table_column(&table, RVP_TEXT_COLUMN, "ecall");
  rvp_table_column(&table, RVP_TEXT_COLUMN, "made by");
  for (uint32_t i = 0; i < top->edges.ecall_count && i < top->rows; i++) {
    const struct rvp_edge *edge = top->edges.ecalls[i].edge;
    rvp_table_cell(&table, "%" PRIu64, edge->calls);
    add_cost(&table, top, edge->total, top->profile->totals);
    rvp_table_cell(&table, "%s", top->profile->functions[edge->callee].name);
    rvp_table_cell(&table, "%s", top->profile->functions[edge->caller].name);
  }
  return print_table(&table, top->edges.ecall_count, top->rows);
}

static bool recurses(const struct rvp_hart *hart, uint32_t frame) {
  return frame + 1 < hart->last_depth && hart->last_stack[frame + 1] == hart->last_stack[frame];
}

/* A frame to a line, and one line for direct recursion. Of a long stack, only both ends. */
static bool print_last_stack(const struct rvp_top *top, const struct rvp_hart *hart) {
  struct rvp_table table = {0};
  rvp_table_column(&table, RVP_TEXT_COLUMN, "hart %" PRIu32 ": stack at the end, pc 0x%" PRIx64,
                   hart->id, hart->last_pc);
  uint32_t lines = 0;
  for (uint32_t i = 0; i < hart->last_depth; i++) lines += !recurses(hart, i);
  for (uint32_t i = 0, line = 0, repeats = 1; i < hart->last_depth; i++, repeats++) {
    if (recurses(hart, i)) continue;
    const char *name = top->profile->functions[hart->last_stack[i]].name;
    if (line >= top->rows && lines - line > top->rows) {
      if (line == top->rows) rvp_table_cell(&table, "  ... (--rows=0 shows all)");
    } else if (repeats > 1) {
      rvp_table_cell(&table, "  %s (%" PRIu32 " deep)", name, repeats);
    } else {
      rvp_table_cell(&table, "  %s", name);
    }
    line++;
    repeats = 0;
  }
  return print_table(&table, 0, 0);
}

bool rvp_top_harts(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  bool ok = true;
  if (profile->hart_count > 1 || profile->has_stack_use) {
    struct rvp_table table = {0};
    add_cost_columns(&table, top);
    if (profile->has_stack_use) rvp_table_column(&table, RVP_NUMBER_COLUMN, "peak stack");
    rvp_table_column(&table, RVP_NUMBER_COLUMN, "hart");
    for (const struct rvp_hart *hart = profile->harts; hart < profile->harts + profile->hart_count;
         hart++) {
      if (!hart->cost[RVP_INSTRUCTIONS] && !hart->last_depth) continue; /* It was filtered out. */
      add_cost(&table, top, hart->cost, profile->totals);
      if (profile->has_stack_use) rvp_table_cell(&table, "%" PRIu64, hart->peak_stack);
      rvp_table_cell(&table, "%" PRIu32, hart->id);
    }
    ok = print_table(&table, 0, 0);
  }
  for (uint32_t i = 0; ok && i < profile->hart_count; i++)
    if (profile->harts[i].last_depth) ok = print_last_stack(top, &profile->harts[i]);
  return ok;
}
