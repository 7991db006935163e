#include <stdlib.h>

#include "export/export.h"
#include "profile/json.h"
#include "support/output_file.h"

bool rvp_export_json(const struct rvp_profile *profile, const struct rvp_export_options *options,
                     FILE *stream, struct rvp_error *error) {
  (void)options;
  return rvp_profile_save(profile, stream, error);
}

/* JSON comes first, since every other file of a folder can be made again from it. */
static const struct rvp_format formats[] = {
    {"json", rvp_export_json, ".json", "rvprof's own format", .in_folder = true},
    {"pprof", rvp_export_pprof, ".pb.gz", "for go tool pprof", .in_folder = true, .binary = true},
    {"folded", rvp_export_folded, ".folded", "stacks for flamegraph.pl, inferno and speedscope",
     .in_folder = true},
    {"html", rvp_export_html, ".html", "the interactive report, in one file", .in_folder = true},
    {"svg", rvp_export_svg, ".svg", "a flame graph that stands alone", .in_folder = false},
    {"callgrind", rvp_export_callgrind, ".callgrind", "for KCachegrind and callgrind_annotate",
     .in_folder = false},
    {"pstats", rvp_export_pstats, ".pstats", "for snakeviz, flameprof and Python's pstats",
     .binary = true},
    {"csv", rvp_export_csv, ".csv", "a row for each function, with all its figures",
     .in_folder = false},
    {"timeline-csv", rvp_export_timeline_csv, "timeline.csv", "a row for each stretch of the run",
     .in_folder = false},
};

const struct rvp_format *rvp_format_at(size_t index) {
  return index < RVP_LENGTH(formats) ? &formats[index] : NULL;
}

bool rvp_export_file(const struct rvp_profile *profile, const struct rvp_format *format,
                     const struct rvp_export_options *options, const char *path,
                     struct rvp_error *error) {
  struct rvp_output_file file;
  if (!rvp_output_open(&file, path, error)) return false;
  bool written = format->write(profile, options, file.stream, error);
  if (!written) rvp_error_set(error, "%s: %s", path, error->text);
  return rvp_output_close(&file, written, error);
}

bool rvp_export_folder(const struct rvp_profile *profile, const char *folder,
                       struct rvp_error *error) {
  const struct rvp_export_options options = {.metric = rvp_default_metric(profile)};
  bool ok = rvp_output_prepare_folder(folder, error);
  for (size_t i = 0; ok && i < RVP_LENGTH(formats); i++) {
    if (!formats[i].in_folder) continue;
    char *path;
    if (asprintf(&path, "%s/profile%s", folder, formats[i].suffix) < 0)
      return rvp_fail_memory(error);
    ok = rvp_export_file(profile, &formats[i], &options, path, error);
    free(path);
  }
  return ok;
}
