/* A run as its user sees it: snapshots, progress, messages on stderr, and the final write. It is
 * shared by rvprof-live, the DPI glue and the Spike plugin, and it is global: one at a time. */
#pragma once
#include "profiler/profiler.h"

/* Lets a source add its own warnings to each profile before it is written. False without memory. */
typedef bool rvp_annotator(void *context, struct rvp_profile *profile);

struct rvp_source {
  const char *no_records;                 /* What to say if no record ever arrives. */
  rvp_annotator *annotate;                /* Or NULL. */
  double (*fraction_done)(void *context); /* Or NULL, if the run's length is unknown. */
  void *context;
  /* Or NULL. A guest that queues its records counts them in this: on rvprof's thread, whenever that
   * wakes, and so before each write. */
  void (*catch_up)(void);
  bool owns_terminal; /* If not, nothing is drawn unless the "top" option asks. */
};

/* Opens a handle whose options are set, and owns it from then on. A failure is printed. The source
 * is copied, but what it points to must last. */
enum rvprof_status rvp_session_begin(rvprof *profiler, const struct rvp_source *source);

/* Call between records, every few milliseconds or more often. It starts a snapshot if one is due or
 * was asked for, which another thread then writes, and redraws the progress line. */
void rvp_session_poll(void);

/* Returns only when a snapshot is on disk, for a process that may end at once. */
void rvp_session_write_snapshot(enum rvp_ending ending);

/* Keeps the end silent if no record has arrived. */
void rvp_session_expect_no_records(void);

/* Has a later poll start a snapshot. Safe in a signal handler. */
void rvp_session_request_snapshot(void);

/* Erases the progress line, so that other output can go to the terminal. A later poll redraws it.
 */
void rvp_session_make_way(void);

/* Prints a message on stderr, as a line that starts with "rvprof: ". It needs no session. */
void rvp_session_say(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Writes the profile as final, and prints the table. It fails, and says so, if no record arrived or
 * a file could not be written. Another call writes again only if the run has gone on, or has failed
 * after all. */
enum rvprof_status rvp_session_conclude(enum rvp_ending ending);

/* The same, and frees the handle. Only the first call does anything. */
enum rvprof_status rvp_session_end(enum rvp_ending ending);

/* For an annotator: names the signal that stopped the run. False without memory. */
bool rvp_session_warn_of_stop(struct rvp_profile *profile, int signal);
