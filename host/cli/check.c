/* rvprof check: a gate for CI. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/budget.h"
#include "cli/selection.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "support/printable.h"
#include "terminal/help.h"

enum { CULPRITS = 5 };

struct gate {
  struct rvp_budget *budgets;
  uint32_t budget_count;
  struct rvp_budget increase; /* --max-increase, if it is relative. */
  const char *metric;
  struct rvp_profile *baseline; /* Or NULL. */
  struct rvp_columns baseline_columns;
  struct rvp_timings baseline_timings;
  struct rvp_filter filter;
  bool allows_unfinished;
  uint32_t over;
  bool failed;
};

static void fail(struct gate *gate, const char *text) {
  gate->failed = true;
  (void)rvp_complain(RVP_EXIT_FAILED, "%s", text);
}

/* No figure of such a profile gets a verdict, since a run that ends early passes any limit. */
static bool refuses(struct gate *gate, const struct rvp_profile *profile, const char *path) {
  const char *reason = rvp_why_unfinished(profile);
  enum rvp_ending expected = gate->baseline ? gate->baseline->ending : RVP_ENDING_UNSTATED;
  bool differs = expected && profile->ending && profile->ending != expected;
  if (gate->allows_unfinished || (!reason && !differs)) return false;
  struct rvp_error error;
  if (reason)
    rvp_error_set(&error, "%s: %s; to use it anyway, give --allow-unfinished", path, reason);
  else
    rvp_error_set(&error,
                  "%s: its ending is '%s', and the baseline's '%s'; to compare them anyway, "
                  "give --allow-unfinished",
                  path, rvp_ending_names[profile->ending], rvp_ending_names[expected]);
  fail(gate, error.text);
  return true;
}

static void name_culprits(const struct rvp_comparison *comparison) {
  for (uint32_t i = 0, named = 0; i < comparison->change_count && named < CULPRITS; i++) {
    const struct rvp_change *change = &comparison->changes[i];
    uint64_t old = change->figures[RVP_OLD].self, new = change->figures[RVP_NEW].self;
    if (new <= old) continue;
    printf("      +%" PRIu64 " in ", new - old);
    rvp_print_function(change->function);
    printf(", from %" PRIu64 " to %" PRIu64 "\n", old, new);
    named++;
  }
}

/* Cycles on either side make them the metric: comparing instructions instead could hide a rise. */
static bool compare_with_baseline(const struct gate *gate, struct rvp_audit *audit,
                                  struct rvp_error *error) {
  struct rvp_comparison *comparison = &audit->comparison;
  const struct rvp_profile *profile = audit->columns[RVP_NEW]->profile;
  *comparison = (struct rvp_comparison){.profiles = {gate->baseline, profile}};
  if (!gate->increase.relative) return rvp_comparison_build(comparison) || rvp_fail_memory(error);
  if (!gate->metric && profile->has_cycles != gate->baseline->has_cycles)
    return rvp_fail(error, "%s: only %s has cycles; to compare the two, give --metric=instructions",
                    audit->path, profile->has_cycles ? "this profile" : "the baseline");
  for (int side = 0; side < RVP_SIDES; side++)
    if (!rvp_find_metric(comparison->profiles[side], gate->metric, &comparison->metrics[side],
                         error))
      return rvp_fail(error, "%s: %s", side == RVP_OLD ? "the baseline" : audit->path, error->text);
  if (!rvp_comparison_build(comparison)) return rvp_fail_memory(error);

  struct rvp_budget increase = gate->increase;
  increase.field = profile->metric_names[comparison->metrics[RVP_NEW]];
  if (!rvp_budget_check(&increase, audit, error)) return false;
  if (audit->over) name_culprits(comparison);
  return true;
}

static void check_profile(struct gate *gate, const char *path) {
  struct rvp_error error;
  struct rvp_profile *profile = rvp_load_filtered(path, &gate->filter, &error);
  if (!profile) {
    fail(gate, error.text);
    return;
  }
  rvp_report_warnings(profile, path);
  if (refuses(gate, profile, path)) {
    rvp_profile_free(profile);
    return;
  }
  char *title = rvp_printable(path);
  struct rvp_columns columns;
  struct rvp_timings timings = {0};
  struct rvp_audit audit = {.path = title,
                            .columns = {&gate->baseline_columns, &columns},
                            .timings = {&gate->baseline_timings, &timings}};
  if (rvp_columns_build(&columns, profile) && rvp_timings_build(&timings, profile) && title) {
    bool compared = gate->baseline && compare_with_baseline(gate, &audit, &error);
    if (gate->baseline && !compared) fail(gate, error.text);
    for (const struct rvp_budget *budget = gate->budgets;
         budget < gate->budgets + gate->budget_count; budget++)
      if ((compared || !budget->relative) && !rvp_budget_check(budget, &audit, &error))
        fail(gate, error.text);
  } else {
    fail(gate, "out of memory");
  }
  gate->over += audit.over;
  rvp_comparison_free(&audit.comparison);
  rvp_columns_free(&columns);
  rvp_timings_free(&timings);
  free(title);
  rvp_profile_free(profile);
}

/* Without it, the budgets that need none are still checked. */
static void load_baseline(struct gate *gate, const char *path) {
  struct rvp_error error;
  struct rvp_profile *baseline = rvp_load_filtered(path, &gate->filter, &error);
  if (!baseline) {
    fail(gate, error.text);
    return;
  }
  rvp_report_warnings(baseline, path);
  if (!refuses(gate, baseline, path)) {
    if (rvp_columns_build(&gate->baseline_columns, baseline) &&
        rvp_timings_build(&gate->baseline_timings, baseline))
      gate->baseline = baseline;
    else
      fail(gate, "out of memory");
  }
  if (!gate->baseline) rvp_profile_free(baseline);
}

/* Returns an exit status. */
static int read_limits(struct gate *gate, const struct rvp_arguments *arguments) {
  const char *increase = rvp_flag_value(arguments, "max-increase");
  if (increase && !rvp_budget_parse_percent(&gate->increase, increase))
    return rvp_complain(RVP_EXIT_USAGE, "--max-increase takes a percentage such as 5%%, not '%s'",
                        increase);
  if (gate->metric && !increase)
    return rvp_complain(RVP_EXIT_USAGE, "--metric is for --max-increase; a budget names its own");
  bool relative = increase != NULL;
  struct rvp_words texts = rvp_flag_values(arguments, "budget");
  gate->budgets = calloc(texts.count + 1, sizeof *gate->budgets);
  if (!gate->budgets) return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  for (uint32_t i = 0; i < texts.count; i++) {
    struct rvp_error error;
    struct rvp_budget *budget = &gate->budgets[gate->budget_count++];
    if (!rvp_budget_parse(budget, texts.items[i], &error))
      return rvp_complain(budget->words ? RVP_EXIT_USAGE : RVP_EXIT_FAILED, "%s", error.text);
    relative |= budget->relative;
  }
  if (relative != (rvp_flag_value(arguments, "baseline") != NULL))
    return rvp_complain(RVP_EXIT_USAGE, "%s",
                        relative ? "a limit in percent needs --baseline=OLD"
                                 : "--baseline needs a limit, such as --max-increase=5%");
  if (relative || texts.count) return RVP_EXIT_DONE;
  return rvp_complain(RVP_EXIT_USAGE,
                      "nothing to check; give --budget, or --baseline and --max-increase");
}

static int run(const struct rvp_arguments *arguments) {
  struct gate gate = {.metric = rvp_flag_value(arguments, "metric"),
                      .allows_unfinished = rvp_flag_value(arguments, "allow-unfinished") != NULL};
  int status = read_limits(&gate, arguments);
  if (status == RVP_EXIT_DONE) status = rvp_read_filter(arguments, &gate.filter);
  if (status == RVP_EXIT_DONE) {
    const char *baseline = rvp_flag_value(arguments, "baseline");
    if (baseline) load_baseline(&gate, baseline);
    for (uint32_t i = 0; i < arguments->operands.count; i++)
      check_profile(&gate, arguments->operands.items[i]);
    status = gate.failed ? RVP_EXIT_FAILED : gate.over ? RVP_EXIT_OVER_BUDGET : RVP_EXIT_DONE;
  }
  for (uint32_t i = 0; i < gate.budget_count; i++) free(gate.budgets[i].words);
  free(gate.budgets);
  rvp_columns_free(&gate.baseline_columns);
  rvp_timings_free(&gate.baseline_timings);
  free(gate.filter.harts);
  rvp_profile_free(gate.baseline);
  return status;
}

static void describe_budgets(void) {
  printf("\nBudgets:\n");
  rvp_help_row(
      "FUNCTION:FIELD<=N",
      "any number that profile.json has for a function: calls, self_cycles, "
      "total_instructions, max_latency, max_elapsed, max_interrupts_off, max_stack and so on");
  rvp_help_row("FIELD<=N", "of the whole run: instructions, cycles, a counter, ipc, or peak_stack, "
                           "the highest of any task or hart");
  rvp_help_row("[hart 0]:FIELD<=N", "the same of one hart");
  rvp_help_row("cycles_by_cause.load<=N",
               "the cycles of one cause, of the whole run or of a FUNCTION");
  rvp_help_row("FUNCTION:peak_stack<=N", "of the tasks that start in that function, in bytes");
  rvp_help_row("load<=70%",
               "of the whole run too; also max_interrupts_off and max_interrupt_latency");
  rvp_help_row("[task NAME]:FIELD<=N",
               "instructions, cycles, a counter, share, peak_stack or resumes; "
               "[interrupts] and [idle] have a cost and a share too");
  rvp_help_row("[mode user]:FIELD<=N",
               "a cost or the share of one mode; likewise [process sh] and [elf libc.so.6]");
  rvp_help_row("[variable NAME]:FIELD<=N",
               "loads, stores or cycles, after a run with --data; likewise [stack TASK], "
               "[page 0x10000000] and [unknown address]");
  rvp_help_row("[unretired]:COUNTER<=N", "events whose instructions never retired");
  rvp_help_row("[interrupt 7]:FIELD<=N",
               "of one cause: count, max_duration, max_latency, and mean_ and p99_ "
               "of both; likewise [exception 2]");
  rvp_help_row("FIELD>=N", "a lower limit, in any of these forms");
  rvp_help_row("FIELD<=+5%", "a limit on the change from the baseline, in any of these forms");
}

static const struct rvp_flag flags[] = {
    {"baseline", 0, "PROFILE", "the profile that percentages refer to", NULL},
    {"max-increase", 0, "PERCENT", "how far the total cost may rise above the baseline's", NULL},
    {"metric", 0, "NAME", "that cost: instructions, cycles or a counter; by default cycles, if any",
     NULL},
    {"budget", 0, "BUDGET", "a limit on one figure, as below; may be repeated", NULL},
    {"allow-unfinished", 0, NULL,
     "check a run that failed, a snapshot or an empty profile, and against a baseline that ended "
     "otherwise",
     NULL},
    RVP_FILTER_FLAGS};

const struct rvp_command rvp_check_command = {
    .name = "check",
    .summary = "fail if a profile is over its budgets or slower than a baseline",
    .synopsis = "PROFILE... [OPTION]...",
    .description =
        "Holds each profile against limits, and prints a line for each figure. The exit\n"
        "status is 3 if any is beyond its limit. It is 1 if anything could not be checked:\n"
        "an unreadable profile, an unknown function, a figure that the profile lacks, or\n"
        "a run that did not end as it should.\n",
    .examples = "  rvprof check rvprof-out --baseline=baseline --max-increase=5%\n"
                "  rvprof check runs/* --budget='on_timer:max_latency<=400'\n"
                "  rvprof check rvprof-out --budget='peak_stack<=2048' --budget='ipc>=0.7'\n"
                "  rvprof check rvprof-out --baseline=baseline --budget='crc:total_cycles<=+2%'\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run,
    .more_help = describe_budgets};
