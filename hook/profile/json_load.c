/* Reads profile.json. Each list refers only to lists read before it, so that every index is checked
 * as it is read. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/breakdown.h"
#include "profile/columns.h"
#include "profile/elf_names.h"
#include "profile/ending.h"
#include "profile/history.h"
#include "profile/json.h"
#include "profile/json_rows.h"
#include "profile/lookup.h"
#include "profile/rows.h"
#include "profile/short_names.h"
#include "profile/sums.h"

struct loader {
  struct rvp_json_reader reader;
  struct rvp_json_document document;
  enum rvp_section_id section;         /* Being read. */
  enum rvp_function_kind kind;         /* Of the functions being read. */
  char *cost_keys[RVP_MAX_METRICS][2]; /* "self_cycles" and "total_cycles", and so on. */
  const char **files;
  uint32_t file_count;
  uint32_t *line_holders; /* For each line, the function that its code is in. */
};

static void read_counter(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  const char *name = rvp_read_text(reader, (struct rvp_field){row, "the name"});
  for (uint32_t i = 0; i < profile->metric_count; i++)
    (void)rvp_read_check(reader, profile->metric_names[i] != name, name, "is named twice");
  if (rvp_read_check(reader, profile->metric_count < RVP_MAX_METRICS, name, "is one too many"))
    profile->metric_names[profile->metric_count++] = name;
}

static void read_warning(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  /* Release 1 gave its warnings no codes. */
  struct rvp_warning warning = {rvp_read_text(reader, (struct rvp_field){row, "the warning"}),
                                rvp_doubt_of(rvp_profile_text(reader->profile, "uncoded"), 1)};
  (void)rvp_read_had_memory(reader, warning.doubt.code);
  (void)RVP_KEEP(reader, reader->profile->warnings, reader->profile->warning_count, &warning);
}

static void read_declared_row(struct loader *loader, const cJSON *object) {
  (void)rvp_read_row(&loader->reader, loader->section, loader->reader.row, object);
}

static void read_function_costs(struct loader *loader, const cJSON *row,
                                struct rvp_function *function) {
  struct rvp_json_reader *reader = &loader->reader;
  const struct rvp_profile *profile = reader->profile;
  for (uint32_t i = 0; i < profile->metric_count; i++) {
    const char *self = loader->cost_keys[i][0], *total = loader->cost_keys[i][1];
    function->self[i] =
        rvp_read_count_if(reader, rvp_has_metric(profile, i), rvp_field_of(row, self));
    function->total[i] =
        rvp_read_count_if(reader, rvp_has_metric(profile, i), rvp_field_of(row, total));
    (void)rvp_read_check(reader, function->self[i] <= function->total[i], self,
                         "exceeds its total");
    (void)rvp_read_check(reader, function->total[i] <= profile->totals[i], total,
                         "exceeds the totals");
  }
  uint64_t unseen = function->self[RVP_INSTRUCTIONS];
  bool too_many = false;
  for (unsigned i = 0; i < RVP_CLASS_COUNT; i++) {
    char key[32] = "mix_";
    (void)strncat(key, rvp_class_names[i], sizeof key - sizeof "mix_");
    function->mix[i] = rvp_read_count(reader, rvp_field_of(row, key));
    too_many |= __builtin_sub_overflow(unseen, function->mix[i], &unseen);
  }
  (void)rvp_read_check(reader, !unseen && !too_many, "the mix",
                       "does not sum to self_instructions");
}

static void read_function(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  uint32_t id = rvp_read_count32(reader, rvp_field_of(row, "id"));
  (void)rvp_read_check(reader, id == profile->function_count, "id", "is out of sequence");
  struct rvp_function *function = rvp_read_row(reader, RVP_FUNCTIONS, profile->function_count, row);
  if (!function) return;
  function->kind = loader->kind;
  function->name = rvp_read_text(reader, rvp_field_of(row, "name"));
  function->symbol = rvp_read_text(reader, rvp_field_of(row, "symbol"));
  function->file = rvp_read_text(reader, rvp_field_of(row, "file"));
  function->line = rvp_read_count32(reader, rvp_field_of(row, "line"));
  function->namesake = rvp_read_index(reader, rvp_field_of(row, "namesake"), RVP_MOST_NAMESAKES);
  rvp_read_aliases(reader, rvp_field_of(row, "aliases").item, function);
  rvp_read_standing(reader, rvp_field_of(row, "standing").item, &function->standing);
  function->address = rvp_read_hexadecimal(reader, rvp_field_of(row, "address"));
  function->size = rvp_read_count(reader, rvp_field_of(row, "size"));
  function->category = (enum rvp_category)rvp_read_choice(reader, rvp_field_of(row, "category"),
                                                          rvp_category_names, RVP_CATEGORY_COUNT);
  (void)rvp_read_check(reader, function->primitive_calls <= function->calls, "primitive_calls",
                       "exceeds calls");
  read_function_costs(loader, row, function);
  struct rvp_stamp elapsed = rvp_read_stamp(reader, rvp_field_of(row, "max_elapsed"));
  function->max_elapsed = elapsed.moment;
  function->max_elapsed_at = rvp_read_stamp(reader, rvp_field_of(row, "max_elapsed_at"));
  function->max_interrupts_off =
      rvp_read_stamp(reader, rvp_field_of(row, "max_interrupts_off")).moment;
  if (function->latency.count && !elapsed.is_known) profile->has_elapsed = false;
}

static void read_event(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_history_event *event = rvp_read_row(reader, RVP_HISTORY, reader->row, row);
  if (event)
    event->kind = (enum rvp_event_kind)rvp_read_choice(reader, rvp_field_at(row, 1, "kind"),
                                                       rvp_event_names, RVP_EVENT_KINDS);
}

static void read_file_name(struct loader *loader, const cJSON *row) {
  const char *file = rvp_read_text(&loader->reader, (struct rvp_field){row, "the path"});
  (void)RVP_KEEP(&loader->reader, loader->files, loader->file_count, &file);
}

static void read_line(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  uint32_t count = profile->line_count;
  uint32_t file = rvp_read_index(reader, rvp_field_at(row, 0, "file"), loader->file_count);
  struct rvp_line *line = rvp_read_row(reader, RVP_LINES, count, row);
  if (!line) return;
  line->file = loader->files[file];
  bool outermost = line->outer == RVP_NONE;
  bool fits =
      profile->functions[line->function].kind != (outermost ? RVP_INLINED : RVP_OUT_OF_LINE);
  (void)rvp_read_check(reader, fits, "function", "is of the wrong kind");
  uint32_t holder = outermost ? line->function : loader->line_holders[line->outer];
  (void)RVP_KEEP(reader, loader->line_holders, count, &holder);
}

static void read_location(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_location *location = rvp_read_row(reader, RVP_LOCATIONS, reader->row, row);
  if (!location) return;
  location->instruction_class = (enum rvp_class)rvp_read_choice(
      reader, rvp_field_at(row, 3, "class"), rvp_class_names, RVP_CLASS_COUNT);
}

static bool lies_in(const struct loader *loader, uint64_t location, uint32_t function) {
  const struct rvp_profile *profile = loader->reader.profile;
  return location < profile->location_count &&
         loader->line_holders[profile->locations[location].line] == function;
}

static void read_samples(struct loader *loader, struct rvp_field packed, uint32_t function) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  uint64_t group[1 + RVP_MAX_METRICS] = {0}, cost[RVP_MAX_METRICS];
  unsigned count = profile->metric_count + profile->has_cycles;
  for (const char *rest = NULL; rvp_read_group(reader, packed, &rest, group, count);) {
    for (uint32_t metric = 0, next = 1; metric < profile->metric_count; metric++)
      cost[metric] = rvp_has_metric(profile, metric) ? group[next++] : 0;
    bool valid = group[0] == UINT64_MAX || lies_in(loader, group[0], function);
    if (rvp_read_check(reader, valid, "a sample", "lies outside its function"))
      (void)rvp_read_had_memory(reader, rvp_profile_add_sample(profile, (uint32_t)group[0], cost));
  }
}

static void read_context(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_context *context = rvp_read_row(reader, RVP_CONTEXTS, reader->row, row);
  if (!context) return;
  context->task = RVP_NONE;
  const struct rvp_context *parent =
      context->parent == RVP_NONE ? NULL : &profile->contexts[context->parent];
  (void)rvp_read_check(reader, profile->functions[context->function].kind != RVP_INLINED,
                       "function", "is an inlined one");
  (void)rvp_read_check(reader, !parent || parent->hart == context->hart, "hart",
                       "is not its parent's");
  bool in_parent = context->call_site == RVP_NONE ||
                   (parent && lies_in(loader, context->call_site, parent->function));
  (void)rvp_read_check(reader, in_parent, "call_site", "lies outside its parent's function");
  read_samples(loader, rvp_field_at(row, 5, "samples"), context->function);
}

static void read_task_root(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  uint32_t root = rvp_read_index(reader, rvp_field_at(row, 0, "context"), profile->context_count);
  uint32_t task =
      rvp_read_index(reader, rvp_field_at(row, 1, "task"), profile->task_instance_count);
  if (!reader->failed &&
      rvp_read_check(reader, profile->contexts[root].parent == RVP_NONE, "context", "is no root"))
    profile->contexts[root].task = task;
}

/* cJSON fails alike for bad text and for lack of memory; only errno tells them apart. */
static void fail_to_parse(struct rvp_json_reader *reader, struct rvp_json_span span,
                          const char *name) {
  (void)rvp_read_had_memory(reader, errno != ENOMEM);
  (void)rvp_read_check(reader, false, name, span.start ? "is malformed" : "is missing");
}

static void read_list(struct loader *loader, const char *key,
                      void (*read)(struct loader *, const cJSON *)) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_json_span rest = rvp_json_find(&loader->document, key);
  for (reader->row = 0; !reader->failed; reader->row++) {
    cJSON *row;
    errno = 0;
    int found = rvp_json_next_row(&rest, reader->row == 0, &row);
    if (found < 0) fail_to_parse(reader, rest, key);
    if (found <= 0) break;
    reader->list = key;
    read(loader, row);
    reader->list = NULL;
    cJSON_Delete(row);
  }
}

/* The caller deletes it. NULL on failure. */
static cJSON *parse_member(struct loader *loader, const char *key) {
  struct rvp_json_span span = rvp_json_find(&loader->document, key);
  errno = 0;
  cJSON *item = rvp_json_parse(span);
  if (!item) fail_to_parse(&loader->reader, span, key);
  return item;
}

/* 0 for null. */
static uint64_t read_count_member(struct loader *loader, const char *key) {
  cJSON *item = parse_member(loader, key);
  uint64_t count =
      rvp_read_count_if(&loader->reader, !cJSON_IsNull(item), (struct rvp_field){item, key});
  cJSON_Delete(item);
  return count;
}

static void read_labels(struct loader *loader) {
  struct rvp_json_reader *reader = &loader->reader;
  cJSON *labels = parse_member(loader, "labels");
  if (rvp_read_check(reader, cJSON_IsObject(labels), "labels", "is not an object")) {
    const cJSON *item;
    cJSON_ArrayForEach(item, labels) {
      struct rvp_label label = {rvp_profile_text(reader->profile, item->string),
                                rvp_read_text(reader, (struct rvp_field){item, "a label"})};
      (void)rvp_read_had_memory(reader, label.key);
      (void)RVP_KEEP(reader, reader->profile->labels, reader->profile->label_count, &label);
    }
  }
  cJSON_Delete(labels);
}

static bool has_member(const struct loader *loader, const char *key) {
  return rvp_json_find(&loader->document, key).start;
}

static void read_section(struct loader *loader, enum rvp_section_id id) {
  loader->section = id;
  if (rvp_sections[id].is_optional && !has_member(loader, rvp_sections[id].name)) return;
  bool *is_known = rvp_known_flag(loader->reader.profile, id);
  if (is_known) *is_known = true;
  if (rvp_sections[id].name) read_list(loader, rvp_sections[id].name, read_declared_row);
}

static void read_ending(struct loader *loader) {
  cJSON *item = parse_member(loader, "ending");
  loader->reader.profile->ending = rvp_read_choice(
      &loader->reader, (struct rvp_field){item, "ending"}, rvp_ending_names, RVP_ENDING_COUNT);
  cJSON_Delete(item);
}

static void read_modes(struct loader *loader) {
  struct rvp_profile *profile = loader->reader.profile;
  cJSON *item = parse_member(loader, "context_modes");
  const char *letters = cJSON_GetStringValue(item);
  bool fits = letters && strspn(letters, rvp_privilege_letters) == profile->context_count &&
              !letters[profile->context_count];
  (void)rvp_read_check(&loader->reader, fits, "context_modes", "is not a letter for each context");
  for (uint32_t i = 0; fits && i < profile->context_count; i++)
    profile->contexts[i].mode =
        (enum rvp_privilege)(strchr(rvp_privilege_letters, letters[i]) - rvp_privilege_letters);
  cJSON_Delete(item);
}

static void read_header(struct loader *loader) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  read_list(loader, "counters", read_counter);
  for (uint32_t i = 0; i < profile->metric_count * 2; i++) {
    char *key;
    if (rvp_read_had_memory(reader, asprintf(&key, i % 2 ? "total_%s" : "self_%s",
                                             profile->metric_names[i / 2]) >= 0))
      loader->cost_keys[i / 2][i % 2] = key;
  }
  cJSON *totals = parse_member(loader, "totals"),
        *stack_use = parse_member(loader, "has_stack_use");
  profile->has_cycles = !cJSON_IsNull(rvp_field_of(totals, "cycles").item);
  rvp_read_cost(reader, (struct rvp_field){totals, "totals"}, profile->totals);
  (void)rvp_read_check(reader, cJSON_IsBool(stack_use), "has_stack_use", "is not true or false");
  profile->has_stack_use = cJSON_IsTrue(stack_use);
  cJSON_Delete(totals);
  cJSON_Delete(stack_use);
  profile->clock_hz = read_count_member(loader, "clock_hz");
  profile->runs = read_count_member(loader, "runs");
  (void)rvp_read_check(reader, profile->runs, "runs", "is not at least 1");
  if (has_member(loader, "ending")) read_ending(loader);
  profile->has_elapsed = true; /* Until a function shows otherwise. */
  read_labels(loader);
}

/* A sum of release 1 does not say whether it mixes its ELFs. */
static void read_mixing(const struct loader *loader) {
  struct rvp_profile *profile = loader->reader.profile;
  profile->mixes_elfs = has_member(loader, "mixes_elfs");
  for (uint32_t i = 1; profile->runs > 1 && !has_member(loader, "doubts") && i < profile->elf_count;
       i++)
    profile->mixes_elfs |=
        strcmp(rvp_elf_name(&profile->elfs[i]), rvp_elf_name(profile->elfs)) != 0;
}

static bool read_document(struct loader *loader) {
  struct rvp_json_reader *reader = &loader->reader;
  if (!has_member(loader, "format_version"))
    return rvp_fail(reader->error, "not an rvprof profile: it has no format_version");
  uint64_t version = read_count_member(loader, "format_version");
  if (version > RVP_FORMAT_VERSION)
    return rvp_fail(reader->error,
                    "its format_version is %" PRIu64 ", and this rvprof reads only up to "
                    "version %d; use a newer rvprof",
                    version, RVP_FORMAT_VERSION);
  (void)rvp_read_check(reader, version, "format_version", "is not at least 1");
  read_header(loader);
  read_list(loader, "warnings", read_warning);
  if (has_member(loader, "doubts")) read_section(loader, RVP_WARNINGS);
  read_section(loader, RVP_ELFS);
  read_mixing(loader);
  for (loader->kind = RVP_OUT_OF_LINE; loader->kind <= RVP_PSEUDO; loader->kind++)
    read_list(loader, rvp_function_lists[loader->kind], read_function);
  for (enum rvp_section_id id = RVP_HARTS; id < RVP_LINES; id++) read_section(loader, id);
  if (has_member(loader, "history")) read_list(loader, "history", read_event);
  read_list(loader, "files", read_file_name);
  read_list(loader, "lines", read_line);
  read_list(loader, "locations", read_location);
  read_list(loader, "contexts", read_context);
  if (has_member(loader, "task_roots")) read_list(loader, "task_roots", read_task_root);
  if (has_member(loader, "context_modes")) read_modes(loader);
  for (enum rvp_section_id id = RVP_CONTEXTS + 1; id < RVP_SECTION_COUNT; id++)
    read_section(loader, id);
  if (reader->failed) return false;
  bool is_balanced;
  if (!rvp_read_had_memory(reader, rvp_history_check(reader->profile, &is_balanced)) ||
      !rvp_read_check(reader, is_balanced, "history",
                      "has events that do not nest, or go back in time"))
    return false;
  bool stalls_fit;
  if (!rvp_read_had_memory(reader, rvp_stalls_check(reader->profile, &stalls_fit)) ||
      !rvp_read_check(reader,
                      stalls_fit && reader->profile->has_causes <= reader->profile->has_cycles,
                      "stalls", "exceed the cycles of their locations"))
    return false;
  const char *wrong = rvp_find_wrong_sum(reader->profile);
  return rvp_read_check(reader, !wrong, wrong, "do not sum to the totals");
}

/* Leaves the document for the caller to free, either way. */
static struct rvp_profile *read_profile(FILE *stream, struct rvp_json_document *document,
                                        struct rvp_error *error) {
  struct loader loader = {.reader = {.profile = rvp_profile_new(), .error = error}};
  bool ok = rvp_read_had_memory(&loader.reader, loader.reader.profile) &&
            rvp_json_read(&loader.document, stream, error) && read_document(&loader);
  *document = loader.document;
  free(loader.files);
  free(loader.line_holders);
  for (unsigned i = 0; i < RVP_MAX_METRICS * 2; i++) free(loader.cost_keys[i / 2][i % 2]);
  if (ok) return loader.reader.profile;
  rvp_profile_free(loader.reader.profile);
  return NULL;
}

static bool read_unjoined(struct rvp_profile *profile, struct rvp_json_span span,
                          struct rvp_error *error) {
  if (!span.start) return true;
  FILE *stream = fmemopen((char *)span.start, (size_t)(span.end - span.start), "r");
  if (!stream) return rvp_fail_memory(error);
  struct rvp_json_document document;
  const struct rvp_profile *inner = profile->unjoined = read_profile(stream, &document, error);
  rvp_json_free(&document);
  (void)fclose(stream);
  if (!inner) return rvp_fail(error, "in unjoined: %s", error->text);
  bool same = inner->metric_count == profile->metric_count;
  for (uint32_t i = 0; same && i < profile->metric_count; i++)
    same = inner->totals[i] == profile->totals[i] &&
           strcmp(inner->metric_names[i], profile->metric_names[i]) == 0;
  return same || rvp_fail(error, "damaged profile: unjoined has other totals");
}

struct rvp_profile *rvp_profile_read(FILE *stream, struct rvp_error *error) {
  struct rvp_json_document document;
  struct rvp_profile *profile = read_profile(stream, &document, error);
  bool ok = profile && read_unjoined(profile, rvp_json_find(&document, "unjoined"), error);
  rvp_json_free(&document);
  if (ok && (rvp_shorten_names(&profile, 1) || rvp_fail_memory(error))) return profile;
  rvp_profile_free(profile);
  return NULL;
}

struct rvp_profile *rvp_profile_load(const char *path, struct rvp_error *error) {
  struct stat status;
  bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
  const char *slash = is_folder && path[strlen(path) - 1] != '/' ? "/" : "";
  char *file;
  if (asprintf(&file, "%s%s%s", path, slash, is_folder ? "profile.json" : "") < 0) {
    rvp_error_set(error, "%s: out of memory", path);
    return NULL;
  }
  FILE *stream = fopen(file, "re");
  if (!stream) rvp_error_set(error, "cannot read: %s", strerror(errno));
  struct rvp_profile *profile = stream ? rvp_profile_read(stream, error) : NULL;
  if (profile && !rvp_warn_if_superseded(profile, file)) {
    (void)rvp_fail_memory(error);
    rvp_profile_free(profile);
    profile = NULL;
  }
  if (!profile) rvp_error_set(error, "%s: %s", file, error->text);
  if (stream) (void)fclose(stream);
  free(file);
  return profile;
}
