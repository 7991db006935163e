/* What can happen to a stack, as the history records it. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Those that open a frame come first, and then those that close one. */
enum rvp_event_kind {
  RVP_EVENT_START, /* The root of a task, or of a reset. */
  RVP_EVENT_FIND,  /* A frame that was open before the region or the history began. */
  RVP_EVENT_LOSS,  /* A frame that was not seen to be entered, where the stack was lost. */
  RVP_EVENT_CALL,
  RVP_EVENT_TAIL_CALL,
  RVP_EVENT_TRAP, /* The trap's own frame. A call of its handler follows. */
  RVP_EVENT_RETURN,
  RVP_EVENT_TRAP_RETURN,
  RVP_EVENT_UNWIND, /* Without a return, as by longjmp or the end of its task. */
  RVP_EVENT_LEAVE,  /* It is still open where the region or the history ends. */
  RVP_EVENT_SWITCH, /* The hart turns to a parked task, which has this function on top. */
  RVP_EVENT_KINDS
};

/* As in profile.json. */
extern const char *const rvp_event_names[RVP_EVENT_KINDS];

/* For people, in front of the function's name. */
extern const char *const rvp_event_verbs[RVP_EVENT_KINDS];

static inline bool rvp_event_opens(enum rvp_event_kind kind) { return kind < RVP_EVENT_RETURN; }

static inline bool rvp_event_closes(enum rvp_event_kind kind) {
  return !rvp_event_opens(kind) && kind != RVP_EVENT_SWITCH;
}

/* Whether it shows which stack its hart runs. A parked task's frames close without its running. */
static inline bool rvp_event_shows_running(enum rvp_event_kind kind) {
  return kind != RVP_EVENT_UNWIND && kind != RVP_EVENT_LEAVE;
}
