#include "cli/budget.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/catalog.h"
#include "profile/elf_names.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "support/suggest.h"

static const long double million = 1e6L;

static char *trim(char *text) {
  while (isspace((unsigned char)*text)) text++;
  for (size_t end = strlen(text); end && isspace((unsigned char)text[end - 1]);) text[--end] = '\0';
  return text;
}

bool rvp_budget_parse_percent(struct rvp_budget *budget, const char *text) {
  char *end;
  budget->limit = roundl(strtold(text, &end) * (million / 100));
  budget->relative = true;
  return end != text && isfinite(budget->limit) && strcmp(end + strspn(end, " "), "%") == 0;
}

static bool parse_limit(struct rvp_budget *budget, const char *text) {
  if (*text == '+' || *text == '-') return rvp_budget_parse_percent(budget, text);
  char *end;
  budget->limit = strtold(text, &end);
  bool is_percent = strcmp(budget->field, "load") == 0 || strcmp(budget->field, "share") == 0;
  return end != text && !end[is_percent && *end == '%'] && isfinite(budget->limit);
}

/* From the right, since a C++ name may hold any of : < > and =. */
bool rvp_budget_parse(struct rvp_budget *budget, const char *text, struct rvp_error *error) {
  *budget = (struct rvp_budget){.words = strdup(text)};
  if (!budget->words) return rvp_fail_memory(error);
  char *equals = strrchr(budget->words, '=');
  if (!equals || equals == budget->words || !strchr("<>", equals[-1]))
    return rvp_fail(error, "the budget '%s' has no <= or >=; write 'FUNCTION:FIELD<=N', in quotes",
                    text);
  budget->at_least = equals[-1] == '>';
  equals[-1] = '\0';
  char *colon = strrchr(budget->words, ':');
  if (colon) {
    *colon = '\0';
    budget->subject = trim(budget->words);
  }
  budget->field = trim(colon ? colon + 1 : budget->words);
  if (!parse_limit(budget, trim(equals + 1)))
    return rvp_fail(error, "the budget '%s' must end in a number, or in a change such as +5%%",
                    text);
  return *budget->field || rvp_fail(error, "the budget '%s' names no field", text);
}

/* What a figure is of. */
struct subject {
  enum { WHOLE_RUN, HART, FUNCTION, TIMING } kind;
  uint32_t index;
};

static bool peak_stack(const struct rvp_profile *profile, struct subject subject,
                       long double *figure, struct rvp_error *error) {
  uint64_t peak = 0;
  bool found = false;
  for (uint32_t i = 0; i < profile->hart_count; i++) {
    if (subject.kind != WHOLE_RUN && (subject.kind != HART || subject.index != i)) continue;
    found = true;
    if (profile->harts[i].peak_stack > peak) peak = profile->harts[i].peak_stack;
  }
  for (uint32_t i = 0; i < profile->task_count; i++) {
    const struct rvp_task *task = &profile->tasks[i];
    if (subject.kind != WHOLE_RUN && (subject.kind != FUNCTION || subject.index != task->entry))
      continue;
    found = true;
    if (task->peak_stack > peak) peak = task->peak_stack;
  }
  *figure = (long double)peak;
  return found || rvp_fail(error, "no task starts there; a function's own stack use is max_stack");
}

static bool fail_without_cycles(struct rvp_error *error) {
  return rvp_fail(error, "this profile counts only instructions, since its source had no clock");
}

/* Of the whole run or of a hart. */
static bool overall_figure(const struct rvp_profile *profile, const uint64_t *cost,
                           const char *field, long double *figure, struct rvp_error *error) {
  struct rvp_suggester near = {.typed = field};
  for (uint32_t metric = 0; metric < profile->metric_count; metric++) {
    rvp_suggest_offer(&near, profile->metric_names[metric]);
    if (strcmp(field, profile->metric_names[metric]) != 0) continue;
    *figure = (long double)cost[metric];
    return rvp_has_metric(profile, metric) || fail_without_cycles(error);
  }
  if (strcmp(field, "ipc") == 0) {
    if (!cost[RVP_CYCLES]) return fail_without_cycles(error);
    *figure = (long double)cost[RVP_INSTRUCTIONS] / (long double)cost[RVP_CYCLES];
    return true;
  }
  rvp_suggest_offer(&near, "ipc");
  rvp_suggest_offer(&near, "load");
  rvp_suggest_offer(&near, "max_interrupts_off");
  rvp_suggest_offer(&near, "max_interrupt_latency");
  rvp_suggest_offer(&near, "peak_stack");
  return rvp_fail(error, "a run or a hart has no such field%s", rvp_suggest_text(&near, ""));
}

static bool is_cost(const char *field) {
  return strncmp(field, "self_", strlen("self_")) == 0 ||
         strncmp(field, "total_", strlen("total_")) == 0;
}

static bool function_figure(const struct rvp_columns *columns, uint32_t function, const char *field,
                            long double *figure, struct rvp_error *error) {
  uint32_t column = rvp_columns_find(columns, field);
  if (column == RVP_NONE) {
    struct rvp_suggester near = {.typed = field};
    for (uint32_t i = 0; i < columns->count; i++)
      rvp_suggest_offer(&near, columns->columns[i].name);
    rvp_suggest_offer(&near, "peak_stack");
    return rvp_fail(error, "a function has no such field%s", rvp_suggest_text(&near, ""));
  }
  if (columns->columns[column].type == RVP_TEXT) return rvp_fail(error, "that field is no number");
  if (columns->columns[column].absent) return fail_without_cycles(error);
  if (columns->profile->functions[function].kind == RVP_INLINED && !is_cost(field))
    return rvp_fail(error, "it only ran inlined, so only its self and total costs are known");
  struct rvp_value value = rvp_columns_value(columns, column, function);
  if (!value.known)
    return rvp_fail(error, "the profile does not have this figure%s",
                    strstr(field, "_latency") || strstr(field, "_elapsed")
                        ? ", since no call of it completed, or a filter dropped some"
                        : "");
  *figure = rvp_value_number(value);
  return true;
}

/* A counter's figures are NAME, self_NAME and total_NAME. */
static bool is_unfed(const struct rvp_profile *profile, struct subject subject, const char *field) {
  if (subject.kind == FUNCTION && is_cost(field)) field = strchr(field, '_') + 1;
  for (uint32_t metric = RVP_FIRST_COUNTER; metric < profile->metric_count; metric++)
    if (strcmp(field, profile->metric_names[metric]) == 0)
      return rvp_counter_is_unfed(profile, metric);
  return false;
}

static bool cause_figure(const struct rvp_columns *columns, struct subject subject,
                         const char *field, long double *figure, struct rvp_error *error) {
  uint32_t column = rvp_columns_find(columns, field);
  struct rvp_suggester near = {.typed = field + strlen(RVP_CAUSE_PREFIX)};
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++)
    rvp_suggest_offer(&near, rvp_cycle_cause_names[cause]);
  if (column == RVP_NONE)
    return rvp_fail(error, "there is no such cause%s", rvp_suggest_text(&near, ""));
  if (!columns->profile->has_cycles) return fail_without_cycles(error);
  if (!columns->profile->has_causes)
    return rvp_fail(error, "it has no causes, since an earlier rvprof counted some of it");
  if (subject.kind == HART) return rvp_fail(error, "causes are not kept by hart; give --hart");
  const struct rvp_by_cause *by =
      subject.kind == FUNCTION ? &columns->causes.functions[subject.index] : &columns->causes.run;
  *figure = (long double)by->cycles[column - columns->first_cause];
  return true;
}

static bool measure(const struct rvp_columns *columns, struct subject subject, const char *field,
                    long double *figure, struct rvp_error *error) {
  const struct rvp_profile *profile = columns->profile;
  bool peak = strcmp(field, "peak_stack") == 0;
  if (!profile->has_stack_use && (peak || strcmp(field, "max_stack") == 0))
    return rvp_fail(error, "stack use is not known, since the source did not report sp");
  if (peak) return peak_stack(profile, subject, figure, error);
  if (strncmp(field, RVP_CAUSE_PREFIX, strlen(RVP_CAUSE_PREFIX)) == 0)
    return cause_figure(columns, subject, field, figure, error);
  if (subject.kind == FUNCTION)
    return function_figure(columns, subject.index, field, figure, error);
  const uint64_t *cost =
      subject.kind == HART ? profile->harts[subject.index].cost : profile->totals;
  return overall_figure(profile, cost, field, figure, error);
}

static bool is_like(const char *subject, const char *pattern) {
  return fnmatch(pattern, subject, FNM_EXTMATCH) == 0;
}

static const char unplaced_data[] = "\\[@(unknown address|vector|custom instructions|no room)]";

/* Whether it limits a count that is 0 if the profile does not list it. */
static bool is_zero_if_unlisted(const struct rvp_budget *budget,
                                const struct rvp_timings *timings) {
  if (!budget->subject) return false;
  if (is_like(budget->subject, unplaced_data))
    return timings->has_data && is_like(budget->field, "@(loads|stores)");
  return timings->has_all_causes && strcmp(budget->field, "count") == 0 &&
         is_like(budget->subject, "\\[@(interrupt|exception) @(0|[1-9]*([0-9]))]");
}

static bool measure_timing(const struct rvp_budget *budget, const struct rvp_timings *timings,
                           long double *figure, struct rvp_error *error) {
  const char *subject = budget->subject ? budget->subject : "";
  const struct rvp_timing *timing = rvp_timings_find(timings, subject, budget->field);
  if (timing && timing->value.known) {
    *figure = rvp_value_number(timing->value);
    return true;
  }
  *figure = 0;
  if (!timing && is_zero_if_unlisted(budget, timings)) return true;
  if (timing && strcmp(budget->field, "load") == 0)
    return rvp_fail(error, "the load is unknown: it needs tasks, and cycles if a wfi ran");
  if (strstr(budget->field, "_latency"))
    return rvp_fail(error, "the source reported no such request, or a filter dropped its traps");
  struct rvp_suggester near = {.typed = budget->field};
  for (uint32_t i = 0; !timing && i < timings->count; i++)
    if (strcmp(timings->items[i].subject, subject) == 0)
      rvp_suggest_offer(&near, timings->items[i].field);
  return rvp_fail(error, "the profile does not have this figure%s", rvp_suggest_text(&near, ""));
}

/* The index of the hart that is called "[hart N]", or RVP_NONE. */
static uint32_t find_hart(const struct rvp_profile *profile, const char *name) {
  for (uint32_t i = 0; i < profile->hart_count; i++) {
    char own[sizeof "[hart 4294967295]"];
    (void)snprintf(own, sizeof own, "[hart %" PRIu32 "]", profile->harts[i].id);
    if (strcmp(name, own) == 0) return i;
  }
  return RVP_NONE;
}

static bool measure_baseline(const struct rvp_budget *budget, const struct rvp_audit *audit,
                             struct subject subject, long double *figure, struct rvp_error *error) {
  const struct rvp_columns *baseline = audit->columns[RVP_OLD];
  if (is_unfed(baseline->profile, subject, budget->field))
    return rvp_fail(error, "in the baseline, nothing fed that counter");
  if (subject.kind == TIMING)
    return measure_timing(budget, audit->timings[RVP_OLD], figure, error) ||
           rvp_fail(error, "in the baseline, %s", error->text);
  if (subject.kind == HART) subject.index = find_hart(baseline->profile, budget->subject);
  if (subject.kind == FUNCTION) subject.index = audit->comparison.partners[RVP_NEW][subject.index];
  if (subject.index == RVP_NONE) return rvp_fail(error, "it did not run in the baseline");
  return measure(baseline, subject, budget->field, figure, error) ||
         rvp_fail(error, "in the baseline, %s", error->text);
}

void rvp_print_function(const struct rvp_function *function) {
  rvp_print_full_name(function, stdout);
  if (*function->file) printf(" (%s)", rvp_path_tail(function->file, 2));
}

static void print_figure(long double figure) {
  printf("%.*Lf", figure == floorl(figure) ? 0 : 4, figure);
}

static void print_verdict(const struct rvp_budget *budget, const struct rvp_audit *audit,
                          struct subject subject, long double figure, long double base, bool over) {
  printf("%-5s %s: ", !over ? "ok" : budget->at_least ? "UNDER" : "OVER", audit->path);
  if (subject.kind == FUNCTION) {
    rvp_print_function(&audit->columns[RVP_NEW]->profile->functions[subject.index]);
    printf(": ");
  } else if (budget->subject) {
    printf("%s: ", budget->subject);
  }
  printf("%s is ", budget->field);
  print_figure(figure);
  if (budget->relative) {
    printf(", was ");
    print_figure(base);
    if (base > 0) printf(": %+.2Lf%%", (figure - base) / base * 100);
  }
  printf(", at %s ", budget->at_least ? "least" : "most");
  if (budget->relative)
    printf("%+Lg%%", budget->limit / (million / 100));
  else
    print_figure(budget->limit);
  putchar('\n');
}

static bool judge(const struct rvp_budget *budget, struct rvp_audit *audit, struct subject subject,
                  struct rvp_error *error) {
  long double figure, base = 0;
  if (is_unfed(audit->columns[RVP_NEW]->profile, subject, budget->field))
    return rvp_fail(error, "nothing fed that counter");
  bool is_measured = subject.kind == TIMING
                         ? measure_timing(budget, audit->timings[RVP_NEW], &figure, error)
                         : measure(audit->columns[RVP_NEW], subject, budget->field, &figure, error);
  if (!is_measured || (budget->relative && !measure_baseline(budget, audit, subject, &base, error)))
    return false;
  /* Whole numbers throughout, so that a figure exactly at its limit passes. */
  long double excess =
      budget->relative ? (figure - base) * million - base * budget->limit : figure - budget->limit;
  bool over = budget->at_least ? excess < 0 : excess > 0;
  audit->over += over;
  print_verdict(budget, audit, subject, figure, base, over);
  return true;
}

/* A function that also ran out of line is judged by those calls alone. */
static bool judge_functions(const struct rvp_budget *budget, struct rvp_audit *audit,
                            struct rvp_error *error) {
  const struct rvp_profile *profile = audit->columns[RVP_NEW]->profile;
  struct rvp_query query;
  if (!rvp_require_function(profile, budget->subject, &query, error)) return false;
  bool found = false, ok = true;
  for (int inlined = 0; inlined <= 1 && !found; inlined++) {
    for (uint32_t i = 0; i < profile->function_count; i++) {
      const struct rvp_function *function = &profile->functions[i];
      if ((function->kind == RVP_INLINED) != inlined || !rvp_function_ran(function) ||
          !rvp_function_answers(function, query))
        continue;
      found = true;
      if (judge(budget, audit, (struct subject){FUNCTION, i}, error)) continue;
      ok = query.is_pattern && rvp_fail(error, "%s: %s", function->name, error->text);
    }
  }
  return found ? ok : rvp_fail(error, "it did not run");
}

static bool is_timing(const struct rvp_budget *budget, const struct rvp_timings *timings) {
  if (!budget->subject) return rvp_timings_find(timings, "", budget->field);
  if (is_zero_if_unlisted(budget, timings)) return true;
  for (uint32_t i = 0; *budget->subject && i < timings->count; i++)
    if (strcmp(timings->items[i].subject, budget->subject) == 0) return true;
  return false;
}

/* The tasks, causes, parts or data that match a pattern, as in "[task net*]". False if there are
 * none. */
static bool judge_tasks(const struct rvp_budget *budget, struct rvp_audit *audit, bool *ok,
                        struct rvp_error *error) {
  const struct rvp_timings *timings = audit->timings[RVP_NEW];
  char pattern[256];
  (void)snprintf(pattern, sizeof pattern, "\\%s", budget->subject);
  struct rvp_budget one = *budget;
  for (const struct rvp_timing *timing = timings->items; timing < timings->items + timings->count;
       timing++) {
    if (timing->subject == one.subject || fnmatch(pattern, timing->subject, 0) != 0) continue;
    one.subject = timing->subject;
    *ok &= judge(&one, audit, (struct subject){TIMING, 0}, error);
  }
  return one.subject != budget->subject;
}

/* What to say if the profile lacks a subject in brackets. NULL for one that names a function. */
static const char *absence_of(const char *subject, const struct rvp_profile *profile) {
  if (is_like(subject, "\\[@(task *|interrupt *|exception *|interrupts|idle|unknown task)]"))
    return "the profile has no such task or cause";
  if (is_like(subject, "\\[@(mode|process|elf) *]")) return "nothing is known to have run there";
  if (is_like(subject, "\\[@(variable|stack|page) *]") || is_like(subject, unplaced_data))
    return profile->has_data ? "no such data was touched"
                             : "it has no data; each run needs --data for that";
  if (is_like(subject, "\\[hart *]")) return "the profile has no such hart";
  if (strcmp(subject, "[unretired]") != 0) return NULL;
  return "it has no events that never retired, since it has no counter or was filtered";
}

static bool judge_subject(const struct rvp_budget *budget, struct rvp_audit *audit,
                          struct rvp_error *error) {
  const struct rvp_timings *timings = audit->timings[RVP_NEW];
  if (is_timing(budget, timings)) return judge(budget, audit, (struct subject){TIMING, 0}, error);
  if (!budget->subject) return judge(budget, audit, (struct subject){WHOLE_RUN, 0}, error);
  uint32_t hart = find_hart(audit->columns[RVP_NEW]->profile, budget->subject);
  if (hart != RVP_NONE) return judge(budget, audit, (struct subject){HART, hart}, error);
  const char *absence = absence_of(budget->subject, audit->columns[RVP_NEW]->profile);
  if (!absence) return judge_functions(budget, audit, error);
  bool ok = true;
  if (judge_tasks(budget, audit, &ok, error)) return ok;
  struct rvp_suggester near = {.typed = budget->subject};
  for (uint32_t i = 0; i < timings->count; i++)
    if (!i || timings->items[i].subject != timings->items[i - 1].subject)
      rvp_suggest_offer(&near, timings->items[i].subject);
  return rvp_fail(error, "%s%s", absence, rvp_suggest_text(&near, ""));
}

bool rvp_budget_check(const struct rvp_budget *budget, struct rvp_audit *audit,
                      struct rvp_error *error) {
  return judge_subject(budget, audit, error) ||
         rvp_fail(error, "%s: %s%s%s: %s", audit->path, budget->subject ? budget->subject : "",
                  budget->subject ? ":" : "", budget->field, error->text);
}
