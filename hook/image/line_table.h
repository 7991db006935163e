/* The source lines of one compilation unit.
 *
 * libdw sorts the rows of all of a unit's sequences together. The linker leaves those of discarded
 * functions at address 0, where they would mix with the rows of firmware that really lies there. So
 * the line program is run here, a sequence at a time; libdw still reads the file names. */
#pragma once
#include "image/cursor.h"
#include "image/ranges.h"

struct rvp_line_row {
  uint64_t address;
  uint32_t file; /* A DWARF file number. */
  uint32_t line, discriminator;
  /* A statement of that line begins here. Optimised code has several at one address, and all but
   * the last own no instruction. */
  bool is_statement;
};

/* Zeroed, it is empty. */
struct rvp_line_table {
  struct rvp_line_row *rows; /* In the program's order, without those of discarded code. */
  uint32_t count;
  struct rvp_ranges ranges; /* Their owners are rows. */
};

/* Runs the DWARF 2 to 5 line program that `bytes` starts with. Of the sequences at address 0, only
 * one that ends at `zero_end` is kept. Damage ends the reading. False without memory; free the
 * table even then. */
bool rvp_line_table_read(struct rvp_line_table *table, struct rvp_cursor bytes, uint64_t zero_end);
void rvp_line_table_free(struct rvp_line_table *table);

/* The row of an address, or NULL. */
const struct rvp_line_row *rvp_line_table_find(const struct rvp_line_table *table,
                                               uint64_t address);
