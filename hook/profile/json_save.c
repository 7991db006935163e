/* Writes profile.json one row at a time, so that the document is never in memory as a whole. */
#include <cJSON.h>
#include <inttypes.h>
#include <stdlib.h>

#include "profile/columns.h"
#include "profile/json.h"
#include "profile/lookup.h"

const char *const rvp_function_lists[RVP_PSEUDO + 1] = {"functions", "inlined_functions",
                                                        "pseudo_functions"};

struct saver {
  const struct rvp_profile *profile;
  FILE *stream;
  struct rvp_columns columns;
  uint32_t *function_ids; /* In the file, functions are numbered kind by kind. */
  const char **files;     /* Of lines. */
  uint32_t file_count;
  struct rvp_map file_ids;
  bool out_of_memory;
};

/* Takes `item`, which with `parent` may be NULL for lack of memory. `key` is NULL in an array, and
 * otherwise outlives the parent. */
static void add(struct saver *saver, cJSON *parent, const char *key, cJSON *item) {
  if (key ? cJSON_AddItemToObjectCS(parent, key, item) : cJSON_AddItemToArray(parent, item)) return;
  cJSON_Delete(item);
  saver->out_of_memory = true;
}

/* Numbers go in as raw text, since cJSON would round them to doubles. */
static cJSON *value(struct rvp_value given) {
  if (!given.known) return cJSON_CreateNull();
  if (given.type == RVP_TEXT) return cJSON_CreateStringReference(given.text);
  struct rvp_number number = rvp_format_value(given);
  return given.type == RVP_ADDRESS ? cJSON_CreateString(number.text) : cJSON_CreateRaw(number.text);
}

static cJSON *integer_if(bool known, uint64_t number) {
  return value((struct rvp_value){RVP_INTEGER, known, .integer = number});
}

static cJSON *integer(uint64_t number) { return integer_if(true, number); }
static cJSON *reference(uint32_t index) { return integer_if(index != RVP_NONE, index); }
static cJSON *text(const char *lasting) { return cJSON_CreateStringReference(lasting); }

static cJSON *hexadecimal(uint64_t number) {
  return value((struct rvp_value){RVP_ADDRESS, true, .integer = number});
}

static cJSON *cost(struct saver *saver, const uint64_t *costs) {
  const struct rvp_profile *profile = saver->profile;
  cJSON *object = cJSON_CreateObject();
  for (uint32_t i = 0; i < profile->metric_count; i++)
    add(saver, object, profile->metric_names[i], integer_if(rvp_has_metric(profile, i), costs[i]));
  return object;
}

/* An object that names a function for people, under `key`, and by its id. */
static cJSON *mention(struct saver *saver, const char *key, uint32_t function) {
  cJSON *object = cJSON_CreateObject();
  bool known = function != RVP_NONE;
  add(saver, object, key,
      known ? text(saver->profile->functions[function].name) : reference(function));
  add(saver, object, "function", reference(known ? saver->function_ids[function] : RVP_NONE));
  return object;
}

/* A string of numbers: spaces within a group, and commas between groups. */
struct packer {
  char *start, *end;
};

static bool pack_begin(struct packer *packer, size_t numbers) {
  packer->start = packer->end = malloc(numbers * sizeof "18446744073709551615" + 1);
  return packer->start;
}

static void pack_separator(struct packer *packer, char separator) {
  if (packer->end != packer->start) *packer->end++ = separator;
}

static void pack_number(struct packer *packer, uint64_t number) {
  packer->end = rvp_put_decimal(packer->end, number);
}

static cJSON *pack_end(struct packer *packer) {
  *packer->end = '\0';
  cJSON *string = cJSON_CreateString(packer->start);
  free(packer->start);
  return string;
}

static cJSON *packed_buckets(const struct rvp_latency *latency) {
  struct packer packer;
  if (!pack_begin(&packer, (size_t)latency->bucket_count * 2)) return NULL;
  for (uint32_t i = 0; i < latency->bucket_count; i++) {
    pack_separator(&packer, ',');
    pack_number(&packer, rvp_latency_bucket_start(latency->buckets[i].index));
    pack_separator(&packer, ' ');
    pack_number(&packer, latency->buckets[i].count);
  }
  return pack_end(&packer);
}

static cJSON *packed_samples(const struct rvp_profile *profile, const struct rvp_context *context) {
  struct packer packer;
  if (!pack_begin(&packer, (size_t)context->sample_count * (1 + profile->metric_count)))
    return NULL;
  for (uint32_t i = 0; i < context->sample_count; i++) {
    uint32_t sample = context->first_sample + i, location = profile->sample_locations[sample];
    pack_separator(&packer, ',');
    if (location == RVP_NONE)
      *packer.end++ = '-';
    else
      pack_number(&packer, location);
    for (uint32_t metric = 0; metric < profile->metric_count; metric++) {
      if (!rvp_has_metric(profile, metric)) continue;
      pack_separator(&packer, ' ');
      pack_number(&packer, rvp_sample_cost(profile, sample)[metric]);
    }
  }
  return pack_end(&packer);
}

static void add_histogram(struct saver *saver, cJSON *row, const struct rvp_latency *latency) {
  add(saver, row, "latency_sum", integer(latency->sum));
  add(saver, row, "latency_buckets", packed_buckets(latency));
}

static cJSON *neighbour(struct saver *saver, const struct rvp_edge *edge, uint32_t function) {
  cJSON *object = mention(saver, "name", function);
  add(saver, object, "calls", integer(edge->calls));
  add(saver, object, "cost", cost(saver, edge->total));
  return object;
}

static cJSON *function_row(struct saver *saver, uint32_t index) {
  const struct rvp_function *function = &saver->profile->functions[index];
  const struct rvp_neighbours *of = &saver->columns.edges.of[index];
  cJSON *row = cJSON_CreateObject(), *callers = cJSON_CreateArray(), *callees = cJSON_CreateArray();
  add(saver, row, "id", integer(saver->function_ids[index]));
  for (uint32_t i = 0; i < saver->columns.count; i++)
    add(saver, row, saver->columns.columns[i].name,
        value(rvp_columns_value(&saver->columns, i, index)));
  add(saver, row, "elf", reference(function->elf));
  add(saver, row, "namesake", integer(function->namesake));
  add_histogram(saver, row, &function->latency);
  for (uint32_t i = 0; i < of->caller_count; i++)
    add(saver, callers, NULL, neighbour(saver, of->callers[i], of->callers[i]->caller));
  for (uint32_t i = 0; i < of->callee_count; i++)
    add(saver, callees, NULL, neighbour(saver, of->callees[i], of->callees[i]->callee));
  add(saver, row, "callers", callers);
  add(saver, row, "callees", callees);
  return row;
}

static cJSON *warning_row(struct saver *saver, uint32_t index) {
  return text(saver->profile->warnings[index]);
}

static cJSON *elf_row(struct saver *saver, uint32_t index) {
  const struct rvp_elf *elf = &saver->profile->elfs[index];
  cJSON *row = cJSON_CreateObject();
  add(saver, row, "path", text(elf->path));
  add(saver, row, "build_id", text(elf->build_id));
  add(saver, row, "xlen", integer(elf->xlen));
  add(saver, row, "arch", text(elf->arch));
  return row;
}

static cJSON *hart_row(struct saver *saver, uint32_t index) {
  const struct rvp_hart *hart = &saver->profile->harts[index];
  cJSON *row = cJSON_CreateObject(), *stack = cJSON_CreateArray();
  add(saver, row, "id", integer(hart->id));
  add(saver, row, "cost", cost(saver, hart->cost));
  add(saver, row, "peak_stack", integer_if(saver->profile->has_stack_use, hart->peak_stack));
  add(saver, row, "last_pc", hexadecimal(hart->last_pc));
  for (uint32_t i = 0; i < hart->last_depth; i++)
    add(saver, stack, NULL, mention(saver, "name", hart->last_stack[i]));
  add(saver, row, "last_stack", stack);
  return row;
}

static cJSON *task_row(struct saver *saver, uint32_t index) {
  const struct rvp_task *task = &saver->profile->tasks[index];
  cJSON *row = mention(saver, "entry", task->entry);
  add(saver, row, "starts", integer(task->starts));
  add(saver, row, "resumes", integer(task->resumes));
  add(saver, row, "cost", cost(saver, task->cost));
  add(saver, row, "peak_stack", integer_if(saver->profile->has_stack_use, task->peak_stack));
  return row;
}

static cJSON *handler_row(struct saver *saver, uint32_t index) {
  const struct rvp_handler *handler = &saver->profile->handlers[index];
  const struct rvp_latency *latency = &handler->latency;
  bool known = latency->count;
  cJSON *row = mention(saver, "name", handler->function);
  add(saver, row, "count", integer(handler->count));
  add(saver, row, "completed_calls", integer(latency->count));
  add(saver, row, "min_latency", integer_if(known, latency->min));
  add(saver, row, "mean_latency", value(rvp_quotient((double)latency->sum, latency->count)));
  add(saver, row, "max_latency", integer_if(known, latency->max));
  add(saver, row, "p50_latency", integer_if(known, rvp_latency_percentile(latency, 50)));
  add(saver, row, "p95_latency", integer_if(known, rvp_latency_percentile(latency, 95)));
  add(saver, row, "p99_latency", integer_if(known, rvp_latency_percentile(latency, 99)));
  add_histogram(saver, row, latency);
  return row;
}

static cJSON *ecall_row(struct saver *saver, uint32_t index) {
  const struct rvp_ecall *ecall = &saver->columns.edges.ecalls[index];
  cJSON *row = neighbour(saver, ecall->edge, ecall->edge->caller);
  add(saver, row, "number", reference(ecall->number));
  return row;
}

static cJSON *period_row(struct saver *saver, uint32_t index) {
  const struct rvp_period *period = &saver->profile->timeline[index];
  cJSON *row = mention(saver, "hottest", period->hottest);
  add(saver, row, "instructions", integer(period->instructions));
  add(saver, row, "cycles", integer_if(saver->profile->has_cycles, period->cycles));
  add(saver, row, "max_depth", integer(period->max_depth));
  return row;
}

static cJSON *file_row(struct saver *saver, uint32_t index) { return text(saver->files[index]); }

static cJSON *line_row(struct saver *saver, uint32_t index) {
  const struct rvp_line *line = &saver->profile->lines[index];
  cJSON *row = cJSON_CreateArray();
  add(saver, row, NULL, integer(rvp_map_get(&saver->file_ids, (uintptr_t)line->file, 0)));
  add(saver, row, NULL, integer(line->number));
  add(saver, row, NULL, integer(saver->function_ids[line->function]));
  add(saver, row, NULL, reference(line->outer));
  return row;
}

static cJSON *location_row(struct saver *saver, uint32_t index) {
  const struct rvp_location *location = &saver->profile->locations[index];
  cJSON *row = cJSON_CreateArray();
  add(saver, row, NULL, hexadecimal(location->address));
  add(saver, row, NULL, hexadecimal(location->word));
  add(saver, row, NULL, integer(location->line));
  add(saver, row, NULL, text(rvp_class_names[location->instruction_class]));
  return row;
}

static cJSON *context_row(struct saver *saver, uint32_t index) {
  const struct rvp_context *context = &saver->profile->contexts[index];
  cJSON *row = cJSON_CreateArray();
  add(saver, row, NULL, reference(context->parent));
  add(saver, row, NULL, integer(saver->function_ids[context->function]));
  add(saver, row, NULL, reference(context->call_site));
  add(saver, row, NULL, integer(context->hart));
  add(saver, row, NULL, integer(context->calls));
  add(saver, row, NULL, packed_samples(saver->profile, context));
  return row;
}

/* Takes `item`. */
static void write_item(struct saver *saver, cJSON *item) {
  enum { USUAL_ROW = 1000 };
  char *printed = item ? cJSON_PrintBuffered(item, USUAL_ROW, false) : NULL;
  if (printed)
    (void)fputs(printed, saver->stream);
  else
    saver->out_of_memory = true;
  cJSON_free(printed);
  cJSON_Delete(item);
}

static void write_member(struct saver *saver, const char *key, cJSON *item) {
  (void)fprintf(saver->stream, ",\n\"%s\":", key);
  write_item(saver, item);
}

static void write_rows(struct saver *saver, const char *key, uint32_t count,
                       cJSON *(*row)(struct saver *, uint32_t)) {
  (void)fprintf(saver->stream, ",\n\"%s\":[", key);
  for (uint32_t i = 0; i < count && !saver->out_of_memory; i++) {
    (void)fputs(i ? ",\n" : "\n", saver->stream);
    write_item(saver, row(saver, i));
  }
  (void)fputc(']', saver->stream);
}

static void write_functions(struct saver *saver, const char *key, enum rvp_function_kind kind) {
  const char *separator = "\n";
  (void)fprintf(saver->stream, ",\n\"%s\":[", key);
  for (uint32_t i = 0; i < saver->profile->function_count && !saver->out_of_memory; i++) {
    if (saver->profile->functions[i].kind != kind) continue;
    (void)fputs(separator, saver->stream);
    write_item(saver, function_row(saver, i));
    separator = ",\n";
  }
  (void)fputc(']', saver->stream);
}

static void write_document(struct saver *saver) {
  const struct rvp_profile *profile = saver->profile;
  cJSON *counters = cJSON_CreateArray(), *labels = cJSON_CreateObject();
  for (uint32_t i = RVP_FIRST_COUNTER; i < profile->metric_count; i++)
    add(saver, counters, NULL, text(profile->metric_names[i]));
  for (uint32_t i = 0; i < profile->label_count; i++)
    add(saver, labels, profile->labels[i].key, text(profile->labels[i].value));

  (void)fprintf(saver->stream, "{\"format_version\":%d", RVP_FORMAT_VERSION);
  write_member(saver, "totals", cost(saver, profile->totals));
  write_member(saver, "counters", counters);
  write_member(saver, "clock_hz", integer_if(profile->clock_hz, profile->clock_hz));
  write_member(saver, "has_stack_use", cJSON_CreateBool(profile->has_stack_use));
  write_member(saver, "runs", integer(profile->runs));
  write_member(saver, "labels", labels);
  write_rows(saver, "warnings", profile->warning_count, warning_row);
  write_rows(saver, "elfs", profile->elf_count, elf_row);
  for (enum rvp_function_kind kind = RVP_OUT_OF_LINE; kind <= RVP_PSEUDO; kind++)
    write_functions(saver, rvp_function_lists[kind], kind);
  write_rows(saver, "harts", profile->hart_count, hart_row);
  write_rows(saver, "tasks", profile->task_count, task_row);
  write_rows(saver, "handlers", profile->handler_count, handler_row);
  write_rows(saver, "ecalls", saver->columns.edges.ecall_count, ecall_row);
  write_rows(saver, "timeline", profile->period_count, period_row);
  write_rows(saver, "files", saver->file_count, file_row);
  write_rows(saver, "lines", profile->line_count, line_row);
  write_rows(saver, "locations", profile->location_count, location_row);
  write_rows(saver, "contexts", profile->context_count, context_row);
  (void)fputs("}\n", saver->stream);
}

static bool assign_ids(struct saver *saver) {
  const struct rvp_profile *profile = saver->profile;
  saver->function_ids = rvp_indices(profile->function_count);
  if (!saver->function_ids) return false;
  uint32_t next = 0;
  for (enum rvp_function_kind kind = RVP_OUT_OF_LINE; kind <= RVP_PSEUDO; kind++)
    for (uint32_t i = 0; i < profile->function_count; i++)
      if (profile->functions[i].kind == kind) saver->function_ids[i] = next++;
  for (uint32_t i = 0; i < profile->line_count; i++) {
    uint32_t *slot = rvp_map_slot(&saver->file_ids, (uintptr_t)profile->lines[i].file, 0);
    if (!slot) return false;
    if (*slot != RVP_NONE) continue;
    *slot = saver->file_count;
    if (!RVP_APPEND(saver->files, saver->file_count, &profile->lines[i].file)) return false;
  }
  return true;
}

bool rvp_profile_save(const struct rvp_profile *profile, FILE *stream, struct rvp_error *error) {
  struct saver saver = {.profile = profile, .stream = stream};
  bool ready = rvp_columns_build(&saver.columns, profile) && assign_ids(&saver);
  if (ready) write_document(&saver);
  rvp_columns_free(&saver.columns);
  rvp_map_free(&saver.file_ids);
  free(saver.files);
  free(saver.function_ids);
  return (ready && !saver.out_of_memory) || rvp_fail_memory(error);
}
