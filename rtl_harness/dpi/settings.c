#include "settings.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char prefix[] = "+rvprof";

static struct {
  bool read;
  rvprof *profiler; /* It is never opened, but shows which options are right. */
  struct plusarg {
    const struct rvp_option *option;
    char *value; /* Or NULL. */
  } *plusargs;   /* Those that are right, in order. */
  uint32_t plusarg_count;
  bool out_given;
  uint64_t given; /* A bit for each row of the option table that the command line set. */
  struct rvp_error first_mistake;
} settings;

/* Each thread that starts a model asks for itself. */
static _Thread_local size_t rows_asked;
static _Thread_local char question[64];

static void report(const struct rvp_error *error) {
  rvp_session_say("ignoring an option: %s", error->text);
  if (!*settings.first_mistake.text) settings.first_mistake = *error;
}

static void keep(const struct rvp_option *option, const char *value) {
  struct plusarg plusarg = {option, value ? strdup(value) : NULL};
  if ((!value || plusarg.value) && RVP_APPEND(settings.plusargs, settings.plusarg_count, &plusarg))
    return;
  free(plusarg.value);
  report(&(struct rvp_error){"out of memory while reading a plusarg"});
}

static void set(const char *name, const char *value) {
  struct rvp_options *options = rvp_profiler_options(settings.profiler);
  const struct rvp_option *option = rvp_option_find(name);
  for (size_t row = 0; rvp_option_at(row); row++)
    if (rvp_option_at(row) == option) settings.given |= UINT64_C(1) << row;

  struct rvp_error error;
  if (rvp_options_set(options, name, value, RVP_AS_PLUSARG, &error) != RVPROF_OK) {
    report(&error);
    return;
  }
  keep(option, value);
  if (option == rvp_option_find("out")) settings.out_given = true;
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

/* False without memory. */
static bool read_once(void) {
  if (settings.read) return settings.profiler;
  settings.read = true;
  settings.profiler = rvprof_new();
  if (!settings.profiler) return false;

  struct rvp_error error;
  if (rvp_options_from_environment(rvp_profiler_options(settings.profiler), &error) != RVPROF_OK)
    report(&error);
  const char *out = getenv("RVPROF_OUT");
  settings.out_given = out && *out;
  read_command_line();
  return true;
}

rvprof *rvp_settings_new_profiler(void) {
  rvprof *profiler = read_once() ? rvprof_new() : NULL;
  if (!profiler) return NULL;
  struct rvp_options *options = rvp_profiler_options(profiler);
  struct rvp_error error;
  bool has_memory = rvp_options_from_environment(options, &error) != RVPROF_FAILED;
  for (uint32_t i = 0; has_memory && i < settings.plusarg_count; i++) {
    const struct plusarg *plusarg = &settings.plusargs[i];
    has_memory = rvp_options_set(options, plusarg->option->name, plusarg->value, RVP_AS_PLUSARG,
                                 &error) != RVPROF_FAILED;
  }
  if (has_memory) return profiler;
  rvprof_free(profiler);
  return NULL;
}

const char *rvp_settings_next_question(void) {
  while (read_once() && rvp_option_at(rows_asked)) {
    const struct rvp_option *option = rvp_option_at(rows_asked);
    if (settings.given >> rows_asked++ & 1) continue;
    (void)snprintf(question, sizeof question, "%s_%s%s", prefix + 1, option->name,
                   option->argument ? "=" : "");
    for (char *dash; (dash = strchr(question, '-'));) *dash = '_';
    return question;
  }
  return "";
}

void rvp_settings_answer(const char *rest) {
  if (settings.given >> (rows_asked - 1) & 1) return; /* Another thread has answered. */
  const struct rvp_option *option = rvp_option_at(rows_asked - 1);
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
         rvp_profile_warn(profile, rvp_doubt_of("option-ignored", 1), "an option was ignored: %s",
                          settings.first_mistake.text);
}
