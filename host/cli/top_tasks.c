#include <inttypes.h>
#include <stdlib.h>

#include "cli/top_cells.h"
#include "profile/load.h"
#include "profile/number.h"
#include "support/order.h"

static void add_task_columns(struct rvp_text_table *table, const struct rvp_top *top) {
  rvp_top_cost_columns(table, top);
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "resumes");
  if (top->profile->has_stack_use) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "peak stack");
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "starts");
  rvp_text_table_column(table, RVP_TEXT_COLUMN, "task");
}

static int by_falling_task_cost(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_top *top = context;
  return rvp_compare(top->profile->tasks[b].cost[top->metric],
                     top->profile->tasks[a].cost[top->metric]);
}

/* Release 1 knew tasks only by their entry functions. */
static bool print_entries(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->task_count) return true;
  uint32_t *order = rvp_order(profile->task_count, by_falling_task_cost, top);
  struct rvp_text_table table = {.out_of_memory = !order};
  add_task_columns(&table, top);
  for (uint32_t i = 0; order && i < profile->task_count && i < top->rows; i++) {
    const struct rvp_task *task = &profile->tasks[order[i]];
    rvp_top_cost(&table, top, task->cost, profile->totals);
    rvp_text_table_cell(&table, "%" PRIu64, task->resumes);
    if (profile->has_stack_use) rvp_text_table_cell(&table, "%" PRIu64, task->peak_stack);
    rvp_text_table_cell(&table, "%" PRIu64, task->starts);
    rvp_text_table_cell(&table, "%s", rvp_shown_name(&profile->functions[task->entry]));
  }
  free(order);
  return rvp_top_print(&table, profile->task_count, top->rows);
}

struct share_order {
  const struct rvp_share *shares;
  uint32_t metric;
};

static int by_falling_share(uint32_t a, uint32_t b, const void *context) {
  const struct share_order *order = context;
  return rvp_compare(order->shares[b].cost[order->metric], order->shares[a].cost[order->metric]);
}

static void add_share(struct rvp_text_table *table, const struct rvp_top *top,
                      const struct rvp_load *load, uint32_t index) {
  const struct rvp_profile *profile = top->profile;
  const struct rvp_share *share = &load->shares[index];
  rvp_top_cost(table, top, share->cost, profile->totals);
  if (index >= profile->task_instance_count) {
    for (int i = 0; i < 2 + profile->has_stack_use; i++) rvp_text_table_cell(table, "-");
    rvp_text_table_cell(table, "%s", share->name);
    return;
  }
  const struct rvp_task_instance *task = &profile->task_instances[index];
  rvp_text_table_cell(table, "%" PRIu64, task->resumes);
  if (profile->has_stack_use) rvp_text_table_cell(table, "%" PRIu64, task->peak_stack);
  rvp_text_table_cell(table, "%" PRIu64, task->starts);
  rvp_text_table_cell(table, "%s%s", task->name, task->is_idle ? " [idle]" : "");
}

static bool print_shares(const struct rvp_top *top, const struct rvp_load *load) {
  const struct rvp_profile *profile = top->profile;
  uint32_t metric = rvp_default_metric(profile), count = 0;
  uint32_t *order =
      rvp_order(load->count, by_falling_share, &(struct share_order){load->shares, top->metric});
  if (!order) return false;
  for (uint32_t i = 0; i < load->count; i++)
    if (load->shares[order[i]].cost[metric]) order[count++] = order[i];
  bool ok = true;
  if (count > 1 || profile->task_count) {
    struct rvp_text_table table = {0};
    add_task_columns(&table, top);
    for (uint32_t i = 0; i < count && i < top->rows; i++) add_share(&table, top, load, order[i]);
    ok = rvp_top_print(&table, count, top->rows);
    if (!top->is_filtered && !load->is_known)
      printf("CPU load: unknown, since without cycles nothing says how long a wfi slept\n");
    else if (!top->is_filtered)
      printf("CPU load: %s of the %s%s\n",
             rvp_format_percent(load->busy, profile->totals[metric]).text,
             profile->metric_names[metric],
             load->busy == profile->totals[metric] ? "; no idle task or sleep was seen" : "");
  }
  free(order);
  return ok;
}

bool rvp_top_tasks(const struct rvp_top *top) {
  if (!top->profile->task_instance_count) return print_entries(top);
  struct rvp_load load;
  bool ok = rvp_load_build(&load, top->profile) && print_shares(top, &load);
  free(load.shares);
  return ok;
}
