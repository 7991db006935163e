/* A session inside someone else's process: a Verilated testbench, or Spike.
 *
 * A thread of rvprof's own takes the snapshots, draws the progress line and does the final write,
 * so they happen even while nothing retires, and never inside a signal handler. The session ends at
 * the first of: RVP_DEMAND_END, exit(), abort(), a crash, or a signal that ends the process. A
 * signal that the host handles reaches its handler after a snapshot. A forked child counts and
 * writes nothing.
 *
 *   if (rvp_guest_enter()) {
 *     status = rvprof_retire(profiler, &record);
 *     rvp_guest_leave();
 *   }
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "session/demands.h"
#include "session/session.h"

/* As rvp_session_begin, when no session runs. The caller neither polls, writes nor ends it but by
 * demands. The source's callbacks run on rvprof's thread, at any time until the end. */
enum rvprof_status rvp_guest_begin(rvprof *profiler, const struct rvp_source *source);

/* Has the demands met, unless the session has ended, and returns how the last final write went.
 * Call it outside rvp_guest_enter. */
enum rvprof_status rvp_guest_demand(unsigned demands);

/* The lock holds RVP_GUEST_TAKEN, or else the note that its last holder left. It is accessed with
 * builtins, which C and C++ share. */
enum { RVP_GUEST_TAKEN = 1, RVP_GUEST_NO_NOTE = 2 };
extern uintptr_t rvp_guest_lock __attribute__((visibility("hidden")));
bool rvp_guest_enter_slowly(void) __attribute__((cold));

/* Enters and returns the note, or returns RVP_GUEST_TAKEN without waiting. A caller that finds its
 * own note knows that nobody else has had the profiler since it left. */
static inline uintptr_t rvp_guest_enter_for_note(void) {
  return __atomic_exchange_n(&rvp_guest_lock, RVP_GUEST_TAKEN, __ATOMIC_ACQUIRE);
}

static inline void rvp_guest_leave_note(uintptr_t note) {
  __atomic_store_n(&rvp_guest_lock, note, __ATOMIC_RELEASE);
}

/* As rvp_guest_enter, but also false where that would wait. */
static inline bool rvp_guest_try_enter(void) {
  return rvp_guest_enter_for_note() != RVP_GUEST_TAKEN;
}

/* Takes the profiler for this thread: every use of the handle lies between enter and leave. False
 * if there is no session (not begun, failed, ended, or in a forked child); the handle is then not
 * to be touched, and there is nothing to leave. */
static inline bool rvp_guest_enter(void) {
  return rvp_guest_try_enter() || rvp_guest_enter_slowly();
}

static inline void rvp_guest_leave(void) { rvp_guest_leave_note(RVP_GUEST_NO_NOTE); }
