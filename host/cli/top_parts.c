/* The tables of rvprof top by privilege mode, by process and by ELF. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/top_cells.h"
#include "profile/breakdown.h"
#include "support/order.h"

/* Unless --rows says otherwise: of a program's processes, and of a process's threads. */
enum { FEW_MEMBERS = 3 };

/* A process, or one of its threads. Those of a breakdown's threads from `first` on are its. */
struct member {
  uint32_t first, count;
  uint64_t cost[RVP_MAX_METRICS];
};

struct printer {
  const struct rvp_top *top;
  struct rvp_breakdown breakdown;
  struct rvp_text_table table;
  uint64_t most_members;
};

static const struct rvp_thread *thread_at(const struct printer *printer, uint32_t place) {
  return &printer->top->profile->threads[printer->breakdown.threads[place]];
}

static int by_falling_cost(const void *left, const void *right, void *top) {
  const struct member *a = left, *b = right;
  uint32_t metric = ((const struct rvp_top *)top)->metric;
  int order = rvp_compare(b->cost[metric], a->cost[metric]);
  return order ? order : rvp_compare(a->first, b->first);
}

/* Divides some threads into processes, or else into single threads, costliest first. Those beyond
 * `most_members` become one, and the result is how many there were. The caller frees the list. */
static uint32_t divide(struct printer *printer, struct member whole, bool by_process,
                       struct member **members) {
  uint32_t count = 0;
  *members = calloc((size_t)whole.count + 1, sizeof **members);
  printer->table.out_of_memory |= !*members;
  if (!*members) return 0;
  for (uint32_t place = whole.first; place < whole.first + whole.count; place++) {
    const struct rvp_thread *thread = thread_at(printer, place);
    if (!count || !by_process || thread_at(printer, place - 1)->process != thread->process)
      (*members)[count++].first = place;
    (*members)[count - 1].count++;
    rvp_cost_add((*members)[count - 1].cost, thread->cost, RVP_FIRST_COUNTER);
  }
  qsort_r(*members, count, sizeof **members, by_falling_cost, (void *)printer->top);
  for (uint32_t i = 0; i < count; i++)
    if (i > printer->most_members)
      rvp_cost_add((*members)[printer->most_members].cost, (*members)[i].cost, RVP_FIRST_COUNTER);
  return count;
}

/* Adds a row but for its name. Returns false if it stands for all that are left, and has a name. */
static bool start_member(struct printer *printer, const struct member *members, uint32_t index,
                         uint32_t count, const char *indent, const char *plural) {
  rvp_top_cost(&printer->table, printer->top, members[index].cost, printer->top->profile->totals);
  if (index < printer->most_members || index + 1 == count) return true;
  rvp_text_table_cell(&printer->table, "%s%" PRIu32 " more %s", indent, count - index, plural);
  return false;
}

static void add_threads(struct printer *printer, struct member process, const char *indent) {
  if (process.count == 1 || !thread_at(printer, process.first)->process) return;
  struct member *threads;
  uint32_t count = divide(printer, process, false, &threads);
  for (uint32_t i = 0; i < count && start_member(printer, threads, i, count, indent, "threads");
       i++)
    rvp_text_table_cell(&printer->table, "%sthread %" PRIu32, indent,
                        thread_at(printer, threads[i].first)->number);
  free(threads);
}

static void add_process_name(struct printer *printer, const struct rvp_thread *thread) {
  if (thread->process > 1)
    rvp_text_table_cell(&printer->table, "  %s#%" PRIu32, thread->program, thread->process);
  else
    rvp_text_table_cell(&printer->table, "  %s%s", thread->program,
                        thread->process ? "" : "#others");
}

/* A program that ran once is its process. Threads do not have the user's counters. */
static void add_part(struct printer *printer, const struct rvp_part *part) {
  struct member whole = {.first = part->first_thread, .count = part->thread_count}, *processes;
  if (printer->top->metric >= RVP_FIRST_COUNTER) whole.count = 0;
  uint32_t count = divide(printer, whole, true, &processes);
  rvp_top_cost(&printer->table, printer->top, part->cost, printer->top->profile->totals);
  if (count > 1) {
    bool has_others = !thread_at(printer, whole.first)->process;
    rvp_text_table_cell(&printer->table, "%s, %s%" PRIu32 " processes", part->name,
                        has_others ? "at least " : "", count - has_others);
  } else {
    rvp_text_table_cell(&printer->table, "%s", part->name);
  }
  if (count == 1) add_threads(printer, *processes, "  ");
  for (uint32_t i = 0;
       count > 1 && i < count && start_member(printer, processes, i, count, "  ", "processes");
       i++) {
    add_process_name(printer, thread_at(printer, processes[i].first));
    add_threads(printer, processes[i], "    ");
  }
  free(processes);
}

bool rvp_top_parts(const struct rvp_top *top) {
  static const char *const titles[RVP_ASPECTS] = {"mode", "process", "ELF"};
  bool ok = true;
  for (enum rvp_aspect aspect = 0; ok && aspect < RVP_ASPECTS; aspect++) {
    struct printer printer = {top, .most_members = top->has_given_rows ? top->rows : FEW_MEMBERS};
    ok = rvp_breakdown_build(&printer.breakdown, top->profile, aspect, top->metric);
    if (ok && printer.breakdown.is_telling) {
      rvp_top_cost_columns(&printer.table, top);
      rvp_text_table_column(&printer.table, RVP_TEXT_COLUMN, "%s", titles[aspect]);
      for (uint32_t i = 0; i < printer.breakdown.count && i < top->few_rows; i++)
        add_part(&printer, &printer.breakdown.parts[i]);
      ok = rvp_top_print(&printer.table, printer.breakdown.count, top->few_rows);
    }
    rvp_breakdown_free(&printer.breakdown);
  }
  return ok;
}
