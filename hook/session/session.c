#include "session/session.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <string.h>

#include "export/export.h"
#include "session/background.h"
#include "session/display.h"
#include "session/footer.h"

enum { SUMMARY_ROWS = 15 };

/* Timed snapshots take at most this share of the run, counting the CPU time of their thread. */
static const double snapshot_share = 0.02;

static struct {
  rvprof *profiler; /* NULL before the beginning and after the end. */
  const struct rvp_options *options;
  struct rvp_source source;
  struct rvp_display display;
  atomic_bool snapshot_wanted;
  struct rvp_background snapshot;
  double next_snapshot; /* When a timed one is due. */
  double seconds_held;  /* How long the simulation waited for the latest. */
  uint64_t records_written;
  bool snapshots_fail; /* The user has been told, and is not told again for each timed one. */
  enum rvp_ending conclusion; /* Of the final write, while that is the one on disk. */
  uint64_t records_concluded;
  enum rvprof_status status;
} session;

static double snapshot_period(void) {
  return (double)session.options->snapshot_milliseconds / 1000;
}

void rvp_session_make_way(void) { rvp_footer_erase(); }

void rvp_session_say(const char *format, ...) {
  char text[4096];
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  rvp_session_make_way();
  (void)fprintf(stderr, "rvprof: %s\n", text);
}

/* Even a quiet run says this, or its user would read another run's profile. */
static void tell_of_other_folder(void) {
  const char *folder = rvprof_folder(session.profiler);
  if (*folder && strcmp(folder, session.options->out) != 0)
    rvp_session_say("another run has locked %s, so this one writes to %s", session.options->out,
                    folder);
}

enum rvprof_status rvp_session_begin(rvprof *profiler, const struct rvp_source *source) {
  session.status = rvprof_open(profiler);
  if (session.status != RVPROF_OK) {
    rvp_session_say("%s", rvprof_error(profiler));
    rvprof_free(profiler);
    return session.status;
  }
  session.profiler = profiler;
  session.records_written = 0;
  session.snapshots_fail = false;
  session.conclusion = RVP_ENDING_UNSTATED;
  session.options = rvp_profiler_options(profiler);
  session.source = *source;
  session.next_snapshot = rvp_seconds_now() + snapshot_period();
  tell_of_other_folder();
  rvp_display_begin(&session.display, session.options, source);
  return RVPROF_OK;
}

/* Copies the counters, and adds the source's warnings. */
static void begin_write(struct rvp_write *write, enum rvp_ending ending) {
  rvp_write_begin(write, session.profiler, ending);
  if (write->has_moved) tell_of_other_folder();
  if (write->profile && session.source.annotate &&
      !session.source.annotate(session.source.context, write->profile))
    rvp_write_abandon(write);
}

static uint64_t records_offered(void) {
  struct rvp_progress progress = rvp_profiler_progress(session.profiler);
  return progress.records + progress.refused;
}

static bool is_concluded(void) {
  return session.conclusion && records_offered() == session.records_concluded;
}

static void start_snapshot(enum rvp_ending ending, bool asked_for) {
  uint64_t records = rvp_profiler_progress(session.profiler).records;
  double start = rvp_seconds_now();
  session.next_snapshot = start + snapshot_period();
  if (!records || (!asked_for && records == session.records_written)) return;
  session.records_written = records;
  session.conclusion = RVP_ENDING_UNSTATED;
  session.snapshots_fail &= !asked_for;
  begin_write(&session.snapshot.write, ending);
  session.seconds_held = rvp_seconds_now() - start;
  rvp_background_start(&session.snapshot);
}

static void await_snapshot(void) {
  if (!session.snapshot.is_busy) return;
  bool written = rvp_background_await(&session.snapshot);
  if (!written) session.records_written = 0;
  if (!written && !session.snapshots_fail)
    rvp_session_say("warning: a snapshot failed, and the run goes on: %s",
                    session.snapshot.write.error.text);
  session.snapshots_fail = !written;
  double rest = (session.seconds_held + session.snapshot.cpu_seconds) / snapshot_share;
  session.next_snapshot = rvp_seconds_now() + (rest > snapshot_period() ? rest : snapshot_period());
}

void rvp_session_poll(void) {
  if (!session.profiler || is_concluded()) return;
  if (session.snapshot.is_done) await_snapshot();
  if (!session.snapshot.is_busy) {
    /* A profile that passes for final must not stay while the run goes on. */
    bool asked_for = atomic_exchange(&session.snapshot_wanted, false) || session.conclusion;
    if (asked_for || (snapshot_period() > 0 && rvp_seconds_now() >= session.next_snapshot))
      start_snapshot(RVP_ENDING_SNAPSHOT, asked_for);
  }
  rvp_display_update(&session.display, session.profiler, &session.source);
}

void rvp_session_write_snapshot(enum rvp_ending ending) {
  if (is_concluded()) return;
  await_snapshot();
  start_snapshot(ending, true);
  await_snapshot();
}

void rvp_session_expect_no_records(void) { session.source.no_records = NULL; }

void rvp_session_request_snapshot(void) { session.snapshot_wanted = true; }

static void print_summary(const struct rvp_profile *profile) {
  struct rvp_error error;
  if (session.options->quiet) {
    for (uint32_t i = 0; i < profile->warning_count; i++)
      rvp_session_say("warning: %s", profile->warnings[i].text);
  } else if (!rvp_export_summary(profile, SUMMARY_ROWS, stderr, &error)) {
    rvp_session_say("warning: cannot print the table: %s", error.text);
  }
}

static bool write_final(enum rvp_ending ending, bool is_repeated) {
  if (!rvp_profiler_progress(session.profiler).records) {
    if (session.source.no_records) rvp_session_say("%s", session.source.no_records);
    return false;
  }
  await_snapshot();
  struct rvp_write write;
  begin_write(&write, ending);
  rvp_write_files(&write);
  /* Even after a failed write: the table may be all that is left of the run. */
  if (write.profile && !is_repeated) print_summary(write.profile);
  bool has_history = write.profile && write.profile->event_count;
  bool written = rvp_write_end(&write);
  if (!written)
    rvp_session_say("%s", write.error.text);
  else if (!session.options->quiet && is_repeated)
    rvp_session_say("the run failed after all, and its profile now says so");
  else if (!session.options->quiet)
    rvp_session_say("wrote %s/profile.{html,json,pb.gz,folded%s}", rvprof_folder(session.profiler),
                    has_history ? ",pftrace" : "");
  return written;
}

enum rvprof_status rvp_session_conclude(enum rvp_ending ending) {
  uint64_t records = records_offered();
  if (rvp_profiler_progress(session.profiler).refused) ending = RVP_ENDING_FAILED;
  bool is_repeated = is_concluded();
  bool has_failed_since = ending == RVP_ENDING_FAILED && session.conclusion != ending;
  if (is_repeated && !(has_failed_since && records)) return session.status;
  rvp_session_make_way();
  session.status = write_final(ending, is_repeated) ? RVPROF_OK : RVPROF_FAILED;
  session.conclusion = ending;
  session.records_concluded = records;
  return session.status;
}

enum rvprof_status rvp_session_end(enum rvp_ending ending) {
  if (!session.profiler) return session.status;
  rvp_display_end(&session.display);
  (void)rvp_session_conclude(ending);
  rvprof_free(session.profiler);
  session.profiler = NULL;
  return session.status;
}

bool rvp_session_warn_of_stop(struct rvp_profile *profile, int signal) {
  return rvp_profile_warn(profile, rvp_doubt_of("stopped", 1),
                          "SIG%s stopped the run before its end", sigabbrev_np(signal));
}
