/* Gives the tracker's functions and codes their names, lines and inlining in a profile. */
#pragma once
#include "track/state.h"

/* Set the first three and zero the rest. */
struct rvp_symbolizer {
  const struct rvp_tracker *tracker;
  struct rvp_image *image;
  struct rvp_profile *profile;
  struct rvp_map functions, inlined, files, lines, locations, tasks;
  struct rvp_code_in_function {
    uint32_t code, function;  /* The tracker's. */
  } *origins;                 /* For each location. */
  uint32_t *latest_locations; /* For each code. Most have one, and this spares the search. */
  struct rvp_noted_file {
    const char *source, *text; /* The image's string, and the profile's copy. */
    uint32_t number;
  } latest_file;
  uint32_t *elfs; /* For each of the image's files: the profile's, or RVP_NONE if it is left out. */
  bool failed;    /* Memory ran out. The lookups then give RVP_NONE. */
};

/* The profile's function for one of the tracker's, added on first use. */
uint32_t rvp_symbolize_function(struct rvp_symbolizer *symbolizer, uint32_t function);

/* The same for a task, which is added without its name and cost. RVP_NONE for none. */
uint32_t rvp_symbolize_task(struct rvp_symbolizer *symbolizer, uint32_t task);

/* The same for a hart. The profile must have them all. */
uint32_t rvp_symbolize_hart(const struct rvp_symbolizer *symbolizer, uint32_t hart);

/* The profile's location for a code that ran in one of the tracker's functions. RVP_NONE if the
 * code is RVP_NONE, or is not that function's. */
uint32_t rvp_symbolize_code(struct rvp_symbolizer *symbolizer, uint32_t code, uint32_t function);

/* The same, but RVP_NONE if the profile does not have it yet. */
uint32_t rvp_symbolized_location(const struct rvp_symbolizer *symbolizer, uint32_t code,
                                 uint32_t function);

/* Frees `origins` and what only those two need, which at large sizes is much. They must not be
 * called again. */
void rvp_symbolizer_forget_codes(struct rvp_symbolizer *symbolizer);

void rvp_symbolizer_free(struct rvp_symbolizer *symbolizer);
