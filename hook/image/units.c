#include "image/units.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>

static bool need_scopes(const struct rvp_units *units, struct rvp_unit *unit) {
  if (unit->has_scopes) return true;
  rvp_scopes_free(&unit->scopes);
  unit->has_scopes = rvp_scopes_read(&unit->scopes, &unit->die, units->labels);
  return unit->has_scopes;
}

static bool need_lines(const struct rvp_units *units, struct rvp_unit *unit) {
  if (unit->has_lines) return true;
  rvp_line_table_free(&unit->lines);
  Elf_Data *section = units->line_section;
  Dwarf_Attribute attribute;
  Dwarf_Word offset;
  if (section && section->d_buf &&
      dwarf_formudata(dwarf_attr(&unit->die, DW_AT_stmt_list, &attribute), &offset) == 0) {
    const uint8_t *start = section->d_buf;
    struct rvp_cursor bytes = {start, start + section->d_size};
    rvp_cursor_block(&bytes, offset);
    if (!rvp_line_table_read(&unit->lines, bytes, unit->zero_end)) return false;
  }
  unit->has_lines = true;
  return true;
}

/* Leaves out ranges at address 0, where the linker puts what it discarded. */
static bool add_units(struct rvp_units *units) {
  Dwarf_CU *handle = NULL;
  struct rvp_unit unit = {0};
  errno = 0;
  int status;
  while ((status = dwarf_get_units(units->dwarf, handle, &handle, NULL, NULL, &unit.die, NULL)) ==
         0) {
    if (!unit.die.addr) continue; /* Of an unknown version or kind. */
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit.die, at, &base, &start, &end)) > 0;)
      if (start != 0 && !rvp_ranges_add(&units->ranges, start, end, units->count)) return false;
    if (!RVP_APPEND(units->items, units->count, &unit)) return false;
  }
  return (status > 0 || errno != ENOMEM) && rvp_ranges_flatten(&units->ranges);
}

/* The evidence that a unit's range from address 0 is real code, weakest first. */
enum evidence { DISCARDED, UNOPPOSED, NAMED, NAMED_AND_SIZED };

static enum evidence weigh(const struct rvp_scopes *scopes, uint64_t end) {
  if (scopes->zero_end) return scopes->zero_end == end ? NAMED_AND_SIZED : NAMED;
  return scopes->has_discarded ? DISCARDED : UNOPPOSED;
}

/* Of the ranges that claim address 0, the real one ends before any other unit's code. Of those
 * that do, this takes the one with the best evidence, then the longest. */
static bool add_unit_at_zero(struct rvp_units *units) {
  uint64_t limit = units->ranges.count ? units->ranges.items[0].start : UINT64_MAX;
  struct rvp_range best = {0};
  enum evidence best_evidence = UNOPPOSED;
  for (uint32_t i = 0; i < units->count; i++) {
    struct rvp_unit *unit = &units->items[i];
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit->die, at, &base, &start, &end)) > 0;) {
      if (start != 0 || end == 0 || end > limit) continue;
      if (!need_scopes(units, unit)) return false;
      enum evidence evidence = weigh(&unit->scopes, end);
      if (evidence < best_evidence || (evidence == best_evidence && end <= best.end)) continue;
      best = (struct rvp_range){0, end, i};
      best_evidence = evidence;
    }
  }
  if (!best.end) return true;
  units->items[best.owner].zero_end = best.end;
  return rvp_ranges_add(&units->ranges, 0, best.end, best.owner) &&
         rvp_ranges_flatten(&units->ranges);
}

bool rvp_units_index(struct rvp_units *units, Elf *elf, const struct rvp_elf_code *code,
                     const struct rvp_elf_labels *labels, Dwarf_OOM on_no_memory) {
  if (units->is_indexed) return true;
  rvp_units_free(units);
  units->labels = labels;
  errno = 0;
  units->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
  if (units->dwarf) {
    dwarf_new_oom_handler(units->dwarf, on_no_memory);
    /* libdw has decompressed the section by now, if that was needed. */
    units->line_section = elf_getdata(rvp_elf_debug_section(elf, "line"), NULL);
    units->is_indexed =
        add_units(units) && (!rvp_elf_code_holds(code, 0) || add_unit_at_zero(units));
  } else {
    units->is_indexed = errno != ENOMEM;
  }
  return units->is_indexed;
}

void rvp_units_free(struct rvp_units *units) {
  for (uint32_t i = 0; i < units->count; i++) {
    rvp_scopes_free(&units->items[i].scopes);
    rvp_line_table_free(&units->items[i].lines);
  }
  free(units->items);
  free(units->ranges.items);
  dwarf_end(units->dwarf);
  *units = (struct rvp_units){0};
}

bool rvp_units_read(const struct rvp_units *units, struct rvp_unit *unit) {
  return need_scopes(units, unit) && need_lines(units, unit);
}

bool rvp_units_find(struct rvp_units *units, uint64_t address, struct rvp_unit **unit) {
  uint32_t index = rvp_ranges_find(&units->ranges, address);
  *unit = index == RVP_NONE ? NULL : &units->items[index];
  return !*unit || rvp_units_read(units, *unit);
}
