/* What the tracker can tell an observer while it counts. */
#pragma once
#include <stdint.h>

enum rvp_event_kind {
  RVP_EVENT_START, /* A reset or a new task. */
  RVP_EVENT_CALL,
  RVP_EVENT_TAIL_CALL,
  RVP_EVENT_RETURN,
  RVP_EVENT_TRAP, /* `function` is the trap's frame; a call of its handler follows. */
  RVP_EVENT_TRAP_RETURN,
  RVP_EVENT_UNWIND, /* A frame is left without a return, as by longjmp. */
  RVP_EVENT_SWITCH, /* A parked task resumes in `function`. */
  RVP_EVENT_LOSS    /* The stack is unknown from here. */
};

struct rvp_event {
  enum rvp_event_kind kind;
  uint32_t hart;
  uint32_t function; /* The one entered or left. */
  uint32_t depth;    /* Of its frame; a root's is 0. */
  uint64_t time;     /* The hart's cycle, or its instruction count if there are no cycles. */
};

/* Runs inside rvprof_retire, when the record after the jump arrives. */
typedef void rvp_observer(void *context, const struct rvp_event *event);
