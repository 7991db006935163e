/* An output folder: profile.json, and the files that are made from it. Whatever fails, and whenever
 * the process is killed, the files in it are whole and come from one run. */
#pragma once
#include <stdio.h>

#include "profile/profile.h"
#include "support/folder_lock.h"

/* Zeroed, it is closed. */
struct rvp_folder {
  struct rvp_folder_lock lock; /* Its `folder` is the one in use. */
  bool is_ours;                /* No file in it is another run's. */
  bool has_stream;             /* profile.pftrace is written as the run goes, by someone else. */
  bool no_source;              /* profile.html leaves out source text. */
};

/* Locks the folder, and removes the temporary files of runs that were killed. Call it again before
 * a later write: it does nothing unless the folder has gone in the meantime. */
bool rvp_folder_open(struct rvp_folder *folder, const char *path, enum rvp_when_locked policy,
                     struct rvp_error *error);

/* Removes the files of an earlier run, and opens profile.pftrace. NULL on failure. */
FILE *rvp_folder_start_stream(const char *folder, struct rvp_error *error);

/* Writes profile.json, profile.pb.gz, profile.folded, profile.html and, if there is a history,
 * profile.pftrace. If the first fails, the folder stays as it was. If another fails, it is left
 * out, and the error says that profile.json is whole. The profile gains a warning if stacks had to
 * be collapsed. A write that is awaited may use a second thread. */
bool rvp_folder_write(struct rvp_folder *folder, struct rvp_profile *profile, bool is_awaited,
                      struct rvp_error *error);

void rvp_folder_close(struct rvp_folder *folder);
