#include "profiler/symbolize.h"

#include <stdlib.h>

#include "count/tasks.h"
#include "image/demangle.h"
#include "image/origin.h"
#include "profile/aliases.h"
#include "profile/elf_names.h"
#include "profiler/names.h"
#include "support/order.h"

static uint32_t give_up(struct rvp_symbolizer *symbolizer) {
  symbolizer->failed = true;
  return RVP_NONE;
}

/* A mangled alias is stored in both its forms. False without memory. */
static bool add_aliases(struct rvp_profile *profile, struct rvp_function *function,
                        const struct rvp_declaration *declaration) {
  size_t count = declaration->alias_count;
  const char **names = calloc(2 * count + 1, sizeof *names);
  bool ok = names;
  for (size_t i = 0; ok && i < count; i++) {
    char *demangled = rvp_demangle(declaration->aliases[i]);
    names[i] = declaration->aliases[i];
    names[count + i] = demangled ? rvp_profile_text(profile, demangled) : NULL;
    ok = names[count + i];
    free(demangled);
  }
  ok = ok && rvp_aliases_add(profile, function, names, 2 * declaration->alias_count);
  free(names);
  return ok;
}

/* Takes over `name`, which may be NULL. */
static uint32_t add_function(struct rvp_symbolizer *symbolizer, struct rvp_function function,
                             char *name, const struct rvp_declaration *declaration) {
  static const enum rvp_category categories[] = {[RVP_ORIGIN_USER] = RVP_USER,
                                                 [RVP_ORIGIN_LIBRARY] = RVP_LIBRARY,
                                                 [RVP_ORIGIN_RUNTIME] = RVP_RUNTIME};
  struct rvp_profile *profile = symbolizer->profile;
  function.name = name ? rvp_profile_text(profile, name) : NULL;
  free(name);
  function.symbol =
      declaration->symbol ? rvp_profile_text(profile, declaration->symbol) : function.name;
  function.file = rvp_profile_text(profile, declaration->file);
  function.line = declaration->line;
  function.category =
      function.kind == RVP_PSEUDO ? function.category : categories[declaration->origin];
  if (!function.name || !function.symbol || !function.file ||
      !add_aliases(profile, &function, declaration) ||
      !RVP_APPEND(profile->functions, profile->function_count, &function))
    return give_up(symbolizer);
  return profile->function_count - 1;
}

uint32_t rvp_symbolize_function(struct rvp_symbolizer *symbolizer, uint32_t function) {
  const struct rvp_tracker *tracker = symbolizer->tracker;
  uint32_t *slot = rvp_map_slot(&symbolizer->functions, function, 0);
  if (!slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;

  struct rvp_function added = {.elf = RVP_NONE};
  struct rvp_declaration declaration = {.file = ""};
  if (function < tracker->codes.symbol_count) {
    const struct rvp_symbol *symbol = rvp_image_symbol(symbolizer->image, function);
    if (!rvp_source_declaration(symbolizer->image, function, &declaration))
      return give_up(symbolizer);
    added = (struct rvp_function){.elf = symbolizer->elfs[symbol->file],
                                  .address = symbol->address,
                                  .size = symbol->size,
                                  .standing = {.count = 1, .path_parts = 1}};
  } else if (function < rvp_bracketed(&tracker->codes, RVP_UNKNOWN_FRAME)) {
    added.kind = RVP_PSEUDO;
    if (function != rvp_bracketed(&tracker->codes, RVP_TRUNCATED_FRAME))
      added.category = RVP_TRAP_HANDLER;
  } else if (function > rvp_bracketed(&tracker->codes, RVP_UNKNOWN_FRAME)) {
    uint64_t entry = rvp_nameless_entry(tracker, function);
    uint32_t file = rvp_image_place(symbolizer->image, entry).file;
    added.address = rvp_untagged(entry);
    added.elf = file == RVP_NONE ? RVP_NONE : symbolizer->elfs[file];
  }
  return *slot =
             add_function(symbolizer, added, rvp_function_name(tracker, function), &declaration);
}

uint32_t rvp_symbolize_task(struct rvp_symbolizer *symbolizer, uint32_t task) {
  if (task == RVP_NONE) return RVP_NONE;
  struct rvp_profile *profile = symbolizer->profile;
  uint32_t *slot = rvp_map_slot(&symbolizer->tasks, task, 0);
  if (!slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;
  const struct rvp_task_counts *counts = rvp_task_at(&symbolizer->tracker->counters, task);
  struct rvp_task_instance added = {.entry = rvp_symbolize_function(symbolizer, counts->entry),
                                    .starts = counts->starts,
                                    .resumes = counts->resumes,
                                    .peak_stack = (uint64_t)counts->peak_stack};
  if (!RVP_APPEND(profile->task_instances, profile->task_instance_count, &added))
    return give_up(symbolizer);
  return *slot = profile->task_instance_count - 1;
}

/* The profile's harts have ascending ids. */
uint32_t rvp_symbolize_hart(const struct rvp_symbolizer *symbolizer, uint32_t hart) {
  const struct rvp_tracked_hart *tracked = rvp_table_row(&symbolizer->tracker->harts, hart);
  const struct rvp_profile *profile = symbolizer->profile;
  uint32_t first = 0;
  for (uint32_t count = profile->hart_count; count > 1; count -= count / 2)
    if (profile->harts[first + count / 2].id <= tracked->state.id) first += count / 2;
  return first;
}

static uint32_t inlined_function(struct rvp_symbolizer *symbolizer,
                                 const struct rvp_declaration *declaration, uint32_t elf) {
  const char *symbol = rvp_profile_text(symbolizer->profile, declaration->symbol);
  const char *file = rvp_profile_text(symbolizer->profile, declaration->file);
  /* Each loaded ELF has its own copy. No pointer needs the upper bits. */
  uint64_t owner = *rvp_loaded_name(symbolizer->profile, elf) ? (uint64_t)elf + 1 : 0;
  uint32_t *slot =
      rvp_map_slot(&symbolizer->inlined, (uintptr_t)symbol ^ owner << 48, (uintptr_t)file);
  if (!symbol || !file || !slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;
  struct rvp_declaration classed = *declaration;
  classed.origin = rvp_origin_of(declaration->symbol, declaration->file);
  return *slot = add_function(symbolizer, (struct rvp_function){.kind = RVP_INLINED, .elf = elf},
                              rvp_demangle(declaration->symbol), &classed);
}

/* The image's strings stay put, and one file is asked for many times running. */
static bool note_file(struct rvp_symbolizer *symbolizer, const char *file) {
  if (file == symbolizer->latest_file.source) return true;
  const char *text = rvp_profile_text(symbolizer->profile, file);
  uint32_t *slot = text ? rvp_map_slot(&symbolizer->files, (uintptr_t)text, 0) : NULL;
  if (!slot) return false;
  if (*slot == RVP_NONE) *slot = (uint32_t)symbolizer->files.count;
  symbolizer->latest_file = (struct rvp_noted_file){file, text, *slot};
  return true;
}

static uint32_t find_line(struct rvp_symbolizer *symbolizer, struct rvp_line line) {
  struct rvp_profile *profile = symbolizer->profile;
  if (!note_file(symbolizer, line.file) || line.function == RVP_NONE) return give_up(symbolizer);
  line.file = symbolizer->latest_file.text;
  uint32_t *slot = rvp_map_slot(&symbolizer->lines, rvp_pair(line.function, line.outer),
                                rvp_pair(line.number, symbolizer->latest_file.number));
  if (!slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;
  if (!RVP_APPEND(profile->lines, profile->line_count, &line)) return give_up(symbolizer);
  return *slot = profile->line_count - 1;
}

static uint32_t innermost_line(struct rvp_symbolizer *symbolizer, uint64_t pc, uint32_t function) {
  const struct rvp_source_frame *frames;
  uint32_t count, line = RVP_NONE, elf = symbolizer->profile->functions[function].elf;
  if (!rvp_source_frames(symbolizer->image, pc, &frames, &count)) return give_up(symbolizer);
  if (symbolizer->tracker->options->no_inlines) count = 1;
  for (uint32_t i = 0; i < count && !symbolizer->failed; i++) {
    if (i) function = inlined_function(symbolizer, &frames[i].inlined, elf);
    line = find_line(symbolizer, (struct rvp_line){frames[i].file, frames[i].line, function, line});
  }
  return line;
}

static uint32_t find_location(struct rvp_symbolizer *symbolizer, uint32_t index,
                              uint32_t function) {
  const struct rvp_code *code = rvp_code_at(&symbolizer->tracker->codes, index);
  if (!rvp_code_is_in(&symbolizer->tracker->codes, code, function)) return RVP_NONE;
  uint32_t *slot = rvp_map_slot(&symbolizer->locations, code->pc, rvp_pair(function, code->word));
  if (!slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;

  struct rvp_profile *profile = symbolizer->profile;
  uint32_t owner = rvp_symbolize_function(symbolizer, function);
  if (owner == RVP_NONE) return RVP_NONE;
  struct rvp_location location = {rvp_untagged(code->pc), code->word,
                                  innermost_line(symbolizer, code->pc, owner),
                                  code->instruction.class};
  struct rvp_code_in_function origin = {index, function};
  uint32_t count = profile->location_count;
  if (symbolizer->failed || !RVP_APPEND(symbolizer->origins, count, &origin) ||
      !RVP_APPEND(profile->locations, profile->location_count, &location))
    return give_up(symbolizer);
  return *slot = profile->location_count - 1;
}

uint32_t rvp_symbolize_code(struct rvp_symbolizer *symbolizer, uint32_t index, uint32_t function) {
  if (index == RVP_NONE) return RVP_NONE;
  if (!symbolizer->latest_locations)
    symbolizer->latest_locations = rvp_indices(symbolizer->tracker->codes.table.count);
  if (!symbolizer->latest_locations) return give_up(symbolizer);
  uint32_t *latest = &symbolizer->latest_locations[index];
  bool is_same = *latest < symbolizer->profile->location_count &&
                 symbolizer->origins[*latest].code == index &&
                 symbolizer->origins[*latest].function == function;
  return is_same ? *latest : (*latest = find_location(symbolizer, index, function));
}

uint32_t rvp_symbolized_location(const struct rvp_symbolizer *symbolizer, uint32_t index,
                                 uint32_t function) {
  if (index == RVP_NONE) return RVP_NONE;
  const struct rvp_code *code = rvp_code_at(&symbolizer->tracker->codes, index);
  return rvp_map_get(&symbolizer->locations, code->pc, rvp_pair(function, code->word));
}

void rvp_symbolizer_forget_codes(struct rvp_symbolizer *symbolizer) {
  free(symbolizer->origins);
  free(symbolizer->latest_locations);
  symbolizer->origins = NULL;
  symbolizer->latest_locations = NULL;
  rvp_map_free(&symbolizer->inlined);
  rvp_map_free(&symbolizer->files);
  rvp_map_free(&symbolizer->lines);
  rvp_map_free(&symbolizer->locations);
}

void rvp_symbolizer_free(struct rvp_symbolizer *symbolizer) {
  rvp_symbolizer_forget_codes(symbolizer);
  rvp_map_free(&symbolizer->functions);
  rvp_map_free(&symbolizer->tasks);
  free(symbolizer->elfs);
}
