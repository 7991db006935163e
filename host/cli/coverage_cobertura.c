/* Cobertura's XML. A file is a class. Its name is relative to the working folder where it lies
 * under that, since CI services look it up in the repository. */
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/coverage_formats.h"
#include "export/text.h"
#include "profile/number.h"
#include "support/printable.h"

static void write_attribute(const char *name, const char *text, FILE *stream) {
  (void)fprintf(stream, " %s=\"", name);
  rvp_write_html_text(stream, text);
  (void)fputc('"', stream);
}

static struct rvp_number rate_of(struct rvp_coverage_ratio ratio) {
  return rvp_format_real(ratio.found ? (double)ratio.hit / (double)ratio.found : 1, 6);
}

/* No branches have the rate 1, which would be untrue where they were only left out. */
static bool knows_branches(const struct rvp_coverage *coverage,
                           const struct rvp_coverage_ratio *ratios) {
  return ratios[RVP_OF_BRANCHES].found || !(coverage->lacks_branches || coverage->unknown_branches);
}

static void write_rates(const struct rvp_coverage *coverage,
                        const struct rvp_coverage_ratio *ratios, FILE *stream) {
  write_attribute("line-rate", rate_of(ratios[RVP_OF_LINES]).text, stream);
  if (knows_branches(coverage, ratios))
    write_attribute("branch-rate", rate_of(ratios[RVP_OF_BRANCHES]).text, stream);
  write_attribute("complexity", "0", stream);
}

static void write_counts(const char *kind, struct rvp_coverage_ratio ratio, FILE *stream) {
  (void)fprintf(stream, " %s-covered=\"%" PRIu64 "\" %s-valid=\"%" PRIu64 "\"", kind, ratio.hit,
                kind, ratio.found);
}

/* A method has the one line on which it is declared, and its calls are that line's hits. */
static void write_methods(const struct rvp_coverage *coverage,
                          const struct rvp_coverage_list *functions, FILE *stream) {
  (void)fputs("<methods>\n", stream);
  for (uint32_t i = 0; i < functions->count; i++) {
    const struct rvp_coverage_item *function = &functions->items[i];
    (void)fputs("<method", stream);
    write_attribute("name", function->name, stream);
    (void)fputs(" signature=\"\"", stream);
    write_rates(coverage, (struct rvp_coverage_ratio[RVP_COVERAGE_KINDS]){{function->count > 0, 1}},
                stream);
    (void)fprintf(stream,
                  "><lines><line number=\"%" PRIu32 "\" hits=\"%" PRIu64
                  "\" branch=\"false\"/></lines></method>\n",
                  function->line, function->count);
  }
  (void)fputs("</methods>\n", stream);
}

static void write_lines(const struct rvp_covered_file *file, FILE *stream) {
  const struct rvp_coverage_list *lines = &file->lists[RVP_OF_LINES],
                                 *branches = &file->lists[RVP_OF_BRANCHES];
  (void)fputs("<lines>\n", stream);
  for (uint32_t i = 0, next = 0; i < lines->count; i++) {
    const struct rvp_coverage_item *line = &lines->items[i];
    unsigned hit = 0, found = 0;
    for (; next < branches->count && branches->items[next].line == line->line; next++, found += 2)
      hit += rvp_directions_hit(&branches->items[next]);
    (void)fprintf(stream, "<line number=\"%" PRIu32 "\" hits=\"%" PRIu64 "\" branch=\"%s\"",
                  line->line, line->count, found ? "true" : "false");
    if (found)
      (void)fprintf(stream, " condition-coverage=\"%u%% (%u/%u)\"", 100 * hit / found, hit, found);
    (void)fputs("/>\n", stream);
  }
  (void)fputs("</lines>\n", stream);
}

bool rvp_write_cobertura(const struct rvp_coverage *coverage, FILE *stream) {
  char here[PATH_MAX], *source = rvp_printable(getcwd(here, sizeof here) ? here : "/");
  if (!source) return false;
  const struct rvp_coverage_ratio *ratios = coverage->ratios;
  (void)fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
              "<!-- Coverage of the object code, by rvprof -->\n<coverage",
              stream);
  write_rates(coverage, ratios, stream);
  write_counts("lines", ratios[RVP_OF_LINES], stream);
  if (knows_branches(coverage, ratios)) write_counts("branches", ratios[RVP_OF_BRANCHES], stream);
  (void)fputs(" version=\"rvprof " RVPROF_VERSION "\" timestamp=\"0\">\n<sources><source>", stream);
  rvp_write_html_text(stream, source);
  (void)fputs("</source></sources>\n<packages><package name=\"object code\"", stream);
  write_rates(coverage, ratios, stream);
  (void)fputs("><classes>\n", stream);
  for (uint32_t i = 0; i < coverage->file_count; i++) {
    const struct rvp_covered_file *file = &coverage->files[i];
    (void)fputs("<class", stream);
    write_attribute("name", rvp_path_under(source, file->path), stream);
    write_attribute("filename", rvp_path_under(source, file->path), stream);
    write_rates(coverage, file->ratios, stream);
    (void)fputs(">\n", stream);
    write_methods(coverage, &file->lists[RVP_OF_FUNCTIONS], stream);
    write_lines(file, stream);
    (void)fputs("</class>\n", stream);
  }
  (void)fputs("</classes></package></packages>\n</coverage>\n", stream);
  free(source);
  return true;
}
