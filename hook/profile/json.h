/* profile.json, the stored format. docs/profile-json.md describes it. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"
#include "support/error.h"

enum { RVP_FORMAT_VERSION = 1 };

bool rvp_profile_save(const struct rvp_profile *profile, FILE *stream, struct rvp_error *error);

/* Reads an output folder or its profile.json, and checks every index in it. NULL on failure. */
struct rvp_profile *rvp_profile_load(const char *path, struct rvp_error *error);

/* The same from a stream; the error names no file. */
struct rvp_profile *rvp_profile_read(FILE *stream, struct rvp_error *error);

/* The member that lists the functions of each kind. */
extern const char *const rvp_function_lists[RVP_PSEUDO + 1];
