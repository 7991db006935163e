/* One write of the output folder, in steps, of which only the first holds up the counting. A handle
 * has one write at a time. */
#pragma once
#include "profile/profile.h"
#include "rvprof.h"
#include "support/error.h"

struct rvp_write {
  rvprof *profiler;
  struct rvp_profile *profile; /* NULL if it could not be made. */
  bool is_in_background;       /* Nobody waits, so it takes no second core from the simulation. */
  bool has_moved;              /* The folder was removed, and one had to be locked again. */
  bool failed;
  struct rvp_error error;
};

/* Copies the counters of an open handle. The profile has no figures yet, but may be given warnings.
 */
void rvp_write_begin(struct rvp_write *write, rvprof *profiler, enum rvp_ending ending);

/* For a caller that ran out of memory while it added to the profile. */
void rvp_write_abandon(struct rvp_write *write);

/* Works out the figures and writes the files. Another thread may do this while counting goes on. */
void rvp_write_files(struct rvp_write *write);

/* Frees the profile. False if any step failed; `error` then says why. */
bool rvp_write_end(struct rvp_write *write);
