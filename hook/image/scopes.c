#include "image/scopes.h"

#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

const char *rvp_scope_symbol(Dwarf_Die *die) {
  static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
  for (size_t i = 0; i < RVP_LENGTH(names); i++) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, names[i], &attribute));
    if (name) return name;
  }
  return "";
}

/* GCC gives a static C++ function no linkage name, so its plain name is sought in the symbol. */
static bool is_named_at_zero(Dwarf_Die *die, const struct rvp_elf_labels *labels) {
  const char *name = rvp_scope_symbol(die);
  size_t length = strlen(name);
  for (uint32_t i = 0; length && i < labels->count && labels->items[i].address == 0; i++) {
    const char *symbol = labels->items[i].name;
    if (strncmp(symbol, name, length) == 0 && (!symbol[length] || symbol[length] == '.'))
      return true;
    if (strncmp(symbol, "_Z", 2) == 0 && *name != '_' && strstr(symbol, name)) return true;
  }
  return false;
}

/* Whether a function has code in the linked program. */
static bool is_linked(struct rvp_scopes *scopes, Dwarf_Die *die,
                      const struct rvp_elf_labels *labels) {
  Dwarf_Addr base, start, end;
  if (dwarf_ranges(die, 0, &base, &start, &end) <= 0) return false;
  if (start != 0) return true;
  bool is_real = end != 0 && is_named_at_zero(die, labels);
  if (is_real)
    scopes->zero_end = end;
  else
    scopes->has_discarded = true;
  return is_real;
}

/* Adjacent ranges are joined, so that the ranges of what is inlined nest inside them. */
static bool add_scope(struct rvp_scopes *scopes, struct rvp_scope *scope) {
  struct rvp_range joined = {0};
  Dwarf_Addr base, start, end;
  for (ptrdiff_t at = 0; (at = dwarf_ranges(&scope->die, at, &base, &start, &end)) > 0;) {
    if (start >= end) continue;
    if (start != joined.end) {
      if (!rvp_ranges_add(&scopes->ranges, joined.start, joined.end, scopes->count)) return false;
      joined.start = start;
    }
    joined.end = end;
  }
  return rvp_ranges_add(&scopes->ranges, joined.start, joined.end, scopes->count) &&
         RVP_APPEND(scopes->items, scopes->count, scope);
}

/* Adds the entry if it is a scope, and sets `*inner` to the scope that its children lie in. */
static bool visit(struct rvp_scopes *scopes, struct rvp_scope entry,
                  const struct rvp_elf_labels *labels, uint32_t *inner) {
  int tag = dwarf_tag(&entry.die);
  if (tag == DW_TAG_subprogram) entry.parent = RVP_NONE;
  bool is_scope = tag == DW_TAG_subprogram
                      ? is_linked(scopes, &entry.die, labels)
                      : tag == DW_TAG_inlined_subroutine && entry.parent != RVP_NONE;
  *inner = is_scope ? scopes->count : entry.parent;
  return !is_scope || add_scope(scopes, &entry);
}

/* Every entry is visited: functions may lie in namespaces, in classes and in other functions. */
bool rvp_scopes_read(struct rvp_scopes *scopes, Dwarf_Die *unit,
                     const struct rvp_elf_labels *labels) {
  struct rvp_scope entry = {*unit, RVP_NONE}, child;
  for (;;) {
    if (!visit(scopes, entry, labels, &child.parent)) return false;
    Dwarf_Off visited = dwarf_dieoffset(&entry.die);
    if (dwarf_child(&entry.die, &child.die) == 0) {
      if (!RVP_APPEND(scopes->path, scopes->depth, &entry)) return false;
      entry = child;
      continue;
    }
    while (scopes->depth && dwarf_siblingof(&entry.die, &entry.die) != 0)
      entry = scopes->path[--scopes->depth];
    /* A damaged sibling reference could lead back to what was visited. */
    if (!scopes->depth || dwarf_dieoffset(&entry.die) <= visited)
      return rvp_ranges_flatten(&scopes->ranges);
  }
}

void rvp_scopes_free(struct rvp_scopes *scopes) {
  free(scopes->items);
  free(scopes->ranges.items);
  free(scopes->path);
  *scopes = (struct rvp_scopes){0};
}
