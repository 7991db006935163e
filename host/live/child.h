/* A child process that is never left behind, and neither are its own children.
 *
 * It runs in a session of its own, since Ctrl-C would only open Spike's prompt. A small guard
 * process ends that session's process group if this process dies, even by SIGKILL. */
#pragma once
#include <sys/types.h>

#include "support/error.h"

struct rvp_child {
  pid_t pid, guard;
  int lifeline; /* The guard acts when this closes. */
};

/* Descriptors for the child, or -1: it inherits ours, or has none. */
struct rvp_child_streams {
  int output, errors;
  int extra; /* Stays open under its number. */
};

bool rvp_child_start(struct rvp_child *child, char **words, struct rvp_child_streams streams,
                     struct rvp_error *error);

/* To the whole process group. */
void rvp_child_signal(const struct rvp_child *child, int number);

bool rvp_child_has_exited(const struct rvp_child *child);

/* Kills what is left of the group, and returns the child's status as waitpid gives it. */
int rvp_child_end(struct rvp_child *child);
