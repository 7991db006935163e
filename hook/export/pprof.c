/* pprof's profile.proto. Fields may come in any order, so each string is written when first used.
 */
#include <inttypes.h>

#include "export/export.h"
#include "export/pprof_samples.h"
#include "profile/ending.h"
#include "profile/lookup.h"

enum {
  PROFILE_SAMPLE_TYPE = 1,
  PROFILE_MAPPING = 3,
  PROFILE_LOCATION,
  PROFILE_FUNCTION,
  PROFILE_STRING,
  PROFILE_DURATION = 10,
  PROFILE_COMMENT = 13,
  PROFILE_DEFAULT_TYPE
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum {
  MAPPING_ID = 1,
  MAPPING_LIMIT = 3,
  MAPPING_FILE = 5,
  MAPPING_BUILD_ID,
  MAPPING_HAS_FUNCTIONS,
  MAPPING_HAS_FILES,
  MAPPING_HAS_LINES,
  MAPPING_HAS_INLINES
};
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };

enum { MOST_BYTES = 256 << 20 };

struct writer {
  const struct rvp_profile *profile;
  struct rvp_protobuf out;
  struct rvp_map strings; /* By address. */
  struct rvp_map
      functions; /* (function, file) to id: pprof takes a line's file from its function. */
  uint32_t string_count, function_count;
};

static uint32_t new_string(struct writer *writer, const char *text) {
  rvp_protobuf_string(&writer->out, PROFILE_STRING, text);
  return writer->string_count++;
}

/* Like all that writes, it cannot be called inside a message. */
static uint32_t string(struct writer *writer, const char *text) {
  if (!*text) return 0;
  uint32_t *slot = rvp_map_slot(&writer->strings, (uintptr_t)text, 0);
  if (slot && *slot == RVP_NONE) *slot = new_string(writer, text);
  writer->out.out_of_memory |= !slot;
  return slot ? *slot : 0;
}

/* A message whose fields are integers. `fields` is indexed by their numbers. */
static void write_message(struct writer *writer, unsigned field, const uint64_t *fields,
                          unsigned count) {
  rvp_protobuf_begin(&writer->out, field);
  for (unsigned i = 1; i < count; i++) rvp_protobuf_integer(&writer->out, i, fields[i]);
  rvp_protobuf_end(&writer->out);
}

static uint32_t write_function(struct writer *writer, uint32_t name, uint32_t symbol, uint32_t file,
                               uint32_t line) {
  uint64_t fields[] = {[FUNCTION_ID] = ++writer->function_count,
                       [FUNCTION_NAME] = name,
                       [FUNCTION_SYMBOL] = symbol,
                       [FUNCTION_FILE] = file,
                       [FUNCTION_LINE] = line};
  write_message(writer, PROFILE_FUNCTION, fields, RVP_LENGTH(fields));
  return writer->function_count;
}

static uint32_t function_id(struct writer *writer, const struct rvp_line *line) {
  const struct rvp_function *function = &writer->profile->functions[line->function];
  const char *path = *line->file ? line->file : function->file;
  uint32_t *slot = rvp_map_slot(&writer->functions, line->function, (uintptr_t)path);
  if (slot && *slot == RVP_NONE) {
    uint32_t name = string(writer, function->name), file = string(writer, path);
    /* pprof rewrites a name that equals its symbol, and would strip what looks like C++ from it. */
    uint32_t symbol = function->symbol == function->name ? 0 : string(writer, function->symbol);
    *slot = write_function(writer, name, symbol, file, path == function->file ? function->line : 0);
  }
  writer->out.out_of_memory |= !slot;
  return slot ? *slot : 0;
}

static void write_line(struct writer *writer, uint32_t function, uint32_t number) {
  uint64_t fields[] = {[LINE_FUNCTION] = function, [LINE_NUMBER] = number};
  write_message(writer, LOCATION_LINE, fields, RVP_LENGTH(fields));
}

static void begin_location(struct writer *writer, uint64_t id, uint32_t elf, uint64_t address) {
  rvp_protobuf_begin(&writer->out, PROFILE_LOCATION);
  rvp_protobuf_integer(&writer->out, LOCATION_ID, id);
  rvp_protobuf_integer(&writer->out, LOCATION_MAPPING, elf == RVP_NONE ? 1 : 1 + elf);
  rvp_protobuf_integer(&writer->out, LOCATION_ADDRESS, address);
}

static void write_location(struct writer *writer, uint64_t id, uint64_t address,
                           const struct rvp_line *innermost) {
  const struct rvp_profile *profile = writer->profile;
  const struct rvp_line *line = innermost;
  for (;; line = &profile->lines[line->outer]) {
    (void)function_id(writer, line);
    if (line->outer == RVP_NONE) break;
  }
  begin_location(writer, id, profile->functions[line->function].elf, address);
  for (line = innermost; !writer->out.out_of_memory; line = &profile->lines[line->outer]) {
    write_line(writer, function_id(writer, line), line->number);
    if (line->outer == RVP_NONE) break;
  }
  rvp_protobuf_end(&writer->out);
}

static void write_locations(struct writer *writer) {
  const struct rvp_profile *profile = writer->profile;
  for (uint32_t i = 0; i < profile->location_count; i++)
    write_location(writer, 1 + i, profile->locations[i].address,
                   &profile->lines[profile->locations[i].line]);
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].kind != RVP_INLINED)
      write_location(writer, rvp_pprof_function_location(profile, i), 0,
                     &(struct rvp_line){"", 0, i, RVP_NONE});
  for (uint32_t i = 0; profile->hart_count > 1 && i < profile->hart_count; i++) {
    char name[sizeof "[hart 4294967295]"];
    (void)snprintf(name, sizeof name, "[hart %" PRIu32 "]", profile->harts[i].id);
    uint32_t function = write_function(writer, new_string(writer, name), 0, 0, 0);
    begin_location(writer, rvp_pprof_hart_location(profile, i), RVP_NONE, 0);
    write_line(writer, function, 0);
    rvp_protobuf_end(&writer->out);
  }
}

/* The flags tell pprof that nothing is left to look up, so that it never asks for the ELF. */
static void write_mapping(struct writer *writer, uint32_t index, const struct rvp_elf *elf) {
  uint32_t file = string(writer, elf->path), build_id = string(writer, elf->build_id);
  uint64_t fields[] = {
      [MAPPING_ID] = 1 + index,      [MAPPING_LIMIT] = UINT64_MAX,   [MAPPING_FILE] = file,
      [MAPPING_BUILD_ID] = build_id, [MAPPING_HAS_FUNCTIONS] = true, [MAPPING_HAS_FILES] = true,
      [MAPPING_HAS_LINES] = true,    [MAPPING_HAS_INLINES] = true};
  write_message(writer, PROFILE_MAPPING, fields, RVP_LENGTH(fields));
}

static void write_header(struct writer *writer, uint32_t default_metric) {
  const struct rvp_profile *profile = writer->profile;
  struct rvp_protobuf *out = &writer->out;
  (void)new_string(writer, "");
  uint32_t unit = new_string(writer, "count");
  for (uint32_t metric = 0; metric < profile->metric_count; metric++) {
    if (!rvp_has_metric(profile, metric)) continue;
    uint64_t fields[] = {
        [TYPE_NAME] = string(writer, profile->metric_names[metric]), [TYPE_UNIT] = unit};
    write_message(writer, PROFILE_SAMPLE_TYPE, fields, RVP_LENGTH(fields));
  }
  rvp_protobuf_integer(out, PROFILE_DEFAULT_TYPE,
                       string(writer, profile->metric_names[default_metric]));
  if (rvp_has_time(profile)) {
    double nanoseconds = (double)profile->totals[RVP_CYCLES] * 1e9 / (double)profile->clock_hz;
    if (nanoseconds < 0x1p63) rvp_protobuf_integer(out, PROFILE_DURATION, (uint64_t)nanoseconds);
  }
  for (uint32_t i = 0; i < profile->warning_count; i++)
    rvp_protobuf_integer(out, PROFILE_COMMENT, string(writer, profile->warnings[i].text));
  if (rvp_ending_note(profile))
    rvp_protobuf_integer(out, PROFILE_COMMENT, string(writer, rvp_ending_note(profile)));
  for (uint32_t i = 0; i < profile->elf_count; i++) write_mapping(writer, i, &profile->elfs[i]);
  if (!profile->elf_count)
    write_mapping(writer, 0, &(struct rvp_elf){.path = "firmware", .build_id = ""});
}

/* Writes all but the samples, or only counts its bytes if there is no stream. */
static void begin(struct writer *writer, uint32_t default_metric, FILE *stream) {
  rvp_protobuf_open(&writer->out, stream);
  write_header(writer, default_metric);
  write_locations(writer);
  rvp_map_free(&writer->strings);
  rvp_map_free(&writer->functions);
}

/* Finds the mildest collapse that keeps the file within its limit. False without memory. */
static bool choose_collapse(const struct rvp_profile *profile, uint32_t default_metric,
                            enum rvp_collapse *chosen) {
  *chosen = RVP_COLLAPSE_NOTHING;
  struct rvp_pprof_extent samples;
  if (!rvp_pprof_samples(profile, *chosen, NULL, &samples)) return false;
  if (samples.size <= MOST_BYTES / 2) return true;

  struct writer writer = {.profile = profile};
  begin(&writer, default_metric, NULL);
  if (!rvp_protobuf_close(&writer.out)) return false;
  uint64_t rest = writer.out.size;
  for (enum rvp_collapse how = RVP_COLLAPSE_CYCLES;
       how <= RVP_COLLAPSE_RUNS && samples.size + rest > MOST_BYTES; how++) {
    if (!rvp_pprof_samples(profile, how, NULL, &samples)) return false;
    if (samples.has_collapsed) *chosen = how;
  }
  return true;
}

bool rvp_pprof_collapses(const struct rvp_profile *profile,
                         const struct rvp_export_options *options, bool *collapses) {
  enum rvp_collapse how;
  bool ok = choose_collapse(profile, options->metric, &how);
  *collapses = how != RVP_COLLAPSE_NOTHING;
  return ok;
}

bool rvp_export_pprof(const struct rvp_profile *profile, const struct rvp_export_options *options,
                      FILE *stream, struct rvp_error *error) {
  enum rvp_collapse how;
  if (!choose_collapse(profile, options->metric, &how)) return rvp_fail_memory(error);
  struct writer writer = {.profile = profile};
  struct rvp_pprof_extent samples;
  begin(&writer, options->metric, stream);
  bool ok = rvp_pprof_samples(profile, how, &writer.out, &samples);
  return (rvp_protobuf_close(&writer.out) && ok) || rvp_fail_memory(error);
}
