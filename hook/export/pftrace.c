#include "export/pftrace.h"

#include <inttypes.h>
#include <stdlib.h>

#include "export/export.h"
#include "profile/history.h"
#include "profile/load.h"

struct rvp_pftrace_lane {
  uint32_t depth, hart;
  uint32_t task_track;           /* While it has frames. */
  const char **interrupt_frames; /* Those from its first [trap] up. */
  uint32_t interrupt_depth;
};

struct rvp_pftrace_hart {
  uint32_t lane; /* The one that it runs, or RVP_NONE. */
  uint32_t interrupts_track, running_track;
  char *names[2];
};

/* Tasks that share a row may have stacks at once, and each of those needs a track. */
struct rvp_task_track {
  uint32_t task, track;
  uint32_t next_free; /* Of the same task. */
};

static bool succeeds(struct rvp_pftrace *trace, bool has_memory) {
  trace->tracks.out.out_of_memory |= !has_memory;
  return !trace->tracks.out.out_of_memory;
}

static const char *task_name(const struct rvp_pftrace *trace, uint32_t task) {
  return task == RVP_NONE ? "[unknown task]" : trace->profile->task_instances[task].name;
}

static uint32_t add_hart_track(struct rvp_pftrace *trace, const char *title, char **name) {
  uint32_t id = trace->profile->harts[trace->hart_count - 1].id;
  if (asprintf(name, "hart %" PRIu32 ": %s", id, title) < 0) *name = NULL;
  (void)succeeds(trace, *name);
  return rvp_track_add(&trace->tracks, *name);
}

static bool make_room(struct rvp_pftrace *trace, const struct rvp_history_event *event) {
  while (event->lane >= trace->lane_count)
    if (!succeeds(trace, RVP_APPEND(trace->lanes, trace->lane_count, NULL))) return false;
  while (event->hart >= trace->hart_count && succeeds(trace, true)) {
    if (!succeeds(trace, RVP_APPEND(trace->harts, trace->hart_count, NULL))) return false;
    struct rvp_pftrace_hart *hart = &trace->harts[trace->hart_count - 1];
    hart->lane = RVP_NONE;
    hart->running_track = add_hart_track(trace, "running", &hart->names[0]);
    hart->interrupts_track = add_hart_track(trace, "interrupts", &hart->names[1]);
  }
  return succeeds(trace, true);
}

static bool take_track(struct rvp_pftrace *trace, struct rvp_pftrace_lane *lane, uint32_t task) {
  uint32_t *first = rvp_map_slot(&trace->first_task_tracks, task, 0);
  if (!first) return succeeds(trace, false);
  if (*first == RVP_NONE) {
    struct rvp_task_track added = {task, rvp_track_add(&trace->tracks, task_name(trace, task)),
                                   RVP_NONE};
    if (!succeeds(trace, true) ||
        !succeeds(trace, RVP_APPEND(trace->task_tracks, trace->task_track_count, &added)))
      return false;
    *first = trace->task_track_count - 1;
  }
  lane->task_track = *first;
  *first = trace->task_tracks[*first].next_free;
  return true;
}

static void release_track(struct rvp_pftrace *trace, const struct rvp_pftrace_lane *lane) {
  struct rvp_task_track *released = &trace->task_tracks[lane->task_track];
  uint32_t *first = rvp_map_slot(&trace->first_task_tracks, released->task, 0);
  if (!succeeds(trace, first) || !first) return;
  released->next_free = *first;
  *first = lane->task_track;
}

/* A handler that switches tasks ends on the other task's stack. The frames that both have go on. */
static void turn_to(struct rvp_pftrace *trace, struct rvp_pftrace_hart *hart, uint32_t next,
                    uint64_t moment) {
  struct rvp_tracks *tracks = &trace->tracks;
  const struct rvp_pftrace_lane *lane = next == RVP_NONE ? NULL : &trace->lanes[next];
  uint32_t track = hart->interrupts_track, wanted = lane ? lane->interrupt_depth : 0, common = 0;
  while (common < wanted && common < rvp_track_depth(tracks, track) &&
         rvp_track_slice_name(tracks, track, common) == lane->interrupt_frames[common])
    common++;
  while (rvp_track_depth(tracks, track) > common) rvp_track_end(tracks, track, moment, false);
  while (common < wanted) rvp_track_begin(tracks, track, lane->interrupt_frames[common++], moment);
  rvp_track_end(tracks, hart->running_track, moment, false);
  if (lane)
    rvp_track_begin(tracks, hart->running_track,
                    task_name(trace, trace->task_tracks[lane->task_track].task), moment);
  hart->lane = next;
}

static void open_frame(struct rvp_pftrace *trace, const struct rvp_history_event *event) {
  struct rvp_pftrace_lane *lane = &trace->lanes[event->lane];
  const struct rvp_function *function = &trace->profile->functions[event->function];
  uint32_t track = trace->task_tracks[lane->task_track].track;
  if (lane->interrupt_depth || rvp_is_interrupt_frame(function)) {
    track = trace->harts[event->hart].interrupts_track;
    (void)succeeds(trace,
                   RVP_APPEND(lane->interrupt_frames, lane->interrupt_depth, &function->name));
  }
  rvp_track_begin(&trace->tracks, track, function->name, event->moment);
  lane->depth++;
}

static void close_frame(struct rvp_pftrace *trace, const struct rvp_history_event *event) {
  struct rvp_pftrace_lane *lane = &trace->lanes[event->lane];
  struct rvp_pftrace_hart *hart = &trace->harts[lane->hart];
  if (!lane->interrupt_depth)
    rvp_track_end(&trace->tracks, trace->task_tracks[lane->task_track].track, event->moment, true);
  else if (hart->lane == event->lane)
    rvp_track_end(&trace->tracks, hart->interrupts_track, event->moment, false);
  if (lane->interrupt_depth) lane->interrupt_depth--;
  if (--lane->depth) return;
  if (hart->lane == event->lane) turn_to(trace, hart, RVP_NONE, event->moment);
  release_track(trace, lane);
}

void rvp_pftrace_add(struct rvp_pftrace *trace, const struct rvp_history_event *event) {
  if (!make_room(trace, event)) return;
  struct rvp_pftrace_lane *lane = &trace->lanes[event->lane];
  bool opens = rvp_event_opens(event->kind);
  if (!lane->depth && !(opens && take_track(trace, lane, event->task))) return;
  if (event->moment > trace->moment) trace->moment = event->moment;
  if (rvp_event_shows_running(event->kind) && trace->harts[event->hart].lane != event->lane) {
    if (trace->harts[lane->hart].lane == event->lane)
      turn_to(trace, &trace->harts[lane->hart], RVP_NONE, event->moment);
    lane->hart = event->hart;
    turn_to(trace, &trace->harts[event->hart], event->lane, event->moment);
  }
  if (opens) open_frame(trace, event);
  if (rvp_event_closes(event->kind)) close_frame(trace, event);
}

void rvp_pftrace_rename_tasks(struct rvp_pftrace *trace) {
  for (uint32_t i = 0; i < trace->task_track_count; i++)
    rvp_track_rename(&trace->tracks, trace->task_tracks[i].track,
                     task_name(trace, trace->task_tracks[i].task));
}

bool rvp_pftrace_close(struct rvp_pftrace *trace) {
  for (uint32_t i = 0; i < trace->lane_count; i++) free((void *)trace->lanes[i].interrupt_frames);
  for (uint32_t i = 0; i < trace->hart_count; i++) {
    free(trace->harts[i].names[0]);
    free(trace->harts[i].names[1]);
  }
  free(trace->lanes);
  free(trace->harts);
  free(trace->task_tracks);
  rvp_map_free(&trace->first_task_tracks);
  return rvp_tracks_close(&trace->tracks);
}

bool rvp_export_pftrace(const struct rvp_profile *profile, const struct rvp_export_options *options,
                        FILE *stream, struct rvp_error *error) {
  (void)options;
  if (!profile->event_count) return rvp_fail(error, RVP_NO_HISTORY);
  struct rvp_pftrace trace = {
      .tracks = {.out.stream = stream, .clock_hz = profile->has_cycles ? profile->clock_hz : 0},
      .profile = profile};
  for (uint32_t i = 0; i < profile->event_count; i++) rvp_pftrace_add(&trace, &profile->history[i]);
  return rvp_pftrace_close(&trace) || rvp_fail_memory(error);
}
