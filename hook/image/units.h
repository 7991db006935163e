/* The compilation units of one ELF, indexed by address and read when first needed.
 * libdw's handler for lack of memory may leave any of these functions by longjmp. As after any
 * other failure, they can then be called again. */
#pragma once
#include "image/code.h"
#include "image/line_table.h"
#include "image/scopes.h"

struct rvp_unit {
  Dwarf_Die die;
  bool has_scopes, has_lines;
  struct rvp_scopes scopes;
  struct rvp_line_table lines;
  uint64_t zero_end;   /* The end of its code at address 0, if it is the unit that lies there. */
  uint32_t first_copy; /* The number that a listing gave its first scope. */
};

/* Zeroed, it is not yet indexed. */
struct rvp_units {
  bool is_indexed;
  Dwarf *dwarf;           /* NULL if the ELF has none. */
  Elf_Data *line_section; /* Or NULL. */
  struct rvp_unit *items;
  uint32_t count;
  struct rvp_ranges ranges; /* Their owners are units. */
  const struct rvp_elf_labels *labels;
};

/* Reads only each unit's address ranges, since clang writes no .debug_aranges. `labels` must
 * outlive any use of the units. False without memory. */
bool rvp_units_index(struct rvp_units *units, Elf *elf, const struct rvp_elf_code *code,
                     const struct rvp_elf_labels *labels, Dwarf_OOM on_no_memory);
void rvp_units_free(struct rvp_units *units);

/* Reads a unit's scopes and lines, unless it has them. False without memory. */
bool rvp_units_read(const struct rvp_units *units, struct rvp_unit *unit);

/* Sets `*unit` to the one with this linked address, or to NULL. False without memory. */
bool rvp_units_find(struct rvp_units *units, uint64_t address, struct rvp_unit **unit);
