#include "live/console.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "live/signals.h"
#include "session/session.h"

enum { PATIENCE_MS = 200 };

static struct {
  char buffer[PIPE_BUF]; /* A pipe that has room takes this much without blocking. */
  size_t length;
  bool in_mid_line;
  int failure;
} console;

static void wait_for_room(void) {
  struct pollfd output = {.fd = STDOUT_FILENO, .events = POLLOUT};
  for (int ready; (ready = poll(&output, 1, PATIENCE_MS)) <= 0;) {
    if (!ready && rvp_stop_signal()) {
      console.failure = EPIPE;
      return;
    }
  }
}

int rvp_console_flush(void) {
  for (size_t sent = 0; sent < console.length && !console.failure;) {
    wait_for_room();
    if (console.failure) break;
    if (isatty(STDOUT_FILENO)) rvp_session_make_way();
    ssize_t written = write(STDOUT_FILENO, console.buffer + sent, console.length - sent);
    if (written >= 0)
      sent += (size_t)written;
    else if (errno != EINTR && errno != EAGAIN)
      console.failure = errno;
  }
  console.length = 0;
  return console.failure == EPIPE ? 0 : console.failure;
}

void rvp_console_write(const char *bytes, size_t length) {
  if (length) console.in_mid_line = bytes[length - 1] != '\n';
  while (length) {
    size_t room = sizeof console.buffer - console.length, part = length < room ? length : room;
    memcpy(console.buffer + console.length, bytes, part);
    console.length += part;
    bytes += part;
    length -= part;
    if (console.length == sizeof console.buffer) rvp_console_flush();
  }
}

void rvp_console_start_line(void) {
  if (console.in_mid_line) rvp_console_write("\n", 1);
}
