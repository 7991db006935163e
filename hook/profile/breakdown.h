/* How a run's cost divides among privilege modes, among programs, and among ELFs. */
#pragma once
#include "profile/profile.h"

enum rvp_aspect { RVP_MODE_ASPECT, RVP_PROCESS_ASPECT, RVP_ELF_ASPECT, RVP_ASPECTS };

extern const char *const rvp_aspect_names[RVP_ASPECTS];       /* "mode", "process", "elf" */
extern const char *const rvp_privilege_names[RVP_PRIVILEGES]; /* "[unknown]", "user", ... */
extern const char rvp_privilege_letters[RVP_PRIVILEGES + 1];  /* As in profile.json. */

struct rvp_part {
  const char *name; /* Lasts as long as the profile. */
  bool is_rest;     /* It is no mode, program or ELF, but such as [interrupts]. */
  uint64_t cost[RVP_MAX_METRICS];
  /* A program's `threads`, if they account for all of its cost; else none. */
  uint32_t first_thread, thread_count;
};

struct rvp_breakdown {
  struct rvp_part *parts; /* Costliest first. They sum to the totals, unless there are none. */
  uint32_t count;
  uint32_t *threads; /* Indices of the profile's, by program, then process, then number. */
  bool is_telling;   /* It has a program, or several modes or ELFs. Otherwise reports omit it. */
};

/* `metric` orders the parts. False without memory. Free the breakdown either way. */
bool rvp_breakdown_build(struct rvp_breakdown *breakdown, const struct rvp_profile *profile,
                         enum rvp_aspect aspect, uint32_t metric);
void rvp_breakdown_free(struct rvp_breakdown *breakdown);

bool rvp_has_modes(const struct rvp_profile *profile);
bool rvp_has_processes(const struct rvp_profile *profile);

/* Drops the threads of each program whose tasks cost other than they do, as after a filter, or
 * where a dynamic loader's task served several programs. False without memory. */
bool rvp_drop_unmatched_threads(struct rvp_profile *profile);
