#include "profile/history.h"

#include <stdlib.h>

#include "support/order.h"

const char *const rvp_event_verbs[RVP_EVENT_KINDS] = {
    [RVP_EVENT_START] = "start",         [RVP_EVENT_CALL] = "call",
    [RVP_EVENT_TAIL_CALL] = "tail call", [RVP_EVENT_RETURN] = "return from",
    [RVP_EVENT_TRAP] = "trap",           [RVP_EVENT_TRAP_RETURN] = "return from trap",
    [RVP_EVENT_UNWIND] = "unwind",       [RVP_EVENT_SWITCH] = "switch to",
    [RVP_EVENT_LOSS] = "lost stack in",  [RVP_EVENT_FIND] = "start in",
    [RVP_EVENT_LEAVE] = "stop in",
};

uint32_t *rvp_history_partners(const struct rvp_profile *profile) {
  uint32_t *partners = rvp_indices(profile->event_count), *tops = rvp_indices(profile->event_count);
  /* While a frame is open, its place holds the frame below it. */
  for (uint32_t i = 0; partners && tops && i < profile->event_count; i++) {
    uint32_t *top = &tops[profile->history[i].lane];
    partners[i] = *top;
    if (rvp_event_opens(profile->history[i].kind)) *top = i;
    if (!rvp_event_closes(profile->history[i].kind)) continue;
    *top = partners[partners[i]];
    partners[partners[i]] = i;
  }
  if (!tops) {
    free(partners);
    return NULL;
  }
  free(tops);
  return partners;
}

bool rvp_history_drop_short(struct rvp_profile *profile, uint64_t min_duration) {
  if (!min_duration) return true;
  uint32_t *partners = rvp_history_partners(profile), kept = 0;
  if (!partners) return false;
  for (uint32_t i = 0; i < profile->event_count; i++) {
    const struct rvp_history_event event = profile->history[i];
    if (rvp_event_opens(event.kind) &&
        profile->history[partners[i]].moment - event.moment < min_duration)
      partners[partners[i]] = RVP_NONE;
    else if (!rvp_event_closes(event.kind) || partners[i] != RVP_NONE)
      profile->history[kept++] = event;
  }
  profile->event_count = kept;
  free(partners);
  return rvp_history_number_lanes(profile);
}

bool rvp_history_check(const struct rvp_profile *profile, bool *is_balanced) {
  uint32_t count = profile->event_count, lane_count = 0, open = 0;
  struct {
    uint64_t moment;
    uint32_t top; /* The event that opened its top frame, plus one. */
  } *lanes = calloc((size_t)count + 1, sizeof *lanes);
  uint32_t *below = calloc((size_t)count + 1, sizeof *below);
  bool ok = lanes && below;
  *is_balanced = true;
  for (uint32_t i = 0; ok && *is_balanced && i < count; i++) {
    const struct rvp_history_event *event = &profile->history[i];
    lane_count += event->lane == lane_count;
    *is_balanced = event->lane < lane_count && event->moment >= lanes[event->lane].moment;
    if (!*is_balanced) break;
    lanes[event->lane].moment = event->moment;
    uint32_t *top = &lanes[event->lane].top;
    if (rvp_event_opens(event->kind)) {
      below[i] = *top;
      *top = i + 1;
      open++;
    } else if (rvp_event_closes(event->kind)) {
      *is_balanced = *top && profile->history[*top - 1].function == event->function &&
                     profile->history[*top - 1].task == event->task;
      *top = *top ? below[*top - 1] : 0;
      open--;
    }
  }
  *is_balanced &= !open;
  free(lanes);
  free(below);
  return ok;
}

bool rvp_history_number_lanes(struct rvp_profile *profile) {
  struct rvp_map numbers = {0};
  bool ok = true;
  for (uint32_t i = 0, next = 0; ok && i < profile->event_count; i++) {
    uint32_t *number = rvp_map_slot(&numbers, profile->history[i].lane, 0);
    ok = number;
    if (ok && *number == RVP_NONE) *number = next++;
    if (ok) profile->history[i].lane = *number;
  }
  rvp_map_free(&numbers);
  return ok;
}
