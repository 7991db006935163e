#include "profile/columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/lookup.h"

const char *const rvp_category_names[RVP_CATEGORY_COUNT] = {"user", "library", "runtime",
                                                            "trap_handler"};

enum figure {
  NAME,
  SYMBOL,
  SOURCE_FILE,
  SOURCE_LINE,
  ADDRESS,
  SIZE,
  CATEGORY,
  CALLS,
  PRIMITIVE_CALLS,
  SELF,  /* The argument is a metric. */
  TOTAL, /* Likewise. */
  IPC,
  SELF_TIME,
  TOTAL_TIME,
  COMPLETED_CALLS,
  MIN_LATENCY,
  MEAN_LATENCY,
  MAX_LATENCY,
  MAX_LATENCY_AT,
  MAX_ELAPSED,
  MAX_ELAPSED_AT,
  MAX_INTERRUPTS_OFF,
  MAX_DURATION,
  PERCENTILE, /* The argument is the percentage. */
  MAX_STACK,
  CONTAINMENT,
  CALLER_COUNT,
  CONTAINED_IN,
  BY_CAUSE, /* The argument is a cause. */
  MIX       /* The argument is a class. */
};

struct definition {
  const char *name;
  enum rvp_value_type type;
  enum figure figure;
  unsigned argument;
};

static const struct definition before_costs[] = {
    {"name", RVP_TEXT, NAME, 0},
    {"symbol", RVP_TEXT, SYMBOL, 0},
    {"file", RVP_TEXT, SOURCE_FILE, 0},
    {"line", RVP_INTEGER, SOURCE_LINE, 0},
    {"address", RVP_ADDRESS, ADDRESS, 0},
    {"size", RVP_INTEGER, SIZE, 0},
    {"category", RVP_TEXT, CATEGORY, 0},
    {"calls", RVP_INTEGER, CALLS, 0},
    {"primitive_calls", RVP_INTEGER, PRIMITIVE_CALLS, 0}};

static const struct definition after_costs[] = {
    {"ipc", RVP_REAL, IPC, 0},
    {"time_self_ns", RVP_REAL, SELF_TIME, 0},
    {"time_total_ns", RVP_REAL, TOTAL_TIME, 0},
    {"completed_calls", RVP_INTEGER, COMPLETED_CALLS, 0},
    {"min_latency", RVP_INTEGER, MIN_LATENCY, 0},
    {"mean_latency", RVP_REAL, MEAN_LATENCY, 0},
    {"max_latency", RVP_INTEGER, MAX_LATENCY, 0},
    {"p50_latency", RVP_INTEGER, PERCENTILE, 50},
    {"p95_latency", RVP_INTEGER, PERCENTILE, 95},
    {"p99_latency", RVP_INTEGER, PERCENTILE, 99},
    {"max_stack", RVP_INTEGER, MAX_STACK, 0},
    {"containment", RVP_TEXT, CONTAINMENT, 0},
    {"caller_count", RVP_INTEGER, CALLER_COUNT, 0},
    {"contained_in", RVP_TEXT, CONTAINED_IN, 0}};

/* These come last, so that the older columns of a CSV keep their places. */
static const struct definition after_mix[] = {
    {"max_latency_at", RVP_INTEGER, MAX_LATENCY_AT, 0},
    {"max_elapsed", RVP_INTEGER, MAX_ELAPSED, 0},
    {"max_elapsed_at", RVP_INTEGER, MAX_ELAPSED_AT, 0},
    {"max_interrupts_off", RVP_INTEGER, MAX_INTERRUPTS_OFF, 0},
    {"max_duration", RVP_INTEGER, MAX_DURATION, 0}};

static bool is_absent(const struct rvp_profile *profile, struct definition definition) {
  switch (definition.figure) {
  case SELF:
  case TOTAL: return !rvp_has_metric(profile, definition.argument);
  case IPC: return !profile->has_cycles;
  case BY_CAUSE: return !profile->has_causes;
  case SELF_TIME:
  case TOTAL_TIME: return !rvp_has_time(profile);
  default: return false;
  }
}

static bool add_column(struct rvp_columns *columns, const char *prefix,
                       struct definition definition) {
  struct rvp_column column = {NULL, definition.type, is_absent(columns->profile, definition),
                              definition.figure, definition.argument};
  if (asprintf(&column.name, "%s%s", prefix, definition.name) < 0) return false;
  if (RVP_APPEND(columns->columns, columns->count, &column)) return true;
  free(column.name);
  return false;
}

static bool find_trap_figures(struct rvp_columns *columns) {
  const struct rvp_profile *profile = columns->profile;
  columns->handlers = calloc((size_t)profile->function_count + 1, sizeof *columns->handlers);
  if (!columns->handlers) return false;
  for (uint32_t i = 0; i < profile->handler_count; i++)
    columns->handlers[profile->handlers[i].function].duration = &profile->handlers[i].latency;
  return true;
}

bool rvp_columns_build(struct rvp_columns *columns, const struct rvp_profile *profile) {
  *columns = (struct rvp_columns){.profile = profile};
  bool ok = rvp_edges_build(&columns->edges, profile) && find_trap_figures(columns) &&
            rvp_causes_build(&columns->causes, profile);
  for (size_t i = 0; ok && i < RVP_LENGTH(before_costs); i++)
    ok = add_column(columns, "", before_costs[i]);
  for (unsigned metric = 0; ok && metric < profile->metric_count; metric++) {
    const char *name = profile->metric_names[metric];
    ok = add_column(columns, "self_", (struct definition){name, RVP_INTEGER, SELF, metric}) &&
         add_column(columns, "total_", (struct definition){name, RVP_INTEGER, TOTAL, metric});
  }
  for (size_t i = 0; ok && i < RVP_LENGTH(after_costs); i++)
    ok = add_column(columns, "", after_costs[i]);
  for (unsigned i = 0; ok && i < RVP_CLASS_COUNT; i++)
    ok = add_column(columns, "mix_", (struct definition){rvp_class_names[i], RVP_INTEGER, MIX, i});
  for (size_t i = 0; ok && i < RVP_LENGTH(after_mix); i++)
    ok = add_column(columns, "", after_mix[i]);
  columns->first_cause = columns->count;
  for (unsigned i = 0; ok && i < RVP_CYCLE_CAUSES; i++)
    ok = add_column(columns, RVP_CAUSE_PREFIX,
                    (struct definition){rvp_cycle_cause_names[i], RVP_INTEGER, BY_CAUSE, i});
  return ok;
}

void rvp_columns_free(struct rvp_columns *columns) {
  for (uint32_t i = 0; i < columns->count; i++) free(columns->columns[i].name);
  free(columns->columns);
  free(columns->handlers);
  free(columns->causes.functions);
  rvp_edges_free(&columns->edges);
  *columns = (struct rvp_columns){0};
}

uint32_t rvp_columns_find(const struct rvp_columns *columns, const char *name) {
  for (uint32_t i = 0; i < columns->count; i++)
    if (strcmp(columns->columns[i].name, name) == 0) return i;
  return RVP_NONE;
}

static struct rvp_value text(const char *value) {
  return (struct rvp_value){RVP_TEXT, value != NULL, .text = value};
}

static struct rvp_value integer(uint64_t value, bool known) {
  return (struct rvp_value){RVP_INTEGER, known, .integer = value};
}

struct rvp_value rvp_quotient(double dividend, uint64_t divisor) {
  return (struct rvp_value){RVP_REAL, divisor != 0,
                            .real = divisor ? dividend / (double)divisor : 0};
}

struct rvp_value rvp_columns_value(const struct rvp_columns *columns, uint32_t column,
                                   uint32_t function) {
  const struct rvp_profile *profile = columns->profile;
  const struct rvp_column *wanted = &columns->columns[column];
  const struct rvp_function *of = &profile->functions[function];
  const struct rvp_neighbours *neighbours = &columns->edges.of[function];
  const struct rvp_latency *latency = &of->latency,
                           *duration = columns->handlers[function].duration;
  bool knows_containment = of->kind != RVP_INLINED && !neighbours->hidden_calls;
  if (wanted->absent) return (struct rvp_value){.type = wanted->type};
  switch ((enum figure)wanted->figure) {
  case NAME: return text(of->name);
  case SYMBOL: return text(of->symbol);
  case SOURCE_FILE: return text(of->file);
  case SOURCE_LINE: return integer(of->line, true);
  case ADDRESS: return (struct rvp_value){RVP_ADDRESS, true, .integer = of->address};
  case SIZE: return integer(of->size, true);
  case CATEGORY: return text(rvp_category_names[of->category]);
  case CALLS: return integer(of->calls, true);
  case PRIMITIVE_CALLS: return integer(of->primitive_calls, true);
  case SELF: return integer(of->self[wanted->argument], true);
  case TOTAL: return integer(of->total[wanted->argument], true);
  case IPC: return rvp_quotient((double)of->self[RVP_INSTRUCTIONS], of->self[RVP_CYCLES]);
  case SELF_TIME: return rvp_quotient((double)of->self[RVP_CYCLES] * 1e9, profile->clock_hz);
  case TOTAL_TIME: return rvp_quotient((double)of->total[RVP_CYCLES] * 1e9, profile->clock_hz);
  case COMPLETED_CALLS: return integer(latency->count, true);
  case MIN_LATENCY: return integer(latency->min, latency->count);
  case MEAN_LATENCY: return rvp_quotient((double)latency->sum, latency->count);
  case MAX_LATENCY: return integer(latency->max, latency->count);
  case MAX_LATENCY_AT: return integer(latency->max_at.moment, latency->max_at.is_known);
  case MAX_ELAPSED: return integer(of->max_elapsed, latency->count && profile->has_elapsed);
  case MAX_ELAPSED_AT: return integer(of->max_elapsed_at.moment, of->max_elapsed_at.is_known);
  case MAX_INTERRUPTS_OFF: return integer(of->max_interrupts_off, profile->has_masking);
  case MAX_DURATION: return integer(duration ? duration->max : 0, duration && duration->count);
  case PERCENTILE:
    return integer(rvp_latency_percentile(latency, wanted->argument), latency->count);
  case MAX_STACK: return integer(of->max_stack, profile->has_stack_use);
  case CONTAINMENT:
    return text(knows_containment ? rvp_containment_names[neighbours->containment] : NULL);
  case CALLER_COUNT: return integer(neighbours->sharers, knows_containment);
  case CONTAINED_IN:
    return text(!knows_containment || neighbours->container == RVP_NONE
                    ? NULL
                    : profile->functions[neighbours->container].name);
  case BY_CAUSE: return integer(columns->causes.functions[function].cycles[wanted->argument], true);
  case MIX: break;
  }
  return integer(of->mix[wanted->argument], true);
}

struct rvp_number rvp_format_value(struct rvp_value value) {
  struct rvp_number number;
  if (value.type == RVP_REAL) {
    number = rvp_format_real(value.real, value.real < 1e9 ? 6 : 1); /* A double has 15 digits. */
    char *point = strchr(number.text, '.'), *last = strchr(number.text, '\0') - 1;
    while (point && last > point + 1 && *last == '0') *last-- = '\0';
  } else if (value.type == RVP_ADDRESS) {
    (void)snprintf(number.text, sizeof number.text, "0x%" PRIx64, value.integer);
  } else {
    *rvp_put_decimal(number.text, value.integer) = '\0';
  }
  return number;
}
