/* A run as its user sees it: snapshots, progress, messages on stderr, and the final write. It is
 * shared by rvprof-live, the DPI glue and the Spike plugin, and it is global: one to a process. */
#pragma once
#include "profiler/profiler.h"

/* Lets a source add its own warnings to each profile before it is written. False without memory. */
typedef bool rvp_annotator(void *context, struct rvp_profile *profile);

struct rvp_source {
  const char *no_records;                 /* What to say if no record ever arrives. */
  rvp_annotator *annotate;                /* Or NULL. */
  double (*fraction_done)(void *context); /* Or NULL, if the run's length is unknown. */
  void *context;
  bool owns_terminal; /* If not, nothing is drawn unless the "top" option asks. */
};

/* Opens a handle whose options are set, and owns it from then on. A failure is printed. The source
 * is copied, but what it points to must last. */
enum rvprof_status rvp_session_begin(rvprof *profiler, const struct rvp_source *source);

/* Call between records, every few milliseconds or more often. It writes a snapshot if one is due or
 * was asked for, and redraws the progress line. */
void rvp_session_poll(void);

/* Has the next poll write a snapshot. Safe in a signal handler. */
void rvp_session_request_snapshot(void);

/* Erases the progress line, so that other output can go to the terminal. A later poll redraws it.
 */
void rvp_session_make_way(void);

/* Prints a message on stderr, as a line that starts with "rvprof: ". It needs no session. */
void rvp_session_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes the profile, prints the table, and frees the handle. Only the first call does anything.
 * It fails, and says so, if no record arrived or a file could not be written. */
enum rvprof_status rvp_session_end(void);
