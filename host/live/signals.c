#include "live/signals.h"

#include <signal.h>

#include "session/session.h"

static volatile sig_atomic_t stop_signal;

static void on_signal(int number) {
  if (number == SIGUSR1) rvp_session_request_snapshot();
  if (!stop_signal && (number == SIGINT || number == SIGTERM || number == SIGHUP))
    stop_signal = number;
}

void rvp_catch_signals(void) {
  /* Catching SIGCHLD ends a wait early, and undoes a parent's SIG_IGN, which discards statuses. */
  static const int caught[] = {SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGPIPE, SIGXFSZ, SIGCHLD};
  for (size_t i = 0; i < RVP_LENGTH(caught); i++) {
    struct sigaction action;
    bool under_nohup = caught[i] == SIGHUP && sigaction(SIGHUP, NULL, &action) == 0 &&
                       action.sa_handler == SIG_IGN;
    if (under_nohup) continue;
    action = (struct sigaction){.sa_handler = on_signal, .sa_flags = SA_RESTART};
    (void)sigaction(caught[i], &action, NULL);
  }
}

const char *rvp_stop_signal(void) {
  switch (stop_signal) {
  case SIGINT: return "SIGINT";
  case SIGTERM: return "SIGTERM";
  case SIGHUP: return "SIGHUP";
  default: return NULL;
  }
}
