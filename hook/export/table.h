/* A table of text for a terminal. Add its columns, then its cells row by row, then print it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

struct rvp_style {
  unsigned width; /* Of the terminal, or 0 for no limit. */
  bool colour;
};

#define RVP_BOLD "\033[1m"
#define RVP_BOLD_RED "\033[1;31m"
#define RVP_PLAIN "\033[0m"

struct rvp_style rvp_style_of(FILE *stream);

/* Where a table is too wide, its text is cut to a readable length, then optional columns go from
 * the right, and then its text is cut further. A number is never cut. */
enum rvp_column_role { RVP_NUMBER_COLUMN, RVP_OPTIONAL_COLUMN, RVP_TEXT_COLUMN };

/* Zeroed, it is empty. */
struct rvp_text_table {
  struct rvp_text_table_column *columns;
  char **cells; /* The headings first. */
  uint32_t column_count, cell_count;
  bool out_of_memory;
};

void rvp_text_table_column(struct rvp_text_table *table, enum rvp_column_role role,
                           const char *format, ...) __attribute__((format(printf, 3, 4)));
void rvp_text_table_cell(struct rvp_text_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Also frees the table. False, with nothing printed, if memory ran out at any step. */
bool rvp_text_table_print(struct rvp_text_table *table, struct rvp_style style, FILE *stream);
