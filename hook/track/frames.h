/* The steps of opening and closing one frame, which the rules and their shortcuts share. */
#pragma once
#include "track/state.h"

/* Notes the state of the hart's stack in a new frame. */
static inline void rvp_frame_open(const struct rvp_hart_state *hart, struct rvp_frame *frame,
                                  uint64_t now) {
  struct rvp_stack *stack = hart->stack;
  frame->sp = hart->x[RVP_SP];
  frame->tail_sp = 0;
  frame->start = now - stack->time_away;
  frame->used = frame->deepest = stack->used;
  frame->segment = stack->segment;
  stack->is_loading_sp = false;
}

/* A tail call returns as the frame that it came from would have. */
static inline void rvp_frame_share_return(struct rvp_frame *frame, const struct rvp_frame *model) {
  frame->return_address = model->return_address;
  frame->tail_sp = frame->sp;
  frame->sp = model->sp;
  frame->used = model->used;
  frame->segment = model->segment;
  frame->moves_sp = model->moves_sp;
}

/* The frame of this function among `top` and those that it shares its return with, or NULL. */
static inline const struct rvp_frame *rvp_chain_find(const struct rvp_frame *top,
                                                     uint32_t function) {
  while (top->function != function && top->kind == RVP_FRAME_TAIL) top--;
  return top->function == function ? top : NULL;
}

static inline void rvp_frame_note_stack_use(const struct rvp_frame *frame, int64_t deepest) {
  if (deepest - frame->used > frame->counts->max_stack)
    frame->counts->max_stack = deepest - frame->used;
}

static inline void rvp_latency_add(struct rvp_tracker *tracker, struct rvp_latency_counts *latency,
                                   uint64_t value) {
  /* Most calls take as long as the one before, and then their bucket and extremes stand. */
  if (RVP_UNLIKELY(value != latency->latest || !latency->latest_bucket)) {
    uint32_t bucket = rvp_latency_bucket(value);
    uint32_t *row = &latency->rows[bucket / RVP_LATENCY_ROW];
    if (RVP_UNLIKELY(!*row)) {
      if (tracker->latency_row_count == tracker->latency_row_limit) return;
      *row = ++tracker->latency_row_count;
      if (!latency->latest_bucket) latency->min = value;
    }
    latency->latest = value;
    latency->latest_bucket = &tracker->latency_rows[*row][bucket % RVP_LATENCY_ROW];
    if (value < latency->min) latency->min = value;
    if (value > latency->max) latency->max = value;
  }
  ++*latency->latest_bucket;
  latency->sum += value;
}
