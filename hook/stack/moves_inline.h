/* The bodies of push and pop. The rules reach them through moves.h. The shortcuts inline them, with
 * what an earlier push made of the same call, which spares every search. */
#pragma once
#include "count/frames.h"
#include "stack/moves.h"

enum { RVP_KNOWN_FRAME = offsetof(struct rvp_frame, sp) };

/* How the two frames of an earlier push began. */
struct rvp_known_push {
  uint8_t frame[RVP_KNOWN_FRAME], counts[RVP_KNOWN_COUNTS];
};

/* What a move works on. A shortcut keeps it in registers. */
struct rvp_mover {
  struct rvp_rules *rules;
  struct rvp_hart_state *hart;
  struct rvp_stack *stack;
  struct rvp_counters *counters;
  struct rvp_hart_counts *counts;
  uint64_t now;
  bool has_history;
};

/* The event of a frame that is known to be shown, where nobody listens. */
static RVP_ALWAYS_INLINE void rvp_append_known(struct rvp_mover on, enum rvp_event_kind kind,
                                               uint32_t function) {
  if (on.has_history)
    rvp_ring_append(&on.rules->history.ring, on.now + on.counts->offsets.skew, function, kind,
                    &on.stack->lane);
}

/* Makes `frame`, whose first part is filled in, the top. */
static RVP_ALWAYS_INLINE void rvp_open_frame(struct rvp_mover on, struct rvp_frame *frame) {
  on.hart->top = frame;
  frame->sp = on.hart->x[RVP_SP];
  frame->used = frame->deepest = on.stack->used;
  frame->segment = on.stack->segment;
  on.stack->is_loading_sp = false;
  on.stack->depth++;
}

/* Takes the top frame off. The one below it, if there is one, has been as deep as `deepest`. */
static RVP_ALWAYS_INLINE void rvp_close_frame(struct rvp_mover on, bool has_caller,
                                              int64_t deepest) {
  if (has_caller && deepest > (--on.hart->top)->deepest) on.hart->top->deepest = deepest;
  on.stack->depth--;
}

/* rvp_push, for a call or tail call inside the region, onto a stack that has room. */
static RVP_ALWAYS_INLINE struct rvp_frame *
rvp_push_known(struct rvp_mover on, const struct rvp_known_push *known, enum rvp_event_kind event) {
  struct rvp_frame *frame = on.hart->top + 1;
  memcpy(frame, known->frame, sizeof known->frame);
  rvp_count_known_push(on.counters, on.counts, known->counts, on.now);
  rvp_append_known(on, event, frame->function);
  rvp_open_frame(on, frame);
  return frame;
}

/* Completes one call or tail call, for which rvp_count_is_usual_pop holds. */
static RVP_ALWAYS_INLINE void rvp_pop_known(struct rvp_mover on) {
  rvp_append_known(on, RVP_EVENT_RETURN, on.hart->top->function);
  RVP_NEXT_STEP();
  int64_t deepest = on.hart->top->deepest, use = deepest - on.hart->top->used;
  rvp_close_frame(on, true, deepest);
  RVP_NEXT_STEP();
  rvp_count_known_pop(on.counters, on.counts, use, on.now);
}

/* A tail call whose frame is abandoned at once leaves only its events. */
static RVP_ALWAYS_INLINE void rvp_push_and_pop_known(struct rvp_mover on, uint32_t function) {
  rvp_append_known(on, RVP_EVENT_TAIL_CALL, function);
  rvp_append_known(on, RVP_EVENT_UNWIND, function);
  on.stack->is_loading_sp = false;
}

/* Takes the stack use back to what it was when `frame` was called. */
static RVP_ALWAYS_INLINE void rvp_rewind_use(struct rvp_mover on, const struct rvp_frame *frame) {
  uint64_t sp = on.hart->x[RVP_SP];
  on.stack->segment = frame->segment;
  if (!RVP_UNLIKELY(sp != frame->sp || sp == RVP_UNKNOWN)) {
    on.stack->used = frame->used;
    return;
  }
  if (sp != RVP_UNKNOWN && frame->sp != RVP_UNKNOWN) {
    on.stack->used = frame->used + (int32_t)rvp_sp_growth(frame->sp, sp);
  } else if (frame->kind == RVP_FRAME_TRAP) {
    /* Millicode returns with another sp, but a handler is taken to put it back. */
    on.stack->used = frame->used;
  }
}
