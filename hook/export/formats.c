#include <string.h>

#include "export/export.h"
#include "profile/json.h"

bool rvp_export_json(const struct rvp_profile *profile, const struct rvp_export_options *options,
                     FILE *stream, struct rvp_error *error) {
  (void)options;
  return rvp_profile_save(profile, stream, error);
}

static const struct rvp_format formats[] = {
    {"json", rvp_export_json, ".json", "rvprof's own format", .binary = false},
    {"pprof", rvp_export_pprof, ".pb.gz", "for go tool pprof", .binary = true},
    {"folded", rvp_export_folded, ".folded", "stacks for flamegraph.pl, inferno and speedscope",
     .binary = false},
    {"html", rvp_export_html, ".html", "the interactive report, in one file", .binary = false},
    {"pftrace", rvp_export_pftrace, ".pftrace", "the history, for Perfetto", .binary = true},
    {"svg", rvp_export_svg, ".svg", "a flame graph that stands alone", .binary = false},
    {"callgrind", rvp_export_callgrind, ".callgrind", "for KCachegrind and callgrind_annotate",
     .binary = false},
    {"pstats", rvp_export_pstats, ".pstats", "for snakeviz, flameprof and Python's pstats",
     .binary = true},
    {"csv", rvp_export_csv, ".csv", "a row for each function, with all its figures",
     .binary = false},
    {"timeline-csv", rvp_export_timeline_csv, "timeline.csv", "a row for each interval of the run",
     .binary = false},
};

const struct rvp_format *rvp_format_at(size_t index) {
  return index < RVP_LENGTH(formats) ? &formats[index] : NULL;
}

const struct rvp_format *rvp_format_named(const char *name) {
  for (size_t i = 0; i < RVP_LENGTH(formats); i++)
    if (strcasecmp(formats[i].name, name) == 0) return &formats[i];
  return NULL;
}

static const struct size_limit {
  rvp_exporter *write;
  rvp_collapse_test *test;
  const char *code, *text;
} size_limits[] = {
    {rvp_export_pprof, rvp_pprof_collapses, "pprof-collapsed",
     "pprof's file past 256 MiB unpacked"},
    {rvp_export_folded, rvp_folded_collapses, "folded-collapsed", "the folded stacks past 64 MiB"},
};

static void drop_warnings(struct rvp_profile *profile, const char *code) {
  uint32_t kept = 0;
  for (uint32_t i = 0; i < profile->warning_count; i++)
    if (strcmp(profile->warnings[i].doubt.code, code) != 0)
      profile->warnings[kept++] = profile->warnings[i];
  profile->warning_count = kept;
}

bool rvp_warn_of_collapse(struct rvp_profile *profile, const struct rvp_format *format,
                          const struct rvp_export_options *options) {
  for (size_t i = 0; i < RVP_LENGTH(size_limits); i++) {
    const struct size_limit *limit = &size_limits[i];
    if (limit->write != format->write) continue;
    bool collapses;
    drop_warnings(profile, limit->code);
    if (!limit->test(profile, options, &collapses)) return false;
    return !collapses ||
           rvp_profile_warn(
               profile, rvp_doubt_of(limit->code, 1),
               "recursion would take %s, so repeated frames are collapsed there; "
               "costs stay exact, and profile.json and the HTML report keep every level",
               limit->text);
  }
  return true;
}

bool rvp_export_draft(const struct rvp_profile *profile, const struct rvp_format *format,
                      const struct rvp_export_options *options, const char *path,
                      struct rvp_output_file *file, struct rvp_error *error) {
  if (!rvp_output_open(file, path, error)) return false;
  if (format->write(profile, options, file->stream, error)) return rvp_output_finish(file, error);
  rvp_output_discard(file);
  return rvp_fail(error, "%s: %s", path, error->text);
}
