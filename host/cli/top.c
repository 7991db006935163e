/* rvprof top: prints a saved profile. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/selection.h"
#include "cli/top_sections.h"
#include "export/summary.h"
#include "profile/breakdown.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "profile/number.h"

enum { FEW_ROWS = 10 };

static void print_heading(const struct rvp_selection *selection) {
  const struct rvp_profile *profile = selection->profile;
  rvp_print_totals(profile, stdout);
  if (profile->totals[selection->metric] != selection->whole)
    printf("filtered: %s of the run's %" PRIu64 " %s\n",
           rvp_format_percent(profile->totals[selection->metric], selection->whole).text,
           selection->whole, profile->metric_names[selection->metric]);
  for (uint32_t i = 0; i < profile->label_count; i++)
    printf("%s=%s\n", profile->labels[i].key, profile->labels[i].value);
  /* The warnings come last, where the eye rests; this is for who reads from the top. */
  if (profile->warning_count)
    printf("%" PRIu32 " warning%s below\n", profile->warning_count,
           profile->warning_count > 1 ? "s" : "");
}

/* `kind` is that of functions that lines hold: inlined ones, or mnemonics. */
static bool print_line_functions(const struct rvp_top *top, enum rvp_function_kind kind,
                                 const char *title) {
  const struct rvp_profile *profile = top->profile;
  uint32_t count, *ranked = rvp_rank_functions(profile, kind, top->metric, &count), kept = 0;
  if (!ranked) return false;
  for (uint32_t i = 0; i < count; i++) {
    const struct rvp_neighbours *of = &top->edges.of[ranked[i]];
    if (!of->caller_count && !of->as_root && profile->functions[ranked[i]].total[RVP_INSTRUCTIONS])
      ranked[kept++] = ranked[i];
  }
  if (kept) putchar('\n');
  bool ok = !kept || rvp_print_ranked(profile, ranked, kept, title, top->metric, top->rows, stdout);
  free(ranked);
  return ok;
}

/* An operating system fills every table, and holds up each call that waits. */
static bool print_details(const struct rvp_top *given) {
  bool is_brief = !given->has_given_rows && rvp_has_processes(given->profile);
  struct rvp_top shortened = *given, *top = &shortened;
  if (is_brief) top->rows = top->few_rows;
  return print_line_functions(top, RVP_INLINED, "inlined function") &&
         print_line_functions(top, RVP_PSEUDO, "mnemonic") && rvp_top_cycle_causes(top) &&
         rvp_top_branches(top) && rvp_top_data(top) && rvp_top_tasks(top) &&
         (is_brief || rvp_top_held_up_calls(top)) && rvp_top_interrupts_off(top) &&
         rvp_top_interrupt_latency(top) && rvp_top_handlers(top) && rvp_top_trap_causes(top) &&
         rvp_top_ecalls(top);
}

static bool print_overview(const struct rvp_top *top) {
  putchar('\n');
  return rvp_print_functions(top->profile, top->metric, top->rows, stdout) && rvp_top_parts(top) &&
         print_details(top) && rvp_top_harts(top);
}

static bool has_frames(const struct rvp_function *function, struct rvp_query query) {
  return function->kind != RVP_INLINED && rvp_function_answers(function, query);
}

static bool require_neighbours(const struct rvp_profile *profile, struct rvp_words names,
                               struct rvp_error *error) {
  for (uint32_t i = 0; i < names.count; i++) {
    struct rvp_query query;
    if (!rvp_require_function(profile, names.items[i], &query, error)) return false;
    bool found = false;
    for (uint32_t j = 0; !found && j < profile->function_count; j++)
      found = has_frames(&profile->functions[j], query);
    if (!found)
      return rvp_fail(error,
                      "'%.400s' is always inlined, so it has no calls; --focus shows what holds it",
                      names.items[i]);
  }
  return true;
}

static bool print_neighbours(const struct rvp_top *top, struct rvp_words names,
                             enum rvp_direction direction) {
  for (uint32_t i = 0; i < names.count; i++) {
    struct rvp_query query;
    (void)rvp_require_function(top->profile, names.items[i], &query, &(struct rvp_error){0});
    for (uint32_t j = 0; j < top->profile->function_count; j++)
      if (has_frames(&top->profile->functions[j], query) && !rvp_top_neighbours(top, j, direction))
        return false;
  }
  return true;
}

static int print_report(const struct rvp_selection *selection,
                        const struct rvp_arguments *arguments, uint64_t rows) {
  struct rvp_top top = {
      selection->profile, .metric = selection->metric, .rows = rows ? rows : UINT64_MAX,
      .is_filtered = selection->profile->totals[selection->metric] != selection->whole};
  top.has_given_rows = rvp_flag_values(arguments, "rows").count;
  top.few_rows = top.has_given_rows ? top.rows : FEW_ROWS;
  struct rvp_words callers = rvp_flag_values(arguments, "callers"),
                   callees = rvp_flag_values(arguments, "callees"),
                   data = rvp_flag_values(arguments, "data");
  struct rvp_error error;
  bool are_known = require_neighbours(top.profile, callers, &error) &&
                   require_neighbours(top.profile, callees, &error);
  for (uint32_t i = 0; are_known && i < data.count; i++)
    are_known = rvp_top_require_data(top.profile, data.items[i], &error);
  if (!are_known) return rvp_complain(RVP_EXIT_FAILED, "%s: %s", selection->path, error.text);
  print_heading(selection);
  bool ok = rvp_edges_build(&top.edges, top.profile);
  if (callers.count || callees.count || data.count)
    ok = ok && print_neighbours(&top, callers, RVP_CALLERS) &&
         print_neighbours(&top, callees, RVP_CALLEES);
  else
    ok = ok && print_overview(&top);
  for (uint32_t i = 0; ok && i < data.count; i++) ok = rvp_top_data_uses(&top, data.items[i]);
  rvp_edges_free(&top.edges);
  if (top.profile->warning_count || rvp_ending_note(top.profile)) putchar('\n');
  rvp_print_warnings(top.profile, stdout);
  return ok ? RVP_EXIT_DONE : rvp_complain(RVP_EXIT_FAILED, "out of memory");
}

static int run(const struct rvp_arguments *arguments) {
  uint64_t rows;
  if (!rvp_parse_flag_count("rows", rvp_flag_value(arguments, "rows"), UINT32_MAX, &rows))
    return RVP_EXIT_USAGE;
  struct rvp_selection selection;
  int status = rvp_select(&selection, arguments);
  if (!status) status = print_report(&selection, arguments, rows);
  rvp_profile_free(selection.profile);
  return status;
}

static const struct rvp_flag flags[] = {
    {"rows", 'n', "N", "the most rows in a table; 0 for all", "30"},
    {"callers", 0, "FUNCTION", "show FUNCTION's latency, stack use and callers", NULL},
    {"callees", 0, "FUNCTION", "show FUNCTION's latency, stack use and callees", NULL},
    {"data", 0, "NAME", "show who loads and stores a variable, or what a function does", NULL},
    {"mnemonics", 0, NULL, "add a table of the costliest mnemonics", NULL},
    RVP_SELECTION_FLAGS,
};

const struct rvp_command rvp_top_command = {
    .name = "top",
    .summary = "print the costliest functions, and where each hart stood at the end",
    .synopsis = "PROFILE [OPTION]...",
    .description =
        "Prints a saved profile: its functions by self cost, then the cost by privilege\n"
        "mode, process and ELF, cycles by cause, the costliest branches, tasks, calls that\n"
        "were held up, interrupts-off time, interrupt latency, traps, each hart's stack at\n"
        "the end, and any warnings. PROFILE is an output folder or its profile.json.\n",
    .examples = "  rvprof top rvprof-out\n"
                "  rvprof top rvprof-out --callers=memcpy\n"
                "  rvprof top rvprof-out --focus=main --ignore=printf --clock=100MHz\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
