#include "session/guest.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "session/guest_signals.h"

enum {
  POLL_NS = 50 * 1000 * 1000,
  RETRY_NS = 50 * 1000,
  /* Ten seconds or more. A record takes that long only if its thread crashed or exited inside. */
  RETRY_LIMIT = 200 * 1000
};

/* It stays taken whenever there is no session, which keeps a second test off the counting path. */
int rvp_guest_taken = 1;

static struct {
  atomic_bool running; /* The handle may be entered. */
  atomic_bool end_wanted;
  sem_t wakeups;
  enum rvprof_status status;
} guest;

static void pause_briefly(void) { (void)nanosleep(&(struct timespec){.tv_nsec = RETRY_NS}, NULL); }

bool rvp_guest_enter_slowly(void) {
  for (; guest.running; pause_briefly())
    if (rvp_guest_try_enter()) return true;
  return false;
}

static bool take_between_records(void) {
  for (int retry = 0; retry < RETRY_LIMIT; retry++, pause_briefly())
    if (rvp_guest_try_enter()) return true;
  return false;
}

static void wake_writer(void) { (void)sem_post(&guest.wakeups); }

static void sleep_until_needed(void) {
  struct timespec deadline;
  (void)clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_nsec += POLL_NS;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  (void)sem_clockwait(&guest.wakeups, CLOCK_MONOTONIC, &deadline);
}

/* Returns at the end of the run, with the profiler taken if that could be done. */
static bool serve_until_end(void) {
  for (;;) {
    sleep_until_needed();
    rvp_signals_renew();
    bool taken = take_between_records();
    enum rvp_demand demand = rvp_signals_collect();
    if (demand == RVP_DEMAND_END || guest.end_wanted) return taken;
    if (demand == RVP_DEMAND_SNAPSHOT) rvp_session_request_snapshot();
    if (taken) rvp_session_poll();
    /* First, so that a handler which calls exit() does not find a record half counted. */
    rvp_signals_release();
    if (taken) rvp_guest_leave();
  }
}

static void *run_writer(void *unused) {
  if (serve_until_end()) {
    guest.status = rvp_session_end();
  } else {
    rvp_session_say("the run ended inside the profiler, so only snapshots remain");
    guest.status = RVPROF_FAILED;
  }
  rvp_signals_stop();
  rvp_signals_collect();
  rvp_signals_release();
  guest.running = false;
  return unused;
}

static void end_at_exit(void) { rvp_guest_end(); }

static void disown_in_child(void) {
  guest.running = false;
  rvp_guest_taken = 1;
  rvp_signals_stop();
}

/* With all signals blocked, the writer runs none of the host's handlers, and a closed pipe or a
 * file size limit fails its write instead of killing the process. Returns an errno value. */
static int start_writer(void) {
  sigset_t all, before;
  (void)sigfillset(&all);
  (void)pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t writer;
  int failure = pthread_create(&writer, NULL, run_writer, NULL);
  if (!failure) (void)pthread_detach(writer);
  (void)pthread_sigmask(SIG_SETMASK, &before, NULL);
  return failure;
}

enum rvprof_status rvp_guest_begin(rvprof *profiler, const struct rvp_source *source) {
  guest.status = rvp_session_begin(profiler, source);
  if (guest.status != RVPROF_OK) return guest.status;

  (void)sem_init(&guest.wakeups, 0, 0);
  rvp_signals_start(wake_writer);
  guest.running = true;
  int failure = pthread_atfork(NULL, NULL, disown_in_child);
  if (!failure) failure = atexit(end_at_exit) == 0 ? start_writer() : ENOMEM;
  if (failure) {
    rvp_session_say("cannot start a thread: %s", strerror(failure));
    guest.running = false;
    rvp_signals_stop();
    return guest.status = RVPROF_FAILED;
  }
  rvp_guest_leave();
  return RVPROF_OK;
}

enum rvprof_status rvp_guest_end(void) {
  if (guest.running && !atomic_exchange(&guest.end_wanted, true)) wake_writer();
  while (guest.running) pause_briefly();
  return guest.status;
}
