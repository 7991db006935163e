#include "session/guest_signals.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "support/array.h"

enum {
  /* A host may save our handler when it installs its own, and later call or restore it. So each of
   * the host's handlers gets a different one of ours, a layer, in front of it. */
  LAYERS = 4,
  /* A crashed thread may hold a lock that writing needs. It must still die in the end. */
  WRITE_LIMIT_MS = 60000,
  DELIVERY_LIMIT_MS = 1000
};

enum kind {
  REQUEST, /* Asks for a snapshot and nothing else. */
  ENDING,  /* Ends the process unless the host handles or ignores it. */
  ABORT,   /* Ends it even then. */
  FAULT    /* As ENDING, but a host that handles it may get thousands, and is left alone. */
};

enum stage { IDLE, ARRIVING, ARRIVED, COLLECTED, RELEASED };

static struct watched {
  int number;
  enum kind kind;
  struct sigaction hosts[LAYERS];
  int layer_count;
  _Atomic enum stage stage;
  /* Of the signal that is held back. */
  siginfo_t information;
  bool ends, handler_waits;
} watched[] = {
    {.number = SIGUSR1, .kind = REQUEST}, {.number = SIGINT, .kind = ENDING},
    {.number = SIGTERM, .kind = ENDING},  {.number = SIGHUP, .kind = ENDING},
    {.number = SIGPIPE, .kind = ENDING},  {.number = SIGXCPU, .kind = ENDING},
    {.number = SIGABRT, .kind = ABORT},   {.number = SIGSEGV, .kind = FAULT},
    {.number = SIGBUS, .kind = FAULT},    {.number = SIGFPE, .kind = FAULT},
    {.number = SIGILL, .kind = FAULT},
};
#define FOR_EACH_SIGNAL(name)                                                                      \
  for (struct watched * (name) = watched; (name) < watched + RVP_LENGTH(watched); (name)++)

static void (*wake_writer)(void);
static atomic_bool holding;

static void on_signal(int layer, int number, siginfo_t *information, void *context);
static void layer_0(int number, siginfo_t *info, void *at) { on_signal(0, number, info, at); }
static void layer_1(int number, siginfo_t *info, void *at) { on_signal(1, number, info, at); }
static void layer_2(int number, siginfo_t *info, void *at) { on_signal(2, number, info, at); }
static void layer_3(int number, siginfo_t *info, void *at) { on_signal(3, number, info, at); }
static void (*const layers[LAYERS])(int, siginfo_t *, void *) = {layer_0, layer_1, layer_2,
                                                                 layer_3};

static bool is_handler(const struct sigaction *action) {
  return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

static bool advance(struct watched *entry, enum stage from, enum stage to) {
  return atomic_compare_exchange_strong(&entry->stage, &from, to);
}

static void await_stage(struct watched *entry, enum stage stage, int milliseconds) {
  while (entry->stage != stage && milliseconds-- > 0) (void)poll(NULL, 0, 1);
}

static void call_host(const struct sigaction *host, int number, siginfo_t *info, void *context) {
  if (!is_handler(host)) return;
  if (host->sa_flags & SA_SIGINFO)
    host->sa_sigaction(number, info, context);
  else
    host->sa_handler(number);
}

/* Does what the kernel would have done without rvprof. */
static void deliver(const struct watched *entry, int layer, siginfo_t *info, void *context) {
  const struct sigaction *host = &entry->hosts[layer];
  bool kills = host->sa_handler == SIG_DFL && entry->kind != REQUEST;
  if (kills || (unsigned)host->sa_flags & SA_RESETHAND) (void)signal(entry->number, SIG_DFL);
  if (kills) (void)raise(entry->number);
  call_host(host, entry->number, info, context);
}

/* A signal from outside can strike anywhere, as inside malloc, so its handler returns at once and
 * it is sent again later. After raise, abort or a fault, the thread must not run on. */
static void hold_back(struct watched *entry, int layer, siginfo_t *information, void *context) {
  bool waits = entry->kind == FAULT || entry->kind == ABORT ||
               (information->si_code == SI_TKILL && information->si_pid == getpid());
  if (advance(entry, IDLE, ARRIVING)) {
    entry->information = *information;
    entry->handler_waits = waits;
    entry->ends =
        entry->kind == ABORT || (entry->kind != REQUEST && !is_handler(&entry->hosts[layer]));
    entry->stage = ARRIVED;
    wake_writer();
  }
  /* If the writer stopped meanwhile, it may have missed this one. */
  if (holding || !advance(entry, ARRIVED, IDLE)) {
    if (!waits) return;
    await_stage(entry, IDLE, WRITE_LIMIT_MS);
  }
  deliver(entry, layer, information, context);
}

static void on_signal(int layer, int number, siginfo_t *information, void *context) {
  int saved_errno = errno;
  struct watched *entry = watched;
  while (entry->number != number) entry++;
  struct sigaction installed;
  bool called_by_host =
      sigaction(number, NULL, &installed) == 0 && installed.sa_sigaction != layers[layer];
  if (called_by_host) {
    call_host(&entry->hosts[layer], number, information, context);
  } else if (entry->stage == RELEASED) {
    siginfo_t original = entry->information;
    entry->stage = IDLE;
    deliver(entry, layer, &original, context);
  } else if (holding) {
    hold_back(entry, layer, information, context);
  } else {
    deliver(entry, layer, information, context);
  }
  errno = saved_errno;
}

static void get_in_front(struct watched *entry) {
  struct sigaction host;
  if (sigaction(entry->number, NULL, &host) != 0) return;
  if (host.sa_handler == SIG_IGN && entry->kind != REQUEST) return;
  if (is_handler(&host) && entry->kind == FAULT) return;
  for (int layer = 0; layer < entry->layer_count; layer++)
    if (host.sa_sigaction == layers[layer]) return;

  int layer = 0;
  while (layer < entry->layer_count && entry->hosts[layer].sa_handler != host.sa_handler) layer++;
  if (layer == LAYERS) return;
  if (layer == entry->layer_count) entry->layer_count++;
  entry->hosts[layer] = host;

  struct sigaction ours = host, replaced;
  ours.sa_sigaction = layers[layer];
  ours.sa_flags =
      SA_SIGINFO | (is_handler(&host) ? host.sa_flags & ~(int)SA_RESETHAND : SA_RESTART);
  /* If the host changed it again just now, that stands until the next renewal. */
  if (sigaction(entry->number, &ours, &replaced) == 0 && replaced.sa_handler != host.sa_handler)
    (void)sigaction(entry->number, &replaced, NULL);
}

void rvp_signals_start(void (*wake)(void)) {
  wake_writer = wake;
  holding = true;
  rvp_signals_renew();
}

void rvp_signals_renew(void) { FOR_EACH_SIGNAL(entry) get_in_front(entry); }

enum rvp_demand rvp_signals_collect(void) {
  enum rvp_demand demand = RVP_NO_DEMAND;
  FOR_EACH_SIGNAL(entry) {
    if (advance(entry, ARRIVED, COLLECTED) && demand != RVP_DEMAND_END)
      demand = entry->ends ? RVP_DEMAND_END : RVP_DEMAND_SNAPSHOT;
  }
  return demand;
}

void rvp_signals_release(void) {
  FOR_EACH_SIGNAL(entry) {
    if (entry->stage != COLLECTED) continue;
    if (!entry->handler_waits) {
      entry->stage = RELEASED;
      (void)kill(getpid(), entry->number);
      await_stage(entry, IDLE, DELIVERY_LIMIT_MS);
    }
    if (!advance(entry, COLLECTED, IDLE)) advance(entry, RELEASED, IDLE);
  }
}

void rvp_signals_stop(void) { holding = false; }
