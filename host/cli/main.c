/* rvprof: works on saved profiles. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "cli/command.h"
#include "support/array.h"
#include "support/suggest.h"
#include "terminal/help.h"

static const struct rvp_command *const commands[] = {
    &rvp_top_command,      &rvp_export_command, &rvp_annotate_command, &rvp_history_command,
    &rvp_diff_command,     &rvp_check_command,  &rvp_merge_command,    &rvp_summary_command,
    &rvp_coverage_command, &rvp_place_command,
};

static int print_help(void) {
  printf("usage: rvprof COMMAND [ARGUMENT]...\n\n"
         "Works on the profiles that rvprof-live, the RVFI monitor and librvprof save.\n"
         "Name a profile by its output folder, or by the profile.json in it.\n\nCommands:\n");
  for (size_t i = 0; i < RVP_LENGTH(commands); i++)
    rvp_help_row(commands[i]->name, commands[i]->summary);
  printf("\nOptions:\n");
  rvp_help_row("-h, --help", "print this help; after a command, that command's");
  rvp_help_row("--version", "print the version");
  printf("\nEnvironment:\n");
  rvp_help_row("NO_COLOR", "if it is set and not empty, nothing is coloured");
  printf("\nExit status:\n");
  rvp_help_row("0", "done");
  rvp_help_row("1", "the work failed");
  rvp_help_row("2", "wrong usage");
  rvp_help_row("3", "a budget was exceeded, or coverage is under its minimum");
  printf("\nExamples:\n"
         "  rvprof top rvprof-out\n"
         "  rvprof annotate rvprof-out main\n"
         "  rvprof export rvprof-out --format=csv -o functions.csv\n");
  return RVP_EXIT_DONE;
}

static int run_named(const char *name, char **words) {
  struct rvp_suggester suggester = {.typed = name};
  for (size_t i = 0; i < RVP_LENGTH(commands); i++) {
    if (strcmp(commands[i]->name, name) == 0) return rvp_run_command(commands[i], words);
    rvp_suggest_offer(&suggester, commands[i]->name);
  }
  const char *nearest = rvp_suggest_text(&suggester, "");
  return rvp_complain(RVP_EXIT_USAGE, "unknown command '%s'%s", name,
                      *nearest ? nearest : "; rvprof --help lists them");
}

static int run(char **words) {
  static const struct rvp_flag version = {.name = "version"};
  struct rvp_command_line line = {words, &version, 1};
  struct rvp_error error;
  const char *word;
  switch (rvp_next_argument(&line, &word, &error)) {
  case 0: printf("rvprof %s\n", RVPROF_VERSION); return RVP_EXIT_DONE;
  case RVP_ARG_HELP: return print_help();
  case RVP_ARG_WRONG: return rvp_complain(RVP_EXIT_USAGE, "%s", error.text);
  case RVP_ARG_OPERAND:
    if (strcmp(word, "help") != 0) return run_named(word, line.words);
    return *line.words ? run_named(*line.words, (char *[]){"--help", NULL}) : print_help();
  default:
    return rvp_complain(RVP_EXIT_USAGE,
                        "usage: rvprof COMMAND [ARGUMENT]...; rvprof --help lists the commands");
  }
}

int main(int argc, char **argv) {
  int status = run(argv + (argc > 0));
  errno = 0; /* The cause of an earlier failed write is lost by now. */
  if ((fflush(stdout) != 0 || ferror(stdout)) && status != RVP_EXIT_FAILED)
    return rvp_complain(RVP_EXIT_FAILED, "standard output: cannot write: %s",
                        strerror(errno ? errno : EIO));
  return status;
}
