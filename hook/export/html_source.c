#include "export/html_source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "export/text.h"
#include "profile/lookup.h"
#include "support/order.h"

/* These bound the time that a large profile's page takes, and its size. */
enum { MOST_FUNCTIONS = 1000, LONGEST_LINE = 200 };

static int by_place(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_line *first = (const struct rvp_line *)context + a,
                        *second = (const struct rvp_line *)context + b;
  return first->file == second->file ? rvp_compare(first->number, second->number)
                                     : strcmp(first->file, second->file);
}

/* The indices of the wanted lines, by file and number. NULL without memory. */
static uint32_t *choose_lines(const struct rvp_profile *profile, uint32_t *count) {
  uint32_t ran,
      *ranked = rvp_rank_functions(profile, RVP_OUT_OF_LINE, rvp_default_metric(profile), &ran);
  bool *is_wanted = calloc((size_t)profile->function_count + 1, sizeof *is_wanted);
  uint32_t *lines = ranked && is_wanted ? rvp_indices(profile->line_count) : NULL;
  for (uint32_t i = 0; lines && i < ran && i < MOST_FUNCTIONS; i++) is_wanted[ranked[i]] = true;
  *count = 0;
  for (uint32_t i = 0; lines && i < profile->line_count; i++)
    if (profile->lines[i].number &&
        is_wanted[profile->lines[rvp_outermost_line(profile, i)].function])
      lines[(*count)++] = i;
  if (lines) rvp_sort_indices(lines, *count, by_place, profile->lines);
  free(ranked);
  free(is_wanted);
  return lines;
}

/* The lines from `next` on are not yet written; it is 0 at the start of a file. */
static uint32_t first_to_show(const struct rvp_profile *profile, const struct rvp_line *line,
                              uint32_t next) {
  const struct rvp_function *function = &profile->functions[line->function];
  uint32_t first = function->file == line->file && function->line > next ? function->line : next;
  return first && first <= line->number && line->number - first <= RVP_LONGEST_SOURCE_GAP
             ? first
             : line->number;
}

static void write_line(FILE *page, uint32_t number, const char *text) {
  char shown[LONGEST_LINE + 1];
  size_t length = strnlen(text, LONGEST_LINE);
  while (((unsigned char)text[length] & 0xc0) == 0x80) length--; /* Not within a character. */
  memcpy(shown, text, length);
  shown[length] = '\0';
  (void)fprintf(page, "%" PRIu32 " ", number);
  rvp_write_html_text(page, shown);
  (void)fputs(text[length] ? "...\n" : "\n", page);
}

bool rvp_write_html_source(const struct rvp_profile *profile, struct rvp_source_files *sources,
                           FILE *page) {
  uint32_t count, *lines = choose_lines(profile, &count), next = 0;
  if (!lines) return false;
  const char *open_file = NULL;
  for (uint32_t i = 0; i < count; i++) {
    const struct rvp_line *line = &profile->lines[lines[i]];
    if (i && line->file != profile->lines[lines[i - 1]].file) {
      rvp_source_files_free(sources); /* So that one file at most is in memory. */
      next = 0;
    }
    if (line->number < next) continue;
    for (uint64_t number = first_to_show(profile, line, next); number <= line->number; number++) {
      const char *text = rvp_source_line(sources, line->file, (uint32_t)number);
      if (!*text) continue;
      if (open_file != line->file) {
        (void)fprintf(page, "%s<pre hidden data-file=\"", open_file ? "</pre>\n" : "");
        rvp_write_html_text(page, open_file = line->file);
        (void)fputs("\">", page);
      }
      write_line(page, (uint32_t)number, text);
    }
    next = line->number + 1;
  }
  if (open_file) (void)fputs("</pre>\n", page);
  rvp_source_files_free(sources);
  free(lines);
  return !sources->out_of_memory;
}
