/* Callgrind's format, version 1: costs by instruction and line, and calls by call site. */
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "profile/ending.h"
#include "profile/lookup.h"

/* The tree folded onto the code: a cost at a location, or all calls from it to one function. */
struct entry {
  uint32_t function, location;
  uint32_t callee; /* Or RVP_NONE. */
  uint64_t calls;
};

struct writer {
  const struct rvp_profile *profile;
  FILE *stream;
  uint32_t first_metric;
  struct entry *entries;
  uint64_t *costs; /* metric_count for each entry. */
  uint32_t entry_count;
  struct rvp_map index;
  struct rvp_map names; /* (text, kind of name) to the number that abbreviates it. */
  bool out_of_memory;
};

/* Returns the entry's index, or RVP_NONE without memory. */
static uint32_t find_entry(struct writer *writer, struct entry entry) {
  static const uint64_t nothing[RVP_MAX_METRICS];
  uint32_t *slot =
      rvp_map_slot(&writer->index, rvp_pair(entry.function, entry.location), entry.callee);
  if (!slot) return RVP_NONE;
  uint32_t count = writer->entry_count;
  if (*slot == RVP_NONE &&
      rvp_array_append(&writer->costs, &count, nothing,
                       writer->profile->metric_count * sizeof *nothing) &&
      RVP_APPEND(writer->entries, writer->entry_count, &entry))
    *slot = count - 1;
  return *slot;
}

static bool add_cost(struct writer *writer, struct entry entry, uint64_t calls,
                     const uint64_t *cost) {
  uint32_t index = find_entry(writer, entry), metrics = writer->profile->metric_count;
  if (index == RVP_NONE) return false;
  writer->entries[index].calls += calls;
  rvp_cost_add(&writer->costs[(size_t)index * metrics], cost, metrics);
  return true;
}

/* Children come after their parents, so a backward pass has each total complete in time. */
static bool collect_entries(struct writer *writer) {
  const struct rvp_profile *profile = writer->profile;
  size_t metrics = profile->metric_count;
  uint64_t *totals = calloc(profile->context_count + 1, metrics * sizeof *totals);
  bool ok = totals;
  for (uint32_t i = profile->context_count; ok && i-- > 0;) {
    const struct rvp_context *context = &profile->contexts[i];
    for (uint32_t j = 0; ok && j < context->sample_count; j++) {
      uint32_t sample = context->first_sample + j;
      struct entry own = {context->function, profile->sample_locations[sample], RVP_NONE, 0};
      ok = add_cost(writer, own, 0, rvp_sample_cost(profile, sample));
      rvp_cost_add(&totals[i * metrics], rvp_sample_cost(profile, sample), profile->metric_count);
    }
    if (!ok || context->parent == RVP_NONE) continue;
    struct entry call = {profile->contexts[context->parent].function, context->call_site,
                         context->function, 0};
    ok = add_cost(writer, call, context->calls, &totals[i * metrics]);
    rvp_cost_add(&totals[context->parent * metrics], &totals[i * metrics], profile->metric_count);
  }
  free(totals);
  return ok;
}

static uint64_t address_of(const struct rvp_profile *profile, const struct entry *entry) {
  return entry->location == RVP_NONE ? profile->functions[entry->function].address
                                     : profile->locations[entry->location].address;
}

static int by_function_then_address(uint32_t first, uint32_t second, const void *context) {
  const struct writer *writer = context;
  const struct entry *a = &writer->entries[first], *b = &writer->entries[second];
  if (a->function != b->function)
    return rvp_compare_functions(writer->profile, a->function, b->function);
  return rvp_compare(address_of(writer->profile, a), address_of(writer->profile, b));
}

enum name_kind { OBJECT, SOURCE_FILE, FUNCTION };

/* A name always follows a number, so one that starts with a bracket and a digit is safe too. */
static void write_name(struct writer *writer, const char *key, enum name_kind kind,
                       const char *name) {
  if (!*name) name = "???";
  uint32_t *slot = rvp_map_slot(&writer->names, (uintptr_t)name, kind);
  if (!slot) {
    writer->out_of_memory = true;
  } else if (*slot == RVP_NONE) {
    *slot = (uint32_t)writer->names.count;
    (void)fprintf(writer->stream, "%s=(%" PRIu32 ") %s\n", key, *slot, name);
  } else {
    (void)fprintf(writer->stream, "%s=(%" PRIu32 ")\n", key, *slot);
  }
}

static void write_function(struct writer *writer, uint32_t index, bool called) {
  const struct rvp_function *function = &writer->profile->functions[index];
  const char *elf = function->elf == RVP_NONE ? "" : writer->profile->elfs[function->elf].path;
  write_name(writer, called ? "cob" : "ob", OBJECT, elf);
  write_name(writer, called ? "cfi" : "fl", SOURCE_FILE, function->file);
  write_name(writer, called ? "cfn" : "fn", FUNCTION, function->name);
}

/* The chosen metric comes first, since readers sort by the first. RVP_NONE ends the sequence. */
static uint32_t next_metric(const struct writer *writer, uint32_t metric) {
  uint32_t next = metric == writer->first_metric ? 0 : metric + 1;
  while (next == writer->first_metric || !rvp_has_metric(writer->profile, next)) next++;
  return next < writer->profile->metric_count ? next : RVP_NONE;
}

static void write_cost(const struct writer *writer, const uint64_t *cost) {
  for (uint32_t metric = writer->first_metric; metric != RVP_NONE;
       metric = next_metric(writer, metric))
    (void)fprintf(writer->stream, " %" PRIu64, cost[metric]);
  (void)fputc('\n', writer->stream);
}

/* Readers would list code under another file as a second function. So inlined code from a header
 * stands at the nearest line in the function's own file that it was inlined at. */
static uint32_t line_of(const struct rvp_profile *profile, const struct entry *entry) {
  const struct rvp_function *function = &profile->functions[entry->function];
  if (entry->location == RVP_NONE) return function->line;
  for (uint32_t i = profile->locations[entry->location].line; i != RVP_NONE;
       i = profile->lines[i].outer)
    if (profile->lines[i].file == function->file) return profile->lines[i].number;
  return function->line;
}

static void write_entry(struct writer *writer, uint32_t index) {
  const struct rvp_profile *profile = writer->profile;
  const struct entry *entry = &writer->entries[index];
  if (entry->callee != RVP_NONE) {
    const struct rvp_function *callee = &profile->functions[entry->callee];
    write_function(writer, entry->callee, true);
    /* With no calls, callgrind_annotate would take the cost for the caller's own. */
    (void)fprintf(writer->stream, "calls=%" PRIu64 " 0x%" PRIx64 " %" PRIu32 "\n",
                  entry->calls ? entry->calls : 1, callee->address, callee->line);
  }
  (void)fprintf(writer->stream, "0x%" PRIx64 " %" PRIu32, address_of(profile, entry),
                line_of(profile, entry));
  write_cost(writer, &writer->costs[(size_t)index * profile->metric_count]);
}

/* An event's name holds only letters and digits: cache_misses becomes CacheMisses. */
static void write_event(FILE *stream, const char *name) {
  (void)fputs(isalpha((unsigned char)*name) ? " " : " Counter", stream);
  for (bool starts_word = true; *name; name++) {
    int letter = (unsigned char)*name;
    if (isalnum(letter)) (void)fputc(starts_word ? toupper(letter) : letter, stream);
    starts_word = !isalnum(letter);
  }
}

static void write_header(const struct writer *writer) {
  const struct rvp_profile *profile = writer->profile;
  FILE *stream = writer->stream;
  (void)fputs("# callgrind format\nversion: 1\ncreator: rvprof\n", stream);
  if (profile->elf_count) (void)fprintf(stream, "cmd: %s\n", profile->elfs[0].path);
  for (uint32_t i = 0; i < profile->warning_count; i++)
    (void)fprintf(stream, "desc: Warning: %s\n", profile->warnings[i].text);
  if (rvp_ending_note(profile)) (void)fprintf(stream, "desc: Run %s\n", rvp_ending_note(profile));
  (void)fputs("positions: instr line\nevents:", stream);
  for (uint32_t metric = writer->first_metric; metric != RVP_NONE;
       metric = next_metric(writer, metric))
    write_event(stream, profile->metric_names[metric]);
  (void)fputs("\nsummary:", stream);
  write_cost(writer, profile->totals);
}

bool rvp_export_callgrind(const struct rvp_profile *profile,
                          const struct rvp_export_options *options, FILE *stream,
                          struct rvp_error *error) {
  struct writer writer = {profile, stream, .first_metric = options->metric};
  uint32_t *order = collect_entries(&writer)
                        ? rvp_order(writer.entry_count, by_function_then_address, &writer)
                        : NULL;
  bool ok = order;
  if (ok) {
    write_header(&writer);
    for (uint32_t i = 0, current = RVP_NONE; i < writer.entry_count; i++) {
      if (writer.entries[order[i]].function != current) {
        current = writer.entries[order[i]].function;
        (void)fputc('\n', stream);
        write_function(&writer, current, false);
      }
      write_entry(&writer, order[i]);
    }
    (void)fputs("\ntotals:", stream);
    write_cost(&writer, profile->totals);
  }
  free(order);
  free(writer.entries);
  free(writer.costs);
  rvp_map_free(&writer.index);
  rvp_map_free(&writer.names);
  return (ok && !writer.out_of_memory) || rvp_fail_memory(error);
}
