/* A session inside someone else's process: a Verilated testbench, or Spike.
 *
 * A thread of rvprof's own takes the snapshots, draws the progress line and does the final write,
 * so they happen even while nothing retires, and never inside a signal handler. The profile is
 * written once, at the first of: rvp_guest_end, exit(), abort(), a crash, or a signal that ends the
 * process. A signal that the host handles reaches its handler after a snapshot. A forked child
 * counts and writes nothing.
 *
 *   if (rvp_guest_enter()) {
 *     status = rvprof_retire(profiler, &record);
 *     rvp_guest_leave();
 *   }
 */
#pragma once
#include <stdbool.h>

#include "session/session.h"

/* As rvp_session_begin, once in a process. The caller makes no rvp_session_ calls of its own. The
 * source's callbacks run on rvprof's thread, at any time until the end. */
enum rvprof_status rvp_guest_begin(rvprof *profiler, const struct rvp_source *source);

/* As rvp_session_end. Call it outside rvp_guest_enter. Only the first call does anything. */
enum rvprof_status rvp_guest_end(void);

/* For the functions below. It is accessed with builtins, which C and C++ share. */
extern int rvp_guest_taken __attribute__((visibility("hidden")));
bool rvp_guest_enter_slowly(void) __attribute__((cold));

/* As rvp_guest_enter, but also false where that would wait. */
static inline bool rvp_guest_try_enter(void) {
  return !__atomic_exchange_n(&rvp_guest_taken, 1, __ATOMIC_ACQUIRE);
}

/* Takes the profiler for this thread: every use of the handle lies between enter and leave. False
 * if there is no session (not begun, failed, ended, or in a forked child); the handle is then not
 * to be touched, and there is nothing to leave. */
static inline bool rvp_guest_enter(void) {
  return rvp_guest_try_enter() || rvp_guest_enter_slowly();
}

static inline void rvp_guest_leave(void) {
  __atomic_store_n(&rvp_guest_taken, 0, __ATOMIC_RELEASE);
}
