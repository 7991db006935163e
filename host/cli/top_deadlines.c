#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/top_cells.h"
#include "isa/cause.h"
#include "profile/timing.h"
#include "support/order.h"

static int by_falling_elapsed(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_function *functions = context;
  return rvp_compare(functions[b].max_elapsed, functions[a].max_elapsed);
}

bool rvp_top_held_up_calls(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  uint32_t count = 0,
           *order = rvp_order(profile->function_count, by_falling_elapsed, profile->functions);
  if (!order) return false;
  for (uint32_t i = 0; profile->has_elapsed && i < profile->function_count; i++) {
    const struct rvp_function *function = &profile->functions[order[i]];
    if (function->kind == RVP_OUT_OF_LINE && function->max_elapsed > function->latency.max)
      order[count++] = order[i];
  }
  struct rvp_text_table table = {0};
  if (count) {
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "max latency");
    rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "began");
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "max elapsed");
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "began");
    rvp_text_table_column(&table, RVP_TEXT_COLUMN, "held up by interrupts or tasks");
  }
  for (uint32_t i = 0; i < count && i < top->rows; i++) {
    const struct rvp_function *function = &profile->functions[order[i]];
    rvp_text_table_cell(&table, "%" PRIu64, function->latency.max);
    rvp_top_stamp(&table, function->latency.max_at);
    rvp_text_table_cell(&table, "%" PRIu64, function->max_elapsed);
    rvp_top_stamp(&table, function->max_elapsed_at);
    rvp_text_table_cell(&table, "%s", rvp_shown_name(function));
  }
  free(order);
  return !count || rvp_top_print(&table, count, top->rows);
}

/* Innermost first, since a narrow terminal cuts the end. */
static void add_stack(struct rvp_text_table *table, const struct rvp_profile *profile,
                      const uint32_t *stack, uint32_t depth) {
  enum { MOST_SHOWN = 12 };
  char *text = NULL;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  for (uint32_t i = 0; stream && i < depth && i <= MOST_SHOWN; i++)
    (void)fprintf(stream, "%s%s", i ? " < " : "",
                  i == MOST_SHOWN ? "..."
                                  : rvp_shown_name(&profile->functions[stack[depth - 1 - i]]));
  if (!stream || fclose(stream) != 0 || !text)
    table->out_of_memory = true;
  else
    rvp_text_table_cell(table, "%s", depth ? text : "-");
  free(text);
}

bool rvp_top_interrupts_off(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->has_masking || !profile->interrupts_off_count) return true;
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "longest");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "began");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "count");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "total");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "interrupts off by");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "called from");
  for (uint32_t i = 0; i < profile->interrupts_off_count && i < top->rows; i++) {
    const struct rvp_interrupts_off *row = &profile->interrupts_off[i];
    rvp_text_table_cell(&table, "%" PRIu64, row->longest);
    rvp_top_stamp(&table, row->longest_at);
    rvp_text_table_cell(&table, "%" PRIu64, row->count);
    rvp_text_table_cell(&table, "%" PRIu64, row->total);
    rvp_text_table_cell(&table, "%s", rvp_shown_name(&profile->functions[row->function]));
    add_stack(&table, profile, row->stack,
              row->depth - (row->depth && row->stack[row->depth - 1] == row->function));
  }
  return rvp_top_print(&table, profile->interrupts_off_count, top->rows);
}

bool rvp_top_interrupt_latency(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->request_line_count) return true;
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "line");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "requests");
  rvp_top_spread_columns(&table, profile, "latency");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "began");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "masked by");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "while running");
  for (uint32_t i = 0; i < profile->request_line_count && i < top->rows; i++) {
    const struct rvp_request_line *row = &profile->request_lines[i];
    rvp_text_table_cell(&table, "%" PRIu32, row->line);
    rvp_text_table_cell(&table, "%" PRIu64, row->latency.count);
    rvp_top_spread(&table, profile, &row->latency);
    rvp_top_stamp(&table, row->latency.max_at);
    rvp_text_table_cell(&table, "%s",
                        row->masker == RVP_NONE ? "-"
                                                : rvp_shown_name(&profile->functions[row->masker]));
    add_stack(&table, profile, row->stack, row->depth);
  }
  return rvp_top_print(&table, profile->request_line_count, top->rows);
}

bool rvp_top_handlers(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->handler_count) return true;
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "traps");
  rvp_top_spread_columns(&table, profile, "duration");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "handler");
  for (uint32_t i = 0; i < profile->handler_count && i < top->rows; i++) {
    rvp_text_table_cell(&table, "%" PRIu64, profile->handlers[i].count);
    rvp_top_spread(&table, profile, &profile->handlers[i].latency);
    rvp_text_table_cell(&table, "%s",
                        rvp_shown_name(&profile->functions[profile->handlers[i].function]));
  }
  return rvp_top_print(&table, profile->handler_count, top->rows);
}

bool rvp_top_trap_causes(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->trap_cause_count) return true;
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "traps");
  rvp_top_spread_columns(&table, profile, "duration");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "cause");
  for (uint32_t i = 0; i < profile->trap_cause_count && i < top->rows; i++) {
    const struct rvp_trap_cause *row = &profile->trap_causes[i];
    const char *name = rvp_cause_name(row->is_interrupt, row->cause);
    rvp_text_table_cell(&table, "%" PRIu64, row->count);
    rvp_top_spread(&table, profile, &row->latency);
    rvp_text_table_cell(&table, "%s %" PRIu64 "%s%s", row->is_interrupt ? "interrupt" : "exception",
                        row->cause, name ? ": " : "", name ? name : "");
  }
  if (!rvp_top_print(&table, profile->trap_cause_count, top->rows)) return false;
  uint64_t others = rvp_traps_without_cause(profile);
  if (others) printf("and %" PRIu64 " trap%s of unknown cause\n", others, others > 1 ? "s" : "");
  return true;
}
