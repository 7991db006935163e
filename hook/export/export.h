/* The output formats. Each has a file of its own and a row in formats.c. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"
#include "support/output_file.h"

struct rvp_export_options {
  uint32_t metric;             /* For formats that hold one, or have a default. */
  double threshold;            /* svg: frames below this percentage are left out. */
  const char *json_path;       /* html: a file that holds this very profile, to copy; or NULL. */
  const char **source_folders; /* html: where to look for source files that have moved. */
  uint32_t source_folder_count;
  bool no_source;    /* html: leave out source text. */
  const char **elfs; /* llvm-sample: the ELFs to read in place of those that the profile names. */
  uint32_t elf_count;
};

/* Write errors stick to the stream, for whoever closes it to report. */
typedef bool rvp_exporter(const struct rvp_profile *profile,
                          const struct rvp_export_options *options, FILE *stream,
                          struct rvp_error *error);

rvp_exporter rvp_export_pprof, rvp_export_folded, rvp_export_json, rvp_export_callgrind,
    rvp_export_pstats, rvp_export_csv, rvp_export_timeline_csv, rvp_export_html, rvp_export_svg,
    rvp_export_pftrace;

/* Finds whether the exporter would collapse recursion; see collapse.h. False without memory. */
typedef bool rvp_collapse_test(const struct rvp_profile *profile,
                               const struct rvp_export_options *options, bool *collapses);

rvp_collapse_test rvp_pprof_collapses, rvp_folded_collapses;

struct rvp_format {
  const char *name;
  rvp_exporter *write;
  const char *suffix; /* A file name that ends so implies this format. */
  const char *help;
  bool binary;
};

/* The table's rows in turn, then NULL. */
const struct rvp_format *rvp_format_at(size_t index);

/* In either case; or NULL. */
const struct rvp_format *rvp_format_named(const char *name);

/* Gives the profile a warning if this format would collapse its recursion, and takes away one that
 * no longer holds. False without memory. */
bool rvp_warn_of_collapse(struct rvp_profile *profile, const struct rvp_format *format,
                          const struct rvp_export_options *options);

/* Writes and closes a file, for the caller to commit or discard. "-" is standard output. */
bool rvp_export_draft(const struct rvp_profile *profile, const struct rvp_format *format,
                      const struct rvp_export_options *options, const char *path,
                      struct rvp_output_file *file, struct rvp_error *error);

/* Prints the totals, the `rows` costliest functions, and the warnings, for a person to read. */
bool rvp_export_summary(const struct rvp_profile *profile, unsigned rows, FILE *stream,
                        struct rvp_error *error);
