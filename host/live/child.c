#include "live/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { GRACE_STEPS = 50, GRACE_STEP_US = 10000 };

/* Learns the child's id from the lifeline, and waits for that to close. */
_Noreturn static void be_guard(int lifeline) {
  (void)setsid();
  (void)dup2(lifeline, STDIN_FILENO);
  closefrom(STDOUT_FILENO);
  pid_t group = 0;
  while (read(STDIN_FILENO, &group, sizeof group) > 0) {
  }
  if (group <= 0) _exit(0);
  /* SIGTERM first, on which Spike restores the terminal. */
  (void)kill(-group, SIGTERM);
  for (int step = 0; step < GRACE_STEPS && kill(-group, 0) == 0; step++) usleep(GRACE_STEP_US);
  (void)kill(-group, SIGKILL);
  _exit(0);
}

_Noreturn static void be_child(char **words, struct rvp_child_streams streams, int lifeline,
                               int report) {
  pid_t group = setsid();
  (void)prctl(PR_SET_PDEATHSIG, SIGTERM); /* In case the guard is killed along with its parent. */
  if (write(lifeline, &group, sizeof group) == sizeof group &&
      (streams.output < 0 || dup2(streams.output, STDOUT_FILENO) >= 0) &&
      (streams.errors < 0 || dup2(streams.errors, STDERR_FILENO) >= 0) &&
      (streams.extra < 0 || fcntl(streams.extra, F_SETFD, 0) == 0))
    (void)execvp(words[0], words);
  int cause = errno;
  _exit(write(report, &cause, sizeof cause) < 0);
}

/* These two return 0 or an errno. */
static int start_guard(struct rvp_child *child) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) return errno;
  child->guard = fork();
  if (child->guard == 0) be_guard(ends[0]);
  int cause = child->guard < 0 ? errno : 0;
  (void)close(ends[0]);
  child->lifeline = ends[1];
  return cause;
}

static int start_child(struct rvp_child *child, char **words, struct rvp_child_streams streams) {
  int report[2];
  if (pipe2(report, O_CLOEXEC) != 0) return errno;
  child->pid = fork();
  if (child->pid == 0) be_child(words, streams, child->lifeline, report[1]);
  int cause = child->pid < 0 ? errno : 0;
  (void)close(report[1]);
  if (read(report[0], &cause, sizeof cause) < 0) cause = errno;
  (void)close(report[0]);
  return cause;
}

bool rvp_child_start(struct rvp_child *child, char **words, struct rvp_child_streams streams,
                     struct rvp_error *error) {
  *child = (struct rvp_child){.lifeline = -1};
  int cause = start_guard(child);
  if (!cause) cause = start_child(child, words, streams);
  if (!cause) return true;
  rvp_child_end(child);
  return rvp_fail(error, "%s: cannot run: %s", words[0], strerror(cause));
}

void rvp_child_signal(const struct rvp_child *child, int number) {
  if (child->pid > 0) (void)kill(-child->pid, number);
}

/* The child is not reaped here, so that its id cannot pass to another process yet. */
bool rvp_child_has_exited(const struct rvp_child *child) {
  siginfo_t exit = {0};
  return waitid(P_PID, (id_t)child->pid, &exit, WEXITED | WNOHANG | WNOWAIT) != 0 || exit.si_pid;
}

int rvp_child_end(struct rvp_child *child) {
  int status = 0;
  rvp_child_signal(child, SIGKILL);
  if (child->guard > 0 && kill(child->guard, SIGKILL) == 0) (void)waitpid(child->guard, NULL, 0);
  if (child->pid > 0) (void)waitpid(child->pid, &status, 0);
  if (child->lifeline >= 0) (void)close(child->lifeline);
  *child = (struct rvp_child){.lifeline = -1};
  return status;
}
