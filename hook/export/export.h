/* The output formats. Each has a file of its own and a row in formats.c. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"
#include "support/error.h"

struct rvp_export_options {
  uint32_t metric;  /* For formats that hold one, or have a default. */
  double threshold; /* svg: frames below this percentage are left out. */
};

/* Write errors stick to the stream, for whoever closes it to report. */
typedef bool rvp_exporter(const struct rvp_profile *profile,
                          const struct rvp_export_options *options, FILE *stream,
                          struct rvp_error *error);

rvp_exporter rvp_export_pprof, rvp_export_folded, rvp_export_json, rvp_export_callgrind,
    rvp_export_pstats, rvp_export_csv, rvp_export_timeline_csv, rvp_export_html, rvp_export_svg;

struct rvp_format {
  const char *name;
  rvp_exporter *write;
  const char *suffix; /* A file name that ends so implies this format. */
  const char *help;
  bool in_folder; /* Every output folder holds it, as "profile" and the suffix. */
  bool binary;
};

/* The table's rows in turn, then NULL. */
const struct rvp_format *rvp_format_at(size_t index);

/* Replaces the file atomically. "-" is standard output. */
bool rvp_export_file(const struct rvp_profile *profile, const struct rvp_format *format,
                     const struct rvp_export_options *options, const char *path,
                     struct rvp_error *error);

/* Writes profile.json first, then profile.pb.gz, profile.folded and profile.html, each atomically.
 */
bool rvp_export_folder(const struct rvp_profile *profile, const char *folder,
                       struct rvp_error *error);

/* Prints the totals, the `rows` costliest functions, and the warnings, for a person to read. */
bool rvp_export_summary(const struct rvp_profile *profile, unsigned rows, FILE *stream,
                        struct rvp_error *error);
