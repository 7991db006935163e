/* rvprof summary: tables and statistics over many runs. */
#include <stdlib.h>

#include "cli/selection.h"
#include "cli/sweep_csv.h"
#include "cli/sweep_report.h"
#include "profile/ending.h"
#include "profile/lookup.h"
#include "support/output_file.h"
#include "support/suggest.h"

enum output { RUNS_CSV, FUNCTIONS_CSV, REPORT_TEXT, REPORT_JSON, OUTPUT_COUNT };

static const char *const file_names[OUTPUT_COUNT] = {[RUNS_CSV] = "runs.csv",
                                                     [FUNCTIONS_CSV] = "functions.csv",
                                                     [REPORT_TEXT] = "report.txt",
                                                     [REPORT_JSON] = "report.json"};

static bool write_output(enum output output, const struct rvp_sweep *sweep,
                         const struct rvp_function_rows *rows, const char *folder,
                         struct rvp_error *error) {
  char *path;
  if (asprintf(&path, "%s/%s", folder, file_names[output]) < 0) return rvp_fail_memory(error);
  struct rvp_output_file file;
  bool ok = rvp_output_open(&file, path, error);
  free(path);
  if (!ok) return false;
  if (output == RUNS_CSV)
    rvp_write_runs_csv(sweep, rows, file.stream);
  else if (output == FUNCTIONS_CSV)
    ok = rvp_write_functions_csv(sweep, rows, file.stream, error);
  else if (output == REPORT_TEXT)
    ok = rvp_write_report_text(sweep, file.stream) || rvp_fail_memory(error);
  else
    ok = rvp_write_report_json(sweep, file.stream) || rvp_fail_memory(error);
  return rvp_output_close(&file, ok, error);
}

/* A run that a signal cut short has an arbitrary length, which would only spoil the statistics. */
static bool is_finished(const struct rvp_sweep *sweep, const struct rvp_profile *profile,
                        struct rvp_error *error) {
  const char *reason = rvp_why_unfinished(profile);
  if (!reason && profile->ending == RVP_ENDING_SIGNAL) reason = "a signal stopped the run";
  return !reason || sweep->allows_unfinished ||
         rvp_fail(error, "%s; to use it anyway, give --allow-unfinished", reason);
}

/* A profile that is no use is noted among the sweep's failures, and is no reason to stop. */
static bool add_run(struct rvp_sweep *sweep, struct rvp_function_rows *rows, const char *path,
                    const struct rvp_filter *filter, struct rvp_error *error) {
  struct rvp_profile *profile = rvp_load_filtered(path, filter, error);
  uint32_t metric;
  bool ok;
  if (profile && ((rvp_find_metric(profile, sweep->metric, &metric, error) &&
                   is_finished(sweep, profile, error)) ||
                  rvp_fail(error, "%s: %s", path, error->text))) {
    rvp_report_warnings(profile, path);
    ok = rvp_sweep_add(sweep, path, profile, metric)
             ? rvp_function_rows_add(rows, sweep, profile, error)
             : rvp_fail_memory(error);
  } else {
    (void)rvp_complain(RVP_EXIT_FAILED, "left out %s", error->text);
    const char *reason = rvp_profile_text(sweep->catalog.profile, error->text);
    ok = rvp_names_add(&sweep->failures, reason) != RVP_NONE || rvp_fail_memory(error);
  }
  rvp_profile_free(profile);
  return ok;
}

static bool require_label(const struct rvp_sweep *sweep, struct rvp_error *error) {
  struct rvp_suggester near = {.typed = sweep->group_by};
  for (uint32_t i = 0; i < sweep->label_keys.count; i++) {
    if (sweep->label_keys.items[i] == sweep->group_by) return true;
    rvp_suggest_offer(&near, sweep->label_keys.items[i]);
  }
  return rvp_fail(error, "no run has the label '%s'%s", sweep->group_by,
                  rvp_suggest_text(&near, ""));
}

static bool summarise(struct rvp_sweep *sweep, struct rvp_function_rows *rows,
                      struct rvp_words paths, const struct rvp_filter *filter, const char *folder,
                      struct rvp_error *error) {
  for (uint32_t i = 0; i < paths.count; i++)
    if (!add_run(sweep, rows, paths.items[i], filter, error)) return false;
  if (!sweep->run_count) return rvp_fail(error, "no profile is left to summarise");
  if (sweep->group_by && !require_label(sweep, error)) return false;
  if (!rvp_sweep_analyse(sweep)) return rvp_fail_memory(error);
  if (sweep->overflowed)
    return rvp_fail(error, "the sum of the %s, or of the calls, passes 2^64", sweep->metric);
  bool ok = rvp_output_prepare_folder(folder, error);
  for (enum output output = RUNS_CSV; ok && output < OUTPUT_COUNT; output++)
    ok = write_output(output, sweep, rows, folder, error);
  return ok;
}

static int run(const struct rvp_arguments *arguments) {
  const char *folder = rvp_flag_value(arguments, "out");
  if (!folder || !*folder)
    return rvp_complain(RVP_EXIT_USAGE, "summary needs an output folder: -o DIR");
  uint64_t top;
  if (!rvp_parse_flag_count("top", rvp_flag_value(arguments, "top"), UINT32_MAX, &top))
    return RVP_EXIT_USAGE;
  struct rvp_filter filter;
  int status = rvp_read_filter(arguments, &filter);
  if (status != RVP_EXIT_DONE) {
    free(filter.harts);
    return status;
  }

  struct rvp_sweep sweep;
  struct rvp_function_rows rows = {0};
  struct rvp_error error;
  bool ok = rvp_sweep_init(&sweep, rvp_flag_value(arguments, "metric"),
                           rvp_flag_value(arguments, "group-by"), top ? (uint32_t)top : UINT32_MAX);
  sweep.allows_unfinished = rvp_flag_value(arguments, "allow-unfinished") != NULL;
  ok = ok ? summarise(&sweep, &rows, arguments->operands, &filter, folder, &error)
          : rvp_fail_memory(&error);
  status = sweep.failures.count ? RVP_EXIT_FAILED : RVP_EXIT_DONE;
  free(filter.harts);
  rvp_function_rows_free(&rows);
  rvp_sweep_free(&sweep);
  return ok ? status : rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
}

static const struct rvp_flag flags[] = {
    {"out", 'o', "DIR", "the folder for the four files", NULL},
    {"group-by", 0, "LABEL", "runs with one value of this label are repeats; by default all are",
     NULL},
    {"metric", 0, "NAME",
     "what ranks the functions: instructions, cycles or a counter; by default cycles, if all runs "
     "have them",
     NULL},
    {"top", 'n', "N", "functions in each ranking; 0 for all", "10"},
    {"allow-unfinished", 0, NULL,
     "keep runs that failed or were stopped by a signal, snapshots and empty profiles", NULL},
    RVP_FILTER_FLAGS};

const struct rvp_command rvp_summary_command = {
    .name = "summary",
    .summary = "write tables and statistics over many runs",
    .synopsis = "PROFILE... -o DIR [OPTION]...",
    .description =
        "Writes runs.csv, with a row for each run, and functions.csv, with a row for each\n"
        "run and function. report.txt and report.json have the top functions of each run\n"
        "and of all, and over repeated runs the median, mean, minimum, maximum, relative\n"
        "standard error and drift. Drift takes the runs in the order given. A profile\n"
        "that cannot be read, or whose run did not finish, is left out, and makes the\n"
        "exit status 1.\n",
    .examples = "  rvprof summary runs/* -o summary\n"
                "  rvprof summary runs/* -o summary --group-by=test --top=5\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run};
