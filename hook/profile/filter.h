/* Narrows a profile in place, so that every output shows the same part of it. */
#pragma once
#include "profile/profile.h"
#include "support/error.h"

/* Zeroed, it changes nothing. Names are as for rvp_require_function. */
struct rvp_filter {
  const char **focus;    /* Keeps the stacks through any of these functions. */
  const char **ignore;   /* Drops the stacks through any of these. */
  uint32_t *harts;       /* Keeps the harts with these ids. */
  const char **tasks;    /* Keeps the tasks with these names. */
  const char **programs; /* Keeps all processes of these. */
  /* These two keep what ran in some ELFs or modes, with the stacks that led there. */
  const char **elfs;
  unsigned modes; /* A bit for each enum rvp_privilege. */
  uint32_t focus_count, ignore_count, hart_count, task_count, program_count, elf_count;
  bool no_inlines; /* Gives inlined code's cost to the function that holds it. */
};

/* If stacks are dropped, the figures are those of the remaining tree, and functions are renumbered.
 * An unknown name or hart is an error. After a failure the profile can only be freed. */
bool rvp_filter_apply(struct rvp_profile *profile, const struct rvp_filter *filter,
                      struct rvp_error *error);
