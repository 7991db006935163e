/* rvprof-live: profiles a simulator's instruction trace as it arrives. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "live/plugin.h"
#include "live/run.h"
#include "session/session.h"

/* Otherwise a file of ours could take a closed stream's number, and receive its text. */
static void fill_closed_streams(void) {
  int descriptor;
  do descriptor = open("/dev/null", O_RDWR);
  while (descriptor >= 0 && descriptor <= STDERR_FILENO);
  if (descriptor >= 0) (void)close(descriptor);
}

int main(int argc, char **argv) {
  fill_closed_streams();
  rvprof *profiler = rvprof_new();
  if (!profiler) {
    rvp_session_say("out of memory");
    return RVPROF_FAILED;
  }
  struct rvp_request request;
  struct rvp_error error;
  enum rvprof_status status =
      rvp_request_parse(&request, argv + (argc > 0), rvp_profiler_options(profiler), &error);
  if (status == RVPROF_OK && request.answered) {
    if (fflush(stdout) != 0) status = RVPROF_FAILED;
    rvp_error_set(&error, "standard output: cannot write: %s", strerror(errno));
  } else if (status == RVPROF_OK && request.spike_plugin) {
    status = rvp_become_spike(&request, profiler, &error);
  }
  free(request.settings);
  if (status == RVPROF_OK && !request.answered) return rvp_run(&request, profiler);

  if (status != RVPROF_OK) rvp_session_say("%s", error.text);
  rvprof_free(profiler);
  return (int)status;
}
