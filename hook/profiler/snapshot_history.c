/* Copies the history that was kept. A ring begins anywhere, so the frames that it closes without
 * having opened them are opened in front of it. */
#include <stdlib.h>

#include "profile/history.h"
#include "profiler/snapshot.h"

struct lane {
  uint32_t depth;
  uint64_t moment; /* Of its latest event. */
};

static uint64_t kept_count(const struct rvp_history *history) {
  const struct rvp_ring *ring = &history->kept;
  return (uint64_t)((ring->laps ? ring->end : ring->next) - ring->first);
}

/* The ring's events from the oldest, and then the closers. */
static const struct rvp_event *event_at(const struct rvp_history *history, uint64_t index) {
  uint64_t count = kept_count(history);
  return index < count ? rvp_ring_at(&history->kept, rvp_ring_count(&history->kept) - count + index)
                       : &history->closers[index - count];
}

/* A task's time must not fall where it moves to a hart whose clock is behind. */
static bool add_event(struct rvp_symbolizer *symbolizer, struct rvp_event event,
                      struct lane *lanes) {
  struct rvp_profile *profile = symbolizer->profile;
  struct lane *lane = &lanes[event.lane.stack];
  uint64_t moment = rvp_stamp_of(event.moment).moment;
  if (moment > lane->moment) lane->moment = moment;
  struct rvp_history_event added = {lane->moment,
                                    event.kind,
                                    rvp_symbolize_function(symbolizer, event.function),
                                    rvp_symbolize_task(symbolizer, (uint32_t)event.lane.task - 1),
                                    rvp_symbolize_hart(symbolizer, event.lane.hart),
                                    event.lane.stack};
  return RVP_APPEND(profile->history, profile->event_count, &added);
}

bool rvp_snapshot_history(struct rvp_symbolizer *symbolizer) {
  const struct rvp_rules *rules = &symbolizer->tracker->rules;
  const struct rvp_history *history = &rules->history;
  if (!history->kept.first) return true;
  uint64_t count = kept_count(history) + history->closer_count, start = UINT64_MAX;
  struct lane *lanes = calloc((size_t)rules->stack_count + 1, sizeof *lanes);
  struct rvp_event *unopened = NULL;
  uint32_t unopened_count = 0;
  bool ok = lanes;
  for (uint64_t i = 0; ok && i < count; i++) {
    const struct rvp_event *event = event_at(history, i);
    uint32_t *depth = &lanes[event->lane.stack].depth;
    if (event->moment < start) start = event->moment;
    if (rvp_event_opens(event->kind)) ++*depth;
    if (rvp_event_closes(event->kind) && !*depth)
      ok = RVP_APPEND(unopened, unopened_count, event);
    else if (rvp_event_closes(event->kind))
      --*depth;
  }
  while (ok && unopened_count--) {
    struct rvp_event event = unopened[unopened_count];
    ok = add_event(symbolizer,
                   (struct rvp_event){start, event.function, RVP_EVENT_FIND, event.lane}, lanes);
  }
  for (uint64_t i = 0; ok && i < count; i++)
    ok = add_event(symbolizer, *event_at(history, i), lanes);
  free(lanes);
  free(unopened);
  return ok && rvp_history_number_lanes(symbolizer->profile) &&
         rvp_history_drop_short(symbolizer->profile, symbolizer->tracker->options->min_duration);
}
