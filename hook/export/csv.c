/* Tables for spreadsheets and data frames: the functions, and the timeline. */
#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "export/text.h"
#include "profile/elf_names.h"
#include "profile/lookup.h"

static void write_functions(const struct rvp_columns *columns, const uint32_t *ranked,
                            uint32_t count, FILE *stream) {
  const struct rvp_profile *profile = columns->profile;
  bool names_elfs = profile->elf_count > 1;
  (void)fputs("rank", stream);
  for (uint32_t column = 0; column < columns->count; column++) {
    if (columns->columns[column].absent) continue;
    (void)fputc(',', stream);
    rvp_write_csv_text(stream, columns->columns[column].name);
  }
  (void)fputs(names_elfs ? ",elf_name\n" : "\n", stream);
  for (uint32_t i = 0; i < count; i++) {
    (void)fprintf(stream, "%" PRIu32, i + 1);
    for (uint32_t column = 0; column < columns->count; column++) {
      if (columns->columns[column].absent) continue;
      (void)fputc(',', stream);
      rvp_write_csv_value(stream, rvp_columns_value(columns, column, ranked[i]));
    }
    uint32_t elf = profile->functions[ranked[i]].elf;
    if (names_elfs) (void)fputc(',', stream);
    if (names_elfs && elf != RVP_NONE)
      rvp_write_csv_text(stream, rvp_elf_name(&profile->elfs[elf]));
    (void)fputc('\n', stream);
  }
}

bool rvp_export_csv(const struct rvp_profile *profile, const struct rvp_export_options *options,
                    FILE *stream, struct rvp_error *error) {
  struct rvp_columns columns;
  uint32_t count, *ranked = rvp_rank_functions(profile, RVP_OUT_OF_LINE, options->metric, &count);
  bool ok = rvp_columns_build(&columns, profile) && ranked;
  if (ok) write_functions(&columns, ranked, count, stream);
  rvp_columns_free(&columns);
  free(ranked);
  return ok || rvp_fail_memory(error);
}

static void write_quotient(FILE *stream, double dividend, uint64_t divisor) {
  (void)fputc(',', stream);
  rvp_write_csv_value(stream, rvp_quotient(dividend, divisor));
}

bool rvp_export_timeline_csv(const struct rvp_profile *profile,
                             const struct rvp_export_options *options, FILE *stream,
                             struct rvp_error *error) {
  (void)options;
  if (!profile->period_count && profile->totals[RVP_INSTRUCTIONS])
    return rvp_fail(error, "a merged or filtered profile has no timeline");
  (void)fprintf(stream, "start_instruction,instructions%s%s,max_depth,hottest\n",
                profile->has_cycles ? ",start_cycle,cycles,ipc" : "",
                rvp_has_time(profile) ? ",start_ns" : "");
  uint64_t instructions = 0, cycles = 0;
  for (uint32_t i = 0; i < profile->period_count; i++) {
    const struct rvp_period *period = &profile->timeline[i];
    (void)fprintf(stream, "%" PRIu64 ",%" PRIu64, instructions, period->instructions);
    if (profile->has_cycles) {
      (void)fprintf(stream, ",%" PRIu64 ",%" PRIu64, cycles, period->cycles);
      write_quotient(stream, (double)period->instructions, period->cycles);
    }
    if (rvp_has_time(profile)) write_quotient(stream, (double)cycles * 1e9, profile->clock_hz);
    (void)fprintf(stream, ",%" PRIu32 ",", period->max_depth);
    if (period->hottest != RVP_NONE)
      rvp_write_csv_text(stream, profile->functions[period->hottest].name);
    (void)fputc('\n', stream);
    instructions += period->instructions;
    cycles += period->cycles;
  }
  return true;
}
