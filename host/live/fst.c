#include "live/fst.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live/signals.h"
#include "support/printable.h"

bool rvp_is_fst(const struct rvp_input *input) {
  static const char header[] = "\0\0\0\0\0\0\0\1\x49", gzip[] = "\x1f\x8b";
  enum { PACKED = 0xfe, PACKED_DATA = 17 };
  unsigned char start[PACKED_DATA + sizeof gzip - 1];
  if (!input->size || pread(input->descriptor, start, sizeof start, 0) != sizeof start)
    return false;
  return memcmp(start, header, sizeof header - 1) == 0 ||
         (start[0] == PACKED && memcmp(start + PACKED_DATA, gzip, sizeof gzip - 1) == 0);
}

/* Given the file's own name, fst2vcd would put temporary files beside it. */
static bool start_child(struct rvp_converter *converter, int file, int output,
                        struct rvp_error *error) {
  char program[] = "fst2vcd", path[32];
  (void)snprintf(path, sizeof path, "/dev/fd/%d", file);
  struct rvp_child_streams streams = {output, converter->complaints, file};
  return rvp_child_start(&converter->child, (char *[]){program, path, NULL}, streams, error);
}

bool rvp_converter_start(struct rvp_converter *converter, struct rvp_input *input,
                         struct rvp_error *error) {
  int ends[2] = {-1, -1};
  converter->complaints = memfd_create("fst2vcd", MFD_CLOEXEC);
  bool started = converter->complaints >= 0 && pipe2(ends, O_CLOEXEC) == 0
                     ? start_child(converter, input->descriptor, ends[1], error)
                     : rvp_fail(error, "fst2vcd: cannot run: %s", strerror(errno));
  rvp_input_close(input);
  if (ends[1] >= 0) (void)close(ends[1]);
  if (started) {
    rvp_input_adopt(input, ends[0], input->name);
    return true;
  }
  if (ends[0] >= 0) (void)close(ends[0]);
  if (converter->complaints >= 0) (void)close(converter->complaints);
  return rvp_fail(error, "%s: reading FST needs fst2vcd, from the package gtkwave; %s", input->name,
                  error->text);
}

static void explain(const struct rvp_converter *converter, const char *name, int status,
                    struct rvp_error *error) {
  char said[200] = "";
  if (pread(converter->complaints, said, sizeof said - 1, 0) < 0) said[0] = '\0';
  said[strcspn(said, "\n")] = '\0';
  char *shown = *said ? rvp_printable(said) : NULL;
  rvp_error_set(error,
                "%s: fst2vcd %s %d%s%s%s; an FST file is whole only once its simulator has "
                "closed it",
                name, WIFSIGNALED(status) ? "was killed by signal" : "failed with status",
                WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status), shown ? " (" : "",
                shown ? shown : "", shown ? ")" : "");
  free(shown);
}

bool rvp_converter_end(struct rvp_converter *converter, const char *name, bool abandoned,
                       struct rvp_error *error) {
  while (!abandoned && !rvp_child_has_exited(&converter->child)) {
    (void)usleep(1000);
    abandoned = rvp_stop_signal();
  }
  int status = rvp_child_end(&converter->child);
  bool failed = status && !abandoned;
  if (failed) explain(converter, name, status, error);
  (void)close(converter->complaints);
  return !failed;
}
