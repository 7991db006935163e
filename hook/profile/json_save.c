/* Writes profile.json one row at a time, so that the document is never in memory as a whole. */
#include <cJSON.h>
#include <stdlib.h>
#include <string.h>

#include "profile/breakdown.h"
#include "profile/columns.h"
#include "profile/json.h"
#include "profile/json_lists.h"
#include "profile/load.h"
#include "profile/lookup.h"
#include "profile/rows.h"
#include "support/order.h"

const char *const rvp_function_lists[RVP_PSEUDO + 1] = {"functions", "inlined_functions",
                                                        "pseudo_functions"};

struct saver {
  const struct rvp_profile *profile;
  FILE *stream;
  enum rvp_section_id section; /* Being written. */
  struct rvp_json_lists lists;
  struct rvp_columns columns;
  struct rvp_load load;
  struct rvp_breakdown breakdown; /* Being written. */
  uint32_t *function_ids;         /* In the file, functions are numbered kind by kind. */
  const char **files;             /* Of lines. */
  uint32_t file_count;
  struct rvp_map file_ids;
  char **quoted_names; /* Of each function, as cJSON prints them. */
  char *quoted_metrics[RVP_MAX_METRICS];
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
static cJSON *stamp(struct rvp_stamp at) { return integer_if(at.is_known, at.moment); }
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

/* Names a function in `object` for people, under `key`, and by its id. Returns the object. */
static cJSON *mention(struct saver *saver, cJSON *object, const char *key, uint32_t function) {
  bool known = function != RVP_NONE;
  add(saver, object, key,
      known ? text(saver->profile->functions[function].name) : reference(function));
  add(saver, object, "function", reference(known ? saver->function_ids[function] : RVP_NONE));
  return object;
}

static cJSON *packed_buckets(const struct rvp_latency *latency) {
  char *packed = calloc((size_t)latency->bucket_count * 2 + 1, sizeof "18446744073709551615");
  char *at = packed;
  for (uint32_t i = 0; packed && i < latency->bucket_count; i++) {
    at = rvp_put_decimal(stpcpy(at, i ? "," : ""),
                         rvp_latency_bucket_start(latency->buckets[i].index));
    at = rvp_put_decimal(stpcpy(at, " "), latency->buckets[i].count);
  }
  cJSON *string = packed ? cJSON_CreateString(packed) : NULL;
  free(packed);
  return string;
}

static void add_histogram(struct saver *saver, cJSON *row, const struct rvp_latency *latency) {
  add(saver, row, "latency_sum", integer(latency->sum));
  add(saver, row, "latency_buckets", packed_buckets(latency));
}

static char *put_cost(const struct saver *saver, char *at, const uint64_t *costs) {
  for (uint32_t i = 0; i < saver->profile->metric_count; i++) {
    *at++ = i ? ',' : '{';
    at = stpcpy(stpcpy(at, saver->quoted_metrics[i]), ":");
    at = rvp_has_metric(saver->profile, i) ? rvp_put_decimal(at, costs[i]) : stpcpy(at, "null");
  }
  return stpcpy(at, "}");
}

/* Callers or callees, as raw text, since a profile may have millions. */
static cJSON *neighbours(const struct saver *saver, const struct rvp_edge *const *edges,
                         uint32_t count, bool are_callers) {
  enum { NUMBER = sizeof ":18446744073709551615," };
  size_t each = sizeof "{\"name\":,\"function\",\"calls\",\"cost\":{}}," + NUMBER + NUMBER;
  for (uint32_t i = 0; i < saver->profile->metric_count; i++)
    each += strlen(saver->quoted_metrics[i]) + NUMBER;
  size_t room = sizeof "[]" + count * each;
  for (uint32_t i = 0; i < count; i++)
    room += strlen(saver->quoted_names[are_callers ? edges[i]->caller : edges[i]->callee]);
  char *list = malloc(room);
  if (!list) return NULL;
  char *at = stpcpy(list, "[");
  for (uint32_t i = 0; i < count; i++) {
    uint32_t function = are_callers ? edges[i]->caller : edges[i]->callee;
    if (i) *at++ = ',';
    at = stpcpy(stpcpy(at, "{\"name\":"), saver->quoted_names[function]);
    at = rvp_put_decimal(stpcpy(at, ",\"function\":"), saver->function_ids[function]);
    at = rvp_put_decimal(stpcpy(at, ",\"calls\":"), edges[i]->calls);
    at = stpcpy(put_cost(saver, stpcpy(at, ",\"cost\":"), edges[i]->total), "}");
  }
  (void)stpcpy(at, "]");
  cJSON *raw = cJSON_CreateRaw(list);
  free(list);
  return raw;
}

static void add_identity(struct saver *saver, cJSON *row, const struct rvp_function *function) {
  if (function->short_name) add(saver, row, "short_name", text(function->short_name));
  add(saver, row, "namesake", integer(function->namesake));
  if (function->standing.count) {
    cJSON *standing = cJSON_CreateObject();
    add(saver, standing, "count", integer(function->standing.count));
    add(saver, standing, "position", integer(function->standing.position));
    add(saver, standing, "path_parts", integer(function->standing.path_parts));
    add(saver, row, "standing", standing);
  }
  if (!function->aliases) return;
  cJSON *aliases = cJSON_CreateArray();
  for (uint32_t i = 0; i < function->alias_count; i++)
    add(saver, aliases, NULL, text(function->aliases[i]));
  add(saver, row, "aliases", aliases);
}

/* As raw text, which saves two allocations for each cause of each function. */
static cJSON *by_cause(const struct saver *saver, const struct rvp_by_cause *by) {
  if (!saver->profile->has_causes) return cJSON_CreateNull();
  char object[RVP_CYCLE_CAUSES * sizeof ",\"retiring\":18446744073709551615}"], *at = object;
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++) {
    at = stpcpy(stpcpy(stpcpy(at, cause ? ",\"" : "{\""), rvp_cycle_cause_names[cause]), "\":");
    at = rvp_put_decimal(at, by->cycles[cause]);
  }
  (void)stpcpy(at, "}");
  return cJSON_CreateRaw(object);
}

static cJSON *function_row(struct saver *saver, uint32_t index) {
  const struct rvp_function *function = &saver->profile->functions[index];
  const struct rvp_neighbours *of = &saver->columns.edges.of[index];
  cJSON *row = cJSON_CreateObject();
  add(saver, row, "id", integer(saver->function_ids[index]));
  for (uint32_t i = 0; i < saver->columns.first_cause; i++)
    add(saver, row, saver->columns.columns[i].name,
        value(rvp_columns_value(&saver->columns, i, index)));
  add(saver, row, "cycles_by_cause", by_cause(saver, &saver->columns.causes.functions[index]));
  add(saver, row, "elf", reference(function->elf));
  add_identity(saver, row, function);
  add_histogram(saver, row, &function->latency);
  add(saver, row, "callers", neighbours(saver, of->callers, of->caller_count, true));
  add(saver, row, "callees", neighbours(saver, of->callees, of->callee_count, false));
  return row;
}

static cJSON *warning_row(struct saver *saver, uint32_t index) {
  return text(saver->profile->warnings[index].text);
}

static void add_latency(struct saver *saver, cJSON *row, const struct rvp_latency *latency) {
  bool known = latency->count;
  add(saver, row, "completed_calls", integer(latency->count));
  add(saver, row, "min_latency", integer_if(known, latency->min));
  add(saver, row, "mean_latency", value(rvp_quotient((double)latency->sum, latency->count)));
  add(saver, row, "max_latency", integer_if(known, latency->max));
  add(saver, row, "max_latency_at", stamp(latency->max_at));
  add(saver, row, "p50_latency", integer_if(known, rvp_latency_percentile(latency, 50)));
  add(saver, row, "p95_latency", integer_if(known, rvp_latency_percentile(latency, 95)));
  add(saver, row, "p99_latency", integer_if(known, rvp_latency_percentile(latency, 99)));
  add_histogram(saver, row, latency);
}

static void add_field(struct saver *saver, cJSON *object, const struct rvp_stored_field *field,
                      const void *row) {
  const void *at = rvp_member_at(row, field->offset);
  cJSON *item = NULL;
  switch (field->type) {
  case RVP_AS_COUNT:
    item = integer_if(rvp_field_is_known(saver->profile, field), rvp_number_at(row, field));
    break;
  case RVP_AS_ADDRESS:
    if (field->presence == RVP_IF_SET && !rvp_number_at(row, field)) return;
    item = field->presence == RVP_OR_NONE && rvp_number_at(row, field) == RVP_NO_ADDRESS
               ? cJSON_CreateNull()
               : hexadecimal(rvp_number_at(row, field));
    break;
  case RVP_AS_FLAG:
    if (field->presence == RVP_IF_SET && !*(const bool *)at) return;
    item = cJSON_CreateBool(*(const bool *)at);
    break;
  case RVP_AS_CHOICE: item = text(field->choices[rvp_number_at(row, field)]); break;
  case RVP_AS_TEXT:
  case RVP_AS_PATH:
    if (field->presence == RVP_IF_SET && !**(const char *const *)at) return;
    item = text(*(const char *const *)at);
    break;
  case RVP_AS_COST: item = cost(saver, at); break;
  case RVP_AS_STAMP: item = stamp(*(const struct rvp_stamp *)at); break;
  case RVP_AS_LATENCY: add_latency(saver, object, at); return;
  case RVP_AS_INDEX:
    if (field->target == RVP_FUNCTIONS) {
      (void)mention(saver, object, field->name, *(const uint32_t *)at);
      return;
    }
    if (field->presence == RVP_IF_SET && *(const uint32_t *)at == RVP_NONE) return;
    item = reference(*(const uint32_t *)at);
    break;
  case RVP_AS_STACK:
    item = cJSON_CreateArray();
    for (uint32_t i = 0; i < *(uint32_t *)rvp_member_at(row, field->length_offset); i++)
      add(saver, item, NULL,
          mention(saver, cJSON_CreateObject(), "name", (*(uint32_t *const *)at)[i]));
  }
  add(saver, object, field->name, item);
}

static cJSON *declared_row(struct saver *saver, uint32_t index) {
  const struct rvp_stored_field *field = rvp_sections[saver->section].fields;
  cJSON *object = cJSON_CreateObject();
  for (; field->size; field++)
    if (field->name)
      add_field(saver, object, field, rvp_row_at(saver->profile, saver->section, index));
  return object;
}

static cJSON *ecall_row(struct saver *saver, uint32_t index) {
  const struct rvp_ecall *ecall = &saver->columns.edges.ecalls[index];
  cJSON *row = mention(saver, cJSON_CreateObject(), "name", ecall->edge->caller);
  add(saver, row, "calls", integer(ecall->edge->calls));
  add(saver, row, "cost", cost(saver, ecall->edge->total));
  add(saver, row, "number", reference(ecall->number));
  add(saver, row, "frame", text(saver->profile->functions[ecall->edge->callee].name));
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

static void write_section(struct saver *saver, enum rvp_section_id id) {
  uint32_t count = *rvp_row_count(saver->profile, id);
  saver->section = id;
  const struct rvp_section *section = &rvp_sections[id];
  const bool *is_known = rvp_known_flag(saver->profile, id);
  if (!section->name || (section->is_optional && !count && !(is_known && *is_known))) return;
  if (section->fields->place)
    rvp_json_write_arrays(&saver->lists, id);
  else
    write_rows(saver, section->name, count, declared_row);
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

static cJSON *share_row(struct saver *saver, uint32_t index) {
  const struct rvp_share *share = &saver->load.shares[index];
  cJSON *row = cJSON_CreateObject();
  add(saver, row, "name", text(share->name));
  add(saver, row, "task", integer_if(index < saver->profile->task_instance_count, index));
  add(saver, row, "is_idle", cJSON_CreateBool(share->is_idle));
  add(saver, row, "cost", cost(saver, share->cost));
  return row;
}

/* For scripts and the page. Loading works it out afresh. */
static void write_load(struct saver *saver) {
  const struct rvp_profile *profile = saver->profile;
  if (!profile->task_instance_count) return;
  saver->out_of_memory |= !rvp_load_build(&saver->load, profile);
  if (saver->out_of_memory) return;
  write_rows(saver, "task_shares", saver->load.count, share_row);
  write_member(saver, "load", value(rvp_load_percent(&saver->load, profile)));
}

static cJSON *part_row(struct saver *saver, uint32_t index) {
  const struct rvp_part *part = &saver->breakdown.parts[index];
  cJSON *row = cJSON_CreateObject();
  add(saver, row, "name", text(part->name));
  add(saver, row, "is_rest", cJSON_CreateBool(part->is_rest));
  add(saver, row, "cost", cost(saver, part->cost));
  return row;
}

/* Likewise. */
static void write_breakdowns(struct saver *saver) {
  static const char *const keys[RVP_ASPECTS] = {"mode_shares", "process_shares", "elf_shares"};
  for (enum rvp_aspect aspect = 0; aspect < RVP_ASPECTS; aspect++) {
    saver->out_of_memory |= !rvp_breakdown_build(&saver->breakdown, saver->profile, aspect,
                                                 rvp_default_metric(saver->profile));
    if (saver->breakdown.is_telling)
      write_rows(saver, keys[aspect], saver->breakdown.count, part_row);
    rvp_breakdown_free(&saver->breakdown);
  }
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
  write_member(saver, "cycles_by_cause", by_cause(saver, &saver->columns.causes.run));
  write_member(saver, "counters", counters);
  write_member(saver, "clock_hz", integer_if(profile->clock_hz, profile->clock_hz));
  write_member(saver, "has_stack_use", cJSON_CreateBool(profile->has_stack_use));
  write_member(saver, "runs", integer(profile->runs));
  if (profile->ending) write_member(saver, "ending", text(rvp_ending_names[profile->ending]));
  if (profile->mixes_elfs) write_member(saver, "mixes_elfs", cJSON_CreateTrue());
  write_member(saver, "labels", labels);
  write_rows(saver, "warnings", profile->warning_count, warning_row);
  write_section(saver, RVP_WARNINGS);
  write_section(saver, RVP_ELFS);
  for (enum rvp_function_kind kind = RVP_OUT_OF_LINE; kind <= RVP_PSEUDO; kind++)
    write_functions(saver, rvp_function_lists[kind], kind);
  for (enum rvp_section_id id = RVP_HARTS; id < RVP_LINES; id++) {
    write_section(saver, id);
    if (id == RVP_HANDLERS)
      write_rows(saver, "ecalls", saver->columns.edges.ecall_count, ecall_row);
  }
  write_load(saver);
  write_breakdowns(saver);
  rvp_json_write_history(&saver->lists);
  write_rows(saver, "files", saver->file_count, file_row);
  write_rows(saver, "lines", profile->line_count, line_row);
  write_rows(saver, "locations", profile->location_count, location_row);
  rvp_json_write_tree(&saver->lists);
  for (enum rvp_section_id id = RVP_CONTEXTS + 1; id < RVP_SECTION_COUNT; id++)
    write_section(saver, id);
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

static char *quote(const char *name) {
  cJSON *item = text(name);
  char *quoted = item ? cJSON_PrintUnformatted(item) : NULL;
  cJSON_Delete(item);
  return quoted;
}

static bool quote_names(struct saver *saver) {
  const struct rvp_profile *profile = saver->profile;
  saver->quoted_names = calloc(profile->function_count + 1, sizeof *saver->quoted_names);
  bool ok = saver->quoted_names;
  for (uint32_t i = 0; ok && i < profile->function_count; i++)
    ok = (saver->quoted_names[i] = quote(profile->functions[i].name)) != NULL;
  for (uint32_t i = 0; ok && i < profile->metric_count; i++)
    ok = (saver->quoted_metrics[i] = quote(profile->metric_names[i])) != NULL;
  return ok;
}

/* Leaves the object open. */
static bool save_members(const struct rvp_profile *profile, FILE *stream, struct rvp_error *error) {
  struct saver saver = {.profile = profile, .stream = stream};
  bool ready =
      rvp_columns_build(&saver.columns, profile) && assign_ids(&saver) && quote_names(&saver);
  saver.lists = (struct rvp_json_lists){profile, saver.function_ids, stream};
  if (ready) write_document(&saver);
  rvp_columns_free(&saver.columns);
  free(saver.load.shares);
  rvp_map_free(&saver.file_ids);
  for (uint32_t i = 0; saver.quoted_names && i < profile->function_count; i++)
    cJSON_free(saver.quoted_names[i]);
  for (uint32_t i = 0; i < RVP_MAX_METRICS; i++) cJSON_free(saver.quoted_metrics[i]);
  free(saver.quoted_names);
  free(saver.files);
  free(saver.function_ids);
  return (ready && !saver.out_of_memory) || rvp_fail_memory(error);
}

bool rvp_profile_save(const struct rvp_profile *profile, FILE *stream, struct rvp_error *error) {
  if (!save_members(profile, stream, error)) return false;
  if (profile->unjoined) {
    (void)fputs(",\n\"unjoined\":", stream);
    if (!save_members(profile->unjoined, stream, error)) return false;
    (void)fputc('}', stream);
  }
  (void)fputs("}\n", stream);
  return true;
}
