/* rvprof export: writes a saved profile in another format. */
#include <string.h>
#include <unistd.h>

#include "cli/llvm_sample.h"
#include "cli/selection.h"
#include "export/export.h"
#include "export/summary.h"
#include "support/suggest.h"
#include "terminal/help.h"

/* The library's formats, then the one that reads ELFs, then NULL. */
static const struct rvp_format *format_at(size_t index) {
  static const struct rvp_format llvm_sample = {"llvm-sample", rvp_export_llvm_sample, ".prof",
                                                "for clang -fprofile-sample-use", .binary = false};
  const struct rvp_format *format = rvp_format_at(index);
  return !format && rvp_format_at(index - 1) ? &llvm_sample : format;
}

static const struct rvp_format *format_named(const char *name) {
  const struct rvp_format *format;
  struct rvp_suggester suggester = {.typed = name};
  for (size_t i = 0; (format = format_at(i)) != NULL; i++) {
    if (strcasecmp(format->name, name) == 0) return format;
    rvp_suggest_offer(&suggester, format->name);
  }
  const char *nearest = rvp_suggest_text(&suggester, "");
  (void)rvp_complain(RVP_EXIT_USAGE, "unknown format '%s'%s", name,
                     *nearest ? nearest : "; rvprof export --help lists them");
  return NULL;
}

/* The longest suffix wins, so that timeline.csv is not taken for the functions. */
static const struct rvp_format *format_implied_by(const char *path) {
  const struct rvp_format *format, *best = NULL;
  size_t path_length = strlen(path);
  for (size_t i = 0; (format = format_at(i)) != NULL; i++) {
    size_t length = strlen(format->suffix);
    if (length <= path_length && strcasecmp(path + path_length - length, format->suffix) == 0 &&
        (!best || length > strlen(best->suffix)))
      best = format;
  }
  if (!best)
    (void)rvp_complain(RVP_EXIT_USAGE, "give --format=FORMAT; rvprof export --help lists them");
  return best;
}

/* A format fails over what the profile lacks. A failed write shows only when the file is closed. */
static bool export_file(const struct rvp_selection *selection, const struct rvp_format *format,
                        const struct rvp_export_options *options, const char *path,
                        struct rvp_error *error) {
  struct rvp_output_file file;
  if (!rvp_warn_of_collapse(selection->profile, format, options)) return rvp_fail_memory(error);
  if (!rvp_output_open(&file, path, error)) return false;
  bool ok = format->write(selection->profile, options, file.stream, error) ||
            rvp_fail(error, "%s: %s", selection->path, error->text);
  return rvp_output_close(&file, ok, error);
}

static int run(const struct rvp_arguments *arguments) {
  const char *name = rvp_flag_value(arguments, "format"), *path = rvp_flag_value(arguments, "out");
  const struct rvp_format *format = name ? format_named(name) : format_implied_by(path);
  struct rvp_words elfs = rvp_flag_values(arguments, "elf");
  struct rvp_words folders = rvp_flag_values(arguments, "source-dir");
  struct rvp_export_options options = {.elfs = elfs.items,
                                       .elf_count = elfs.count,
                                       .source_folders = folders.items,
                                       .source_folder_count = folders.count,
                                       .no_source = rvp_flag_value(arguments, "no-source") != NULL};
  if (!format || !rvp_parse_flag_percent("threshold", rvp_flag_value(arguments, "threshold"),
                                         &options.threshold))
    return RVP_EXIT_USAGE;
  if (format->binary && strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
    return rvp_complain(RVP_EXIT_USAGE, "%s is a binary format; name a file with -o", format->name);

  struct rvp_selection selection;
  struct rvp_error error;
  int status = rvp_select(&selection, arguments);
  options.metric = selection.metric;
  if (!status && !export_file(&selection, format, &options, path, &error))
    status = rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  if (!status) rvp_print_warnings(selection.profile, stderr);
  rvp_profile_free(selection.profile);
  return status;
}

static void list_formats(void) {
  printf("\nFormats:\n");
  const struct rvp_format *format;
  for (size_t i = 0; (format = format_at(i)) != NULL; i++) {
    char text[256];
    (void)snprintf(text, sizeof text, "%s (*%s)", format->help, format->suffix);
    rvp_help_row(format->name, text);
  }
}

static const struct rvp_flag flags[] = {
    {"format", 'f', "FORMAT", "one of those below; else the file's name decides", NULL},
    {"out", 'o', "FILE", "where to write; - is standard output", "-"},
    {"threshold", 0, "PERCENT", "in svg, leave out frames below this share of the total", "0.01"},
    {"source-dir", 0, "DIR", "in html, look here for source files that have moved; may be repeated",
     NULL},
    {"no-source", 0, NULL, "in html, leave out the text of source lines", NULL},
    {"mnemonics", 0, NULL, "put each instruction's mnemonic as a leaf under its function", NULL},
    {"elf", 0, "FILE", "in llvm-sample, read this ELF and not those the profile names", NULL},
    RVP_SELECTION_FLAGS,
};

const struct rvp_command rvp_export_command = {
    .name = "export",
    .summary = "write a profile for another tool, or as a picture",
    .synopsis = "PROFILE [--format=FORMAT] [-o FILE] [OPTION]...",
    .description = "Writes a saved profile in another format. PROFILE is an output folder or its\n"
                   "profile.json; only llvm-sample also reads the ELF.\n",
    .examples = "  rvprof export rvprof-out --format=svg -o flame.svg\n"
                "  rvprof export rvprof-out --focus=main --ignore=printf -o main.pb.gz\n"
                "  rvprof export rvprof-out --format=folded --mnemonics | flamegraph.pl >mix.svg\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
    .more_help = list_formats,
};
