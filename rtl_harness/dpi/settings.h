/* A simulation's options, from RVPROF_* variables and then plusargs. One thread at a time may call.
 */
#pragma once
#include "session/session.h"

/* A new handle with these options, or NULL without memory. An option that is wrong is printed once
 * and left out, since a long run is better profiled without it than not at all. */
rvprof *rvp_settings_new_profiler(void);

/* See rvprof_dpi_next_plusarg and rvprof_dpi_plusarg. */
const char *rvp_settings_next_question(void);
void rvp_settings_answer(const char *rest);

/* Whether an ELF or an output folder was given. */
bool rvp_settings_want_profile(void);

/* Repeats what was wrong with the options in a profile's warnings. */
rvp_annotator rvp_settings_annotate;
