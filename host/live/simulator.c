#include "live/simulator.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/console.h"
#include "live/spike_command.h"
#include "session/display.h"
#include "support/terminal.h"

static const double seconds_to_stop = 2, seconds_of_silence = 1;

static void close_if_open(int descriptor) {
  if (descriptor >= 0) (void)close(descriptor);
}

static bool start_spike(struct rvp_simulator *simulator, char **command, size_t options_start,
                        struct rvp_child_streams streams, struct rvp_error *error) {
  struct rvp_spike_wishes wishes = rvp_spike_take_log(command + options_start);
  if (wishes.is_interactive) streams.errors = -1; /* Its prompt reads from standard error. */
  simulator->copy_path = wishes.log;
  if (simulator->copy_path) simulator->copy = fopen(simulator->copy_path, "we");
  if (simulator->copy_path && !simulator->copy)
    return rvp_fail(error, "%s: cannot write: %s", simulator->copy_path, strerror(errno));

  char log_commits[] = "--log-commits", log[32];
  (void)snprintf(log, sizeof log, "--log=/dev/fd/%d", streams.extra);
  char **words =
      rvp_command_with(command, options_start, wishes.logs_commits ? NULL : log_commits, log);
  if (!words) return rvp_fail_memory(error);
  bool started = rvp_child_start(&simulator->child, words, streams, error);
  free(words);
  return started;
}

/* Both streams go into the pipe, but each is opened by itself. QEMU makes its standard output
 * non-blocking, and would otherwise drop lines of its log whenever the pipe is full. */
static bool start_other(struct rvp_simulator *simulator, char **command, int pipe_end,
                        struct rvp_error *error) {
  char path[32];
  (void)snprintf(path, sizeof path, "/dev/fd/%d", pipe_end);
  struct rvp_child_streams streams = {pipe_end, open(path, O_WRONLY | O_CLOEXEC), -1};
  if (streams.errors < 0) return rvp_fail(error, "%s: cannot open: %s", path, strerror(errno));
  bool started = rvp_child_start(&simulator->child, command, streams, error);
  (void)close(streams.errors);
  return started;
}

bool rvp_simulator_start(struct rvp_simulator *simulator, const struct rvp_request *request,
                         const struct rvp_options *options, struct rvp_input *log,
                         struct rvp_error *error) {
  char **command = request->command;
  bool may_be_spike = !request->format || request->format == rvp_trace_format_find("spike");
  size_t options_start = may_be_spike ? rvp_spike_options_start(command, &options->elfs) : 0;
  *simulator = (struct rvp_simulator){.name = command[0], .has_own_log = options_start};
  bool shares_screen = isatty(STDOUT_FILENO) && rvp_terminal_has_cursor(stderr);
  bool relays = options_start && (shares_screen || request->trace_calls);

  int trace[2] = {-1, -1}, output[2] = {-1, -1};
  bool started = false;
  if (pipe2(trace, O_CLOEXEC) != 0 || (relays && pipe2(output, O_CLOEXEC) != 0))
    rvp_error_set(error, "%s: cannot run: %s", command[0], strerror(errno));
  else if (options_start)
    started = start_spike(
        simulator, command, options_start,
        (struct rvp_child_streams){output[1], shares_screen ? output[1] : -1, trace[1]}, error);
  else
    started = start_other(simulator, command, trace[1], error);
  close_if_open(trace[1]);
  close_if_open(output[1]);
  if (!started) {
    close_if_open(trace[0]);
    close_if_open(output[0]);
    if (simulator->copy) (void)fclose(simulator->copy);
    return false;
  }
  simulator->output = output[0];
  if (relays) (void)fcntl(output[0], F_SETFL, O_NONBLOCK);
  rvp_input_adopt(log, trace[0], simulator->name);
  log->copy = simulator->copy;
  return true;
}

void rvp_simulator_relay(struct rvp_simulator *simulator) {
  if (simulator->output < 0) return;
  char bytes[1 << 16]; /* All that the pipe holds. */
  ssize_t length = read(simulator->output, bytes, sizeof bytes);
  if (length > 0) {
    rvp_console_write(bytes, (size_t)length);
  } else if (length == 0) {
    (void)close(simulator->output);
    simulator->output = -1;
  }
}

void rvp_simulator_stop(struct rvp_simulator *simulator) {
  if (simulator->stop_asked_at == 0) {
    simulator->stop_asked_at = rvp_seconds_now();
    rvp_child_signal(&simulator->child, SIGTERM);
  } else if (rvp_seconds_now() - simulator->stop_asked_at > seconds_to_stop) {
    rvp_child_signal(&simulator->child, SIGKILL);
  }
}

bool rvp_simulator_is_over(struct rvp_simulator *simulator, bool log_ended, bool log_silent) {
  if ((!log_ended && !log_silent) || !rvp_child_has_exited(&simulator->child)) {
    simulator->exit_seen_at = 0;
    return false;
  }
  if (simulator->exit_seen_at == 0) simulator->exit_seen_at = rvp_seconds_now();
  return log_ended || rvp_seconds_now() - simulator->exit_seen_at > seconds_of_silence;
}

static bool close_copy(struct rvp_simulator *simulator, struct rvp_error *error) {
  if (!simulator->copy) return true;
  errno = EIO; /* For a write that failed earlier. */
  bool whole = !ferror(simulator->copy);
  return (fclose(simulator->copy) == 0 && whole) ||
         rvp_fail(error, "%s: cannot write: %s", simulator->copy_path, strerror(errno));
}

int rvp_simulator_end(struct rvp_simulator *simulator, struct rvp_error *error) {
  int status = rvp_child_end(&simulator->child);
  rvp_simulator_relay(simulator);
  close_if_open(simulator->output);
  bool copied = close_copy(simulator, error);
  if (!status || simulator->stop_asked_at > 0) return copied ? RVPROF_OK : RVPROF_FAILED;
  if (WIFSIGNALED(status)) {
    simulator->fatal_signal = WTERMSIG(status);
    rvp_error_set(error, "%s: killed by signal %d (%s)", simulator->name, WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    return 128 + WTERMSIG(status);
  }
  rvp_error_set(error, "%s: exited with status %d", simulator->name, WEXITSTATUS(status));
  return WEXITSTATUS(status);
}
