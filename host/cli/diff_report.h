/* A comparison, written for a person. Write errors stick to the stream. */
#pragma once
#include "export/table.h"
#include "profile/timing_changes.h"

struct rvp_diff_report {
  const struct rvp_comparison *comparison;
  const char *titles[RVP_SIDES]; /* Printable. */
  uint32_t rows;                 /* At most, of each kind of change. */
  struct rvp_timing_changes parts, timings, data;
};

/* False without memory. */
bool rvp_diff_write_text(const struct rvp_diff_report *report, struct rvp_style style,
                         FILE *stream);

/* In GitHub's dialect, which GitLab shares. Users' text stands in code spans. */
void rvp_diff_write_markdown(const struct rvp_diff_report *report, FILE *stream);
