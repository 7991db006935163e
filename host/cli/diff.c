/* rvprof diff: what changed between two profiles. */
#include <stdlib.h>
#include <string.h>

#include "cli/diff_report.h"
#include "cli/selection.h"
#include "export/html.h"
#include "profile/lookup.h"
#include "profile/short_names.h"
#include "support/output_file.h"
#include "support/printable.h"

enum format { TEXT, MARKDOWN, HTML, FORMAT_COUNT };

static const struct {
  const char *name, *suffix;
} formats[FORMAT_COUNT] = {
    [TEXT] = {"text", ".txt"}, [MARKDOWN] = {"markdown", ".md"}, [HTML] = {"html", ".html"}};

/* FORMAT_COUNT if there is none of that name. */
static enum format choose_format(const char *name, const char *path) {
  const char *suffix = strrchr(path, '.');
  for (enum format format = TEXT; format < FORMAT_COUNT; format++)
    if (name ? strcmp(name, formats[format].name) == 0
             : suffix && strcasecmp(suffix, formats[format].suffix) == 0)
      return format;
  return name ? FORMAT_COUNT : TEXT;
}

static bool write_html(const struct rvp_diff_report *report, FILE *stream,
                       struct rvp_error *error) {
  const struct rvp_comparison *comparison = report->comparison;
  struct rvp_diff_side sides[RVP_SIDES];
  uint32_t *ids[RVP_SIDES], old_count = comparison->profiles[RVP_OLD]->function_count;
  for (int side = 0; side < RVP_SIDES; side++) {
    ids[side] = rvp_indices(comparison->profiles[side]->function_count);
    sides[side] = (struct rvp_diff_side){report->titles[side], comparison->profiles[side],
                                         comparison->metrics[side], ids[side]};
  }
  for (uint32_t i = 0; ids[RVP_NEW] && i < comparison->profiles[RVP_NEW]->function_count; i++) {
    uint32_t partner = comparison->partners[RVP_NEW][i];
    ids[RVP_NEW][i] = partner == RVP_NONE ? old_count + i : partner;
  }
  bool ok = ids[RVP_OLD] && ids[RVP_NEW]
                ? rvp_export_html_diff(&sides[RVP_OLD], &sides[RVP_NEW], &report->parts,
                                       &report->timings, &report->data, stream, error)
                : rvp_fail_memory(error);
  free(ids[RVP_OLD]);
  free(ids[RVP_NEW]);
  return ok;
}

static bool write_report(const struct rvp_diff_report *report, enum format format, const char *path,
                         struct rvp_error *error) {
  struct rvp_output_file file;
  if (!rvp_output_open(&file, path, error)) return false;
  bool ok = true;
  if (format == HTML)
    ok = write_html(report, file.stream, error);
  else if (format == MARKDOWN)
    rvp_diff_write_markdown(report, file.stream);
  else
    ok = rvp_diff_write_text(report, rvp_style_of(file.stream), file.stream) ||
         rvp_fail_memory(error);
  return rvp_output_close(&file, ok, error);
}

static int compare(const struct rvp_arguments *arguments, struct rvp_comparison *comparison,
                   enum format format, uint32_t rows) {
  const char *const *paths = arguments->operands.items;
  const char *metric = rvp_flag_value(arguments, "metric");
  struct rvp_error error;
  if (!metric &&
      comparison->profiles[RVP_OLD]->has_cycles != comparison->profiles[RVP_NEW]->has_cycles)
    metric = "instructions";
  for (int side = 0; side < RVP_SIDES; side++) {
    if (!rvp_find_metric(comparison->profiles[side], metric, &comparison->metrics[side], &error))
      return rvp_complain(RVP_EXIT_FAILED, "%s: %s", paths[side], error.text);
    rvp_report_warnings(comparison->profiles[side], paths[side]);
  }
  char *old = rvp_printable(paths[RVP_OLD]), *new = rvp_printable(paths[RVP_NEW]);
  struct rvp_diff_report report = {comparison, {old, new}, .rows = rows};
  bool ok = old && new && rvp_comparison_build(comparison) &&
                    rvp_part_changes_find(&report.parts, comparison) &&
                    rvp_timing_changes_find(&report.timings, comparison) &&
                    rvp_data_changes_find(&report.data, comparison)
                ? write_report(&report, format, rvp_flag_value(arguments, "out"), &error)
                : rvp_fail_memory(&error);
  rvp_timing_changes_free(&report.parts);
  rvp_timing_changes_free(&report.timings);
  rvp_timing_changes_free(&report.data);
  rvp_comparison_free(comparison);
  free(old);
  free(new);
  return ok ? RVP_EXIT_DONE : rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
}

static int run(const struct rvp_arguments *arguments) {
  const char *name = rvp_flag_value(arguments, "format");
  enum format format = choose_format(name, rvp_flag_value(arguments, "out"));
  if (format == FORMAT_COUNT)
    return rvp_complain(RVP_EXIT_USAGE, "--format takes text, markdown or html, not '%s'", name);
  uint64_t rows;
  if (!rvp_parse_flag_count("rows", rvp_flag_value(arguments, "rows"), UINT32_MAX, &rows))
    return RVP_EXIT_USAGE;

  struct rvp_profile *profiles[RVP_SIDES] = {NULL};
  struct rvp_error error;
  struct rvp_filter filter;
  int status = rvp_read_filter(arguments, &filter);
  bool has_filter = status == RVP_EXIT_DONE;
  for (int side = 0; has_filter && side < RVP_SIDES; side++) {
    profiles[side] = rvp_load_filtered(arguments->operands.items[side], &filter, &error);
    if (!profiles[side]) status = rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  }
  struct rvp_comparison comparison = {.profiles = {profiles[RVP_OLD], profiles[RVP_NEW]}};
  if (profiles[RVP_OLD] && profiles[RVP_NEW])
    status = rvp_shorten_names(profiles, RVP_SIDES)
                 ? compare(arguments, &comparison, format, rows ? (uint32_t)rows : UINT32_MAX)
                 : rvp_complain(RVP_EXIT_FAILED, "out of memory");
  free(filter.harts);
  rvp_profile_free(profiles[RVP_OLD]);
  rvp_profile_free(profiles[RVP_NEW]);
  return status;
}

static const struct rvp_flag flags[] = {
    {"format", 'f', "text|markdown|html", "by default as FILE ends (.md, .html), else text", NULL},
    {"out", 'o', "FILE", "where to write; - is standard output", "-"},
    {"metric", 0, "NAME", "instructions, cycles or a counter; by default cycles, if both have them",
     NULL},
    {"rows", 'n', "N", "rows in each table of text or Markdown; 0 for all", "20"},
    RVP_FILTER_FLAGS};

const struct rvp_command rvp_diff_command = {
    .name = "diff",
    .summary = "show what changed between two profiles",
    .synopsis = "OLD NEW [OPTION]...",
    .description =
        "Lists the functions whose cost or calls changed, the new ones and the vanished\n"
        "ones, largest change first. Functions match by name and source file. Markdown is\n"
        "for a pull request; the HTML page has a differential flame graph.\n",
    .examples = "  rvprof diff baseline rvprof-out\n"
                "  rvprof diff baseline rvprof-out --format=markdown >comment.md\n"
                "  rvprof diff baseline rvprof-out -o diff.html\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 2,
    .most_operands = 2,
    .run = run};
