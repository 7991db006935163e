/* The simulator after --. Spike gets a pipe of its own for the log; of any other command, standard
 * output and standard error are read. */
#pragma once
#include "live/child.h"
#include "live/input.h"
#include "live/request.h"

struct rvp_simulator {
  const char *name;
  struct rvp_child child;
  bool has_own_log;
  const char *copy_path; /* The user's own --log=FILE, or NULL. */
  FILE *copy;
  int output; /* To poll and relay, so that it cuts into no line of ours; or -1. */
  double stop_asked_at, exit_seen_at; /* 0 until then. */
  int fatal_signal;                   /* What killed it unasked, or 0. */
};

/* Opens `log` too. */
bool rvp_simulator_start(struct rvp_simulator *simulator, const struct rvp_request *request,
                         const struct rvp_options *options, struct rvp_input *log,
                         struct rvp_error *error);

/* Passes on what is waiting at `output`. */
void rvp_simulator_relay(struct rvp_simulator *simulator);

/* Call again and again: it asks with SIGTERM, on which Spike flushes its log, and later kills. */
void rvp_simulator_stop(struct rvp_simulator *simulator);

/* It has exited, and its log has ended or has long been silent, held open by a process it left. */
bool rvp_simulator_is_over(struct rvp_simulator *simulator, bool log_ended, bool log_silent);

/* Returns the status to exit with: its own, or 128 plus the signal that killed it, but 0 if it was
 * asked to stop. A failure is described in `error`. */
int rvp_simulator_end(struct rvp_simulator *simulator, struct rvp_error *error);
