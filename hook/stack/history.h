/* A ring of events, which the four moves append to. For each stack, the events that open and close
 * frames nest like brackets. Frames outside the region or beyond --max-depth have none. */
#pragma once
#include <stddef.h>

#include "profile/event_kind.h"

/* Where an event took place. */
struct rvp_lane {
  uint64_t task : 24;  /* A row of the counters' tasks plus one, or 0 if its start was not seen. */
  uint64_t stack : 24; /* Its index, which another task gets only once all its frames are closed. */
  uint64_t hart : 16;  /* Its index, in the order of the harts' first records. */
};

struct rvp_event {
  uint64_t moment; /* As --from takes it. */
  uint32_t function;
  enum rvp_event_kind kind;
  struct rvp_lane lane;
};

struct rvp_ring {
  struct rvp_event *first, *next, *end; /* All are NULL if the history is off. */
  uint64_t laps;
};

/* Is called from within rvprof_retire. `depth` is the frame's: 0 for a root. */
typedef void rvp_event_listener(void *context, const struct rvp_event *event, uint32_t hart_id,
                                uint32_t depth);

struct rvp_history {
  struct rvp_ring ring;
  /* What rvp_history_keep has kept: a copy of the ring, and events that would close each frame that
   * was then open. */
  struct rvp_ring kept;
  struct rvp_event *closers;
  size_t closer_count;
  bool has_slowest_call;        /* The copy holds it, and a snapshot must not replace that. */
  rvp_event_listener *listener; /* Or NULL. It works with the ring off too. */
  void *context;
  /* If another thread reads every event: returns once the ring has room for all that
   * RVP_UNPACED_INSTRUCTIONS can append. Otherwise NULL. */
  void (*await_room)(void *reader);
  void *reader;
};

enum { RVP_UNPACED_INSTRUCTIONS = 1 << 13 };

/* A shortcut pushes one frame at most. It pops those, and any that were there. */
static inline size_t rvp_most_unpaced_events(size_t max_depth) {
  return 2 * (size_t)RVP_UNPACED_INSTRUCTIONS + max_depth + 2;
}

static inline uint64_t rvp_ring_count(const struct rvp_ring *ring) {
  return ring->laps * (uint64_t)(ring->end - ring->first) + (uint64_t)(ring->next - ring->first);
}

/* The event with this number since the run began. It must be among the ring's last. */
static inline struct rvp_event *rvp_ring_at(const struct rvp_ring *ring, uint64_t number) {
  return &ring->first[number % (uint64_t)(ring->end - ring->first)];
}

static inline void rvp_ring_append(struct rvp_ring *ring, uint64_t moment, uint32_t function,
                                   enum rvp_event_kind kind, const struct rvp_lane *lane) {
  struct rvp_event *event = ring->next;
  event->moment = moment;
  event->function = function;
  event->kind = kind;
  event->lane = *lane;
  if (__builtin_expect(++event == ring->end, 0)) {
    event = ring->first;
    ring->laps++;
  }
  __atomic_store_n(&ring->next, event, __ATOMIC_RELEASE); /* For a reader on another thread. */
}
