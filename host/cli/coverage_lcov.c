/* lcov's tracefile, in the form that genhtml 1 and 2 both take. */
#include <inttypes.h>

#include "cli/coverage_formats.h"

static void write_ratio(const char *prefix, struct rvp_coverage_ratio ratio, FILE *stream) {
  (void)fprintf(stream, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", prefix, ratio.found, prefix,
                ratio.hit);
}

static void write_functions(const struct rvp_coverage_list *functions, FILE *stream) {
  for (uint32_t i = 0; i < functions->count; i++)
    (void)fprintf(stream, "FN:%" PRIu32 ",%s\n", functions->items[i].line,
                  functions->items[i].name);
  for (uint32_t i = 0; i < functions->count; i++)
    (void)fprintf(stream, "FNDA:%" PRIu64 ",%s\n", functions->items[i].count,
                  functions->items[i].name);
}

/* A block is a branch instruction. Its direction 0 falls through, and 1 is taken. genhtml 2 refuses
 * a line that ran whose branches are all "-", so that is only for lines that did not. */
static void write_branches(const struct rvp_covered_file *file, FILE *stream) {
  const struct rvp_coverage_list *branches = &file->lists[RVP_OF_BRANCHES];
  const struct rvp_coverage_item *line = file->lists[RVP_OF_LINES].items;
  for (uint32_t i = 0, block = 0; i < branches->count; i++) {
    const struct rvp_coverage_item *branch = &branches->items[i];
    block = i && branch[-1].line == branch->line ? block + 1 : 0;
    while (line->line < branch->line) line++;
    const uint64_t counts[] = {branch->count - branch->taken, branch->taken};
    for (unsigned direction = 0; direction < RVP_LENGTH(counts); direction++) {
      (void)fprintf(stream, "BRDA:%" PRIu32 ",%" PRIu32 ",%u,", branch->line, block, direction);
      if (line->count)
        (void)fprintf(stream, "%" PRIu64 "\n", counts[direction]);
      else
        (void)fputs("-\n", stream);
    }
  }
}

bool rvp_write_lcov(const struct rvp_coverage *coverage, FILE *stream) {
  for (uint32_t i = 0; i < coverage->file_count; i++) {
    const struct rvp_covered_file *file = &coverage->files[i];
    (void)fprintf(stream, "TN:object_code\nSF:%s\n", file->path);
    write_functions(&file->lists[RVP_OF_FUNCTIONS], stream);
    write_ratio("FN", file->ratios[RVP_OF_FUNCTIONS], stream);
    write_branches(file, stream);
    if (!coverage->lacks_branches) write_ratio("BR", file->ratios[RVP_OF_BRANCHES], stream);
    const struct rvp_coverage_list *lines = &file->lists[RVP_OF_LINES];
    for (uint32_t j = 0; j < lines->count; j++)
      (void)fprintf(stream, "DA:%" PRIu32 ",%" PRIu64 "\n", lines->items[j].line,
                    lines->items[j].count);
    write_ratio("L", file->ratios[RVP_OF_LINES], stream);
    (void)fputs("end_of_record\n", stream);
  }
  return true;
}
