#include "session/guest_signals.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

#include "session/demands.h"
#include "session/session.h"
#include "session/stop_signals.h"
#include "support/array.h"

enum {
  /* A crashed thread may hold a lock that writing needs. It must still die in the end. */
  WRITE_LIMIT_SECONDS = 60,
  DELIVERY_LIMIT_MS = 1000,
  HANDLER_STACK_BYTES = 1 << 16
};

static const int stops[] = {RVP_STOP_SIGNALS}, faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};

static struct watched {
  struct sigaction host; /* What it did before rvprof. */
  unsigned demands;
  bool stops_run;
  atomic_uint held; /* How many wait to be sent again. */
  unsigned collected;
  /* Who sent the first of those. One thread may store this while another's handler reads it. */
  struct {
    atomic_int code;
    _Atomic pid_t pid;
    _Atomic uid_t uid;
    _Atomic(void *) value;
  } sender;
} watched[NSIG];

static atomic_bool is_holding, has_resent_arrived;
static atomic_int stopper;

static bool is_handler(const struct sigaction *action) {
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static void call_host(int number, siginfo_t *information, void *context) {
  const struct sigaction *host = &watched[number].host;
  if (!is_handler(host)) return;
  if (host->sa_flags & SA_SIGINFO)
    host->sa_sigaction(number, information, context);
  else
    host->sa_handler(number);
}

/* Does what the kernel would have done without rvprof, except that SIGUSR1 does not kill. */
static void deliver(int number, siginfo_t *information, void *context) {
  const struct sigaction *host = &watched[number].host;
  bool kills = host->sa_handler == SIG_DFL && number != SIGUSR1;
  if (kills || (unsigned)host->sa_flags & SA_RESETHAND) (void)signal(number, SIG_DFL);
  if (kills) (void)raise(number);
  call_host(number, information, context);
}

static void note_stopper(int number) {
  int none = 0;
  if (watched[number].stops_run) (void)atomic_compare_exchange_strong(&stopper, &none, number);
}

static bool is_own(const siginfo_t *information, int code) {
  return information->si_code == code && information->si_pid == getpid();
}

static void hold_back(int number, siginfo_t *information, void *context) {
  struct watched *entry = &watched[number];
  /* Nothing of the host's follows this one, so the simulation need not wait for the files. */
  if (number == SIGUSR1 && !is_handler(&entry->host) && !is_own(information, SI_TKILL)) {
    rvp_session_request_snapshot();
    rvp_demands_wake();
    return;
  }
  note_stopper(number);
  rvp_demands_add(entry->demands);
  if (entry->demands & RVP_BECAUSE_CRASH || is_own(information, SI_TKILL)) {
    rvp_demands_await(WRITE_LIMIT_SECONDS);
    deliver(number, information, context);
    return;
  }
  if (!entry->held) {
    entry->sender.code = information->si_code;
    entry->sender.pid = information->si_pid;
    entry->sender.uid = information->si_uid;
    entry->sender.value = information->si_value.sival_ptr;
  }
  entry->held++;
  rvp_demands_wake();
}

static void on_signal(int number, siginfo_t *information, void *context) {
  int saved_errno = errno;
  struct watched *entry = &watched[number];
  struct sigaction installed;
  if (!is_holding) {
    deliver(number, information, context);
  } else if (!(entry->demands & RVP_BECAUSE_CRASH) && sigaction(number, NULL, &installed) == 0 &&
             installed.sa_sigaction != on_signal) {
    /* A handler that the host installed later passes the signal on, and decides what follows. */
    note_stopper(number);
    rvp_demands_add(RVP_DEMAND_SNAPSHOT);
    call_host(number, information, context);
  } else if (is_own(information, SI_QUEUE) && information->si_value.sival_ptr == entry) {
    siginfo_t original = *information;
    original.si_code = entry->sender.code;
    original.si_pid = entry->sender.pid;
    original.si_uid = entry->sender.uid;
    original.si_value.sival_ptr = entry->sender.value;
    has_resent_arrived = true;
    deliver(number, &original, context);
  } else {
    hold_back(number, information, context);
  }
  errno = saved_errno;
}

static void install(int number, unsigned demands, bool stops_run) {
  struct watched *entry = &watched[number];
  entry->demands = demands;
  entry->stops_run = stops_run;
  struct sigaction ours = entry->host;
  ours.sa_sigaction = on_signal;
  ours.sa_flags = SA_SIGINFO | (is_handler(&entry->host) ? entry->host.sa_flags & ~(int)SA_RESETHAND
                                                         : SA_RESTART | SA_ONSTACK);
  (void)sigaction(number, &ours, NULL);
}

/* An ignored signal stays ignored. A host that handles SIGPIPE expects to carry on. */
static void install_for_stop(int number) {
  if (watched[number].host.sa_handler == SIG_DFL)
    install(number, RVP_DEMAND_END, true);
  else if (is_handler(&watched[number].host))
    install(number, RVP_DEMAND_SNAPSHOT | (number == SIGPIPE ? 0 : RVP_BECAUSE_SIGNAL),
            number != SIGPIPE);
}

void rvp_signals_start(void) {
  is_holding = true;
  for (int number = 1; number < NSIG; number++)
    (void)sigaction(number, NULL, &watched[number].host);
  for (size_t i = 0; i < RVP_LENGTH(stops); i++) install_for_stop(stops[i]);
  install_for_stop(SIGPIPE);
  install(SIGUSR1, RVP_DEMAND_SNAPSHOT, false);
  install(SIGABRT, RVP_DEMAND_END | RVP_BECAUSE_CRASH, false);
  /* A host that handles faults may get thousands, and is left alone. */
  for (size_t i = 0; i < RVP_LENGTH(faults); i++)
    if (watched[faults[i]].host.sa_handler == SIG_DFL)
      install(faults[i], RVP_DEMAND_END | RVP_BECAUSE_CRASH, false);
}

static pthread_key_t stack_key;
static bool has_stack_key;

static void free_handler_stack(void *stack) {
  if (sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == 0) free(stack);
}

static void make_stack_key(void) {
  has_stack_key = pthread_key_create(&stack_key, free_handler_stack) == 0;
}

void rvp_signals_guard_thread(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  (void)pthread_once(&once, make_stack_key);
  stack_t stack;
  if (!has_stack_key || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
  stack = (stack_t){.ss_sp = malloc(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
  if (stack.ss_sp && pthread_setspecific(stack_key, stack.ss_sp) == 0)
    (void)sigaltstack(&stack, NULL);
  else
    free(stack.ss_sp);
}

int rvp_signals_stopper(void) { return stopper; }

void rvp_signals_forget_stopper(void) { stopper = 0; }

void rvp_signals_collect(void) {
  for (int number = 1; number < NSIG; number++)
    watched[number].collected = atomic_exchange(&watched[number].held, 0);
}

void rvp_signals_resend(void) {
  for (int number = 1; number < NSIG; number++) {
    for (unsigned i = 0; i < watched[number].collected; i++) {
      has_resent_arrived = false;
      (void)sigqueue(getpid(), number, (union sigval){.sival_ptr = &watched[number]});
      for (int ms = 0; !has_resent_arrived && ms < DELIVERY_LIMIT_MS; ms++) (void)poll(NULL, 0, 1);
    }
  }
}

void rvp_signals_stop(void) { is_holding = false; }
