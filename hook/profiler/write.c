#include "profiler/write.h"

#include <string.h>

#include "profile/ending.h"
#include "profile/figures.h"
#include "profiler/handle.h"
#include "profiler/snapshot.h"
#include "profiler/stream.h"
#include "track/tracker.h"

static bool warn_of_unfed_counters(struct rvp_profile *profile, const rvprof *profiler) {
  for (uint32_t metric = RVP_FIRST_COUNTER; metric < profile->metric_count; metric++)
    if (!profiler->is_counter_fed[metric - RVP_FIRST_COUNTER] &&
        !rvp_warn_of_unfed_counter(profile, metric))
      return false;
  return true;
}

void rvp_write_begin(struct rvp_write *write, rvprof *profiler, enum rvp_ending ending) {
  *write = (struct rvp_write){.profiler = profiler};
  rvp_headroom_release(&profiler->headroom);
  write->has_moved = !rvp_folder_is_held(&profiler->folder.lock);
  /* A folder that cannot be had still leaves a profile, for a front end to print. */
  write->failed =
      !rvp_folder_open(&profiler->folder, profiler->options.out, RVP_TAKE_NEXT, &write->error);
  /* A snapshot leaves out what is held, so that taking one changes no answer. */
  if (ending != RVP_ENDING_SNAPSHOT) rvp_lookahead_flush(&profiler->tracker);
  rvp_tracker_settle(&profiler->tracker);
  write->profile = rvp_snapshot(&profiler->tracker, profiler->image);
  if (write->profile && warn_of_unfed_counters(write->profile, profiler) &&
      (!profiler->stream || rvp_stream_settle(profiler->stream, write->profile)))
    write->profile->ending = ending;
  else
    rvp_write_abandon(write);
}

void rvp_write_abandon(struct rvp_write *write) {
  rvp_profile_free(write->profile);
  write->profile = NULL;
  write->failed = !rvp_fail_memory(&write->error);
}

void rvp_write_files(struct rvp_write *write) {
  if (write->profile && !rvp_figures_complete(write->profile)) rvp_write_abandon(write);
  if (!write->failed)
    write->failed = !rvp_folder_write(&write->profiler->folder, write->profile,
                                      !write->is_in_background, &write->error);
}

bool rvp_write_end(struct rvp_write *write) {
  rvp_profile_free(write->profile);
  write->profile = NULL;
  rvp_headroom_regain(&write->profiler->headroom);
  if (write->failed && strstr(write->error.text, RVP_OUT_OF_MEMORY))
    rvp_error_set(&write->error, "%s; lower --max-addresses or --max-contexts, or raise ulimit -v",
                  write->error.text);
  return !write->failed;
}
