/* What the four moves mean for the counters. Times are the hart's, before the instruction that
 * follows the move. */
#pragma once
#include <string.h>

#include "count/latencies.h"

struct rvp_counted_entry {
  uint32_t function, call_site;
  uint32_t handler; /* For the first frame of a trap's handler; else RVP_NONE. */
  uint64_t sp;      /* For the first frame of a task. It may be unknown. */
  enum rvp_mode mode;
  bool is_seen; /* It was seen to be entered, and so counts as a call. */
  bool is_trap, starts_task;
  bool replaces; /* It takes the place of the frame that was just closed. */
};

void rvp_count_push(struct rvp_counters *counters, struct rvp_counted_entry entry, uint64_t now);

/* Only a completed call has a latency. */
void rvp_count_pop(struct rvp_counters *counters, bool is_completed, int64_t stack_use,
                   uint64_t now);

/* The trap whose frame has this index turns out to have this cause, as `causes` is indexed. */
void rvp_count_cause(struct rvp_counters *counters, uint32_t index, uint32_t cause);

/* The hart turns to the stack of this index, which is empty if `is_new`. */
void rvp_count_switch(struct rvp_counters *counters, uint32_t stack, bool is_new, uint64_t now);

/* Brings the figures of an open frame up to date, as for a snapshot or its task's end. Go from the
 * innermost frame outward. */
void rvp_count_open_frame(struct rvp_counters *counters, uint32_t stack, uint32_t depth,
                          uint32_t index, int64_t stack_use);

/* Beyond --max-depth, `count` frames from `first` on are given up, and those above move down. */
void rvp_count_fold(struct rvp_counters *counters, uint32_t first, uint32_t count);

/* The top frame, which stands for those, turns out to be this function's. */
void rvp_count_rename_top(struct rvp_counters *counters, uint32_t function);

/* The top frame goes on in this mode. True if it was in another. */
bool rvp_count_mode(struct rvp_counters *counters, enum rvp_mode mode);

/* Whether the hart's latest instruction was counted in this mode, or in none. */
static inline bool rvp_is_seated_in(const struct rvp_counters *counters, enum rvp_mode mode) {
  const struct rvp_site *site = counters->hart->site;
  return site->node == RVP_UNCOUNTED_NODE || rvp_node_at(counters, site->node)->mode == mode;
}

/* The clock has been set back to `now`. No open frame of this hart began later. */
void rvp_count_rewind(struct rvp_hart_counts *hart, uint64_t now);

enum { RVP_KNOWN_COUNTS = offsetof(struct rvp_counted_frame, start) };

/* rvp_count_push, for a call inside the region. `known` is how an earlier one's frame began. The
 * caller adds it to its node's calls, when it likes. */
static RVP_ALWAYS_INLINE void rvp_count_known_push(const struct rvp_counters *counters,
                                                   struct rvp_hart_counts *hart,
                                                   const uint8_t known[RVP_KNOWN_COUNTS],
                                                   uint64_t now) {
  struct rvp_counted_frame *frame = hart->end++;
  frame->start = now;
  frame->offsets = hart->offsets;
  frame->epoch = counters->epoch;
  memcpy(frame, known, RVP_KNOWN_COUNTS);
}

/* Whether a call that ends now was counted throughout, ran undisturbed, and sets no record. */
static RVP_ALWAYS_INLINE bool rvp_count_is_usual_pop(const struct rvp_counters *counters,
                                                     const struct rvp_hart_counts *hart,
                                                     const struct rvp_counted_frame *frame,
                                                     uint64_t now) {
  return frame->epoch == counters->epoch && frame->offsets.time_away == hart->offsets.time_away &&
         now - frame->start < frame->counts->latency.ceiling;
}

/* rvp_count_pop, for such a call if it has its node, as has its caller. */
static RVP_ALWAYS_INLINE void rvp_count_known_pop(struct rvp_counters *counters,
                                                  struct rvp_hart_counts *hart, int64_t stack_use,
                                                  uint64_t now) {
  const struct rvp_counted_frame *frame = --hart->end;
  struct rvp_function_counts *counts = frame->counts;
  if (RVP_UNLIKELY(stack_use > counts->max_stack)) counts->max_stack = stack_use;
  rvp_latency_add_usual(counters, &counts->latency, now - frame->start);
}
