#include "session/guest.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "session/guest_signals.h"
#include "support/thread.h"

enum {
  QUICK_RETRIES = 100,
  RETRY_NS = 50 * 1000,
  /* Several seconds. A record takes that long only if its thread crashed or exited inside. */
  RETRY_LIMIT = 40 * 1000,
  /* The least that the host gets between snapshots, however often they are asked for. */
  BREATH_NS = 20 * 1000 * 1000
};

/* It stays taken whenever there is no session, which keeps a second test off the counting path. */
uintptr_t rvp_guest_lock = RVP_GUEST_TAKEN;

static struct {
  atomic_bool running; /* The handle may be entered. */
  _Atomic enum rvprof_status status;
  struct rvp_source source;
  bool has_writer, is_disowned;
  /* The rest is the writer's, while a session runs. */
  unsigned reasons; /* All demands so far. */
  bool is_mid_record;
} guest;

static void sleep_ns(long ns) { (void)nanosleep(&(struct timespec){.tv_nsec = ns}, NULL); }

/* Another of the host's threads leaves within a record's time, and the writer after a snapshot. */
bool rvp_guest_enter_slowly(void) {
  for (uint64_t retry = 0; guest.running; retry++) {
    if (rvp_guest_try_enter()) return true;
    if (retry < QUICK_RETRIES)
      (void)sched_yield();
    else
      sleep_ns(RETRY_NS);
  }
  return false;
}

static bool take_between_records(void) {
  for (int retry = 0; retry < RETRY_LIMIT; retry++, sleep_ns(RETRY_NS))
    if (rvp_guest_try_enter()) return true;
  return false;
}

static enum rvp_ending ending(void) {
  if (guest.reasons & RVP_BECAUSE_CRASH) return RVP_ENDING_FAILED;
  if (guest.reasons & RVP_BECAUSE_LIMIT) return RVP_ENDING_LIMIT;
  if (rvp_signals_stopper()) return RVP_ENDING_SIGNAL;
  return guest.reasons & RVP_BECAUSE_ERROR ? RVP_ENDING_FAILED : RVP_ENDING_FINISHED;
}

static bool annotate(void *context, struct rvp_profile *profile) {
  bool fine = !guest.source.annotate || guest.source.annotate(context, profile);
  int stopper = rvp_signals_stopper();
  if (profile->ending == RVP_ENDING_SIGNAL && stopper)
    fine &= rvp_session_warn_of_stop(profile, stopper);
  if (guest.is_mid_record)
    fine &= rvp_profile_warn(profile, rvp_doubt_of("ended-mid-record", 1),
                             "the process ended while an instruction was being counted, as by a "
                             "stack overflow; that one may be missing or misplaced");
  return fine;
}

static void meet(unsigned demands, bool is_taken) {
  guest.reasons |= demands;
  if (is_taken && guest.source.catch_up) guest.source.catch_up();
  if (demands & RVP_DEMAND_END) {
    guest.is_mid_record = !is_taken;
    guest.status = rvp_session_end(ending());
    guest.running = false;
  } else if (is_taken) {
    if (demands & RVP_DEMAND_RESULT)
      guest.status = rvp_session_conclude(ending());
    else if (demands & RVP_DEMAND_SNAPSHOT) /* A handler for a stop may well call _exit(). */
      rvp_session_write_snapshot(demands & RVP_BECAUSE_SIGNAL ? RVP_ENDING_SIGNAL
                                                              : RVP_ENDING_SNAPSHOT);
    rvp_session_poll();
  }
}

/* It outlives the session, so that whatever is held back or awaited is always released. */
_Noreturn static void *run_writer(void *unused) {
  (void)unused;
  for (;;) {
    rvp_demands_rest();
    bool was_running = guest.running, is_taken = was_running && take_between_records();
    rvp_signals_collect();
    unsigned demands = rvp_demands_take();
    if (was_running) meet(demands, is_taken);
    bool is_to_leave = is_taken && guest.running; /* Once released, the host may begin another. */
    /* A host with a queue has run on meanwhile, and now needs it counted. */
    bool needs_breath = demands & RVP_DEMAND_SNAPSHOT && !(is_to_leave && guest.source.catch_up);
    rvp_demands_are_met();
    /* Before leaving, so that a handler which calls exit() does not find a record half counted. */
    rvp_signals_resend();
    if (is_to_leave) rvp_guest_leave();
    if (needs_breath) sleep_ns(BREATH_NS);
  }
}

static void end_at_exit(int status, void *unused) {
  (void)unused;
  (void)rvp_guest_demand(RVP_DEMAND_END | (status & 0xff ? RVP_BECAUSE_ERROR : 0));
}

static void disown(void) {
  guest.running = false;
  guest.is_disowned = true;
  rvp_guest_lock = RVP_GUEST_TAKEN;
  rvp_signals_stop();
}

/* Returns an errno value. */
static int start_writer(void) {
  pthread_t writer;
  int failure = rvp_thread_start(&writer, run_writer, NULL);
  if (!failure) (void)pthread_detach(writer);
  return failure;
}

enum rvprof_status rvp_guest_begin(rvprof *profiler, const struct rvp_source *source) {
  if (guest.is_disowned) {
    rvprof_free(profiler);
    return RVPROF_FAILED;
  }
  struct rvp_source annotated = guest.source = *source;
  annotated.annotate = annotate;
  guest.status = rvp_session_begin(profiler, &annotated);
  if (guest.status != RVPROF_OK) return guest.status;

  guest.reasons = 0;
  guest.is_mid_record = false;
  if (guest.has_writer) {
    rvp_signals_forget_stopper();
    guest.running = true;
    rvp_guest_leave();
    rvp_demands_await(UINT_MAX); /* A round that began before this would drop the next demands. */
    return RVPROF_OK;
  }
  rvp_demands_start();
  guest.running = guest.has_writer = true;
  int failure = pthread_atfork(NULL, NULL, disown);
  if (!failure) failure = on_exit(end_at_exit, NULL) == 0 ? start_writer() : ENOMEM;
  if (failure) {
    rvp_session_say("cannot start a thread: %s", strerror(failure));
    disown();
    return guest.status = RVPROF_FAILED;
  }
  rvp_signals_guard_thread();
  rvp_signals_start();
  rvp_guest_leave();
  return RVPROF_OK;
}

enum rvprof_status rvp_guest_demand(unsigned demands) {
  if (guest.running) {
    rvp_demands_add(demands);
    rvp_demands_await(UINT_MAX);
  }
  return guest.status;
}
