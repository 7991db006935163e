#include "cli/sweep_csv.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "export/text.h"
#include "profile/compare.h"
#include "profile/lookup.h"

struct rvp_spooled_run {
  uint32_t row_count;
  uint32_t column_count; /* As many as were known by then. */
};

static bool fail_spool(struct rvp_error *error) {
  return rvp_fail(error, "functions.csv: cannot keep its rows in a temporary file: %s",
                  strerror(errno));
}

static bool spool_rows(struct rvp_function_rows *rows, const struct rvp_columns *columns) {
  const struct rvp_profile *profile = columns->profile;
  struct rvp_spooled_run run = {.column_count = rows->columns.count};
  uint32_t count;
  uint32_t *ranked =
      rvp_rank_functions(profile, RVP_OUT_OF_LINE, rvp_default_metric(profile), &count);
  uint32_t *own = calloc(run.column_count + 1, sizeof *own);
  bool ok = ranked && own;
  for (uint32_t i = 0; ok && i < run.column_count; i++)
    own[i] = rvp_columns_find(columns, rows->columns.items[i]);
  for (uint32_t row = 0; ok && row < count; row++) {
    if (!rvp_function_ran(&profile->functions[ranked[row]])) continue;
    for (uint32_t i = 0; i < run.column_count; i++) {
      (void)fputc(',', rows->spool);
      if (own[i] != RVP_NONE)
        rvp_write_csv_value(rows->spool, rvp_columns_value(columns, own[i], ranked[row]));
    }
    (void)fputc('\n', rows->spool);
    run.row_count++;
  }
  free(own);
  free(ranked);
  return ok && RVP_APPEND(rows->runs, rows->run_count, &run);
}

bool rvp_function_rows_add(struct rvp_function_rows *rows, struct rvp_sweep *sweep,
                           const struct rvp_profile *profile, struct rvp_error *error) {
  if (!rows->spool) rows->spool = tmpfile();
  if (!rows->spool) return fail_spool(error);
  struct rvp_columns columns;
  bool ok = rvp_columns_build(&columns, profile);
  for (uint32_t i = 0; ok && i < columns.count; i++) {
    const char *name = rvp_profile_text(sweep->catalog.profile, columns.columns[i].name);
    ok = columns.columns[i].absent || rvp_names_add(&rows->columns, name) != RVP_NONE;
  }
  ok = ok && spool_rows(rows, &columns);
  rvp_columns_free(&columns);
  if (!ok) return rvp_fail_memory(error);
  return (fflush(rows->spool) == 0 && !ferror(rows->spool)) || fail_spool(error);
}

void rvp_function_rows_free(struct rvp_function_rows *rows) {
  if (rows->spool) (void)fclose(rows->spool);
  free(rows->columns.items);
  free(rows->runs);
}

static bool holds(const struct rvp_names *names, const char *name) {
  for (uint32_t i = 0; i < names->count; i++)
    if (names->items[i] == name) return true;
  return false;
}

/* A label has the same heading in both files, so that they can be joined. */
static void write_header(const struct rvp_sweep *sweep, const struct rvp_function_rows *rows,
                         const struct rvp_names *figures, FILE *stream) {
  (void)fputs("run", stream);
  for (uint32_t i = 0; i < sweep->label_keys.count; i++) {
    const char *key = sweep->label_keys.items[i];
    bool taken = strcmp(key, "run") == 0 || strcmp(key, "ending") == 0 ||
                 holds(&sweep->total_names, key) || holds(&rows->columns, key);
    (void)fputs(taken ? ",label_" : ",", stream);
    rvp_write_csv_text(stream, key);
  }
  for (uint32_t i = 0; i < figures->count; i++) {
    (void)fputc(',', stream);
    rvp_write_csv_text(stream, figures->items[i]);
  }
}

static void write_run_and_labels(const struct rvp_sweep *sweep, const struct rvp_sweep_run *run,
                                 FILE *stream) {
  rvp_write_csv_text(stream, run->path);
  for (uint32_t i = 0; i < sweep->label_keys.count; i++) {
    const char *value = rvp_run_label(run, sweep->label_keys.items[i]);
    (void)fputc(',', stream);
    if (value) rvp_write_csv_text(stream, value);
  }
}

bool rvp_write_functions_csv(const struct rvp_sweep *sweep, const struct rvp_function_rows *rows,
                             FILE *stream, struct rvp_error *error) {
  write_header(sweep, rows, &rows->columns, stream);
  (void)fputc('\n', stream);
  char *line = NULL;
  size_t capacity = 0;
  bool ok = fseek(rows->spool, 0, SEEK_SET) == 0;
  for (uint32_t run = 0; run < rows->run_count; run++) {
    for (uint32_t row = 0; ok && row < rows->runs[run].row_count; row++) {
      ssize_t length = getline(&line, &capacity, rows->spool);
      ok = length > 0 && line[length - 1] == '\n';
      if (!ok) break;
      write_run_and_labels(sweep, &sweep->runs[run], stream);
      (void)fwrite(line, 1, (size_t)length - 1, stream);
      for (uint32_t i = rows->runs[run].column_count; i < rows->columns.count; i++)
        (void)fputc(',', stream);
      (void)fputc('\n', stream);
    }
  }
  ok = ok || fail_spool(error);
  free(line);
  return ok;
}

void rvp_write_runs_csv(const struct rvp_sweep *sweep, const struct rvp_function_rows *rows,
                        FILE *stream) {
  write_header(sweep, rows, &sweep->total_names, stream);
  (void)fputs(",ending\n", stream);
  for (const struct rvp_sweep_run *run = sweep->runs; run < sweep->runs + sweep->run_count; run++) {
    write_run_and_labels(sweep, run, stream);
    for (uint32_t i = 0; i < sweep->total_names.count; i++) {
      (void)fputc(',', stream);
      rvp_write_csv_value(stream, rvp_run_total(run, sweep->total_names.items[i]));
    }
    (void)fprintf(stream, ",%s\n", rvp_ending_names[run->ending]);
  }
}
