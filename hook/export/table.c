#include "export/table.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "support/array.h"
#include "support/terminal.h"

enum { GAP = 2, READABLE_WIDTH = 24, LEAST_WIDTH = 8 };
static const char ellipsis[] = "...";

struct rvp_text_table_column {
  enum rvp_column_role role;
  size_t width, full_width;
  bool hidden;
};

struct rvp_style rvp_style_of(FILE *stream) {
  return (struct rvp_style){rvp_terminal_size(stream).columns, rvp_terminal_has_colour(stream)};
}

__attribute__((format(printf, 2, 0))) static void add_cell(struct rvp_text_table *table,
                                                           const char *format, va_list arguments) {
  char *cell;
  if (vasprintf(&cell, format, arguments) < 0) cell = NULL;
  if (cell && RVP_APPEND(table->cells, table->cell_count, &cell)) return;
  free(cell);
  table->out_of_memory = true;
}

void rvp_text_table_column(struct rvp_text_table *table, enum rvp_column_role role,
                           const char *format, ...) {
  struct rvp_text_table_column column = {.role = role};
  if (!RVP_APPEND(table->columns, table->column_count, &column)) table->out_of_memory = true;
  va_list arguments;
  va_start(arguments, format);
  add_cell(table, format, arguments);
  va_end(arguments);
}

void rvp_text_table_cell(struct rvp_text_table *table, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  add_cell(table, format, arguments);
  va_end(arguments);
}

static bool starts_character(char byte) { return ((unsigned char)byte & 0xc0) != 0x80; }

static size_t text_width(const char *text) {
  size_t width = 0;
  for (; *text; text++) width += starts_character(*text);
  return width;
}

static size_t excess_width(const struct rvp_text_table *table, size_t limit) {
  size_t width = 0;
  for (uint32_t i = 0; i < table->column_count; i++)
    if (!table->columns[i].hidden) width += table->columns[i].width + GAP;
  return width > limit + GAP ? width - limit - GAP : 0;
}

static void cut_text_columns(struct rvp_text_table *table, size_t limit, size_t least) {
  for (uint32_t i = table->column_count; i-- > 0;) {
    struct rvp_text_table_column *column = &table->columns[i];
    if (column->role != RVP_TEXT_COLUMN || column->width <= least) continue;
    size_t excess = excess_width(table, limit);
    column->width = column->width - least > excess ? column->width - excess : least;
  }
}

static void choose_widths(struct rvp_text_table *table, size_t limit) {
  for (uint32_t i = 0; i < table->cell_count; i++) {
    struct rvp_text_table_column *column = &table->columns[i % table->column_count];
    size_t width = text_width(table->cells[i]);
    if (width > column->width) column->width = column->full_width = width;
  }
  if (!limit) return;
  cut_text_columns(table, limit, READABLE_WIDTH);
  for (uint32_t i = table->column_count; i-- > 0 && excess_width(table, limit);)
    table->columns[i].hidden = table->columns[i].role == RVP_OPTIONAL_COLUMN;
  for (uint32_t i = 0; i < table->column_count; i++)
    table->columns[i].width = table->columns[i].full_width;
  cut_text_columns(table, limit, READABLE_WIDTH);
  cut_text_columns(table, limit, LEAST_WIDTH);
}

static void print_cut(const char *text, size_t width, FILE *stream) {
  size_t length = 0;
  for (size_t kept = strlen(ellipsis); kept < width;) kept += starts_character(text[++length]);
  (void)fprintf(stream, "%.*s%s", (int)length, text, ellipsis);
}

static void print_row(const struct rvp_text_table *table, char *const *cells, FILE *stream) {
  size_t spaces = 0; /* Held back, so that no line ends in them. */
  for (uint32_t i = 0; i < table->column_count; i++) {
    const struct rvp_text_table_column *column = &table->columns[i];
    if (column->hidden) continue;
    size_t width = text_width(cells[i]);
    size_t padding = width < column->width ? column->width - width : 0;
    if (column->role != RVP_TEXT_COLUMN) spaces += padding;
    if (width) {
      (void)fprintf(stream, "%*s", (int)spaces, "");
      spaces = 0;
    }
    if (width > column->width)
      print_cut(cells[i], column->width, stream);
    else
      (void)fputs(cells[i], stream);
    spaces += GAP + (column->role == RVP_TEXT_COLUMN ? padding : 0);
  }
}

bool rvp_text_table_print(struct rvp_text_table *table, struct rvp_style style, FILE *stream) {
  bool ok = !table->out_of_memory;
  if (ok && table->column_count) {
    choose_widths(table, style.width);
    for (uint32_t i = 0; i + table->column_count <= table->cell_count; i += table->column_count) {
      bool bold = style.colour && i == 0;
      if (bold) (void)fputs(RVP_BOLD, stream);
      print_row(table, &table->cells[i], stream);
      (void)fputs(bold ? RVP_PLAIN "\n" : "\n", stream);
    }
  }
  for (uint32_t i = 0; i < table->cell_count; i++) free(table->cells[i]);
  free(table->cells);
  free(table->columns);
  *table = (struct rvp_text_table){0};
  return ok;
}
