/* Coverage for a person to read: each file's ratios, and then what is missing from them. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/coverage_formats.h"
#include "export/table.h"
#include "image/demangle.h"
#include "profile/number.h"

const char *const rvp_coverage_kind_names[RVP_COVERAGE_KINDS] = {"lines", "functions", "branches"};

const char *rvp_path_under(const char *folder, const char *path) {
  size_t length = folder ? strlen(folder) : 0;
  return length && strncmp(path, folder, length) == 0 && path[length] == '/' ? path + length + 1
                                                                             : path;
}

/* Rounded down, so that 100.0% means all. */
static struct rvp_number percent_of(struct rvp_coverage_ratio ratio) {
  return ratio.found ? rvp_format_percent(ratio.hit * 1000 / ratio.found, 1000)
                     : (struct rvp_number){"-"};
}

static enum rvp_coverage_kind known_kinds(const struct rvp_coverage *coverage) {
  return coverage->lacks_branches ? RVP_OF_BRANCHES : RVP_COVERAGE_KINDS;
}

void rvp_print_coverage_totals(const struct rvp_coverage *coverage, FILE *stream) {
  (void)fputs("Coverage of the object code:", stream);
  for (enum rvp_coverage_kind kind = 0; kind < known_kinds(coverage); kind++) {
    struct rvp_coverage_ratio ratio = coverage->ratios[kind];
    (void)fprintf(stream, "%s %s %s (%" PRIu64 "/%" PRIu64 ")", kind ? "," : "",
                  rvp_coverage_kind_names[kind], percent_of(ratio).text, ratio.hit, ratio.found);
  }
  (void)fputc('\n', stream);
}

static bool print_files(const struct rvp_coverage *coverage, const char *here, FILE *stream) {
  struct rvp_text_table table = {0};
  for (enum rvp_coverage_kind kind = 0; kind < known_kinds(coverage); kind++) {
    rvp_text_table_column(&table, RVP_NUMBER_COLUMN, "%s", rvp_coverage_kind_names[kind]);
    rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "share");
  }
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "file");
  for (uint32_t i = 0; i < coverage->file_count; i++) {
    for (enum rvp_coverage_kind kind = 0; kind < known_kinds(coverage); kind++) {
      struct rvp_coverage_ratio ratio = coverage->files[i].ratios[kind];
      rvp_text_table_cell(&table, "%" PRIu64 "/%" PRIu64, ratio.hit, ratio.found);
      rvp_text_table_cell(&table, "%s", percent_of(ratio).text);
    }
    rvp_text_table_cell(&table, "%s", rvp_path_under(here, coverage->files[i].path));
  }
  return rvp_text_table_print(&table, rvp_style_of(stream), stream);
}

static bool print_missed_functions(const struct rvp_coverage_list *functions, FILE *stream) {
  for (uint32_t i = 0; i < functions->count; i++) {
    if (functions->items[i].count) continue;
    char *name = rvp_demangle(functions->items[i].name);
    if (!name) return false;
    (void)fprintf(stream, "  function never run: %s, line %" PRIu32 "\n", name,
                  functions->items[i].line);
    free(name);
  }
  return true;
}

/* A range may span lines that have no code. */
static void print_missed_lines(const struct rvp_coverage_list *lines, FILE *stream) {
  bool has_begun = false;
  for (uint32_t first = 0, last = 0; first < lines->count; first = ++last) {
    if (lines->items[first].count) continue;
    while (last + 1 < lines->count && !lines->items[last + 1].count) last++;
    (void)fprintf(stream, "%s%" PRIu32,
                  has_begun ? ", " : "  lines never run: ", lines->items[first].line);
    if (last > first) (void)fprintf(stream, "-%" PRIu32, lines->items[last].line);
    has_begun = true;
  }
  if (has_begun) (void)fputc('\n', stream);
}

static void print_branches(const struct rvp_coverage_list *branches, unsigned directions,
                           const char *title, FILE *stream) {
  uint32_t latest = 0;
  for (uint32_t i = 0; i < branches->count; i++) {
    const struct rvp_coverage_item *branch = &branches->items[i];
    if (rvp_directions_hit(branch) != directions || branch->line == latest) continue;
    (void)fprintf(stream, "%s%" PRIu32, latest ? ", " : title, branch->line);
    latest = branch->line;
  }
  if (latest) (void)fputc('\n', stream);
}

static bool print_missed(const struct rvp_covered_file *file, const char *here, FILE *stream) {
  bool is_whole = true;
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++)
    is_whole &= file->ratios[kind].hit == file->ratios[kind].found;
  if (is_whole) return true;
  (void)fprintf(stream, "\n%s\n", rvp_path_under(here, file->path));
  if (!print_missed_functions(&file->lists[RVP_OF_FUNCTIONS], stream)) return false;
  print_missed_lines(&file->lists[RVP_OF_LINES], stream);
  print_branches(&file->lists[RVP_OF_BRANCHES], 0, "  branches never reached: ", stream);
  print_branches(&file->lists[RVP_OF_BRANCHES], 1, "  branches that went one way: ", stream);
  return true;
}

bool rvp_write_coverage_table(const struct rvp_coverage *coverage, FILE *stream) {
  char buffer[PATH_MAX], *here = getcwd(buffer, sizeof buffer);
  rvp_print_coverage_totals(coverage, stream);
  (void)fputs("Code that the compiler or the linker removed is not counted.\n\n", stream);
  bool ok = print_files(coverage, here, stream);
  for (uint32_t i = 0; ok && i < coverage->file_count; i++)
    ok = print_missed(&coverage->files[i], here, stream);
  return ok;
}
