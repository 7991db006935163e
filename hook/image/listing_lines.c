/* Looking up each instruction's line, as a profile does, would credit a line that never ran with an
 * instruction that was hoisted out of it. So the statements come from a walk of the line tables. */
#include "image/listing_lines.h"

#include <dwarf.h>
#include <string.h>

#include "image/layout.h"
#include "image/listing.h"

static uint32_t number_of(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number;
  return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? (uint32_t)number : 0;
}

static bool follow(Dwarf_Die *die, unsigned name) {
  Dwarf_Attribute attribute;
  return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), die);
}

/* GCC gives a lambda's function no position, but the class that `this` points to has one. */
static Dwarf_Die declaration_of(Dwarf_Die *function) {
  Dwarf_Die die = *function;
  bool has_class = !dwarf_hasattr_integrate(function, DW_AT_decl_line) &&
                   follow(&die, DW_AT_object_pointer) && follow(&die, DW_AT_type) &&
                   dwarf_peel_type(&die, &die) == 0 && follow(&die, DW_AT_type) &&
                   dwarf_peel_type(&die, &die) == 0;
  return has_class ? die : *function;
}

static bool add_copies(struct rvp_listing *listing, struct rvp_module *module,
                       struct rvp_unit *unit) {
  enum { GNU_DISCRIMINATOR = 0x2136 };
  for (uint32_t i = 0; i < unit->scopes.count; i++) {
    struct rvp_scope *scope = &unit->scopes.items[i];
    Dwarf_Die *die = &scope->die, declaration = declaration_of(die);
    struct rvp_copy copy = {.name = dwarf_diename(die),
                            .symbol = rvp_scope_symbol(die),
                            .parent = scope->parent == RVP_NONE ? RVP_NONE
                                                                : unit->first_copy + scope->parent,
                            .call_line = number_of(die, DW_AT_call_line),
                            .call_discriminator = number_of(die, GNU_DISCRIMINATOR)};
    if (!copy.name) copy.name = copy.symbol;
    if (!rvp_source_position(&module->paths, &declaration, DW_AT_decl_file, DW_AT_decl_line,
                             &copy.file, &copy.line) ||
        !RVP_APPEND(listing->copies, listing->copy_count, &copy))
      return false;
  }
  return true;
}

static bool place_instruction(struct rvp_listed_instruction *listed, struct rvp_module *module,
                              struct rvp_unit *unit) {
  uint32_t scope = rvp_ranges_find(&unit->scopes.ranges, listed->address);
  listed->copy = scope == RVP_NONE ? RVP_NONE : unit->first_copy + scope;
  const struct rvp_line_row *row = rvp_line_table_find(&unit->lines, listed->address);
  if (!row) return true;
  listed->line = row->line;
  listed->discriminator = row->discriminator;
  listed->file = rvp_source_path(&module->paths, unit->die.cu, row->file);
  return listed->file != NULL;
}

static bool may_hold(const struct rvp_copy *copy, const struct rvp_statement *statement) {
  return copy->line && copy->line <= statement->line && strcmp(copy->file, statement->file) == 0;
}

/* A caller's statement may begin at the first instruction of what it inlines. So of the copies
 * around it, this takes the one whose declaration comes last before its line. */
static uint32_t copy_of(const struct rvp_listing *listing, const struct rvp_statement *statement) {
  uint32_t innermost = listing->instructions[statement->instruction].copy, best = RVP_NONE;
  const struct rvp_copy *copies = listing->copies;
  for (uint32_t i = innermost; i != RVP_NONE; i = copies[i].parent)
    if (may_hold(&copies[i], statement) && (best == RVP_NONE || copies[i].line > copies[best].line))
      best = i;
  return best != RVP_NONE ? best : rvp_outermost_copy(listing, innermost);
}

/* A function's last statements may own no instruction, and then stand at the next one's entry.
 * Those from `first` on share an instruction. This drops what precedes that function's opening. */
static void drop_leftovers(struct rvp_listing *listing, uint32_t first) {
  struct rvp_statement *statements = listing->statements;
  const struct rvp_listed_instruction *listed =
      &listing->instructions[statements[first].instruction];
  uint32_t own = rvp_outermost_copy(listing, listed->copy), opening = RVP_NONE;
  if (own == RVP_NONE || (listed != listing->instructions && listed[-1].symbol == listed->symbol))
    return;
  for (uint32_t i = first; i < listing->statement_count; i++)
    if (may_hold(&listing->copies[own], &statements[i]) &&
        (opening == RVP_NONE || statements[i].line < statements[opening].line))
      opening = i;
  if (opening == RVP_NONE) return;
  memmove(&statements[first], &statements[opening],
          (listing->statement_count - opening) * sizeof *statements);
  listing->statement_count -= opening - first;
}

static bool add_statements(struct rvp_listing *listing, struct rvp_module *module,
                           struct rvp_unit *unit) {
  const struct rvp_line_table *table = &unit->lines;
  for (uint32_t i = 0; i < table->count;) {
    uint64_t address = table->rows[i].address;
    uint32_t first = listing->statement_count, instruction = rvp_listing_find(listing, address);
    for (; i < table->count && table->rows[i].address == address; i++) {
      const struct rvp_line_row *row = &table->rows[i];
      if (!row->is_statement || !row->line || instruction == RVP_NONE) continue;
      struct rvp_statement statement = {instruction, RVP_NONE, row->line,
                                        rvp_source_path(&module->paths, unit->die.cu, row->file)};
      if (!statement.file) return false;
      statement.copy = copy_of(listing, &statement);
      if (*statement.file && !RVP_APPEND(listing->statements, listing->statement_count, &statement))
        return false;
    }
    if (listing->statement_count > first) drop_leftovers(listing, first);
  }
  return true;
}

bool rvp_listing_add_lines(struct rvp_module *module, void *context) {
  struct rvp_listing *listing = context;
  struct rvp_units *units = &module->units;
  for (uint32_t i = 0; i < units->count; i++) {
    struct rvp_unit *unit = &units->items[i];
    unit->first_copy = listing->copy_count;
    if (!rvp_units_read(units, unit) || !add_copies(listing, module, unit)) return false;
  }
  for (uint32_t i = 0; i < listing->instruction_count; i++) {
    struct rvp_listed_instruction *listed = &listing->instructions[i];
    struct rvp_unit *unit;
    if (!rvp_units_find(units, listed->address, &unit) ||
        (unit && !place_instruction(listed, module, unit)))
      return false;
  }
  for (uint32_t i = 0; i < units->count; i++)
    if (!add_statements(listing, module, &units->items[i])) return false;
  return true;
}
