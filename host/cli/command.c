#include "cli/command.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "options/values.h"
#include "profile/ending.h"
#include "support/printable.h"
#include "terminal/help.h"

int rvp_complain(int status, const char *format, ...) {
  char text[2 * sizeof(struct rvp_error)];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  char *printable = rvp_printable(text);
  (void)fflush(stdout); /* So that the two streams keep their order in one log. */
  (void)fprintf(stderr, "rvprof: %s\n", printable ? printable : "out of memory");
  free(printable);
  return status;
}

void rvp_report_warnings(const struct rvp_profile *profile, const char *path) {
  for (uint32_t i = 0; i < profile->warning_count; i++)
    (void)rvp_complain(RVP_EXIT_DONE, "warning: %s: %s", path, profile->warnings[i].text);
  if (rvp_ending_note(profile))
    (void)rvp_complain(RVP_EXIT_DONE, "%s: %s", path, rvp_ending_note(profile));
}

struct rvp_words rvp_flag_values(const struct rvp_arguments *arguments, const char *name) {
  for (size_t i = 0; i < arguments->command->flag_count; i++)
    if (strcmp(arguments->command->flags[i].name, name) == 0) return arguments->values[i];
  return (struct rvp_words){0};
}

const char *rvp_flag_value(const struct rvp_arguments *arguments, const char *name) {
  const struct rvp_command *command = arguments->command;
  for (size_t i = 0; i < command->flag_count; i++) {
    struct rvp_words given = arguments->values[i];
    if (strcmp(command->flags[i].name, name) == 0)
      return given.count ? given.items[given.count - 1] : command->flags[i].initial;
  }
  return NULL;
}

bool rvp_parse_flag_count(const char *name, const char *value, uint64_t most, uint64_t *count) {
  if (rvp_parse_count(value, count) && *count <= most) return true;
  (void)rvp_complain(RVP_EXIT_USAGE, "--%s takes a whole number up to %" PRIu64 ", not '%s'", name,
                     most, value);
  return false;
}

bool rvp_parse_flag_percent(const char *name, const char *value, double *percent) {
  char *end;
  *percent = strtod(value, &end);
  if (end != value && !end[*end == '%'] && *percent >= 0 && *percent <= 100) return true;
  (void)rvp_complain(RVP_EXIT_USAGE, "--%s takes a percentage from 0 to 100, not '%s'", name,
                     value);
  return false;
}

static void print_help(const struct rvp_command *command) {
  static const struct rvp_flag_group groups[] = {
      {"Output", "out format rows top threshold no-source"},
      {"Gates", "baseline max-increase budget min-lines min-functions min-branches"},
      {"Units", "metric clock"},
      {"Filters", "focus ignore hart task process mode in-elf include exclude no-inlines"},
      {"Files and tools", "elf source-dir objdump"},
      {0}};
  printf("usage: rvprof %s %s\n\n%s", command->name, command->synopsis, command->description);
  rvp_help_flags(command->flags, command->flag_count, groups);
  if (command->more_help) command->more_help();
  printf("\nExamples:\n%s", command->examples);
}

static int read_and_run(struct rvp_arguments *arguments, char **words) {
  const struct rvp_command *command = arguments->command;
  struct rvp_command_line line = {words, command->flags, command->flag_count};
  struct rvp_error error;
  for (bool only_operands = false; *line.words;) {
    const char *value = only_operands ? *line.words++ : NULL;
    int found = only_operands ? RVP_ARG_OPERAND : rvp_next_argument(&line, &value, &error);
    if (found == RVP_ARG_WRONG) return rvp_complain(RVP_EXIT_USAGE, "%s", error.text);
    if (found == RVP_ARG_HELP) {
      print_help(command);
      return RVP_EXIT_DONE;
    }
    if (found == RVP_ARG_DASHES) {
      only_operands = true;
      continue;
    }
    struct rvp_words *list =
        found == RVP_ARG_OPERAND ? &arguments->operands : &arguments->values[found];
    if (!value) value = "";
    if (!RVP_APPEND(list->items, list->count, &value))
      return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  }
  uint32_t count = arguments->operands.count;
  if (count >= command->least_operands && count <= command->most_operands)
    return command->run(arguments);
  return rvp_complain(RVP_EXIT_USAGE, "too %s arguments; usage: rvprof %s %s",
                      count < command->least_operands ? "few" : "many", command->name,
                      command->synopsis);
}

int rvp_run_command(const struct rvp_command *command, char **words) {
  struct rvp_arguments arguments = {
      command, .values = calloc(command->flag_count + 1, sizeof *arguments.values)};
  if (!arguments.values) return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  int status = read_and_run(&arguments, words);
  for (size_t i = 0; i < command->flag_count; i++) free(arguments.values[i].items);
  free(arguments.values);
  free(arguments.operands.items);
  return status;
}
