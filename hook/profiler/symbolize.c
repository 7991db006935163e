#include "profiler/symbolize.h"

#include <stdlib.h>

#include "image/demangle.h"
#include "image/source.h"
#include "profiler/names.h"
#include "track/code.h"

static uint32_t give_up(struct rvp_symbolizer *symbolizer) {
  symbolizer->failed = true;
  return RVP_NONE;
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
  if (function < tracker->symbol_count) {
    const struct rvp_symbol *symbol = rvp_image_symbol(symbolizer->image, function);
    if (!rvp_source_declaration(symbolizer->image, function, &declaration))
      return give_up(symbolizer);
    declaration.symbol = symbol->name;
    added = (struct rvp_function){
        .elf = symbol->file, .address = symbol->address, .size = symbol->size};
  } else if (function < rvp_bracketed(tracker, RVP_UNKNOWN_FRAME)) {
    added.kind = RVP_PSEUDO;
    if (function != rvp_bracketed(tracker, RVP_TRUNCATED_FRAME)) added.category = RVP_TRAP_HANDLER;
  } else if (function > rvp_bracketed(tracker, RVP_UNKNOWN_FRAME)) {
    added.address = rvp_unnamed_address(tracker, function);
    added.elf = rvp_image_place(symbolizer->image, added.address).file;
  }
  return *slot =
             add_function(symbolizer, added, rvp_function_name(tracker, function), &declaration);
}

static uint32_t inlined_function(struct rvp_symbolizer *symbolizer,
                                 const struct rvp_declaration *declaration, uint32_t elf) {
  const char *symbol = rvp_profile_text(symbolizer->profile, declaration->symbol);
  const char *file = rvp_profile_text(symbolizer->profile, declaration->file);
  uint32_t *slot = rvp_map_slot(&symbolizer->inlined, (uintptr_t)symbol, (uintptr_t)file);
  if (!symbol || !file || !slot) return give_up(symbolizer);
  if (*slot == RVP_NONE)
    *slot = add_function(symbolizer, (struct rvp_function){.kind = RVP_INLINED, .elf = elf},
                         rvp_demangle(declaration->symbol), declaration);
  return *slot;
}

/* The image's strings stay put, and one file is asked for many times running. */
static const char *file_text(struct rvp_symbolizer *symbolizer, const char *file) {
  if (file != symbolizer->latest_file) {
    symbolizer->latest_file = file;
    symbolizer->latest_file_text = rvp_profile_text(symbolizer->profile, file);
  }
  return symbolizer->latest_file_text;
}

static uint32_t find_line(struct rvp_symbolizer *symbolizer, struct rvp_line line) {
  struct rvp_profile *profile = symbolizer->profile;
  line.file = file_text(symbolizer, line.file);
  if (!line.file || line.function == RVP_NONE) return give_up(symbolizer);
  /* Lines that differ only in their file take the following keys. */
  for (uint32_t attempt = 0;; attempt++) {
    uint32_t *slot = rvp_map_slot(&symbolizer->lines, rvp_pair(line.function, line.outer),
                                  rvp_pair(line.number, attempt));
    if (!slot) return give_up(symbolizer);
    if (*slot == RVP_NONE) {
      if (!RVP_APPEND(profile->lines, profile->line_count, &line)) return give_up(symbolizer);
      *slot = profile->line_count - 1;
    }
    if (profile->lines[*slot].file == line.file) return *slot;
  }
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

uint32_t rvp_symbolize_code(struct rvp_symbolizer *symbolizer, uint32_t index, uint32_t function) {
  if (index == RVP_NONE) return RVP_NONE;
  const struct rvp_code *code = rvp_code_at(symbolizer->tracker, index);
  if (!rvp_code_is_in(symbolizer->tracker, code, function)) return RVP_NONE;
  uint32_t *slot = rvp_map_slot(&symbolizer->locations, code->pc, rvp_pair(function, code->word));
  if (!slot) return give_up(symbolizer);
  if (*slot != RVP_NONE) return *slot;

  struct rvp_profile *profile = symbolizer->profile;
  uint32_t owner = rvp_symbolize_function(symbolizer, function);
  if (owner == RVP_NONE) return RVP_NONE;
  struct rvp_location location = {code->pc, code->word, innermost_line(symbolizer, code->pc, owner),
                                  code->instruction.class};
  if (symbolizer->failed || !RVP_APPEND(profile->locations, profile->location_count, &location))
    return give_up(symbolizer);
  return *slot = profile->location_count - 1;
}

void rvp_symbolizer_forget_codes(struct rvp_symbolizer *symbolizer) {
  rvp_map_free(&symbolizer->inlined);
  rvp_map_free(&symbolizer->lines);
  rvp_map_free(&symbolizer->locations);
}

void rvp_symbolizer_free(struct rvp_symbolizer *symbolizer) {
  rvp_symbolizer_forget_codes(symbolizer);
  rvp_map_free(&symbolizer->functions);
}
