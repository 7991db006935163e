#include "cli/diff_report.h"

#include <inttypes.h>
#include <string.h>

#include "profile/catalog.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "profile/number.h"

static const char *const section_titles[] = {[RVP_CHANGED] = "Changed functions",
                                             [RVP_APPEARED] = "New functions",
                                             [RVP_VANISHED] = "Vanished functions"};

/* Both formats have the same rows: the figures as text, and what they are of. */
struct column {
  const char *heading;
  enum rvp_column_role role;
};

static const struct column total_columns[] = {{"Old", RVP_NUMBER_COLUMN},
                                              {"New", RVP_NUMBER_COLUMN},
                                              {"Change", RVP_NUMBER_COLUMN},
                                              {"%", RVP_NUMBER_COLUMN}};

static const struct column function_columns[] = {
    {"Self change", RVP_NUMBER_COLUMN},    {"%", RVP_NUMBER_COLUMN},
    {"Old self", RVP_OPTIONAL_COLUMN},     {"New self", RVP_OPTIONAL_COLUMN},
    {"Total change", RVP_OPTIONAL_COLUMN}, {"Old calls", RVP_NUMBER_COLUMN},
    {"New calls", RVP_NUMBER_COLUMN}};

/* Then a function's row ends in the cause that did most for its change. */
static bool has_main_causes(const struct rvp_comparison *comparison) {
  return rvp_compares_causes(comparison) && comparison->metrics[RVP_NEW] == RVP_CYCLES;
}

struct row {
  struct rvp_number figures[RVP_LENGTH(function_columns)];
  const char *name, *file;
  struct rvp_number cause; /* Or "". */
};

static struct rvp_number count(uint64_t value) {
  struct rvp_number number;
  (void)snprintf(number.text, sizeof number.text, "%" PRIu64, value);
  return number;
}

static struct rvp_number change(uint64_t old, uint64_t new) {
  struct rvp_number number;
  (void)snprintf(number.text, sizeof number.text, "%s%" PRIu64,
                 new > old   ? "+"
                 : new < old ? "-"
                             : "",
                 rvp_distance(old, new));
  return number;
}

static struct rvp_number percent(double old, double new) {
  struct rvp_number number = {"-"};
  if (old > 0)
    (void)snprintf(number.text, sizeof number.text, new == old ? "%.1f%%" : "%+.1f%%",
                   (new - old) / old * 100);
  return number;
}

/* The cause whose cycles moved furthest the way that the function's did. */
static struct rvp_number main_cause(const struct rvp_change *changed) {
  const uint64_t *old = changed->by_cause[RVP_OLD]->cycles,
                 *new = changed->by_cause[RVP_NEW]->cycles;
  bool has_grown = changed->figures[RVP_NEW].self >= changed->figures[RVP_OLD].self;
  struct rvp_number text = {"-"};
  uint64_t furthest = 0;
  for (unsigned cause = 0; cause < RVP_CYCLE_CAUSES; cause++) {
    uint64_t distance = rvp_distance(old[cause], new[cause]);
    if ((new[cause] > old[cause]) != has_grown || distance <= furthest) continue;
    furthest = distance;
    (void)snprintf(text.text, sizeof text.text, "%.8s %.21s", rvp_cycle_cause_names[cause],
                   change(old[cause], new[cause]).text);
  }
  return text;
}

static struct row function_row(const struct rvp_comparison *comparison,
                               const struct rvp_change *changed) {
  const struct rvp_figures *old = &changed->figures[RVP_OLD], *new = &changed->figures[RVP_NEW];
  return (struct row){{change(old->self, new->self), percent((double)old->self, (double)new->self),
                       count(old->self), count(new->self), change(old->total, new->total),
                       count(old->calls), count(new->calls)},
                      rvp_shown_name(changed->function),
                      rvp_path_tail(changed->function->file, 2),
                      has_main_causes(comparison) ? main_cause(changed) : (struct rvp_number){""}};
}

static struct row ipc_row(const uint64_t *old, const uint64_t *new) {
  double before = (double)old[RVP_INSTRUCTIONS] / (double)old[RVP_CYCLES];
  double after = (double)new[RVP_INSTRUCTIONS] / (double)new[RVP_CYCLES];
  struct row row = {
      {rvp_format_real(before, 3), rvp_format_real(after, 3), {""}, percent(before, after)},
      .name = "IPC"};
  (void)snprintf(row.figures[2].text, sizeof row.figures[2].text, "%+.3f", after - before);
  return row;
}

static struct row timing_row(const struct rvp_timing_change *changed) {
  struct rvp_value old = changed->values[RVP_OLD], new = changed->values[RVP_NEW];
  if (new.type != RVP_REAL)
    return (struct row){{count(old.integer), count(new.integer), change(old.integer, new.integer),
                         percent((double)old.integer, (double)new.integer)},
                        .name = changed->name};
  struct row row = {{rvp_format_real(old.real, 2),
                     rvp_format_real(new.real, 2),
                     {""},
                     percent(old.real, new.real)},
                    .name = changed->name};
  (void)snprintf(row.figures[2].text, sizeof row.figures[2].text, "%+.2f", new.real - old.real);
  return row;
}

/* One for each metric that both profiles have, and the IPC. Returns how many. */
static uint32_t total_rows(const struct rvp_comparison *comparison,
                           struct row rows[RVP_MAX_METRICS + 1]) {
  const struct rvp_profile *old = comparison->profiles[RVP_OLD];
  const struct rvp_profile *new = comparison->profiles[RVP_NEW];
  uint32_t row_count = 0;
  for (uint32_t metric = 0, same; metric < new->metric_count; metric++) {
    if (!rvp_has_metric(new, metric) ||
        !rvp_find_metric(old, new->metric_names[metric], &same, &(struct rvp_error){0}))
      continue;
    uint64_t before = old->totals[same], after = new->totals[metric];
    rows[row_count++] = (struct row){{count(before), count(after), change(before, after),
                                      percent((double)before, (double)after)},
                                     .name = new->metric_names[metric]};
  }
  if (old->totals[RVP_CYCLES] && new->totals[RVP_CYCLES])
    rows[row_count++] = ipc_row(old->totals, new->totals);
  return row_count;
}

static uint64_t cause_change(const struct rvp_comparison *comparison, uint32_t cause) {
  return rvp_distance(comparison->causes[RVP_OLD].run.cycles[cause],
                      comparison->causes[RVP_NEW].run.cycles[cause]);
}

static int by_falling_change(uint32_t a, uint32_t b, const void *comparison) {
  return rvp_compare(cause_change(comparison, b), cause_change(comparison, a));
}

static const char parts_title[] = "Modes, processes and ELFs";
static const char causes_title[] = "Cycles by cause, inferred from the instructions that retired";

/* One for each cause whose cycles changed, largest change first. Returns how many. */
static uint32_t cause_rows(const struct rvp_comparison *comparison,
                           struct row rows[RVP_CYCLE_CAUSES]) {
  uint32_t order[RVP_CYCLE_CAUSES], changed = 0;
  for (uint32_t cause = 0; rvp_compares_causes(comparison) && cause < RVP_CYCLE_CAUSES; cause++)
    if (cause_change(comparison, cause)) order[changed++] = cause;
  rvp_sort_indices(order, changed, by_falling_change, comparison);
  for (uint32_t i = 0; i < changed; i++) {
    uint64_t old = comparison->causes[RVP_OLD].run.cycles[order[i]],
             new = comparison->causes[RVP_NEW].run.cycles[order[i]];
    rows[i] =
        (struct row){{count(old), count(new), change(old, new), percent((double)old, (double)new)},
                     .name = rvp_cycle_cause_names[order[i]]};
  }
  return changed;
}

static const char *metric_name(const struct rvp_comparison *comparison) {
  return comparison->profiles[RVP_NEW]->metric_names[comparison->metrics[RVP_NEW]];
}

static uint32_t count_changes(const struct rvp_comparison *comparison, size_t kind) {
  uint32_t found = 0;
  for (uint32_t i = 0; i < comparison->change_count; i++)
    found += comparison->changes[i].kind == kind;
  return found;
}

static void add_columns(struct rvp_text_table *table, const struct column *columns, size_t width) {
  for (size_t i = 0; i < width; i++)
    rvp_text_table_column(table, columns[i].role, "%s", columns[i].heading);
}

static void add_row(struct rvp_text_table *table, const struct row *row, size_t width) {
  for (size_t i = 0; i < width; i++) rvp_text_table_cell(table, "%s", row->figures[i].text);
  rvp_text_table_cell(table, "%s", row->name);
  if (row->file) rvp_text_table_cell(table, "%s", row->file);
  if (*row->cause.text) rvp_text_table_cell(table, "%s", row->cause.text);
}

static bool write_text_section(const struct rvp_diff_report *report, size_t kind,
                               struct rvp_style style, FILE *stream) {
  const struct rvp_comparison *comparison = report->comparison;
  uint32_t all = count_changes(comparison, kind), shown = 0;
  if (!all) return true;
  (void)fprintf(stream, "\n%s, in %s:\n", section_titles[kind], metric_name(comparison));
  struct rvp_text_table table = {0};
  add_columns(&table, function_columns, RVP_LENGTH(function_columns));
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Function");
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "File");
  if (has_main_causes(comparison)) rvp_text_table_column(&table, RVP_OPTIONAL_COLUMN, "Main cause");
  for (uint32_t i = 0; i < comparison->change_count && shown < report->rows; i++) {
    if (comparison->changes[i].kind != kind) continue;
    struct row row = function_row(comparison, &comparison->changes[i]);
    add_row(&table, &row, RVP_LENGTH(function_columns));
    shown++;
  }
  if (!rvp_text_table_print(&table, style, stream)) return false;
  if (shown < all) (void)fprintf(stream, "and %" PRIu32 " more\n", all - shown);
  return true;
}

static bool write_text_figures(const struct rvp_diff_report *report, const char *title,
                               const struct rvp_timing_changes *changes, struct rvp_style style,
                               FILE *stream) {
  uint32_t all = changes->count, shown = 0;
  if (!all) return true;
  (void)fprintf(stream, "\n%s:\n", title);
  struct rvp_text_table table = {0};
  add_columns(&table, total_columns, RVP_LENGTH(total_columns));
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Figure");
  for (; shown < all && shown < report->rows; shown++) {
    struct row row = timing_row(&changes->items[shown]);
    add_row(&table, &row, RVP_LENGTH(total_columns));
  }
  if (!rvp_text_table_print(&table, style, stream)) return false;
  if (shown < all) (void)fprintf(stream, "and %" PRIu32 " more\n", all - shown);
  return true;
}

static bool write_text_causes(const struct rvp_comparison *comparison, struct rvp_style style,
                              FILE *stream) {
  struct row rows[RVP_CYCLE_CAUSES];
  uint32_t changed = cause_rows(comparison, rows);
  if (!changed) return true;
  (void)fprintf(stream, "\n%s:\n", causes_title);
  struct rvp_text_table table = {0};
  add_columns(&table, total_columns, RVP_LENGTH(total_columns));
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Cause");
  for (uint32_t i = 0; i < changed; i++) add_row(&table, &rows[i], RVP_LENGTH(total_columns));
  return rvp_text_table_print(&table, style, stream);
}

/* In the report itself, since a run that was cut short looks like one that got faster. */
static void write_endings(const struct rvp_comparison *comparison, const char *before,
                          FILE *stream) {
  for (int side = 0; side < RVP_SIDES; side++) {
    const char *note = rvp_ending_note(comparison->profiles[side]);
    if (note)
      (void)fprintf(stream, "%sThe %s run's %s\n", before, side == RVP_OLD ? "old" : "new", note);
  }
}

bool rvp_diff_write_text(const struct rvp_diff_report *report, struct rvp_style style,
                         FILE *stream) {
  (void)fprintf(stream, "From %s to %s:\n", report->titles[RVP_OLD], report->titles[RVP_NEW]);
  write_endings(report->comparison, "", stream);
  struct rvp_text_table table = {0};
  add_columns(&table, total_columns, RVP_LENGTH(total_columns));
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "Total");
  struct row totals[RVP_MAX_METRICS + 1];
  for (uint32_t i = 0, rows = total_rows(report->comparison, totals); i < rows; i++)
    add_row(&table, &totals[i], RVP_LENGTH(total_columns));
  bool ok = rvp_text_table_print(&table, style, stream) &&
            write_text_figures(report, parts_title, &report->parts, style, stream) &&
            write_text_causes(report->comparison, style, stream);
  for (size_t kind = 0; ok && kind < RVP_LENGTH(section_titles); kind++)
    ok = write_text_section(report, kind, style, stream);
  if (!report->comparison->change_count) (void)fputs("\nNo function changed.\n", stream);
  return ok && write_text_figures(report, "Tasks and deadlines", &report->timings, style, stream) &&
         write_text_figures(report, "Data", &report->data, style, stream);
}

/* Nothing in a code span becomes markup, a link or a mention. Its fence must be longer than any run
 * of backticks in it, and a table's cell ends at a bare | even there. */
static void write_code(FILE *stream, const char *text, bool in_table) {
  if (!*text) return;
  size_t fence = 1;
  for (const char *run = text; (run = strchr(run, '`')); run += strspn(run, "`"))
    if (strspn(run, "`") >= fence) fence = strspn(run, "`") + 1;
  const char *padding = fence > 1 || *text == ' ' ? " " : "";
  for (size_t i = 0; i < fence; i++) (void)fputc('`', stream);
  (void)fputs(padding, stream);
  for (; *text; text++) {
    if (in_table && *text == '|') (void)fputc('\\', stream);
    (void)fputc(*text, stream);
  }
  (void)fputs(padding, stream);
  for (size_t i = 0; i < fence; i++) (void)fputc('`', stream);
}

static void write_markdown_head(FILE *stream, const char *names, const char *alignments,
                                const struct column *columns, size_t width, bool has_cause) {
  (void)fprintf(stream, "\n\n| %s |", names);
  for (size_t i = 0; i < width; i++) (void)fprintf(stream, " %s |", columns[i].heading);
  (void)fprintf(stream, "%s\n|%s|", has_cause ? " Main cause |" : "", alignments);
  for (size_t i = 0; i < width + has_cause; i++) (void)fputs("--:|", stream);
  (void)fputc('\n', stream);
}

static void write_markdown_row(FILE *stream, const struct row *row, size_t width) {
  (void)fputs("| ", stream);
  write_code(stream, row->name, true);
  if (row->file) {
    (void)fputs(" | ", stream);
    write_code(stream, row->file, true);
  }
  for (size_t i = 0; i < width; i++) (void)fprintf(stream, " | %s", row->figures[i].text);
  if (*row->cause.text) (void)fprintf(stream, " | %s", row->cause.text);
  (void)fputs(" |\n", stream);
}

static void write_markdown_section(const struct rvp_diff_report *report, size_t kind,
                                   FILE *stream) {
  const struct rvp_comparison *comparison = report->comparison;
  uint32_t all = count_changes(comparison, kind), shown = 0;
  if (!all) return;
  (void)fprintf(stream, "\n#### %s, in ", section_titles[kind]);
  write_code(stream, metric_name(comparison), false);
  write_markdown_head(stream, "Function | File", ":--|:--", function_columns,
                      RVP_LENGTH(function_columns), has_main_causes(comparison));
  for (uint32_t i = 0; i < comparison->change_count && shown < report->rows; i++) {
    if (comparison->changes[i].kind != kind) continue;
    struct row row = function_row(comparison, &comparison->changes[i]);
    write_markdown_row(stream, &row, RVP_LENGTH(function_columns));
    shown++;
  }
  if (shown < all) (void)fprintf(stream, "\nand %" PRIu32 " more\n", all - shown);
}

static void write_markdown_figures(const struct rvp_diff_report *report, const char *title,
                                   const struct rvp_timing_changes *changes, FILE *stream) {
  uint32_t all = changes->count, shown = 0;
  if (!all) return;
  (void)fprintf(stream, "\n#### %s", title);
  write_markdown_head(stream, "Figure", ":--", total_columns, RVP_LENGTH(total_columns), false);
  for (; shown < all && shown < report->rows; shown++) {
    struct row row = timing_row(&changes->items[shown]);
    write_markdown_row(stream, &row, RVP_LENGTH(total_columns));
  }
  if (shown < all) (void)fprintf(stream, "\nand %" PRIu32 " more\n", all - shown);
}

static void write_markdown_causes(const struct rvp_comparison *comparison, FILE *stream) {
  struct row rows[RVP_CYCLE_CAUSES];
  uint32_t changed = cause_rows(comparison, rows);
  if (!changed) return;
  (void)fprintf(stream, "\n#### %s", causes_title);
  write_markdown_head(stream, "Cause", ":--", total_columns, RVP_LENGTH(total_columns), false);
  for (uint32_t i = 0; i < changed; i++)
    write_markdown_row(stream, &rows[i], RVP_LENGTH(total_columns));
}

void rvp_diff_write_markdown(const struct rvp_diff_report *report, FILE *stream) {
  const struct rvp_comparison *comparison = report->comparison;
  (void)fputs("### From ", stream);
  write_code(stream, report->titles[RVP_OLD], false);
  (void)fputs(" to ", stream);
  write_code(stream, report->titles[RVP_NEW], false);
  write_markdown_head(stream, "Total", ":--", total_columns, RVP_LENGTH(total_columns), false);
  struct row totals[RVP_MAX_METRICS + 1];
  for (uint32_t i = 0, rows = total_rows(comparison, totals); i < rows; i++)
    write_markdown_row(stream, &totals[i], RVP_LENGTH(total_columns));
  write_endings(comparison, "\n> ", stream);
  for (int side = 0; side < RVP_SIDES; side++) {
    for (uint32_t i = 0; i < comparison->profiles[side]->warning_count; i++) {
      (void)fprintf(stream, "\n> Warning in the %s profile: ", side == RVP_OLD ? "old" : "new");
      write_code(stream, comparison->profiles[side]->warnings[i].text, false);
      (void)fputc('\n', stream);
    }
  }
  write_markdown_figures(report, parts_title, &report->parts, stream);
  write_markdown_causes(comparison, stream);
  for (size_t kind = 0; kind < RVP_LENGTH(section_titles); kind++)
    write_markdown_section(report, kind, stream);
  if (!comparison->change_count) (void)fputs("\nNo function changed.\n", stream);
  write_markdown_figures(report, "Tasks and deadlines", &report->timings, stream);
  write_markdown_figures(report, "Data", &report->data, stream);
}
