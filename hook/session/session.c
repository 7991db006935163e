#include "session/session.h"

#include <stdarg.h>
#include <stdatomic.h>

#include "export/export.h"
#include "session/display.h"
#include "session/footer.h"

enum { SUMMARY_ROWS = 15 };

static struct {
  rvprof *profiler; /* NULL before the beginning and after the end. */
  const struct rvp_options *options;
  struct rvp_source source;
  struct rvp_display display;
  atomic_bool snapshot_wanted;
  double last_snapshot;
  uint64_t records_written;
  bool snapshots_fail;
  enum rvprof_status status;
} session;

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

enum rvprof_status rvp_session_begin(rvprof *profiler, const struct rvp_source *source) {
  session.status = rvprof_open(profiler);
  if (session.status != RVPROF_OK) {
    rvp_session_say("%s", rvprof_error(profiler));
    rvprof_free(profiler);
    return session.status;
  }
  session.profiler = profiler;
  session.options = rvp_profiler_options(profiler);
  session.source = *source;
  session.last_snapshot = rvp_seconds_now();
  rvp_display_begin(&session.display, session.options, source);
  return RVPROF_OK;
}

/* The profile so far, with the source's warnings. NULL on failure. */
static struct rvp_profile *take_profile(struct rvp_error *error) {
  struct rvp_profile *profile = rvp_profiler_snapshot(session.profiler, error);
  if (!profile || !session.source.annotate) return profile;
  if (session.source.annotate(session.source.context, profile)) return profile;
  rvp_profile_free(profile);
  (void)rvp_fail_memory(error);
  return NULL;
}

static void write_snapshot(bool asked_for) {
  uint64_t records = rvp_profiler_progress(session.profiler).records;
  if (!records || (!asked_for && records == session.records_written)) return;
  struct rvp_error error;
  struct rvp_profile *profile = take_profile(&error);
  bool written = profile && rvp_export_folder(profile, session.options->out, &error);
  rvp_profile_free(profile);
  if (written)
    session.records_written = records;
  else if (asked_for || !session.snapshots_fail)
    rvp_session_say("warning: a snapshot failed, and the run goes on: %s", error.text);
  session.snapshots_fail = !written;
}

void rvp_session_poll(void) {
  if (!session.profiler) return;
  double period = (double)session.options->snapshot_milliseconds / 1000;
  bool asked_for = atomic_exchange(&session.snapshot_wanted, false);
  if (asked_for || (period > 0 && rvp_seconds_now() - session.last_snapshot >= period)) {
    write_snapshot(asked_for);
    /* From its end, so that the run gets on even if writing takes longer than the period. */
    session.last_snapshot = rvp_seconds_now();
  }
  rvp_display_update(&session.display, session.profiler, &session.source);
}

void rvp_session_request_snapshot(void) { session.snapshot_wanted = true; }

static void print_summary(const struct rvp_profile *profile) {
  struct rvp_error error;
  if (session.options->quiet) {
    for (uint32_t i = 0; i < profile->warning_count; i++)
      rvp_session_say("warning: %s", profile->warnings[i]);
  } else if (!rvp_export_summary(profile, SUMMARY_ROWS, stderr, &error)) {
    rvp_session_say("warning: cannot print the table: %s", error.text);
  }
}

static bool write_final(void) {
  if (!rvp_profiler_progress(session.profiler).records) {
    rvp_session_say("%s", session.source.no_records);
    return false;
  }
  struct rvp_error error;
  const char *folder = session.options->out;
  struct rvp_profile *profile = take_profile(&error);
  bool written = profile && rvp_export_folder(profile, folder, &error);
  /* Even after a failed write: the table may be all that is left of the run. */
  if (profile) print_summary(profile);
  rvp_profile_free(profile);
  if (!written)
    rvp_session_say("%s", error.text);
  else if (!session.options->quiet)
    rvp_session_say("wrote %s/profile.{html,json,pb.gz,folded}", folder);
  return written;
}

enum rvprof_status rvp_session_end(void) {
  if (!session.profiler) return session.status;
  rvp_display_end(&session.display);
  session.status = write_final() ? RVPROF_OK : RVPROF_FAILED;
  rvprof_free(session.profiler);
  session.profiler = NULL;
  return session.status;
}
