#include "profile/ending.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *rvp_ending_note(const struct rvp_profile *profile) {
  static const char *const notes[RVP_ENDING_COUNT] = {
      [RVP_ENDING_LIMIT] = "ending: limit (max-instructions stopped the run)",
      [RVP_ENDING_SIGNAL] = "ending: signal (the run was stopped before its end)",
      [RVP_ENDING_SNAPSHOT] = "ending: snapshot (the run was still going, or was killed)",
      [RVP_ENDING_FAILED] = "ending: failed (the simulator crashed, aborted or returned an error)"};
  return notes[profile->ending];
}

enum rvp_ending rvp_ending_of_both(enum rvp_ending one, enum rvp_ending other) {
  enum rvp_ending worse = one > other ? one : other;
  return worse == RVP_ENDING_FINISHED && one != other ? RVP_ENDING_UNSTATED : worse;
}

static const char superseded_code[] = "superseded";

bool rvp_warn_if_superseded(struct rvp_profile *profile, const char *file) {
  const char *slash = strrchr(file, '/'), *name = slash ? slash + 1 : file;
  char *mark;
  if (strcmp(name, "profile.json") != 0) return true;
  if (asprintf(&mark, "%.*s" RVP_SUPERSEDED_MARK, (int)(name - file), file) < 0) return false;
  bool is_marked = access(mark, F_OK) == 0;
  free(mark);
  return !is_marked ||
         rvp_profile_warn(profile, rvp_doubt_of(superseded_code, 1),
                          "this is an earlier run's profile: a later run began in its folder, and "
                          "has written none");
}

const char *rvp_why_unfinished(const struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->warning_count; i++)
    if (strcmp(profile->warnings[i].doubt.code, superseded_code) == 0)
      return "the latest run in its folder left no profile";
  if (profile->ending == RVP_ENDING_FAILED) return "the run failed";
  if (profile->ending == RVP_ENDING_SNAPSHOT) return "it is only a snapshot";
  bool is_empty = profile->ending && !profile->totals[RVP_INSTRUCTIONS];
  return is_empty ? "it is empty, with no instruction counted" : NULL;
}

static const char unfed_code[] = "counter-unfed";

bool rvp_warn_of_unfed_counter(struct rvp_profile *profile, uint32_t metric) {
  return rvp_profile_warn(profile, rvp_doubt_of(unfed_code, 1),
                          "%s: nothing fed this counter, so its zeros mean nothing; only "
                          "rvprof_event_monitor and rvprof_count feed counters",
                          profile->metric_names[metric]);
}

bool rvp_counter_is_unfed(const struct rvp_profile *profile, uint32_t metric) {
  const char *name = profile->metric_names[metric];
  size_t length = strlen(name);
  for (uint32_t i = 0; i < profile->warning_count; i++) {
    const struct rvp_warning *warning = &profile->warnings[i];
    if (strcmp(warning->doubt.code, unfed_code) == 0 && strncmp(warning->text, name, length) == 0 &&
        warning->text[length] == ':')
      return true;
  }
  return false;
}
