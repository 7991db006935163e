#include "live/signals.h"

#include <stdatomic.h>

#include "session/session.h"
#include "session/stop_signals.h"

static const int stops[] = {RVP_STOP_SIGNALS};

static atomic_int stop_signal;

bool rvp_is_stop_signal(int number) {
  for (size_t i = 0; i < RVP_LENGTH(stops); i++)
    if (stops[i] == number) return true;
  return false;
}

static void on_signal(int number) {
  if (number == SIGUSR1) rvp_session_request_snapshot();
  if (!stop_signal && rvp_is_stop_signal(number)) stop_signal = number;
}

static void catch_signal(int number) {
  struct sigaction action;
  bool under_nohup =
      number == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
  if (under_nohup) return;
  action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
  (void)sigaction(number, &action, NULL);
}

void rvp_catch_signals(void) {
  /* Catching SIGCHLD ends a wait early, and undoes a parent's SIG_IGN, which discards statuses. */
  static const int others[] = {SIGUSR1, SIGPIPE, SIGXFSZ, SIGCHLD};
  for (size_t i = 0; i < RVP_LENGTH(stops); i++) catch_signal(stops[i]);
  for (size_t i = 0; i < RVP_LENGTH(others); i++) catch_signal(others[i]);
}

int rvp_stop_signal(void) { return stop_signal; }
