#include "live/plugin.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "live/spike_command.h"
#include "profiler/profiler.h"

#define EXTLIB "--extlib="

enum { EXTLIB_SIZE = PATH_MAX + 256 };

/* The plugin lies beside the program in the build tree, and in the library folder once installed.
 */
static bool find_plugin(char extlib[EXTLIB_SIZE], struct rvp_error *error) {
  static const char *const folders[] = {".", RVPROF_LIBDIR_FROM_BINDIR};
  char program[PATH_MAX];
  if (!realpath("/proc/self/exe", program))
    return rvp_fail(error, "/proc/self/exe: cannot read: %s", strerror(errno));
  *strrchr(program, '/') = '\0';
  for (size_t i = 0; i < RVP_LENGTH(folders); i++) {
    (void)snprintf(extlib, EXTLIB_SIZE, EXTLIB "%s/%s/librvprof_spike.so", program, folders[i]);
    if (access(extlib + strlen(EXTLIB), R_OK) == 0) return true;
  }
  return rvp_fail(error, "librvprof_spike.so: not found; this rvprof was built without Spike's "
                         "headers, so it has no plugin (see docs/spike.md)");
}

static bool is_repeated(const struct rvp_request *request, const struct rvp_setting *setting) {
  for (const struct rvp_setting *other = request->settings; other < setting; other++)
    if (strcmp(other->name, setting->name) == 0) return true;
  return false;
}

static bool export_setting(const struct rvp_request *request, const struct rvp_setting *setting,
                           struct rvp_error *error) {
  char variable[64];
  (void)snprintf(variable, sizeof variable, "RVPROF_%s", setting->name);
  for (char *letter = variable; *letter; letter++)
    *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));

  const char *value = setting->value ? setting->value : "1";
  bool in_list = rvp_option_is_list(rvp_option_find(setting->name));
  if (in_list && strchr(value, ',') && strcmp(setting->name, "counters") != 0)
    return rvp_fail(error, "%s: a comma cannot reach the plugin, as it splits %s", value, variable);
  const char *earlier = in_list && is_repeated(request, setting) ? getenv(variable) : NULL;
  char *text;
  if (asprintf(&text, "%s%s%s", earlier ? earlier : "", earlier ? "," : "", value) < 0)
    return rvp_fail_memory(error);
  bool set = setenv(variable, text, true) == 0;
  free(text);
  return set || rvp_fail_memory(error);
}

enum rvprof_status rvp_become_spike(const struct rvp_request *request, rvprof *profiler,
                                    struct rvp_error *error) {
  /* A request for a snapshot must not kill Spike before it has loaded the plugin. */
  (void)signal(SIGUSR1, SIG_IGN);
  char extlib[EXTLIB_SIZE], extension[] = "--extension=rvprof";
  if (!find_plugin(extlib, error)) return RVPROF_FAILED;
  /* The plugin would only warn of a bad ELF or folder, and let Spike run without it. */
  enum rvprof_status status = rvprof_open(profiler);
  if (status != RVPROF_OK) {
    rvp_error_set(error, "%s", rvprof_error(profiler));
    return status;
  }
  for (uint32_t i = 0; i < request->setting_count; i++)
    if (!export_setting(request, &request->settings[i], error)) return RVPROF_FAILED;

  size_t start = rvp_spike_options_start(request->command, &rvp_profiler_options(profiler)->elfs);
  char **words = rvp_command_with(request->command, start ? start : 1, extlib, extension);
  if (words) (void)execvp(words[0], words);
  rvp_error_set(error, "%s: cannot run: %s", request->command[0], strerror(errno));
  free(words);
  return RVPROF_FAILED;
}
