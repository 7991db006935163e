/* The web pages. Each is one file whose data is profile.json itself; their scripts are in page/. */
#pragma once
#include "export/export.h"
#include "profile/timing_changes.h"

struct rvp_diff_side {
  const char *title; /* Printable. */
  const struct rvp_profile *profile;
  uint32_t metric; /* The compared one, by its index in this profile. */
  /* An id for each function of any kind. Equal ids, on one side or both, mean the same function. */
  const uint32_t *matches;
};

/* Write errors stick to the stream. */
bool rvp_export_html_diff(const struct rvp_diff_side *old, const struct rvp_diff_side *new,
                          const struct rvp_timing_changes *parts,
                          const struct rvp_timing_changes *timings,
                          const struct rvp_timing_changes *data, FILE *stream,
                          struct rvp_error *error);
