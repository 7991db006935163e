/* rvprof coverage: the lines, functions and branch directions that ran, and those that did not. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/coverage_formats.h"
#include "cli/selection.h"
#include "support/output_file.h"

static const struct coverage_format {
  const char *name, *suffix;
  rvp_coverage_writer *write;
} formats[] = {{"table", ".txt", rvp_write_coverage_table},
               {"lcov", ".info", rvp_write_lcov},
               {"cobertura", ".xml", rvp_write_cobertura}};

static const char *const minimum_flags[RVP_COVERAGE_KINDS] = {"min-lines", "min-functions",
                                                              "min-branches"};

static const struct coverage_format *choose_format(const char *name, const char *path) {
  if (!name && strcmp(path, "-") == 0) return &formats[0];
  const char *suffix = strrchr(path, '.');
  for (size_t i = 0; i < RVP_LENGTH(formats); i++)
    if (name ? strcasecmp(name, formats[i].name) == 0
             : suffix && strcasecmp(suffix, formats[i].suffix) == 0)
      return &formats[i];
  (void)rvp_complain(RVP_EXIT_USAGE, "--format takes table, lcov or cobertura; without it, the "
                                     "file's name must end in .txt, .info or .xml");
  return NULL;
}

/* A minimum that was not given is negative. */
static bool read_minimums(const struct rvp_arguments *arguments, double *minimums) {
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++) {
    const char *text = rvp_flag_value(arguments, minimum_flags[kind]);
    minimums[kind] = -1;
    if (text && !rvp_parse_flag_percent(minimum_flags[kind], text, &minimums[kind])) return false;
  }
  return true;
}

static bool add_profile(struct rvp_coverage *coverage, const char *path,
                        const struct rvp_filter *filter, struct rvp_given_elfs *given,
                        struct rvp_error *error) {
  struct rvp_profile *profile = rvp_load_filtered(path, filter, error);
  if (!profile) return false;
  bool ok = rvp_visit_elfs(profile, given, rvp_coverage_add, coverage, error) ||
            rvp_fail(error, "%s: %s", path, error->text);
  if (ok) rvp_report_warnings(profile, path);
  rvp_profile_free(profile);
  return ok;
}

static bool gather(struct rvp_coverage *coverage, const struct rvp_arguments *arguments,
                   const struct rvp_filter *filter, struct rvp_error *error) {
  struct rvp_given_elfs given;
  bool ok = rvp_given_elfs_read(&given, rvp_flag_values(arguments, "elf"), error);
  for (uint32_t i = 0; ok && i < arguments->operands.count; i++)
    ok = add_profile(coverage, arguments->operands.items[i], filter, &given, error);
  ok = ok && rvp_given_elfs_conclude(&given, error);
  rvp_given_elfs_free(&given);
  if (!ok) return false;
  if (!rvp_coverage_finish(coverage)) return rvp_fail_memory(error);
  if (coverage->file_count) return true;
  return coverage->included.count || coverage->excluded.count
             ? rvp_fail(error, "--include and --exclude leave no source file")
             : rvp_fail(error, "the ELF has no source lines outside libraries; build it with -g, "
                               "or give --include");
}

static void report_gaps(const struct rvp_coverage *coverage) {
  if (coverage->lineless_count && !coverage->included.count)
    (void)rvp_complain(RVP_EXIT_DONE,
                       "left out the functions that have no source lines: %" PRIu32
                       ", such as %s; build them with -g",
                       coverage->lineless_count, coverage->first_lineless);
  if (coverage->lacks_branches)
    (void)rvp_complain(RVP_EXIT_DONE,
                       "left out all branches: a profile of release 1 has no outcomes");
  if (coverage->unknown_branches)
    (void)rvp_complain(
        RVP_EXIT_DONE,
        "left out the branches whose outcomes a filter or a full table lost: %" PRIu32,
        coverage->unknown_branches);
}

static bool write_report(const struct rvp_coverage *coverage, const struct coverage_format *format,
                         const char *path, struct rvp_error *error) {
  struct rvp_output_file file;
  return rvp_output_open(&file, path, error) &&
         rvp_output_close(&file, format->write(coverage, file.stream) || rvp_fail_memory(error),
                          error);
}

static int judge(const struct rvp_coverage *coverage, const double *minimums) {
  if (minimums[RVP_OF_BRANCHES] >= 0 && (coverage->lacks_branches || coverage->unknown_branches))
    return rvp_complain(RVP_EXIT_FAILED,
                        "cannot check --min-branches, since branches are left out");
  int status = RVP_EXIT_DONE;
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++) {
    struct rvp_coverage_ratio ratio = coverage->ratios[kind];
    if (ratio.found && 100 * (double)ratio.hit / (double)ratio.found < minimums[kind])
      status = rvp_complain(RVP_EXIT_OVER_BUDGET,
                            "%" PRIu64 " of %" PRIu64 " %s ran, which is under the minimum of %g%%",
                            ratio.hit, ratio.found, rvp_coverage_kind_names[kind], minimums[kind]);
  }
  return status;
}

static int run(const struct rvp_arguments *arguments) {
  const char *path = rvp_flag_value(arguments, "out");
  const struct coverage_format *format = choose_format(rvp_flag_value(arguments, "format"), path);
  double minimums[RVP_COVERAGE_KINDS];
  if (!format || !read_minimums(arguments, minimums)) return RVP_EXIT_USAGE;
  struct rvp_coverage coverage = {.included = rvp_flag_values(arguments, "include"),
                                  .excluded = rvp_flag_values(arguments, "exclude")};
  struct rvp_filter filter;
  struct rvp_error error;
  int status = rvp_read_filter(arguments, &filter);
  if (!status && !(gather(&coverage, arguments, &filter, &error) &&
                   write_report(&coverage, format, path, &error)))
    status = rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  if (!status) {
    if (strcmp(path, "-") != 0) rvp_print_coverage_totals(&coverage, stderr);
    report_gaps(&coverage);
    status = judge(&coverage, minimums);
  }
  free(filter.harts);
  rvp_coverage_free(&coverage);
  return status;
}

static const struct rvp_flag flags[] = {
    {"out", 'o', "FILE", "where to write: lcov for .info, Cobertura for .xml", "-"},
    {"format", 'f', "table|lcov|cobertura", "what to write; else the file's name decides", NULL},
    {"elf", 0, "FILE", "read this ELF, and not those the profile names; may be repeated", NULL},
    {"include", 0, "PATTERN", "only these source files or folders; may be repeated", NULL},
    {"exclude", 0, "PATTERN", "not these; may be repeated", NULL},
    {"min-lines", 0, "PERCENT", "exit with 3 if a smaller share of the lines ran", NULL},
    {"min-functions", 0, "PERCENT", "the same for functions", NULL},
    {"min-branches", 0, "PERCENT", "the same for branch directions", NULL},
    RVP_FILTER_FLAGS,
};

const struct rvp_command rvp_coverage_command = {
    .name = "coverage",
    .summary = "show which lines, functions and branches ran, and which did not",
    .synopsis = "PROFILE... [-o FILE] [OPTION]...",
    .description =
        "Gives the coverage of the object code, summed over the profiles. It reads the\n"
        "ELFs that ran, which need -g and no instrumentation. Code that the compiler or\n"
        "the linker removed is not counted, nor are libraries unless --include has them.\n",
    .examples = "  rvprof coverage rvprof-out\n"
                "  rvprof coverage runs/* --exclude=tests -o coverage.info --min-lines=90\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run};
