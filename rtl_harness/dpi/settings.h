/* A simulation's options, from RVPROF_* variables and then plusargs. */
#pragma once
#include "session/session.h"

/* The handle that takes them, or NULL without memory. An option that is wrong is printed and left
 * out, since a long run is better profiled without it than not at all. */
rvprof *rvp_settings_profiler(void);

/* Whether an ELF or an output folder was given. */
bool rvp_settings_want_profile(void);

/* Repeats what was wrong with the options in a profile's warnings. */
rvp_annotator rvp_settings_annotate;
