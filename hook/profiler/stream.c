#include "profiler/stream.h"

#include <errno.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "export/folder.h"
#include "export/pftrace.h"
#include "profiler/names.h"
#include "profiler/task_names.h"
#include "support/thread.h"

/* The thread looks at the ring after each rest, and completes the file every so many rests. */
enum { REST_NS = 2 * 1000 * 1000, WAIT_NS = 100 * 1000, RESTS_PER_FLUSH = 100 };

struct rvp_stream {
  struct rvp_tracker *tracker;
  pthread_t thread;
  pid_t process; /* A forked child has no thread. */
  _Atomic(struct rvp_event *) unread;
  _Atomic uint64_t settle_at; /* A moment plus one, until the file is complete up to there. */
  atomic_bool has_stopped;    /* The file takes no more. The thread has ended, or is about to. */
  atomic_bool must_stop;

  /* The thread's own, until it has settled or stopped. */
  char *folder;
  FILE *file;
  off_t ends_at; /* Where the ends of the open slices were written, or 0 if they are cut off. */
  struct rvp_pftrace trace;
  struct rvp_profile *names; /* Has only what the trace asks of it. */
  struct rvp_map functions;  /* From the tracker's to those. */
  bool is_full;
  struct rvp_error error; /* Its text is empty if there was none. */
};

static void sleep_ns(long ns) { (void)nanosleep(&(struct timespec){.tv_nsec = ns}, NULL); }

static bool name_tasks(struct rvp_stream *stream, uint32_t count) {
  struct rvp_profile *profile = stream->names;
  struct rvp_task_names names;
  bool ok = rvp_task_names_find(&names, stream->tracker, count);
  for (uint32_t i = 0; ok && i < count; i++) {
    const char *name = rvp_profile_text(profile, names.items[i].text);
    ok = name && (i < profile->task_instance_count ||
                  RVP_APPEND(profile->task_instances, profile->task_instance_count, NULL));
    if (ok) profile->task_instances[i].name = name;
  }
  rvp_task_names_free(&names);
  return ok;
}

/* RVP_NONE without memory. */
static uint32_t name_function(struct rvp_stream *stream, uint32_t tracked) {
  struct rvp_profile *profile = stream->names;
  uint32_t *index = rvp_map_slot(&stream->functions, tracked, 0);
  if (!index || *index != RVP_NONE) return index ? *index : RVP_NONE;
  char *name = rvp_function_name(stream->tracker, tracked);
  struct rvp_function function = {
      .name = name ? rvp_profile_text(profile, name) : NULL,
      .kind = tracked == stream->tracker->counters.interrupt ? RVP_PSEUDO : RVP_OUT_OF_LINE};
  free(name);
  if (function.name && RVP_APPEND(profile->functions, profile->function_count, &function))
    *index = profile->function_count - 1;
  return *index;
}

static bool add_event(struct rvp_stream *stream, const struct rvp_event *event) {
  struct rvp_profile *names = stream->names;
  while (event->lane.hart >= names->hart_count) {
    const struct rvp_tracked_hart *hart = rvp_table_row(&stream->tracker->harts, names->hart_count);
    if (!RVP_APPEND(names->harts, names->hart_count, &(struct rvp_hart){.id = hart->state.id}))
      return false;
  }
  struct rvp_history_event named = {
      rvp_stamp_of(event->moment).moment, event->kind,      name_function(stream, event->function),
      (uint32_t)event->lane.task - 1,     event->lane.hart, event->lane.stack};
  if (named.function == RVP_NONE) return false;
  rvp_pftrace_add(&stream->trace, &named);
  return true;
}

static bool fail_with_errno(struct rvp_stream *stream) {
  return rvp_fail(&stream->error, "%s", strerror(errno ? errno : EIO));
}

/* Makes the file ready to take more. */
static bool resume_file(struct rvp_stream *stream) {
  off_t end = stream->ends_at;
  stream->ends_at = 0;
  if (stream->file)
    return !end ||
           (ftruncate(fileno(stream->file), end) == 0 &&
            fseeko(stream->file, end, SEEK_SET) == 0) ||
           fail_with_errno(stream);
  const struct rvp_tracker *tracker = stream->tracker;
  stream->file = rvp_folder_start_stream(stream->folder, &stream->error);
  if (!stream->file) return false;
  /* A forked child that exits would write a buffer again. */
  (void)setvbuf(stream->file, NULL, _IONBF, 0);
  stream->trace.tracks.out.stream = stream->file;
  stream->trace.tracks.clock_hz = tracker->reports_cycles ? tracker->options->clock_hz : 0;
  return true;
}

static bool check_writes(struct rvp_stream *stream) {
  if (stream->trace.tracks.out.out_of_memory) return rvp_fail_memory(&stream->error);
  return !ferror(stream->file) || fail_with_errno(stream);
}

static struct rvp_event *after(const struct rvp_stream *stream, struct rvp_event *event) {
  const struct rvp_ring *ring = &stream->tracker->rules.history.ring;
  return event + 1 == ring->end ? ring->first : event + 1;
}

static bool read_events(struct rvp_stream *stream, const struct rvp_event *end) {
  struct rvp_event *event;
  uint32_t tasks = 0;
  for (event = stream->unread; event != end; event = after(stream, event))
    if (event->lane.task > tasks) tasks = event->lane.task;
  if (tasks > stream->names->task_instance_count && !name_tasks(stream, tasks))
    return rvp_fail_memory(&stream->error);
  if (!resume_file(stream)) return false;
  for (event = stream->unread; event != end && !stream->is_full; event = after(stream, event)) {
    if (!add_event(stream, event)) return rvp_fail_memory(&stream->error);
    atomic_store_explicit(&stream->unread, after(stream, event), memory_order_release);
    stream->is_full = stream->trace.tracks.slice_count >= RVP_MOST_STREAMED_SLICES;
  }
  return check_writes(stream);
}

/* Leaves a whole trace on disk, in which what is still open ends at the latest moment. */
static bool complete_file(struct rvp_stream *stream) {
  struct stat status;
  if (!resume_file(stream)) return false;
  if (!name_tasks(stream, stream->names->task_instance_count))
    return rvp_fail_memory(&stream->error);
  rvp_pftrace_rename_tasks(&stream->trace);
  rvp_tracks_flush(&stream->trace.tracks, stream->trace.moment);
  stream->ends_at = ftello(stream->file);
  rvp_tracks_write_ends(&stream->trace.tracks, stream->trace.moment);
  if (!check_writes(stream)) return false;
  if (stream->ends_at < 0 || fstat(fileno(stream->file), &status) != 0)
    return fail_with_errno(stream);
  return status.st_nlink || rvp_fail(&stream->error, "it was removed while the run went on");
}

static void *run(void *context) {
  struct rvp_stream *stream = context;
  struct rvp_event *const *next = &stream->tracker->rules.history.ring.next;
  bool ok = true, is_incomplete = false;
  for (unsigned rests = 0; ok && !stream->is_full && !stream->must_stop;) {
    uint64_t settle_at = stream->settle_at;
    const struct rvp_event *end = __atomic_load_n(next, __ATOMIC_ACQUIRE);
    bool has_events = end != stream->unread;
    if (has_events) ok = read_events(stream, end);
    is_incomplete |= has_events;
    if (settle_at > stream->trace.moment && !stream->is_full) stream->trace.moment = settle_at - 1;
    if (ok && (settle_at || stream->is_full || (is_incomplete && ++rests % RESTS_PER_FLUSH == 0))) {
      ok = complete_file(stream);
      is_incomplete = false;
    }
    if (settle_at && ok && !stream->is_full) stream->settle_at = 0;
    sleep_ns(has_events ? WAIT_NS : REST_NS);
  }
  if (stream->file && fclose(stream->file) != 0 && ok) (void)fail_with_errno(stream);
  stream->trace.tracks.out.used = 0;
  stream->has_stopped = true;
  return NULL;
}

static bool is_running(const struct rvp_stream *stream) {
  return !stream->has_stopped && getpid() == stream->process;
}

static void await_room(void *reader) {
  struct rvp_stream *stream = reader;
  struct rvp_history *history = &stream->tracker->rules.history;
  const struct rvp_ring *ring = &history->ring;
  for (;; sleep_ns(WAIT_NS)) {
    ptrdiff_t room = stream->unread - ring->next;
    if (room <= 0) room += ring->end - ring->first;
    if ((size_t)room > rvp_most_unpaced_events(stream->tracker->rules.max_depth)) return;
    if (!is_running(stream)) break;
  }
  history->await_room = NULL;
}

static void free_parts(struct rvp_stream *stream) {
  (void)rvp_pftrace_close(&stream->trace);
  rvp_profile_free(stream->names);
  rvp_map_free(&stream->functions);
  free(stream->folder);
  free(stream);
}

struct rvp_stream *rvp_stream_start(struct rvp_tracker *tracker, const char *folder,
                                    struct rvp_error *error) {
  struct rvp_history *history = &tracker->rules.history;
  struct rvp_stream *stream = calloc(1, sizeof *stream);
  if (!stream) {
    (void)rvp_fail_memory(error);
    return NULL;
  }
  stream->tracker = tracker;
  stream->process = getpid();
  stream->unread = history->ring.first;
  stream->folder = realpath(folder, NULL);
  int failure = stream->folder ? 0 : errno;
  stream->trace.profile = stream->names = rvp_profile_new();
  stream->trace.tracks.min_duration = tracker->options->min_duration;
  if (!failure) failure = stream->names ? rvp_thread_start(&stream->thread, run, stream) : ENOMEM;
  if (failure) {
    rvp_error_set(error, "cannot start writing the history: %s", strerror(failure));
    free_parts(stream);
    return NULL;
  }
  history->await_room = await_room;
  history->reader = stream;
  return stream;
}

bool rvp_stream_settle(struct rvp_stream *stream, struct rvp_profile *profile) {
  const struct rvp_tracker *tracker = stream->tracker;
  const struct rvp_tracked_hart *hart = tracker->hart;
  uint64_t now = !hart                  ? 0
                 : hart->state.is_shown ? rvp_hart_time(tracker) + hart->counts.offsets.skew
                                        : hart->state.hidden_at;
  stream->settle_at = rvp_stamp_of(now).moment + 1;
  while (stream->settle_at && is_running(stream)) sleep_ns(WAIT_NS);
  if (!stream->has_stopped) return true;
  if (*stream->error.text)
    return rvp_profile_warn(profile, rvp_doubt_of("history-unwritten", 1),
                            "profile.pftrace ends early: %s", stream->error.text);
  return rvp_profile_warn(profile, rvp_doubt_of("history-full", 1),
                          "profile.pftrace ends at %" PRIu64
                          ", with the %d calls that Perfetto can "
                          "open; give --min-duration, or --from and --to",
                          stream->trace.moment, RVP_MOST_STREAMED_SLICES);
}

void rvp_stream_free(struct rvp_stream *stream) {
  /* In a forked child the thread's memory may be in any state. */
  if (!stream || getpid() != stream->process) return;
  stream->must_stop = true;
  (void)pthread_join(stream->thread, NULL);
  free_parts(stream);
}
