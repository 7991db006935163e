#include "profile/timing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "profile/data.h"
#include "profile/load.h"
#include "profile/lookup.h"

struct lister {
  struct rvp_timings *timings;
  const struct rvp_profile *profile;
  const char *subject;
  bool out_of_memory;
};

static struct rvp_value integer(uint64_t value, bool known) {
  return (struct rvp_value){RVP_INTEGER, known, .integer = value};
}

static void add(struct lister *lister, const char *field, struct rvp_value value,
                bool is_headline) {
  struct rvp_timings *timings = lister->timings;
  struct rvp_timing timing = {rvp_profile_text(timings->texts, lister->subject),
                              rvp_profile_text(timings->texts, field), value, is_headline};
  uint32_t *slot =
      rvp_map_slot(&timings->index, rvp_hash_text(lister->subject), rvp_hash_text(field));
  if (slot && timing.subject && timing.field && RVP_APPEND(timings->items, timings->count, &timing))
    *slot = timings->count - 1;
  else
    lister->out_of_memory = true;
}

static void add_whole_run(struct lister *lister, const struct rvp_load *load) {
  const struct rvp_profile *profile = lister->profile;
  uint64_t latency = 0;
  for (uint32_t i = 0; i < profile->request_line_count; i++)
    if (profile->request_lines[i].latency.max > latency)
      latency = profile->request_lines[i].latency.max;
  uint64_t masked = 0;
  for (uint32_t i = 0; i < profile->interrupts_off_count; i++)
    if (profile->interrupts_off[i].longest > masked) masked = profile->interrupts_off[i].longest;
  lister->subject = "";
  add(lister, "load", rvp_load_percent(load, profile), true);
  add(lister, "max_interrupts_off", integer(masked, profile->has_masking), true);
  add(lister, "max_interrupt_latency", integer(latency, profile->request_line_count), false);
  lister->subject = "[unretired]";
  for (uint32_t i = 0; i < profile->unretired_count; i++)
    add(lister, profile->unretired[i].counter, integer(profile->unretired[i].count, true), true);
}

static void add_share(struct lister *lister, const struct rvp_load *load, uint32_t index) {
  const struct rvp_profile *profile = lister->profile;
  const struct rvp_share *share = &load->shares[index];
  bool is_task = index < profile->task_instance_count;
  char *subject;
  if (asprintf(&subject, is_task ? "[task %s]" : "%s", share->name) < 0) {
    lister->out_of_memory = true;
    return;
  }
  lister->subject = subject;
  uint32_t usual = rvp_default_metric(profile);
  /* With one task, the totals say it all. */
  bool is_headline = profile->task_instance_count > 1;
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    add(lister, profile->metric_names[metric],
        integer(share->cost[metric], rvp_has_metric(profile, metric)),
        metric == usual && (is_headline || !is_task));
  add(lister, "share", rvp_quotient(100 * (double)share->cost[usual], profile->totals[usual]),
      false);
  if (is_task) {
    const struct rvp_task_instance *task = &profile->task_instances[index];
    add(lister, "peak_stack", integer(task->peak_stack, profile->has_stack_use), is_headline);
    add(lister, "resumes", integer(task->resumes, true), false);
  }
  free(subject);
}

/* `fields` name the greatest, the mean and the 99th percentile. */
static void add_spread(struct lister *lister, const char *const fields[3],
                       const struct rvp_latency *latency) {
  add(lister, fields[0], integer(latency->max, latency->count), true);
  add(lister, fields[1], rvp_quotient((double)latency->sum, latency->count), false);
  add(lister, fields[2], integer(rvp_latency_percentile(latency, 99), latency->count), false);
}

uint64_t rvp_traps_without_cause(const struct rvp_profile *profile) {
  uint64_t handled = 0, known = 0;
  for (uint32_t i = 0; i < profile->handler_count; i++) handled += profile->handlers[i].count;
  for (uint32_t i = 0; i < profile->trap_cause_count; i++) known += profile->trap_causes[i].count;
  return handled > known ? handled - known : 0;
}

/* A filter that drops some traps drops every cause, and their handlers' rows with them. */
static bool has_all_causes(const struct rvp_profile *profile) {
  if (rvp_traps_without_cause(profile)) return false;
  for (uint32_t i = 0; !profile->trap_cause_count && i < profile->function_count; i++)
    if (profile->functions[i].category == RVP_TRAP_HANDLER &&
        rvp_function_ran(&profile->functions[i]))
      return false;
  return true;
}

static void add_traps(struct lister *lister) {
  static const char *const durations[] = {"max_duration", "mean_duration", "p99_duration"};
  static const char *const latencies[] = {"max_latency", "mean_latency", "p99_latency"};
  const struct rvp_profile *profile = lister->profile;
  char subject[sizeof "[exception 18446744073709551615]"];
  lister->subject = subject;
  lister->timings->has_all_causes = has_all_causes(profile);
  for (uint32_t i = 0; i < profile->trap_cause_count; i++) {
    const struct rvp_trap_cause *row = &profile->trap_causes[i];
    (void)snprintf(subject, sizeof subject, "[%s %" PRIu64 "]",
                   row->is_interrupt ? "interrupt" : "exception", row->cause);
    add(lister, "count", integer(row->count, true), true);
    add_spread(lister, durations, &row->latency);
  }
  for (uint32_t i = 0; i < profile->request_line_count; i++) {
    (void)snprintf(subject, sizeof subject, "[interrupt %" PRIu32 "]",
                   profile->request_lines[i].line);
    add_spread(lister, latencies, &profile->request_lines[i].latency);
  }
  lister->subject = "";
}

static void add_part(struct lister *lister, enum rvp_aspect aspect, const struct rvp_part *part,
                     bool is_headline) {
  const struct rvp_profile *profile = lister->profile;
  char *subject;
  if (asprintf(&subject, "[%s %s]", rvp_aspect_names[aspect], part->name) < 0) {
    lister->out_of_memory = true;
    return;
  }
  lister->subject = subject;
  uint32_t usual = rvp_default_metric(profile);
  for (uint32_t metric = 0; metric < profile->metric_count; metric++)
    add(lister, profile->metric_names[metric],
        integer(part->cost[metric], rvp_has_metric(profile, metric)),
        is_headline && metric == usual);
  add(lister, "share", rvp_quotient(100 * (double)part->cost[usual], profile->totals[usual]),
      false);
  lister->subject = "";
  free(subject);
}

static void add_parts(struct lister *lister, enum rvp_aspect aspect) {
  struct rvp_breakdown breakdown;
  lister->timings->first_of_aspect[aspect] = lister->timings->count;
  lister->out_of_memory |=
      !rvp_breakdown_build(&breakdown, lister->profile, aspect, RVP_INSTRUCTIONS);
  for (uint32_t i = 0; i < breakdown.count; i++)
    if (!breakdown.parts[i].is_rest)
      add_part(lister, aspect, &breakdown.parts[i], breakdown.is_telling);
  rvp_breakdown_free(&breakdown);
}

/* Variables of one name count together. */
static void add_datum(struct lister *lister, const struct rvp_datum *datum) {
  const struct {
    const char *field;
    struct rvp_value value;
  } figures[] = {{"loads", integer(datum->traffic.loads, true)},
                 {"stores", integer(datum->traffic.stores, true)},
                 {"cycles", integer(datum->traffic.cycles, lister->profile->has_cycles)}};
  char *subject;
  if (asprintf(&subject, rvp_data_kind_of(datum) == RVP_VARIABLE ? "[variable %s]" : "%s",
               datum->name) < 0) {
    lister->out_of_memory = true;
    return;
  }
  lister->subject = subject;
  for (size_t i = 0; i < RVP_LENGTH(figures); i++) {
    const struct rvp_timing *known = rvp_timings_find(lister->timings, subject, figures[i].field);
    if (known)
      lister->timings->items[known - lister->timings->items].value.integer +=
          figures[i].value.integer;
    else
      add(lister, figures[i].field, figures[i].value, false);
  }
  lister->subject = "";
  free(subject);
}

bool rvp_timings_build(struct rvp_timings *timings, const struct rvp_profile *profile) {
  *timings = (struct rvp_timings){.texts = rvp_profile_new()};
  struct lister lister = {.timings = timings, .profile = profile};
  struct rvp_load load;
  bool ok = rvp_load_build(&load, profile) && timings->texts;
  if (ok) {
    add_whole_run(&lister, &load);
    for (uint32_t i = 0; profile->task_instance_count && i < load.count; i++)
      add_share(&lister, &load, i);
    add_traps(&lister);
    for (enum rvp_aspect aspect = 0; aspect < RVP_ASPECTS; aspect++) add_parts(&lister, aspect);
    timings->first_of_data = timings->count;
    timings->has_data = profile->has_data;
    for (uint32_t i = 0; i < profile->datum_count; i++) add_datum(&lister, &profile->data[i]);
  }
  free(load.shares);
  return ok && !lister.out_of_memory;
}

void rvp_timings_free(struct rvp_timings *timings) {
  free(timings->items);
  rvp_profile_free(timings->texts);
  rvp_map_free(&timings->index);
  *timings = (struct rvp_timings){0};
}

const struct rvp_timing *rvp_timings_find(const struct rvp_timings *timings, const char *subject,
                                          const char *field) {
  uint32_t index = rvp_map_get(&timings->index, rvp_hash_text(subject), rvp_hash_text(field));
  return index == RVP_NONE ? NULL : &timings->items[index];
}
