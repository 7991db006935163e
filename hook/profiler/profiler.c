/* The public API. */
#include "profiler/profiler.h"

#include <stdlib.h>

#include "export/export.h"
#include "profiler/handle.h"
#include "profiler/names.h"
#include "profiler/snapshot.h"
#include "support/output_file.h"
#include "support/printable.h"
#include "track/region.h"
#include "track/retire.h"
#include "track/tracker.h"
#include "track/tree.h"

const char *rvprof_version(void) { return RVPROF_VERSION; }

rvprof *rvprof_new(void) {
  rvprof *profiler = calloc(1, sizeof *profiler);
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

enum rvprof_status rvprof_open(rvprof *profiler) {
  if (!profiler) return RVPROF_FAILED;
  if (profiler->image) return misuse(profiler, "the profiler is already open");
  const struct rvp_options *options = &profiler->options;
  struct rvp_error *error = error_of(profiler);
  struct rvp_image *image = rvp_image_open(options->elfs.items, options->elfs.count, error);
  if (!image) return RVPROF_FAILED;
  enum rvprof_status status = rvp_tracker_open(&profiler->tracker, image, options, error);
  if (status == RVPROF_OK && !rvp_output_prepare_folder(options->out, error))
    status = RVPROF_FAILED;
  if (status == RVPROF_OK) {
    profiler->image = image;
  } else {
    rvp_tracker_close(&profiler->tracker);
    rvp_image_free(image);
  }
  return status;
}

enum rvprof_status rvprof_retire(rvprof *profiler, const struct rvprof_record *record) {
  return profiler ? rvp_retire(&profiler->tracker, record) : RVPROF_FAILED;
}

void rvprof_count(rvprof *profiler, unsigned counter, uint64_t amount) {
  if (profiler && counter < profiler->tracker.open_counters)
    rvp_tree_charge(&profiler->tracker, RVP_FIRST_COUNTER + counter, amount);
}

static void set_paused(rvprof *profiler, bool paused) {
  if (!profiler) return;
  profiler->options.paused = paused;
  rvp_leave_fast_path(&profiler->tracker);
}

void rvprof_pause(rvprof *profiler) { set_paused(profiler, true); }

void rvprof_resume(rvprof *profiler) { set_paused(profiler, false); }

enum rvprof_status rvprof_write(rvprof *profiler) {
  if (!profiler) return RVPROF_FAILED;
  if (!profiler->image) return misuse(profiler, "the profiler is not open");
  struct rvp_profile *profile = rvp_profiler_snapshot(profiler, error_of(profiler));
  bool written = profile && rvp_export_folder(profile, profiler->options.out, &profiler->error);
  rvp_profile_free(profile);
  return written ? RVPROF_OK : RVPROF_FAILED;
}

const char *rvprof_error(const rvprof *profiler) {
  if (!profiler) return "out of memory";
  return profiler->tracker.refusal ? profiler->tracker.refusal : profiler->error.text;
}

void rvprof_free(rvprof *profiler) {
  if (!profiler) return;
  rvp_tracker_close(&profiler->tracker);
  if (profiler->image) rvp_image_free(profiler->image);
  rvp_options_free(&profiler->options);
  free(profiler);
}

struct rvp_options *rvp_profiler_options(rvprof *profiler) { return &profiler->options; }

struct rvp_profile *rvp_profiler_snapshot(rvprof *profiler, struct rvp_error *error) {
  rvp_tracker_settle(&profiler->tracker);
  struct rvp_profile *profile = rvp_snapshot(&profiler->tracker, profiler->image);
  if (!profile) (void)rvp_fail_memory(error);
  return profile;
}

struct rvp_progress rvp_profiler_progress(const rvprof *profiler) {
  const struct rvp_tracker *tracker = &profiler->tracker;
  return (struct rvp_progress){.records = tracker->retired + tracker->uncounted_records,
                               .instructions = tracker->retired,
                               .has_cycles = tracker->has_cycles,
                               .xlen = rvp_image_place(profiler->image, 0).isa.xlen,
                               .function = tracker->hart ? tracker->hart->top->function : RVP_NONE};
}

void rvp_profiler_observe(rvprof *profiler, rvp_observer *observer, void *context) {
  profiler->tracker.observer = observer;
  profiler->tracker.observer_context = context;
}

char *rvp_profiler_function_name(const rvprof *profiler, uint32_t function) {
  char *name = rvp_function_name(&profiler->tracker, function);
  char *printable = name ? rvp_printable(name) : NULL;
  free(name);
  return printable;
}
