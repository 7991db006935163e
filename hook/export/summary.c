#include "export/summary.h"

#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "profile/catalog.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "profile/number.h"

void rvp_print_totals(const struct rvp_profile *profile, FILE *stream) {
  const uint64_t *totals = profile->totals;
  (void)fprintf(stream, "%" PRIu64 " instructions", totals[RVP_INSTRUCTIONS]);
  if (profile->has_cycles)
    (void)fprintf(stream, ", %" PRIu64 " cycles, IPC %s", totals[RVP_CYCLES],
                  rvp_format_ratio(totals[RVP_INSTRUCTIONS], totals[RVP_CYCLES]).text);
  if (rvp_has_time(profile))
    (void)fprintf(stream, ", %s", rvp_format_time(totals[RVP_CYCLES], profile->clock_hz).text);
  if (profile->runs > 1) (void)fprintf(stream, " in %" PRIu64 " runs", profile->runs);
  (void)fputc('\n', stream);
  for (uint32_t i = RVP_FIRST_COUNTER; i < profile->metric_count; i++) {
    uint64_t unretired = rvp_unretired_events(profile, i);
    (void)fprintf(stream, "%" PRIu64 " %s", totals[i], profile->metric_names[i]);
    if (unretired)
      (void)fprintf(stream, ", and %" PRIu64 " more of instructions that never retired", unretired);
    (void)fputc('\n', stream);
  }
}

static void add_columns(struct rvp_text_table *table, const struct rvp_profile *profile,
                        enum rvp_function_kind kind, uint32_t metric) {
  const char *unit = metric == RVP_INSTRUCTIONS ? "instr" : profile->metric_names[metric];
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "self %s", unit);
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "self%%");
  rvp_text_table_column(table, RVP_NUMBER_COLUMN, "total %s", unit);
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "total%%");
  if (kind == RVP_OUT_OF_LINE) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "calls");
  if (profile->has_cycles) rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "IPC");
  if (!rvp_has_time(profile)) return;
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "self time");
  rvp_text_table_column(table, RVP_OPTIONAL_COLUMN, "total time");
}

static void add_figures(struct rvp_text_table *table, const struct rvp_profile *profile,
                        const struct rvp_function *function, uint32_t metric) {
  const uint64_t *self = function->self, *total = function->total;
  rvp_text_table_cell(table, "%" PRIu64, self[metric]);
  rvp_text_table_cell(table, "%s", rvp_format_percent(self[metric], profile->totals[metric]).text);
  rvp_text_table_cell(table, "%" PRIu64, total[metric]);
  rvp_text_table_cell(table, "%s", rvp_format_percent(total[metric], profile->totals[metric]).text);
  if (function->kind == RVP_OUT_OF_LINE) rvp_text_table_cell(table, "%" PRIu64, function->calls);
  if (profile->has_cycles)
    rvp_text_table_cell(table, "%s",
                        rvp_format_ratio(self[RVP_INSTRUCTIONS], self[RVP_CYCLES]).text);
  if (!rvp_has_time(profile)) return;
  rvp_text_table_cell(table, "%s", rvp_format_time(self[RVP_CYCLES], profile->clock_hz).text);
  rvp_text_table_cell(table, "%s", rvp_format_time(total[RVP_CYCLES], profile->clock_hz).text);
}

/* Functions are counted by name and by the last 0 to PATH_PARTS parts of their paths. */
enum { PATH_PARTS = 2 };

static uint64_t path_key(const struct rvp_function *function, unsigned parts) {
  return rvp_hash_text(rvp_path_tail(function->file, parts)) + parts;
}

static bool count_namesake(struct rvp_map *namesakes, const struct rvp_function *function) {
  for (unsigned parts = 0; parts <= PATH_PARTS; parts++) {
    uint32_t *slot =
        rvp_map_slot(namesakes, (uintptr_t)rvp_shown_name(function), path_key(function, parts));
    if (!slot) return false;
    *slot = *slot == RVP_NONE ? 1 : *slot + 1;
  }
  return true;
}

/* Namesakes are told apart by their ELFs, then by the ends of their paths, or else by their
 * addresses. */
static void add_name(struct rvp_text_table *table, const struct rvp_function *function,
                     const struct rvp_map *namesakes) {
  unsigned parts = 0;
  while (parts <= PATH_PARTS && rvp_map_get(namesakes, (uintptr_t)rvp_shown_name(function),
                                            path_key(function, parts)) != 1)
    parts++;
  if (!parts)
    rvp_text_table_cell(table, "%s", rvp_shown_name(function));
  else if (*function->file && (parts <= PATH_PARTS || function->kind == RVP_INLINED))
    rvp_text_table_cell(table, "%s (%s)", rvp_shown_name(function),
                        rvp_path_tail(function->file, parts));
  else
    rvp_text_table_cell(table, "%s (0x%" PRIx64 ")", rvp_shown_name(function), function->address);
}

bool rvp_print_ranked(const struct rvp_profile *profile, const uint32_t *ranked, uint32_t count,
                      const char *title, uint32_t metric, uint64_t rows, FILE *stream) {
  struct rvp_text_table table = {0};
  struct rvp_map namesakes = {0};
  for (uint32_t i = 0; i < count; i++)
    table.out_of_memory |= !count_namesake(&namesakes, &profile->functions[ranked[i]]);
  add_columns(&table, profile, count ? profile->functions[*ranked].kind : RVP_OUT_OF_LINE, metric);
  rvp_text_table_column(&table, RVP_TEXT_COLUMN, "%s", title);
  for (uint32_t i = 0; i < count && i < rows; i++) {
    add_figures(&table, profile, &profile->functions[ranked[i]], metric);
    add_name(&table, &profile->functions[ranked[i]], &namesakes);
  }
  rvp_map_free(&namesakes);
  if (!rvp_text_table_print(&table, rvp_style_of(stream), stream)) return false;
  if (count > rows) (void)fprintf(stream, "and %" PRIu64 " more\n", count - rows);
  return true;
}

bool rvp_print_functions(const struct rvp_profile *profile, uint32_t metric, uint64_t rows,
                         FILE *stream) {
  uint32_t count, *ranked = rvp_rank_functions(profile, RVP_OUT_OF_LINE, metric, &count);
  bool ok = ranked && rvp_print_ranked(profile, ranked, count, "function", metric, rows, stream);
  free(ranked);
  return ok;
}

static const struct rvp_elf *first_stripped(const struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->elf_count; i++)
    if (profile->elfs[i].is_stripped) return &profile->elfs[i];
  return NULL;
}

void rvp_print_warnings(const struct rvp_profile *profile, FILE *stream) {
  const char *label = rvp_style_of(stream).colour ? RVP_BOLD_RED "warning:" RVP_PLAIN : "warning:";
  for (uint32_t i = 0; i < profile->warning_count; i++)
    (void)fprintf(stream, "%s %s\n", label, profile->warnings[i].text);
  const struct rvp_elf *stripped = first_stripped(profile);
  if (stripped)
    (void)fprintf(stream,
                  "hint: %s is stripped, so its functions are named by address. Give the ELF as it "
                  "was before strip, or install its debug file.\n",
                  stripped->path);
  if (rvp_ending_note(profile)) (void)fprintf(stream, "%s\n", rvp_ending_note(profile));
}

bool rvp_export_summary(const struct rvp_profile *profile, unsigned rows, FILE *stream,
                        struct rvp_error *error) {
  rvp_print_totals(profile, stream);
  (void)fputc('\n', stream);
  bool ok = rvp_print_functions(profile, rvp_default_metric(profile), rows, stream);
  if (profile->warning_count || first_stripped(profile) || rvp_ending_note(profile))
    (void)fputc('\n', stream);
  rvp_print_warnings(profile, stream);
  return ok || rvp_fail_memory(error);
}
