/* The commands of rvprof. Each has a file of its own and a row in main.c, which reads its command
 * line, prints its help, and checks that standard output was written. */
#pragma once
#include <stdint.h>

#include "profile/profile.h"
#include "support/error.h"
#include "terminal/flags.h"

enum { RVP_EXIT_DONE, RVP_EXIT_FAILED, RVP_EXIT_USAGE, RVP_EXIT_OVER_BUDGET };

struct rvp_words {
  const char **items;
  uint32_t count;
};

struct rvp_arguments {
  const struct rvp_command *command;
  struct rvp_words operands;
  struct rvp_words *values; /* For each flag, each time it was given. A switch has "". */
};

struct rvp_command {
  const char *name;
  const char *summary;     /* Its row in rvprof --help. */
  const char *synopsis;    /* What follows "rvprof NAME": "PROFILE FUNCTION [OPTION]..." */
  const char *description; /* Lines of at most 80 columns, each ending in a newline. */
  const char *examples;    /* Likewise, each indented by two spaces. */
  const struct rvp_flag *flags;
  size_t flag_count;
  uint32_t least_operands, most_operands;
  int (*run)(const struct rvp_arguments *arguments); /* Returns the exit status. */
  void (*more_help)(void);                           /* Printed after the options; or NULL. */
};

extern const struct rvp_command rvp_top_command, rvp_export_command, rvp_annotate_command,
    rvp_history_command, rvp_diff_command, rvp_check_command, rvp_merge_command,
    rvp_summary_command, rvp_coverage_command, rvp_place_command;

/* `words` follow the command's name, and end with NULL. Returns the exit status. */
int rvp_run_command(const struct rvp_command *command, char **words);

/* Every value that a flag was given; none if the command has no such flag. */
struct rvp_words rvp_flag_values(const struct rvp_arguments *arguments, const char *name);

/* The last value, else the flag's default, else NULL. */
const char *rvp_flag_value(const struct rvp_arguments *arguments, const char *name);

/* Reads a value of the flag `name` as a whole number up to `most`, or complains. */
bool rvp_parse_flag_count(const char *name, const char *value, uint64_t most, uint64_t *count);

/* The same for a percentage from 0 to 100, with or without its sign. */
bool rvp_parse_flag_percent(const char *name, const char *value, double *percent);

/* Prints "rvprof: " and one line, made printable, on standard error. Returns `status`. */
int rvp_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* On standard error, each with the profile's path: for commands that take several. */
void rvp_report_warnings(const struct rvp_profile *profile, const char *path);
