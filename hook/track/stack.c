#include "track/stack.h"

#include <string.h>

#include "track/frames.h"
#include "track/region.h"
#include "track/tree.h"

void rvp_stack_tell(const struct rvp_tracker *tracker, enum rvp_event_kind kind, uint32_t function,
                    uint32_t depth) {
  if (!tracker->observer) return;
  struct rvp_event event = {kind, tracker->hart->id, function, depth, tracker->now};
  tracker->observer(tracker->observer_context, &event);
}

static bool is_interrupt(const struct rvp_tracker *tracker, const struct rvp_frame *frame) {
  return frame->function == rvp_bracketed(tracker, RVP_TRAP_FRAME);
}

static void close_trap_frame(struct rvp_tracker *tracker, struct rvp_stack *stack,
                             const struct rvp_frame *frame, bool is_timed) {
  uint64_t elapsed = tracker->now - stack->time_away - frame->start;
  if (is_timed) rvp_latency_add(tracker, &tracker->functions[frame->handler].trap_latency, elapsed);
  if (is_interrupt(tracker, frame)) stack->time_away += elapsed;
  stack->traps--;
}

/* An interrupt is no part of the latency or the stack use of what it interrupts. */
static inline void close_frame(struct rvp_tracker *tracker, struct rvp_stack *stack, uint32_t index,
                               enum rvp_ending ending) {
  struct rvp_frame *frame = &stack->frames[index];

  bool is_timed = ending == RVP_COMPLETED && frame->epoch == tracker->region.epoch;
  if (is_timed)
    rvp_latency_add(tracker, &frame->counts->latency,
                    tracker->now - stack->time_away - frame->start);
  if (index < stack->placed) {
    rvp_frame_note_stack_use(frame, frame->deepest);
    if (RVP_UNLIKELY(frame->is_cut)) rvp_tree_settle_cut_frame(tracker, stack, index);
  }
  if (RVP_UNLIKELY(frame->kind == RVP_FRAME_TRAP)) {
    close_trap_frame(tracker, stack, frame, is_timed);
    if (is_interrupt(tracker, frame)) return;
  }
  if (index && frame->deepest > frame[-1].deepest) frame[-1].deepest = frame->deepest;
}

void rvp_stack_measure_open_frames(struct rvp_tracker *tracker, const struct rvp_stack *stack) {
  int64_t deepest = 0;
  for (uint32_t index = stack->depth; index-- > 0;) {
    const struct rvp_frame *frame = &stack->frames[index];
    if (frame->deepest > deepest) deepest = frame->deepest;
    if (index < stack->placed) rvp_frame_note_stack_use(frame, deepest);
    if (is_interrupt(tracker, frame)) deepest = 0;
  }
}

static void tell_endings(const struct rvp_tracker *tracker, uint32_t depth,
                         enum rvp_ending ending) {
  const struct rvp_stack *stack = tracker->hart->stack;
  for (uint32_t index = stack->depth; index-- > depth;) {
    const struct rvp_frame *frame = &stack->frames[index];
    enum rvp_event_kind kind = ending == RVP_ABANDONED         ? RVP_EVENT_UNWIND
                               : frame->kind == RVP_FRAME_TRAP ? RVP_EVENT_TRAP_RETURN
                                                               : RVP_EVENT_RETURN;
    rvp_stack_tell(tracker, kind, frame->function, index);
  }
}

void rvp_stack_pop_to(struct rvp_tracker *tracker, uint32_t depth, enum rvp_ending ending) {
  struct rvp_stack *stack = tracker->hart->stack;
  if (RVP_UNLIKELY(tracker->observer)) tell_endings(tracker, depth, ending);
  for (uint32_t index = stack->depth; index-- > depth;) close_frame(tracker, stack, index, ending);
  stack->depth = depth;
  if (stack->placed > depth) stack->placed = depth;
  tracker->hart->top = &stack->frames[depth ? depth - 1 : 0];
}

void rvp_stack_return_to(struct rvp_tracker *tracker, uint32_t depth, enum rvp_ending ending) {
  struct rvp_stack *stack = tracker->hart->stack;
  if (depth == stack->depth) return;
  const struct rvp_frame *frame = &stack->frames[depth];
  uint64_t sp = tracker->hart->x[RVP_SP];
  if (sp == frame->sp && sp != RVP_UNKNOWN)
    stack->used = frame->used;
  else if (!rvp_may_equal(sp, frame->sp))
    stack->used = frame->used + (int32_t)rvp_sp_growth(frame->sp, sp);
  stack->segment = frame->segment;
  if (frame->kind == RVP_FRAME_TRAP) stack->interruption = frame->interruption;
  if (depth <= tracker->max_depth) stack->folded = 0;
  rvp_stack_pop_to(tracker, depth, ending);
}

enum rvp_ending rvp_stack_ending(const struct rvp_stack *stack, uint32_t depth, uint64_t pc) {
  if (depth == stack->depth) return RVP_COMPLETED;
  for (uint32_t index = depth + 1; index < stack->depth; index++)
    if (stack->frames[index].kind == RVP_FRAME_CALL) return RVP_ABANDONED;
  /* A call whose line was lost from a log has no return address, but it does return. */
  const struct rvp_frame *frame = &stack->frames[depth];
  bool returns = frame->kind == RVP_FRAME_TRAP || rvp_may_equal(frame->return_address, pc);
  return returns ? RVP_COMPLETED : RVP_ABANDONED;
}

/* Makes room on a full stack by folding the oldest spare frames into the first. */
static void fold_spare_frames(struct rvp_tracker *tracker, struct rvp_stack *stack) {
  enum { FOLDED = RVP_SPARE_FRAMES / 2 };
  uint32_t first = tracker->max_depth + 1, kept = first + FOLDED;
  rvp_tree_settle_cut_frames(tracker, stack);
  for (uint32_t index = kept; index-- > first;) {
    stack->folded += stack->frames[index].kind != RVP_FRAME_TAIL;
    close_frame(tracker, stack, index, RVP_ABANDONED);
  }
  struct rvp_frame *frames = stack->frames;
  memmove(&frames[first], &frames[kept], (stack->depth - kept) * sizeof *frames);
  if (frames[first].kind == RVP_FRAME_TAIL && stack->folded) {
    frames[first].kind = RVP_FRAME_CALL;
    stack->folded--;
  }
  stack->depth -= FOLDED;
  stack->placed = stack->placed >= kept   ? stack->placed - FOLDED
                  : stack->placed > first ? first
                                          : stack->placed;
}

bool rvp_stack_resume_folded(struct rvp_tracker *tracker, uint32_t function) {
  struct rvp_stack *stack = tracker->hart->stack;
  if (!stack->folded || stack->depth != tracker->max_depth + 1) return false;
  struct rvp_frame *frame = tracker->hart->top;
  if (stack->placed == stack->depth) {
    stack->placed--;
    rvp_tree_settle_cut_frame(tracker, stack, stack->placed);
  }
  frame->function = function == RVP_NONE ? rvp_bracketed(tracker, RVP_UNKNOWN_FRAME) : function;
  frame->counts = &tracker->functions[frame->function];
  frame->epoch = 0;
  return true;
}

struct rvp_frame *rvp_stack_push(struct rvp_tracker *tracker, enum rvp_frame_kind kind,
                                 uint32_t function, uint32_t call_site) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_stack *stack = hart->stack;
  if (RVP_UNLIKELY(stack->depth == tracker->max_depth + RVP_SPARE_FRAMES))
    fold_spare_frames(tracker, stack);
  struct rvp_frame *frame = hart->top = &stack->frames[stack->depth++];
  *frame = (struct rvp_frame){.return_address = RVP_UNKNOWN,
                              .counts = &tracker->functions[function],
                              .caller = tracker->no_site,
                              .function = function,
                              .call_site = call_site,
                              .kind = (uint8_t)kind};
  rvp_frame_open(hart, frame, tracker->now);
  frame->starts_path =
      stack->depth == 1 || (is_interrupt(tracker, frame) && !tracker->options->nest_traps);
  frame->is_inside = (tracker->marks[function] & RVP_MARK_ONLY) ||
                     (frame->starts_path ? !tracker->options->only.count : frame[-1].is_inside);
  return frame;
}

void rvp_stack_enter(struct rvp_tracker *tracker, enum rvp_event_kind event) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_frame *frame = hart->top;
  rvp_region_note_entry(tracker, frame->function);
  if (rvp_region_holds(hart)) {
    frame->epoch = tracker->region.epoch;
    rvp_tree_count_entry(tracker, hart->stack);
  }
  if (RVP_UNLIKELY(tracker->observer))
    rvp_stack_tell(tracker, event, frame->function, hart->stack->depth - 1);
}
