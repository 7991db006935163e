/* The public API. */
#include "profiler/profiler.h"

#include <stdlib.h>
#include <string.h>

#include "count/requests.h"
#include "count/tree.h"
#include "profile/figures.h"
#include "profiler/handle.h"
#include "profiler/names.h"
#include "profiler/snapshot.h"
#include "profiler/stream.h"
#include "profiler/write.h"
#include "support/printable.h"
#include "track/inspect.h"
#include "track/retire.h"
#include "track/tracker.h"

const char *rvprof_version(void) { return RVPROF_VERSION; }

rvprof *rvprof_new(void) {
  rvprof *profiler = calloc(1, sizeof *profiler);
  if (profiler) rvp_leave_fast_path(&profiler->tracker);
  if (!profiler || rvp_options_init(&profiler->options)) return profiler;
  rvprof_free(profiler);
  return NULL;
}

/* Where the next failure goes. A refused record only leaves a pointer, since it may not format
 * text. */
static struct rvp_error *error_of(rvprof *profiler) {
  profiler->tracker.refusal = NULL;
  return &profiler->error;
}

static enum rvprof_status misuse(rvprof *profiler, const char *text) {
  rvp_error_set(error_of(profiler), "%s", text);
  return RVPROF_USAGE;
}

enum rvprof_status rvprof_set(rvprof *profiler, const char *option, const char *value) {
  if (!profiler) return RVPROF_FAILED;
  if (profiler->image) return misuse(profiler, "options must be set before rvprof_open");
  return rvp_options_set(&profiler->options, option ? option : "", value, RVP_AS_NAME,
                         error_of(profiler));
}

static bool prepare_for_writing(rvprof *profiler, const struct rvp_image *image,
                                struct rvp_error *error) {
  if (!rvp_headroom_reserve(&profiler->headroom, &profiler->options, image))
    return rvp_fail(error, "out of memory for writing the tables; lower --max-addresses, "
                           "--max-contexts or --max-unnamed, or raise ulimit -v");
  if (!rvp_folder_open(&profiler->folder, profiler->options.out, RVP_TAKE_NEXT, error))
    return false;
  profiler->folder.no_source = profiler->options.no_source;
  profiler->folder.has_stream = profiler->options.history.mode == RVP_HISTORY_ALL;
  if (!profiler->folder.has_stream) return true;
  profiler->stream = rvp_stream_start(&profiler->tracker, profiler->folder.lock.folder, error);
  return profiler->stream;
}

enum rvprof_status rvprof_open(rvprof *profiler) {
  if (!profiler) return RVPROF_FAILED;
  if (profiler->image) return misuse(profiler, "the profiler is already open");
  struct rvp_options *options = &profiler->options;
  struct rvp_error *error = error_of(profiler);
  struct rvp_image *image = rvp_image_open(options->elfs.items, options->elfs.count, error);
  if (!image) return RVPROF_FAILED;
  enum rvprof_status status = RVPROF_OK;
  for (uint32_t i = 0; status == RVPROF_OK && i < options->sysroots.count; i++)
    if (!rvp_image_add_sysroot(image, options->sysroots.items[i], error)) status = RVPROF_FAILED;
  /* A kernel's paths are counted anew under each call that enters it. */
  if (!options->max_addresses)
    options->max_addresses = rvp_image_has_linux_calls(image) ? 16000000 : 4000000;
  if (status == RVPROF_OK) status = rvp_tracker_open(&profiler->tracker, image, options, error);
  if (status == RVPROF_OK && !prepare_for_writing(profiler, image, error)) status = RVPROF_FAILED;
  if (status == RVPROF_OK) {
    profiler->image = image;
  } else {
    rvp_headroom_release(&profiler->headroom);
    rvp_tracker_close(&profiler->tracker);
    rvp_image_free(image);
  }
  return status;
}

enum rvprof_status rvprof_retire(rvprof *profiler, const struct rvprof_record *record) {
  return profiler ? rvp_retire(&profiler->tracker, record) : RVPROF_FAILED;
}

void rvprof_count(rvprof *profiler, unsigned counter, uint64_t amount) {
  if (!profiler || counter >= RVP_LENGTH(profiler->is_counter_fed)) return;
  profiler->is_counter_fed[counter] = true;
  if (counter < profiler->tracker.open_counters)
    rvp_tree_charge(&profiler->tracker.counters, RVP_FIRST_COUNTER + counter, amount);
  else
    rvp_tracker_count(&profiler->tracker, RVP_LATEST_HART, counter, amount);
}

void rvprof_count_at(rvprof *profiler, unsigned counter, uint64_t amount, uint32_t hart,
                     uint64_t pc, uint32_t in_flight) {
  if (!profiler || counter >= RVP_LENGTH(profiler->is_counter_fed)) return;
  profiler->is_counter_fed[counter] = true;
  rvp_inspect_event(&profiler->tracker, hart, counter, amount, pc, in_flight, RVP_UNKNOWN);
}

static void request_interrupts(struct rvp_tracker *tracker,
                               const struct rvp_deferred_arguments *arguments) {
  uint64_t lines = arguments->items[1], cycle = arguments->items[2];
  struct rvp_tracked_hart *tracked =
      tracker->reports_cycles ? rvp_tracker_find_hart(tracker, (uint32_t)arguments->items[0])
                              : NULL;
  if (!tracked || !tracked->counts.stack) return;
  /* A 32-bit counter may have wrapped since the latest record. */
  uint64_t ahead = cycle - tracked->cycle;
  if (tracked->cycle <= UINT32_MAX && (int64_t)ahead < INT32_MIN) ahead = (uint32_t)ahead;
  rvp_requests_set(&tracker->counters, &tracked->counts, lines,
                   tracked->time_offset + tracked->cycle + ahead);
}

void rvprof_request_interrupts(rvprof *profiler, uint32_t hart, uint64_t lines, uint64_t cycle) {
  if (profiler)
    rvp_lookahead_call(&profiler->tracker, request_interrupts,
                       &(struct rvp_deferred_arguments){{hart, lines, cycle}});
}

static void set_paused(rvprof *profiler, bool paused) {
  if (!profiler) return;
  rvp_lookahead_flush(&profiler->tracker);
  profiler->options.paused = paused;
  rvp_leave_fast_path(&profiler->tracker);
}

void rvprof_pause(rvprof *profiler) { set_paused(profiler, true); }

void rvprof_resume(rvprof *profiler) { set_paused(profiler, false); }

static enum rvprof_status write_folder(rvprof *profiler, enum rvp_ending ending) {
  if (!profiler->image) return misuse(profiler, "the profiler is not open");
  struct rvp_write write;
  rvp_write_begin(&write, profiler, ending);
  rvp_write_files(&write);
  if (rvp_write_end(&write)) return RVPROF_OK;
  *error_of(profiler) = write.error;
  return RVPROF_FAILED;
}

enum rvprof_status rvprof_write(rvprof *profiler) {
  if (!profiler) return RVPROF_FAILED;
  uint64_t limit = profiler->options.max_instructions;
  rvp_lookahead_flush(&profiler->tracker);
  bool is_at_limit = limit && profiler->tracker.retired >= limit;
  return write_folder(profiler, is_at_limit ? RVP_ENDING_LIMIT : RVP_ENDING_FINISHED);
}

enum rvprof_status rvprof_write_as(rvprof *profiler, const char *ending) {
  if (!profiler) return RVPROF_FAILED;
  for (enum rvp_ending each = RVP_ENDING_FINISHED; ending && each < RVP_ENDING_COUNT; each++)
    if (strcmp(ending, rvp_ending_names[each]) == 0) return write_folder(profiler, each);
  return misuse(profiler, "an ending is finished, limit, signal, snapshot or failed");
}

const char *rvprof_folder(const rvprof *profiler) {
  return profiler && profiler->folder.lock.folder ? profiler->folder.lock.folder : "";
}

const char *rvprof_error(const rvprof *profiler) {
  if (!profiler) return "out of memory";
  return profiler->tracker.refusal ? profiler->tracker.refusal : profiler->error.text;
}

void rvprof_free(rvprof *profiler) {
  if (!profiler) return;
  rvp_stream_free(profiler->stream);
  rvp_tracker_close(&profiler->tracker);
  if (profiler->image) rvp_image_free(profiler->image);
  rvp_headroom_release(&profiler->headroom);
  rvp_folder_close(&profiler->folder);
  rvp_options_free(&profiler->options);
  free(profiler);
}

struct rvp_options *rvp_profiler_options(rvprof *profiler) { return &profiler->options; }

struct rvp_profile *rvp_profiler_snapshot(rvprof *profiler, struct rvp_error *error) {
  rvp_tracker_settle(&profiler->tracker);
  struct rvp_profile *profile = rvp_snapshot(&profiler->tracker, profiler->image);
  if (profile && rvp_figures_complete(profile)) return profile;
  rvp_profile_free(profile);
  (void)rvp_fail_memory(error);
  return NULL;
}

struct rvp_progress rvp_profiler_progress(const rvprof *profiler) {
  const struct rvp_tracker *tracker = &profiler->tracker;
  return (struct rvp_progress){.records = tracker->retired + tracker->uncounted_records +
                                          rvp_lookahead_holds(&tracker->lookahead),
                               .refused = tracker->doubts.tallies[RVP_DOUBT_HARTS_FULL].count,
                               .instructions = tracker->retired,
                               .has_cycles = tracker->has_cycles,
                               .xlen = rvp_image_place(profiler->image, 0).isa.xlen,
                               .function = tracker->hart && tracker->hart->state.top
                                               ? tracker->hart->state.top->function
                                               : RVP_NONE};
}

const struct rvp_image *rvp_profiler_image(const rvprof *profiler) { return profiler->image; }

void rvp_profiler_listen(rvprof *profiler, rvp_event_listener *listener, void *context) {
  profiler->tracker.rules.history.listener = listener;
  profiler->tracker.rules.history.context = context;
  profiler->tracker.has_no_shortcuts = true;
}

char *rvp_profiler_function_name(const rvprof *profiler, uint32_t function) {
  char *name = rvp_function_name(&profiler->tracker, function);
  char *printable = name ? rvp_printable(name) : NULL;
  free(name);
  return printable;
}
