/* The tables of rvprof top that say why a run was slow: its cycles by cause, and its branches. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cause_text.h"
#include "cli/top_cells.h"
#include "profile/lookup.h"
#include "profile/number.h"

enum { RUN_BAR = 60, FUNCTION_BAR = 20 };

static bool print_run(const struct rvp_profile *profile, const struct rvp_by_cause *run) {
  printf("\ncycles by cause, inferred from the instructions that retired\n%s\n",
         rvp_cause_bar(run, RUN_BAR).text);
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "cycles");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "share");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "CPI");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "bar");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "spent on");
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++) {
    uint64_t cycles = run->cycles[cause];
    if (!cycles) continue;
    rvp_text_table_cell(&table, "%" PRIu64, cycles);
    rvp_text_table_cell(&table, "%s", rvp_format_percent(cycles, profile->totals[RVP_CYCLES]).text);
    rvp_text_table_cell(&table, "%s",
                        rvp_format_ratio(cycles, profile->totals[RVP_INSTRUCTIONS]).text);
    rvp_text_table_cell(&table, "%c", rvp_cause_letter(cause));
    rvp_text_table_cell(&table, "%s", rvp_cycle_cause_names[cause]);
  }
  return rvp_top_print(&table, 0, 0);
}

static bool print_functions(const struct rvp_top *top, const struct rvp_by_cause *by_function) {
  const struct rvp_profile *profile = top->profile;
  uint32_t count, *ranked = rvp_rank_functions(profile, RVP_OUT_OF_LINE, RVP_CYCLES, &count);
  while (ranked && count && !profile->functions[ranked[count - 1]].self[RVP_CYCLES]) count--;
  struct rvp_text_table table = {.out_of_memory = !ranked};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "self cycles");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "by cause");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "main stall");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "spent in");
  for (uint32_t i = 0; ranked && i < count && i < top->few_rows; i++) {
    const struct rvp_function *function = &profile->functions[ranked[i]];
    const struct rvp_by_cause *by = &by_function[ranked[i]];
    enum rvp_cycle_cause stall = rvp_main_stall(by);
    rvp_text_table_cell(&table, "%" PRIu64, function->self[RVP_CYCLES]);
    rvp_text_table_cell(&table, "%s", rvp_cause_bar(by, FUNCTION_BAR).text);
    if (stall)
      rvp_text_table_cell(&table, "%s %s", rvp_cycle_cause_names[stall],
                          rvp_format_percent(by->cycles[stall], function->self[RVP_CYCLES]).text);
    else
      rvp_text_table_cell(&table, "-");
    rvp_text_table_cell(&table, "%s", rvp_shown_name(function));
  }
  free(ranked);
  return rvp_top_print(&table, ranked ? count : 0, top->few_rows);
}

bool rvp_top_cycle_causes(const struct rvp_top *top) {
  if (!top->profile->has_causes || !top->profile->totals[RVP_CYCLES]) return true;
  struct rvp_causes causes;
  bool ok = rvp_causes_build(&causes, top->profile) && print_run(top->profile, &causes.run) &&
            print_functions(top, causes.functions);
  free(causes.functions);
  return ok;
}

static int costliest_first(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_profile *profile = context;
  const struct rvp_branch *first = &profile->branches[a], *second = &profile->branches[b];
  int order = rvp_compare(second->cycles, first->cycles);
  if (!order) order = rvp_compare(second->taken, first->taken);
  return order ? order : rvp_compare(second->executed, first->executed);
}

static void add_branch(struct rvp_text_table *table, const struct rvp_profile *profile,
                       const struct rvp_branch *branch) {
  const struct rvp_location *location = &profile->locations[branch->location];
  const struct rvp_line *line = &profile->lines[location->line];
  if (line->outer != RVP_NONE && profile->functions[line->function].kind == RVP_PSEUDO)
    line = &profile->lines[line->outer]; /* That was its mnemonic. */
  if (profile->has_causes) {
    rvp_text_table_cell(table, "%" PRIu64, branch->cycles);
    rvp_text_table_cell(table, "%s",
                        rvp_format_percent(branch->cycles, profile->totals[RVP_CYCLES]).text);
  }
  rvp_text_table_cell(table, "%" PRIu64, branch->executed);
  rvp_text_table_cell(table, "%s", rvp_format_percent(branch->taken, branch->executed).text);
  rvp_text_table_cell(table, "%" PRIx64, location->address);
  if (line->number)
    rvp_text_table_cell(table, "%s:%" PRIu32, basename(line->file), line->number);
  else
    rvp_text_table_cell(table, "?");
  uint32_t holder = profile->lines[rvp_outermost_line(profile, location->line)].function;
  rvp_text_table_cell(table, "%s", rvp_shown_name(&profile->functions[holder]));
}

static bool print_branches(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  uint32_t *order = rvp_order(profile->branch_count, costliest_first, profile);
  struct rvp_text_table table = {.out_of_memory = !order};
  if (profile->has_causes) {
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "cycles lost");
    rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "share");
  }
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "executed");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "taken");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "address");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "line");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "branch in");
  for (uint32_t i = 0; order && i < profile->branch_count && i < top->few_rows; i++)
    add_branch(&table, profile, &profile->branches[order[i]]);
  free(order);
  return rvp_top_print(&table, profile->branch_count, top->few_rows);
}

bool rvp_top_branches(const struct rvp_top *top) {
  const struct rvp_profile *profile = top->profile;
  if (!profile->has_branches) return true;
  if (profile->branch_count && !print_branches(top)) return false;
  uint64_t executed = 0, known = 0;
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].kind == RVP_OUT_OF_LINE)
      executed += profile->functions[i].mix[RVP_CLASS_BRANCH];
  for (uint32_t i = 0; i < profile->branch_count; i++) known += profile->branches[i].executed;
  if (known < executed)
    printf("%sthe outcomes of %" PRIu64 " of %" PRIu64
           " executed branches are not known, since a filter "
           "or a full table left only some of their stacks\n",
           known ? "" : "\n", executed - known, executed);
  return true;
}
