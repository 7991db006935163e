/* Decides what is shown on stderr while the run goes on, and when. Times are in seconds. */
#pragma once
#include "session/session.h"

struct rvp_display {
  bool in_place;  /* It is redrawn below a terminal's output; otherwise printed now and then. */
  bool has_table; /* Of the hottest functions. With neither, nothing is shown. */
  double began, next_line, next_table;
  double measured_at, per_second;
  uint64_t measured_instructions;
  char *table; /* The latest, or NULL. */
};

double rvp_seconds_now(void);

void rvp_display_begin(struct rvp_display *display, const struct rvp_options *options,
                       const struct rvp_source *source);

/* Draws what is due. Without memory, it draws less. */
void rvp_display_update(struct rvp_display *display, rvprof *profiler,
                        const struct rvp_source *source);

void rvp_display_end(struct rvp_display *display);
