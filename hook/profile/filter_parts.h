/* The part of a filter that chooses by privilege mode, by program and by ELF. */
#pragma once
#include "profile/filter.h"

/* Each sets `kept` for the profile's rows that the filter names, or for all if it names none. They
 * fail if the profile has nothing of a name. */
bool rvp_choose_processes(struct rvp_profile *profile, const struct rvp_filter *filter,
                          bool *kept_tasks, struct rvp_error *error);

/* A function's own instructions count if it lies in a chosen ELF, and ever ran in a chosen mode. */
bool rvp_choose_code(struct rvp_profile *profile, const struct rvp_filter *filter,
                     bool *kept_functions, struct rvp_error *error);

static inline bool rvp_keeps_mode(const struct rvp_filter *filter, enum rvp_privilege mode) {
  return !filter->modes || filter->modes >> mode & 1;
}
