/* Reads profile.json. Each list refers only to lists read before it, so that every index is checked
 * as it is read. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "profile/columns.h"
#include "profile/json.h"
#include "profile/json_fields.h"
#include "profile/lookup.h"
#include "profile/sums.h"

struct loader {
  struct rvp_json_reader reader;
  struct rvp_json_document document;
  enum rvp_function_kind kind;         /* Of the functions being read. */
  char *cost_keys[RVP_MAX_METRICS][2]; /* "self_cycles" and "total_cycles", and so on. */
  const char **files;
  uint32_t file_count;
  uint32_t *line_holders; /* For each line, the function that its code is in. */
};

/* Adds the item that a row was read into, unless reading it failed. */
#define KEEP(reader, items, count, item)                                                           \
  (!(reader)->failed && rvp_read_had_memory(reader, RVP_APPEND(items, count, item)))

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
  const char *warning = rvp_read_text(reader, (struct rvp_field){row, "the warning"});
  (void)KEEP(reader, reader->profile->warnings, reader->profile->warning_count, &warning);
}

static void read_elf(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_elf elf;
  elf.path = rvp_read_text(reader, rvp_field_of(row, "path"));
  elf.build_id = rvp_read_text(reader, rvp_field_of(row, "build_id"));
  elf.arch = rvp_read_text(reader, rvp_field_of(row, "arch"));
  elf.xlen = rvp_read_count32(reader, rvp_field_of(row, "xlen"));
  (void)rvp_read_check(reader, elf.xlen == 32 || elf.xlen == 64, "xlen", "is neither 32 nor 64");
  (void)KEEP(reader, reader->profile->elfs, reader->profile->elf_count, &elf);
}

/* The caller owns the buckets, even after a failure. */
static void read_latency(struct rvp_json_reader *reader, const cJSON *row,
                         struct rvp_latency *latency) {
  latency->count = rvp_read_count(reader, rvp_field_of(row, "completed_calls"));
  latency->sum = rvp_read_count(reader, rvp_field_of(row, "latency_sum"));
  latency->min = rvp_read_count_if(reader, latency->count, rvp_field_of(row, "min_latency"));
  latency->max = rvp_read_count_if(reader, latency->count, rvp_field_of(row, "max_latency"));
  (void)rvp_read_check(reader, latency->min <= latency->max, "min_latency", "exceeds max_latency");
  struct rvp_field packed = rvp_field_of(row, "latency_buckets");
  uint64_t group[2], unseen = latency->count;
  uint32_t least = 0;
  for (const char *rest = NULL; rvp_read_group(reader, packed, &rest, group, 2);) {
    struct rvp_latency_bucket bucket = {rvp_latency_bucket(group[0]), group[1]};
    bool valid = bucket.index >= least && rvp_latency_bucket_start(bucket.index) == group[0];
    (void)rvp_read_check(reader, valid, packed.name, "are not rising starts of buckets");
    (void)rvp_read_check(reader, bucket.count <= unseen, packed.name, "exceed completed_calls");
    (void)KEEP(reader, latency->buckets, latency->bucket_count, &bucket);
    least = bucket.index + 1;
    unseen -= bucket.count;
  }
  (void)rvp_read_check(reader, !unseen, packed.name, "do not sum to completed_calls");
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
  struct rvp_function function = {.kind = loader->kind};
  uint32_t id = rvp_read_count32(reader, rvp_field_of(row, "id"));
  (void)rvp_read_check(reader, id == profile->function_count, "id", "is out of sequence");
  function.name = rvp_read_text(reader, rvp_field_of(row, "name"));
  function.symbol = rvp_read_text(reader, rvp_field_of(row, "symbol"));
  function.file = rvp_read_text(reader, rvp_field_of(row, "file"));
  function.line = rvp_read_count32(reader, rvp_field_of(row, "line"));
  function.elf = rvp_read_optional_index(reader, rvp_field_of(row, "elf"), profile->elf_count);
  function.namesake = rvp_read_index(reader, rvp_field_of(row, "namesake"), RVP_MOST_NAMESAKES);
  function.address = rvp_read_hexadecimal(reader, rvp_field_of(row, "address"));
  function.size = rvp_read_count(reader, rvp_field_of(row, "size"));
  function.category = (enum rvp_category)rvp_read_choice(reader, rvp_field_of(row, "category"),
                                                         rvp_category_names, RVP_CATEGORY_COUNT);
  function.calls = rvp_read_count(reader, rvp_field_of(row, "calls"));
  function.primitive_calls = rvp_read_count(reader, rvp_field_of(row, "primitive_calls"));
  (void)rvp_read_check(reader, function.primitive_calls <= function.calls, "primitive_calls",
                       "exceeds calls");
  function.max_stack =
      rvp_read_count_if(reader, profile->has_stack_use, rvp_field_of(row, "max_stack"));
  read_function_costs(loader, row, &function);
  read_latency(reader, row, &function.latency);
  if (!KEEP(reader, profile->functions, profile->function_count, &function))
    free(function.latency.buckets);
}

static uint32_t read_mention(struct rvp_json_reader *reader, const cJSON *object) {
  return rvp_read_index(reader, rvp_field_of(object, "function"), reader->profile->function_count);
}

static void read_hart(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_hart hart = {.id = rvp_read_count32(reader, rvp_field_of(row, "id"))};
  bool rises = !profile->hart_count || profile->harts[profile->hart_count - 1].id < hart.id;
  (void)rvp_read_check(reader, rises, "id", "is out of sequence");
  rvp_read_cost(reader, rvp_field_of(row, "cost"), hart.cost);
  hart.peak_stack =
      rvp_read_count_if(reader, profile->has_stack_use, rvp_field_of(row, "peak_stack"));
  hart.last_pc = rvp_read_hexadecimal(reader, rvp_field_of(row, "last_pc"));
  const cJSON *stack = rvp_field_of(row, "last_stack").item, *frame;
  (void)rvp_read_check(reader, cJSON_IsArray(stack), "last_stack", "is not a list");
  cJSON_ArrayForEach(frame, stack) {
    uint32_t function = read_mention(reader, frame);
    (void)KEEP(reader, hart.last_stack, hart.last_depth, &function);
  }
  if (!KEEP(reader, profile->harts, profile->hart_count, &hart)) free(hart.last_stack);
}

static void read_task(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_task task = {.entry = read_mention(reader, row)};
  task.starts = rvp_read_count(reader, rvp_field_of(row, "starts"));
  task.resumes = rvp_read_count(reader, rvp_field_of(row, "resumes"));
  rvp_read_cost(reader, rvp_field_of(row, "cost"), task.cost);
  for (uint32_t i = 0; i < profile->metric_count; i++)
    (void)rvp_read_check(reader, task.cost[i] <= profile->totals[i], "cost", "exceeds the totals");
  task.peak_stack =
      rvp_read_count_if(reader, profile->has_stack_use, rvp_field_of(row, "peak_stack"));
  (void)KEEP(reader, profile->tasks, profile->task_count, &task);
}

static void read_handler(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_handler handler = {.function = read_mention(reader, row)};
  handler.count = rvp_read_count(reader, rvp_field_of(row, "count"));
  read_latency(reader, row, &handler.latency);
  if (!KEEP(reader, reader->profile->handlers, reader->profile->handler_count, &handler))
    free(handler.latency.buckets);
}

static void read_period(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_period period;
  period.instructions = rvp_read_count(reader, rvp_field_of(row, "instructions"));
  period.cycles = rvp_read_count_if(reader, profile->has_cycles, rvp_field_of(row, "cycles"));
  period.max_depth = rvp_read_count32(reader, rvp_field_of(row, "max_depth"));
  period.hottest =
      rvp_read_optional_index(reader, rvp_field_of(row, "function"), profile->function_count);
  (void)KEEP(reader, profile->timeline, profile->period_count, &period);
}

static void read_file_name(struct loader *loader, const cJSON *row) {
  const char *file = rvp_read_text(&loader->reader, (struct rvp_field){row, "the path"});
  (void)KEEP(&loader->reader, loader->files, loader->file_count, &file);
}

static void read_line(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_line line;
  uint32_t file = rvp_read_index(reader, rvp_field_at(row, 0, "file"), loader->file_count);
  line.number = rvp_read_count32(reader, rvp_field_at(row, 1, "number"));
  line.function = rvp_read_index(reader, rvp_field_at(row, 2, "function"), profile->function_count);
  line.outer = rvp_read_optional_index(reader, rvp_field_at(row, 3, "outer"), profile->line_count);
  if (reader->failed) return;
  line.file = loader->files[file];
  bool outermost = line.outer == RVP_NONE;
  bool fits = profile->functions[line.function].kind != (outermost ? RVP_INLINED : RVP_OUT_OF_LINE);
  (void)rvp_read_check(reader, fits, "function", "is of the wrong kind");
  uint32_t holder = outermost ? line.function : loader->line_holders[line.outer];
  uint32_t count = profile->line_count;
  if (KEEP(reader, loader->line_holders, count, &holder))
    (void)KEEP(reader, profile->lines, profile->line_count, &line);
}

static void read_location(struct loader *loader, const cJSON *row) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_profile *profile = reader->profile;
  struct rvp_location location;
  location.address = rvp_read_hexadecimal(reader, rvp_field_at(row, 0, "address"));
  uint64_t word = rvp_read_hexadecimal(reader, rvp_field_at(row, 1, "word"));
  (void)rvp_read_check(reader, word <= UINT32_MAX, "word", "is too large");
  location.word = (uint32_t)word;
  location.line = rvp_read_index(reader, rvp_field_at(row, 2, "line"), profile->line_count);
  location.instruction_class = (enum rvp_class)rvp_read_choice(
      reader, rvp_field_at(row, 3, "class"), rvp_class_names, RVP_CLASS_COUNT);
  (void)KEEP(reader, profile->locations, profile->location_count, &location);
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
  struct rvp_context context = {0};
  context.parent =
      rvp_read_optional_index(reader, rvp_field_at(row, 0, "parent"), profile->context_count);
  context.function =
      rvp_read_index(reader, rvp_field_at(row, 1, "function"), profile->function_count);
  context.call_site =
      rvp_read_optional_index(reader, rvp_field_at(row, 2, "call_site"), profile->location_count);
  context.hart = rvp_read_index(reader, rvp_field_at(row, 3, "hart"), profile->hart_count);
  context.calls = rvp_read_count(reader, rvp_field_at(row, 4, "calls"));
  if (reader->failed) return;
  const struct rvp_context *parent =
      context.parent == RVP_NONE ? NULL : &profile->contexts[context.parent];
  (void)rvp_read_check(reader, profile->functions[context.function].kind != RVP_INLINED, "function",
                       "is an inlined one");
  (void)rvp_read_check(reader, !parent || parent->hart == context.hart, "hart",
                       "is not its parent's");
  bool in_parent = context.call_site == RVP_NONE ||
                   (parent && lies_in(loader, context.call_site, parent->function));
  (void)rvp_read_check(reader, in_parent, "call_site", "lies outside its parent's function");
  if (KEEP(reader, profile->contexts, profile->context_count, &context))
    read_samples(loader, rvp_field_at(row, 5, "samples"), context.function);
}

/* cJSON fails alike for bad text and for lack of memory; only errno tells them apart. */
static void fail_to_parse(struct rvp_json_reader *reader, struct rvp_json_span span,
                          const char *name) {
  (void)rvp_read_had_memory(reader, errno != ENOMEM);
  (void)rvp_read_check(reader, false, name, span.start ? "is malformed" : "is missing");
}

static void read_list(struct loader *loader, const char *key,
                      void (*read_row)(struct loader *, const cJSON *)) {
  struct rvp_json_reader *reader = &loader->reader;
  struct rvp_json_span rest = rvp_json_find(&loader->document, key);
  for (reader->row = 0; !reader->failed; reader->row++) {
    cJSON *row;
    errno = 0;
    int found = rvp_json_next_row(&rest, reader->row == 0, &row);
    if (found < 0) fail_to_parse(reader, rest, key);
    if (found <= 0) break;
    reader->list = key;
    read_row(loader, row);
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
      (void)KEEP(reader, reader->profile->labels, reader->profile->label_count, &label);
    }
  }
  cJSON_Delete(labels);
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
  read_labels(loader);
}

static bool read_document(struct loader *loader) {
  struct rvp_json_reader *reader = &loader->reader;
  if (!rvp_json_find(&loader->document, "format_version").start)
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
  read_list(loader, "elfs", read_elf);
  for (loader->kind = RVP_OUT_OF_LINE; loader->kind <= RVP_PSEUDO; loader->kind++)
    read_list(loader, rvp_function_lists[loader->kind], read_function);
  read_list(loader, "harts", read_hart);
  read_list(loader, "tasks", read_task);
  read_list(loader, "handlers", read_handler);
  read_list(loader, "timeline", read_period);
  read_list(loader, "files", read_file_name);
  read_list(loader, "lines", read_line);
  read_list(loader, "locations", read_location);
  read_list(loader, "contexts", read_context);
  if (reader->failed) return false;
  const char *wrong = rvp_find_wrong_sum(reader->profile);
  return rvp_read_check(reader, !wrong, wrong, "do not sum to the totals");
}

struct rvp_profile *rvp_profile_read(FILE *stream, struct rvp_error *error) {
  struct loader loader = {.reader = {.profile = rvp_profile_new(), .error = error}};
  bool ok = rvp_read_had_memory(&loader.reader, loader.reader.profile) &&
            rvp_json_read(&loader.document, stream, error) && read_document(&loader);
  rvp_json_free(&loader.document);
  free(loader.files);
  free(loader.line_holders);
  for (unsigned i = 0; i < RVP_MAX_METRICS * 2; i++) free(loader.cost_keys[i / 2][i % 2]);
  if (ok) return loader.reader.profile;
  rvp_profile_free(loader.reader.profile);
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
  if (!profile) rvp_error_set(error, "%s: %s", file, error->text);
  if (stream) (void)fclose(stream);
  free(file);
  return profile;
}
