/* Pushing and popping the frames of the latest hart's stack, and what that measures. */
#pragma once
#include "track/state.h"

/* How a frame ends. Only a completed call has a latency. */
enum rvp_ending { RVP_COMPLETED, RVP_ABANDONED };

/* Pushes a frame for the caller to fill in, and then to pass to rvp_stack_enter. A root frame that
 * was not seen to be entered is left as it is. */
struct rvp_frame *rvp_stack_push(struct rvp_tracker *tracker, enum rvp_frame_kind kind,
                                 uint32_t function, uint32_t call_site);

/* Counts the entry of the top frame. */
void rvp_stack_enter(struct rvp_tracker *tracker, enum rvp_event_kind event);

/* Pops down to `depth` frames. */
void rvp_stack_pop_to(struct rvp_tracker *tracker, uint32_t depth, enum rvp_ending ending);

/* The same, when the machine's sp has gone back to where those frames were called. */
void rvp_stack_return_to(struct rvp_tracker *tracker, uint32_t depth, enum rvp_ending ending);

/* How the frames above `depth` end if the stack carries on at `pc`. */
enum rvp_ending rvp_stack_ending(const struct rvp_stack *stack, uint32_t depth, uint64_t pc);

/* Takes the stack use that a stack's open frames have reached into their functions' figures. */
void rvp_stack_measure_open_frames(struct rvp_tracker *tracker, const struct rvp_stack *stack);

/* If the top frame stands for many, makes it one of `function`, and is true. */
bool rvp_stack_resume_folded(struct rvp_tracker *tracker, uint32_t function);

void rvp_stack_tell(const struct rvp_tracker *tracker, enum rvp_event_kind kind, uint32_t function,
                    uint32_t depth);

/* The index of the frame that the top one returns with. */
static inline uint32_t rvp_chain_start(const struct rvp_stack *stack) {
  uint32_t index = stack->depth - 1;
  while (stack->frames[index].kind == RVP_FRAME_TAIL) index--;
  return index;
}

/* The index of the innermost trap frame, or RVP_NONE. */
static inline uint32_t rvp_innermost_trap(const struct rvp_stack *stack) {
  if (!stack->traps) return RVP_NONE;
  uint32_t index = stack->depth - 1;
  while (stack->frames[index].kind != RVP_FRAME_TRAP) index--;
  return index;
}

static inline bool rvp_may_equal(uint64_t a, uint64_t b) {
  return !RVP_UNLIKELY(a != b) || a == RVP_UNKNOWN || b == RVP_UNKNOWN;
}

/* How far sp moved down. RV32 values are zero-extended, and a stack may start at 2^32. */
static inline int64_t rvp_sp_growth(uint64_t before, uint64_t after) {
  return (before | after) >> 32 ? (int64_t)(before - after) : (int32_t)(before - after);
}
