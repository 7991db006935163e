/* rvprof annotate: one function's own cost, by source line and by instruction. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cause_text.h"
#include "cli/disassembly.h"
#include "cli/selection.h"
#include "export/source_files.h"
#include "export/summary.h"
#include "profile/elf_names.h"
#include "profile/locations.h"
#include "profile/lookup.h"
#include "profile/number.h"

enum { BAR_WIDTH = 20, MOST_TARGETS = 5 };

struct annotation {
  struct rvp_profile *profile;
  uint32_t metric;
  uint64_t *costs;                           /* metric_count for each location. */
  struct rvp_instruction_text *instructions; /* For each location; NULL without objdump. */
  struct rvp_outcomes *outcomes;             /* For each location. */
  struct rvp_map entries;                    /* A function, by its address. */
  struct rvp_source_files sources;

  /* Of the function being printed: */
  const char *file;
  uint32_t *locations;
  uint32_t location_count;
  uint64_t sum[RVP_MAX_METRICS];
  struct rvp_by_cause by_cause;
  bool has_branches, has_targets, has_stalls;
};

static const uint64_t *cost_at(const struct annotation *annotation, uint32_t location) {
  return &annotation->costs[(size_t)location * annotation->profile->metric_count];
}

static const struct rvp_line *line_at(const struct rvp_profile *profile, uint32_t location) {
  return &profile->lines[profile->locations[location].line];
}

static void add_cost_columns(struct rvp_text_table *table, const struct annotation *annotation,
                             const char *count) {
  const struct rvp_profile *profile = annotation->profile;
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "%s", count);
  if (profile->has_cycles) {
    rvp_text_table_column(table, RVP_NUMBER_COLUMN, "cycles");
    rvp_text_table_column(table, RVP_NUMBER_COLUMN, "CPI");
  }
  if (annotation->metric >= RVP_FIRST_COUNTER)
    rvp_text_table_column(table, RVP_NUMBER_COLUMN, "%s",
                          profile->metric_names[annotation->metric]);
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "share");
  if (rvp_has_time(profile)) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "time");
}

static void add_cost(struct rvp_text_table *table, const struct annotation *annotation,
                     const uint64_t *cost) {
  const struct rvp_profile *profile = annotation->profile;
  uint32_t metric = annotation->metric;
  rvp_text_table_cell(table, "%" PRIu64, cost[RVP_INSTRUCTIONS]);
  if (profile->has_cycles) {
    rvp_text_table_cell(table, "%" PRIu64, cost[RVP_CYCLES]);
    rvp_text_table_cell(table, "%s",
                        rvp_format_ratio(cost[RVP_CYCLES], cost[RVP_INSTRUCTIONS]).text);
  }
  if (metric >= RVP_FIRST_COUNTER) rvp_text_table_cell(table, "%" PRIu64, cost[metric]);
  rvp_text_table_cell(table, "%s", rvp_format_percent(cost[metric], annotation->sum[metric]).text);
  if (rvp_has_time(profile))
    rvp_text_table_cell(table, "%s", rvp_format_time(cost[RVP_CYCLES], profile->clock_hz).text);
}

static void add_stalls_at(struct rvp_by_cause *by, const struct annotation *annotation,
                          uint32_t location) {
  const struct rvp_outcomes *of = &annotation->outcomes[location];
  by->cycles[RVP_ON_RETIRING] += cost_at(annotation, location)[RVP_CYCLES];
  for (uint32_t i = 0; i < of->stall_count; i++) {
    by->cycles[of->stalls[i].cause] += of->stalls[i].cycles;
    by->cycles[RVP_ON_RETIRING] -= of->stalls[i].cycles;
  }
}

static void add_stalls(struct rvp_text_table *table, const struct annotation *annotation,
                       const struct rvp_by_cause *by) {
  if (annotation->has_stalls) rvp_text_table_cell(table, "%s", rvp_stall_list(*by).text);
}

static void add_branch(struct rvp_text_table *table, const struct annotation *annotation,
                       uint32_t location) {
  const struct rvp_profile *profile = annotation->profile;
  const struct rvp_branch *branch = annotation->outcomes[location].branch;
  if (!annotation->has_branches) return;
  const char *none = profile->locations[location].instruction_class == RVP_CLASS_BRANCH ? "?" : "";
  if (branch)
    rvp_text_table_cell(table, "%" PRIu64 " (%s)", branch->taken,
                        rvp_format_percent(branch->taken, branch->executed).text);
  else
    rvp_text_table_cell(table, "%s", none);
  if (profile->has_causes && branch)
    rvp_text_table_cell(table, "%" PRIu64, branch->cycles);
  else if (profile->has_causes)
    rvp_text_table_cell(table, "%s", none);
}

static void add_blanks(struct rvp_text_table *table, uint32_t but_for) {
  for (uint32_t i = but_for; i < table->column_count; i++) rvp_text_table_cell(table, "%s", "");
}

static void add_place(struct rvp_text_table *table, const char *file, uint32_t number) {
  if (number)
    rvp_text_table_cell(table, "%s:%" PRIu32, basename(file), number);
  else
    rvp_text_table_cell(table, "?");
}

static void add_source(struct rvp_text_table *table, struct annotation *annotation,
                       const char *file, uint32_t number) {
  add_place(table, file, number);
  rvp_text_table_cell(table, "%s", rvp_source_line(&annotation->sources, file, number));
}

/* The function's own file comes before those of what is inlined into it. */
static int by_line(uint32_t first, uint32_t second, const void *context) {
  const struct annotation *annotation = context;
  const struct rvp_line *a = line_at(annotation->profile, first),
                        *b = line_at(annotation->profile, second);
  if (a->file == b->file) return rvp_compare(a->number, b->number);
  return a->file == annotation->file   ? -1
         : b->file == annotation->file ? 1
                                       : strcmp(a->file, b->file);
}

/* Adds the idle lines that lead up to `line`, from `previous` or else from the declaration. */
static void add_gap(struct rvp_text_table *table, struct annotation *annotation,
                    const struct rvp_line *previous, const struct rvp_line *line) {
  const struct rvp_function *function = &annotation->profile->functions[line->function];
  uint32_t from = function->file == line->file && function->line ? function->line : line->number;
  bool follows = previous && previous->file == line->file && previous->number;
  if (follows && (previous->function == line->function || from <= previous->number))
    from = previous->number + 1;
  if (from > line->number || line->number - from > RVP_LONGEST_SOURCE_GAP) from = line->number;
  if (previous && !(follows && from == previous->number + 1)) {
    add_blanks(table, 1);
    rvp_text_table_cell(table, "...");
  }
  for (; from < line->number; from++) {
    if (!*rvp_source_line(&annotation->sources, line->file, from)) continue;
    add_blanks(table, 2);
    add_source(table, annotation, line->file, from);
  }
}

static bool print_source(struct annotation *annotation) {
  const struct rvp_profile *profile = annotation->profile;
  uint32_t *locations = annotation->locations, count = annotation->location_count;
  rvp_sort_indices(locations, count, by_line, annotation);
  bool has_lines = false;
  for (uint32_t i = 0; i < count; i++) has_lines |= line_at(profile, locations[i])->number != 0;
  if (!has_lines) return true;
  struct rvp_text_table table = {0};
  add_cost_columns(&table, annotation, "instructions");
  if (annotation->has_stalls) rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "stalls");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "line");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "source");
  for (uint32_t first = 0, end = 0; first < count; first = end) {
    const struct rvp_line *line = line_at(profile, locations[first]);
    uint64_t cost[RVP_MAX_METRICS] = {0};
    struct rvp_by_cause by = {0};
    for (; end < count && by_line(locations[first], locations[end], annotation) == 0; end++) {
      rvp_cost_add(cost, cost_at(annotation, locations[end]), profile->metric_count);
      add_stalls_at(&by, annotation, locations[end]);
    }
    add_gap(&table, annotation, first ? line_at(profile, locations[first - 1]) : NULL, line);
    add_cost(&table, annotation, cost);
    add_stalls(&table, annotation, &by);
    add_source(&table, annotation, line->file, line->number);
  }
  putchar('\n');
  return rvp_text_table_print(&table, rvp_style_of(stdout), stdout);
}

/* Loaded ELFs share addresses, so each has its own entries. */
static uint64_t space_of(const struct rvp_profile *profile, uint32_t function) {
  return rvp_hash_text(rvp_loaded_name(profile, profile->functions[function].elf));
}

static uint32_t callee_at(const struct annotation *annotation, uint32_t location, uint64_t target) {
  const struct rvp_profile *profile = annotation->profile;
  uint32_t holder =
      profile->lines[rvp_outermost_line(profile, profile->locations[location].line)].function;
  uint32_t callee = rvp_map_get(&annotation->entries, target, space_of(profile, holder));
  return callee != RVP_NONE ? callee : rvp_map_get(&annotation->entries, target, rvp_hash_text(""));
}

static void add_instruction(struct rvp_text_table *table, const struct annotation *annotation,
                            uint32_t index) {
  const struct rvp_location *location = &annotation->profile->locations[index];
  const struct rvp_instruction_text *decoded =
      annotation->instructions ? &annotation->instructions[index] : NULL;
  if (!decoded || !decoded->mnemonic) {
    if (location->word)
      rvp_text_table_cell(table, "%-7s 0x%" PRIx32, ".insn", location->word);
    else
      rvp_text_table_cell(table, "?");
  } else if (!decoded->has_target) {
    if (*decoded->operands)
      rvp_text_table_cell(table, "%-7s %s", decoded->mnemonic, decoded->operands);
    else
      rvp_text_table_cell(table, "%s", decoded->mnemonic);
  } else {
    uint64_t target = location->address + (uint64_t)(int64_t)decoded->offset;
    uint32_t callee = callee_at(annotation, index, target);
    bool named = callee != RVP_NONE;
    rvp_text_table_cell(table, "%-7s %s%" PRIx64 "%s%s%s", decoded->mnemonic, decoded->operands,
                        target, named ? " <" : "",
                        named ? rvp_shown_name(&annotation->profile->functions[callee]) : "",
                        named ? ">" : "");
  }
}

static int by_address(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_profile *profile = context;
  return rvp_compare(profile->locations[a].address, profile->locations[b].address);
}

static bool print_instructions(struct annotation *annotation) {
  const struct rvp_profile *profile = annotation->profile;
  rvp_sort_indices(annotation->locations, annotation->location_count, by_address, profile);
  struct rvp_text_table table = {0};
  add_cost_columns(&table, annotation, "count");
  if (annotation->has_stalls) rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "stalls");
  if (annotation->has_branches) rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "taken");
  if (annotation->has_branches && profile->has_causes)
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "lost");
  rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "line");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "address");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "instruction");
  uint64_t next = 0;
  for (uint32_t i = 0; i < annotation->location_count; i++) {
    uint32_t index = annotation->locations[i];
    const struct rvp_location *location = &profile->locations[index];
    if (i && location->address > next) {
      add_blanks(&table, 1);
      rvp_text_table_cell(&table, "...");
    }
    next = location->address + (location->word && (location->word & 3) != 3 ? 2 : 4);
    add_cost(&table, annotation, cost_at(annotation, index));
    struct rvp_by_cause by = {0};
    add_stalls_at(&by, annotation, index);
    add_stalls(&table, annotation, &by);
    add_branch(&table, annotation, index);
    add_place(&table, line_at(profile, index)->file, line_at(profile, index)->number);
    rvp_text_table_cell(&table, "%" PRIx64, location->address);
    add_instruction(&table, annotation, index);
  }
  putchar('\n');
  return rvp_text_table_print(&table, rvp_style_of(stdout), stdout);
}

static void add_targets(struct rvp_text_table *table, const struct annotation *annotation,
                        uint32_t location) {
  const struct rvp_profile *profile = annotation->profile;
  const struct rvp_outcomes *of = &annotation->outcomes[location];
  uint64_t whole = 0, shown = 0;
  for (uint32_t i = 0; i < of->target_count; i++) whole += of->targets[i].count;
  for (uint32_t i = 0; i < of->target_count && i <= MOST_TARGETS; i++) {
    const struct rvp_target *target = &of->targets[i];
    bool is_rest = i == MOST_TARGETS && i + 1 < of->target_count;
    uint64_t count = is_rest ? whole - shown : target->count;
    shown += count;
    rvp_text_table_cell(table, "%" PRIu64, count);
    rvp_text_table_cell(table, "%s", rvp_format_percent(count, whole).text);
    rvp_text_table_cell(table, "%" PRIx64, profile->locations[location].address);
    const struct rvp_function *function =
        target->function == RVP_NONE ? NULL : &profile->functions[target->function];
    uint64_t offset = function ? target->address - function->address : 0;
    if (is_rest)
      rvp_text_table_cell(table, "%" PRIu32 " others", of->target_count - i);
    else if (function && !offset)
      rvp_text_table_cell(table, "%" PRIx64 " <%s>", target->address, rvp_shown_name(function));
    else if (function && offset < function->size)
      rvp_text_table_cell(table, "%" PRIx64 " <%s+0x%" PRIx64 ">", target->address,
                          rvp_shown_name(function), offset);
    else
      rvp_text_table_cell(table, "%" PRIx64, target->address);
  }
}

static bool print_targets(const struct annotation *annotation) {
  if (!annotation->has_targets) return true;
  struct rvp_text_table table = {0};
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "count");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "share");
  rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "jump at");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "target");
  for (uint32_t i = 0; i < annotation->location_count; i++)
    add_targets(&table, annotation, annotation->locations[i]);
  putchar('\n');
  return rvp_text_table_print(&table, rvp_style_of(stdout), stdout);
}

static bool holds(const struct rvp_profile *profile, uint32_t function, uint32_t location) {
  for (uint32_t i = profile->locations[location].line; i != RVP_NONE; i = profile->lines[i].outer)
    if (profile->lines[i].function == function) return true;
  return false;
}

static void gather(struct annotation *annotation, uint32_t index) {
  const struct rvp_profile *profile = annotation->profile;
  annotation->file = profile->functions[index].file;
  annotation->by_cause = (struct rvp_by_cause){0};
  annotation->has_branches = annotation->has_targets = false;
  annotation->location_count = 0;
  memset(annotation->sum, 0, sizeof annotation->sum);
  for (uint32_t i = 0; i < profile->location_count; i++) {
    const uint64_t *cost = cost_at(annotation, i);
    if (!(cost[RVP_INSTRUCTIONS] || cost[RVP_CYCLES]) || !holds(profile, index, i)) continue;
    annotation->locations[annotation->location_count++] = i;
    rvp_cost_add(annotation->sum, cost, profile->metric_count);
    add_stalls_at(&annotation->by_cause, annotation, i);
    annotation->has_branches |=
        profile->has_branches && profile->locations[i].instruction_class == RVP_CLASS_BRANCH;
    annotation->has_targets |= annotation->outcomes[i].target_count > 0;
  }
  annotation->has_stalls = rvp_main_stall(&annotation->by_cause) != RVP_ON_RETIRING;
}

static bool print_function(struct annotation *annotation, uint32_t index) {
  const struct rvp_profile *profile = annotation->profile;
  const struct rvp_function *function = &profile->functions[index];
  uint32_t metric = annotation->metric;
  gather(annotation, index);
  rvp_print_full_name(function, stdout);
  if (*function->file) printf(" (%s)", function->file);
  if (function->kind == RVP_INLINED)
    printf(", where inlined: %" PRIu64, annotation->sum[metric]);
  else
    printf(": %" PRIu64 " calls, %" PRIu64 " self", function->calls, function->self[metric]);
  printf(" %s\n", profile->metric_names[metric]);
  if (function->self[metric] > annotation->sum[metric])
    printf("%" PRIu64 " of them were not counted by address, since a table was full\n",
           function->self[metric] - annotation->sum[metric]);
  if (annotation->has_stalls)
    printf("%s inferred stalls: %s\n", rvp_cause_bar(&annotation->by_cause, BAR_WIDTH).text,
           rvp_stall_list(annotation->by_cause).text);
  return !annotation->location_count ||
         (print_source(annotation) && print_instructions(annotation) && print_targets(annotation));
}

static bool prepare(struct annotation *annotation) {
  const struct rvp_profile *profile = annotation->profile;
  annotation->costs = rvp_location_costs(profile);
  annotation->outcomes = rvp_location_outcomes(profile);
  annotation->locations = rvp_indices(profile->location_count);
  if (!annotation->costs || !annotation->outcomes || !annotation->locations) return false;
  for (uint32_t i = 0; i < profile->function_count; i++) {
    if (profile->functions[i].kind != RVP_OUT_OF_LINE) continue;
    uint32_t *slot =
        rvp_map_slot(&annotation->entries, profile->functions[i].address, space_of(profile, i));
    if (!slot) return false;
    *slot = i;
  }
  return true;
}

static int annotate(struct annotation *annotation, struct rvp_query query, const char *objdump) {
  struct rvp_profile *profile = annotation->profile;
  struct rvp_error error;
  annotation->instructions = rvp_disassemble(profile, objdump, &error);
  if (!annotation->instructions && objdump) return rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  bool ok = prepare(annotation);
  for (uint32_t i = 0, printed = 0; ok && i < profile->function_count; i++) {
    if (!rvp_function_answers(&profile->functions[i], query)) continue;
    if (printed++) putchar('\n');
    ok = print_function(annotation, i);
  }
  if (!ok || annotation->sources.out_of_memory)
    return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  if (!annotation->instructions)
    (void)rvp_complain(RVP_EXIT_DONE, "showing raw words: %s", error.text);
  if (annotation->sources.first_missing)
    (void)rvp_complain(RVP_EXIT_DONE,
                       "%s: cannot read this source; if it has moved, give --source-dir",
                       annotation->sources.first_missing);
  (void)fflush(stdout);
  rvp_print_warnings(profile, stderr);
  return RVP_EXIT_DONE;
}

static int run(const struct rvp_arguments *arguments) {
  const char *name = arguments->operands.items[1];
  struct rvp_words folders = rvp_flag_values(arguments, "source-dir");
  struct rvp_selection selection;
  struct rvp_error error;
  int status = rvp_select(&selection, arguments);
  struct rvp_query query;
  if (!status && !rvp_require_function(selection.profile, name, &query, &error))
    status = rvp_complain(RVP_EXIT_FAILED, "%s: %s", selection.path, error.text);
  struct annotation annotation = {
      selection.profile, selection.metric,
      .sources = {.folders = folders.items, .folder_count = folders.count}};
  if (!status) status = annotate(&annotation, query, rvp_flag_value(arguments, "objdump"));
  rvp_source_files_free(&annotation.sources);
  rvp_map_free(&annotation.entries);
  free(annotation.locations);
  free(annotation.instructions);
  free(annotation.costs);
  free(annotation.outcomes);
  rvp_profile_free(selection.profile);
  return status;
}

static const struct rvp_flag flags[] = {
    {"source-dir", 0, "DIR", "look here for source files that have moved; may be repeated", NULL},
    RVP_SELECTION_FLAGS,
};

const struct rvp_command rvp_annotate_command = {
    .name = "annotate",
    .summary = "show one function's cost by source line and by instruction",
    .synopsis = "PROFILE FUNCTION [OPTION]...",
    .description =
        "Shows a function's source and then its disassembly, with the count, cycles and\n"
        "stalls of each line, how often each branch was taken and what it cost, and where\n"
        "each indirect jump led. The costs are its own, without those of its callees.\n"
        "Source text is read afresh; the ELF is not needed.\n",
    .examples = "  rvprof annotate rvprof-out crc32\n"
                "  rvprof annotate rvprof-out memcpy --focus=on_timer\n"
                "  rvprof annotate rvprof-out uart.c:flush --source-dir=firmware\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
