#include "settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "dpi.h"

static const char prefix[] = "+rvprof";

static struct {
  bool read;
  rvprof *profiler;
  bool out_given;
  uint64_t given; /* A bit for each row of the option table that the command line set. */
  size_t rows_asked;
  char question[64];
  struct rvp_error first_mistake;
} settings;

static void report(const struct rvp_error *error) {
  rvp_session_say("ignoring an option: %s", error->text);
  if (!*settings.first_mistake.text) settings.first_mistake = *error;
}

static void set(const char *name, const char *value) {
  struct rvp_options *options = rvp_profiler_options(settings.profiler);
  const struct rvp_option *option = rvp_option_find(name);
  for (size_t row = 0; rvp_option_at(row); row++)
    if (rvp_option_at(row) == option) settings.given |= UINT64_C(1) << row;

  struct rvp_error error;
  if (rvp_options_set(options, name, value, RVP_AS_PLUSARG, &error) != RVPROF_OK)
    report(&error);
  else if (option == rvp_option_find("out"))
    settings.out_given = true;
}

static void read_argument(char *argument) {
  if (strncasecmp(argument, prefix, strlen(prefix)) != 0) return;
  char *name = argument + strlen(prefix), *value = strchr(name, '=');
  if (*name == '_' || *name == '-') name++;
  if (value) *value++ = '\0';
  set(name, value);
}

/* Unlike $value$plusargs, this shows mistyped and repeated ones, and needs no commandArgs. */
static void read_command_line(void) {
  FILE *file = fopen("/proc/self/cmdline", "re");
  char *argument = NULL;
  for (size_t size = 0; file && getdelim(&argument, &size, '\0', file) > 0;)
    read_argument(argument);
  if (!(file && feof(file)) && errno == ENOMEM)
    report(&(struct rvp_error){"out of memory while reading the command line"});
  free(argument);
  if (file) (void)fclose(file);
}

rvprof *rvp_settings_profiler(void) {
  if (settings.read) return settings.profiler;
  settings.read = true;
  settings.profiler = rvprof_new();
  if (!settings.profiler) return NULL;

  struct rvp_error error;
  if (rvp_options_from_environment(rvp_profiler_options(settings.profiler), &error) != RVPROF_OK)
    report(&error);
  const char *out = getenv("RVPROF_OUT");
  settings.out_given = out && *out;
  read_command_line();
  return settings.profiler;
}

const char *rvprof_dpi_next_plusarg(void) {
  while (rvp_settings_profiler() && rvp_option_at(settings.rows_asked)) {
    const struct rvp_option *option = rvp_option_at(settings.rows_asked);
    if (settings.given >> settings.rows_asked++ & 1) continue;
    (void)snprintf(settings.question, sizeof settings.question, "%s_%s%s", prefix + 1, option->name,
                   option->argument ? "=" : "");
    for (char *dash; (dash = strchr(settings.question, '-'));) *dash = '_';
    return settings.question;
  }
  return "";
}

void rvprof_dpi_plusarg(const char *rest) {
  const struct rvp_option *option = rvp_option_at(settings.rows_asked - 1);
  if (option->argument)
    set(option->name, rest);
  else if (*rest == '\0' || *rest == '=')
    set(option->name, *rest ? rest + 1 : NULL);
}

bool rvp_settings_want_profile(void) {
  return settings.out_given || rvp_profiler_options(settings.profiler)->elfs.count > 0;
}

bool rvp_settings_annotate(void *context, struct rvp_profile *profile) {
  (void)context;
  return !*settings.first_mistake.text ||
         rvp_profile_warn(profile, "an option was ignored: %s", settings.first_mistake.text);
}
