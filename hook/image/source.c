#include "image/source.h"

#include <dwarf.h>
#include <setjmp.h>
#include <string.h>

#include "image/layout.h"
#include "image/origin.h"

/* libdw exits when memory runs out, unless a handler leaves by longjmp. The handler is given no
 * argument, so this is how it finds the call in progress. */
static _Thread_local jmp_buf escape;

__attribute__((noreturn)) static void escape_from_libdw(void) { longjmp(escape, 1); }

/* What DWARF has at one linked address. */
struct lookup {
  struct rvp_module *module;
  uint64_t address;
  struct rvp_unit *unit; /* NULL if there is none. */
  uint32_t scope;        /* The innermost, or RVP_NONE. */
};

static bool index_units(struct rvp_module *module) {
  if (module->units.is_indexed) return true;
  Elf *elf = rvp_elf_has_dwarf(module->debug_file.elf) ? module->debug_file.elf : module->file.elf;
  if (!rvp_zstd_sections_unpack(&module->unpacked, elf)) return false;
  module->gaps.is_damaged = module->unpacked.is_damaged;
  return rvp_units_index(&module->units, elf, &module->code, &module->functions.labels,
                         escape_from_libdw);
}

static bool look_up(struct lookup *at) {
  struct rvp_module *module = at->module;
  if (!index_units(module) || !rvp_units_find(&module->units, at->address, &at->unit)) return false;
  at->scope = at->unit ? rvp_ranges_find(&at->unit->scopes.ranges, at->address) : RVP_NONE;
  return true;
}

/* The position that the line table gives. This and the next are false without memory. */
static bool read_line(const struct lookup *at, const char **file, uint32_t *line) {
  const struct rvp_line_row *row =
      at->unit ? rvp_line_table_find(&at->unit->lines, at->address) : NULL;
  *file = row ? rvp_source_path(&at->module->paths, at->unit->die.cu, row->file) : "";
  *line = row ? row->line : 0;
  return *file != NULL;
}

static bool read_declared_position(const struct lookup *at, Dwarf_Die *die,
                                   struct rvp_declaration *declaration) {
  return rvp_source_position(&at->module->paths, die, DW_AT_decl_file, DW_AT_decl_line,
                             &declaration->file, &declaration->line);
}

static bool declare_function(struct rvp_image *image, uint32_t symbol,
                             struct rvp_declaration *declaration) {
  const struct rvp_elf_function *function = rvp_image_function(image, symbol);
  struct lookup at = {.module = &image->modules[function->symbol.file],
                      .address = function->symbol.address};
  if (!look_up(&at)) return false;
  *declaration = (struct rvp_declaration){.symbol = function->symbol.name,
                                          .aliases = function->aliases,
                                          .alias_count = function->alias_count,
                                          .file = ""};
  if (at.scope != RVP_NONE && !function->symbol.is_inner) {
    struct rvp_scope *scopes = at.unit->scopes.items, *scope = &scopes[at.scope];
    while (scope->parent != RVP_NONE) scope = &scopes[scope->parent];
    if (!read_declared_position(&at, &scope->die, declaration)) return false;
  }
  /* Assembly and inner labels have lines but no declarations. */
  if (!*declaration->file && !read_line(&at, &declaration->file, &declaration->line)) return false;
  const struct rvp_elf_functions *functions = &at.module->functions;
  uint32_t label = rvp_ranges_find(&functions->ranges, at.address);
  at.module->gaps.has_guessed_size |=
      at.module->gaps.is_stripped && label != RVP_NONE && !functions->labels.items[label].is_sized;
  at.module->gaps.is_split |= at.unit && (dwarf_hasattr(&at.unit->die, DW_AT_dwo_name) ||
                                          dwarf_hasattr(&at.unit->die, DW_AT_GNU_dwo_name));
  declaration->origin = rvp_origin_of(declaration->symbol, declaration->file);
  /* Without a path, `write` shows its origin only by being `__libc_write` too. */
  for (uint32_t i = 0; i < function->alias_count && declaration->origin == RVP_ORIGIN_USER; i++)
    if (strstr(function->aliases[i], declaration->symbol))
      declaration->origin = rvp_origin_of(function->aliases[i], declaration->file);
  if (!*declaration->file) declaration->file = function->file_name;
  return true;
}

/* Appends the frames at an address to the image's, innermost first. */
static bool collect_frames(struct rvp_image *image, uint64_t pc) {
  struct rvp_source_frame frame = {.file = ""};
  const struct rvp_mapping *mapping = rvp_image_mapping(image, pc);
  struct lookup at = {.scope = RVP_NONE};
  if (mapping) {
    at.module = &image->modules[mapping->module];
    at.address = rvp_linked_address(mapping, pc);
    if (!look_up(&at) || !read_line(&at, &frame.file, &frame.line)) return false;
  }
  while (at.scope != RVP_NONE) {
    struct rvp_scope *scope = &at.unit->scopes.items[at.scope];
    if (scope->parent == RVP_NONE) break;
    frame.inlined.symbol = rvp_scope_symbol(&scope->die);
    if (!read_declared_position(&at, &scope->die, &frame.inlined)) return false;
    /* A call whose name was lost to damage stays part of its caller. */
    if (*frame.inlined.symbol && !RVP_APPEND(image->frames, image->frame_count, &frame))
      return false;
    frame = (struct rvp_source_frame){0};
    if (!rvp_source_position(&at.module->paths, &scope->die, DW_AT_call_file, DW_AT_call_line,
                             &frame.file, &frame.line))
      return false;
    at.scope = scope->parent;
  }
  return RVP_APPEND(image->frames, image->frame_count, &frame);
}

static void reverse(struct rvp_source_frame *frames, uint32_t count) {
  for (uint32_t i = 0; i < count / 2; i++) {
    struct rvp_source_frame moved = frames[i];
    frames[i] = frames[count - 1 - i];
    frames[count - 1 - i] = moved;
  }
}

void rvp_source_forget(struct rvp_image *image) {
  for (uint32_t i = 0; i < rvp_image_file_count(image); i++) {
    rvp_units_free(&image->modules[i].units);
    rvp_source_paths_free(&image->modules[i].paths);
    image->modules[i].paths = (struct rvp_source_paths){0};
  }
}

/* libdw remembers what it could not read for lack of memory as missing, so the next lookup must
 * start afresh. */
static bool give_up(struct rvp_image *image) {
  rvp_source_forget(image);
  return false;
}

bool rvp_source_declaration(struct rvp_image *image, uint32_t symbol,
                            struct rvp_declaration *declaration) {
  if (setjmp(escape)) return give_up(image);
  return declare_function(image, symbol, declaration) || give_up(image);
}

struct rvp_source_gaps rvp_source_gaps(const struct rvp_image *image, uint32_t file) {
  return image->modules[file].gaps;
}

bool rvp_source_frames(struct rvp_image *image, uint64_t pc, const struct rvp_source_frame **frames,
                       uint32_t *count) {
  image->frame_count = 0;
  if (setjmp(escape)) return give_up(image);
  if (!collect_frames(image, pc)) return give_up(image);
  reverse(image->frames, image->frame_count);
  *frames = image->frames;
  *count = image->frame_count;
  return true;
}

bool rvp_source_with_units(struct rvp_image *image, uint32_t file, rvp_units_reader *read,
                           void *context) {
  if (setjmp(escape)) return give_up(image);
  struct rvp_module *module = &image->modules[file];
  return (index_units(module) && read(module, context)) || give_up(image);
}
