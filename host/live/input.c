#include "live/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Large, to spare system calls, yet within a core's second-level cache. */
enum { READ_SIZE = 1 << 17 };

enum { GZIP_FIRST_BYTE = 0x1f, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

void rvp_input_adopt(struct rvp_input *input, int descriptor, const char *name) {
  *input = (struct rvp_input){.name = name, .descriptor = descriptor};
  struct stat status;
  if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
    input->size = (uint64_t)status.st_size;
  rvp_pacer_begin(&input->pacer, descriptor);
}

bool rvp_input_open(struct rvp_input *input, const char *path, struct rvp_error *error) {
  if (!path || strcmp(path, "-") == 0) {
    rvp_input_adopt(input, STDIN_FILENO, "standard input");
    input->is_standard = true;
    return true;
  }
  /* A FIFO's writer is awaited in poll, where signals are noticed, and not here. */
  int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return rvp_fail(error, "%s: cannot read: %s", path, strerror(errno));
  rvp_input_adopt(input, descriptor, path);
  return true;
}

void rvp_input_close(struct rvp_input *input) {
  if (input->descriptor < 0) return;
  (void)close(input->descriptor);
  input->descriptor = -1;
  if (input->gzipped) (void)inflateEnd(&input->inflater);
}

/* gzread would block until its buffer is full, and keep signals and snapshots waiting. */
static bool gunzip(struct rvp_input *input, char *bytes, size_t length, struct rvp_trace *trace,
                   struct rvp_error *error) {
  static char text[READ_SIZE];
  z_stream *inflater = &input->inflater;
  inflater->next_in = (Bytef *)bytes;
  inflater->avail_in = (uInt)length;
  do {
    inflater->next_out = (Bytef *)text;
    inflater->avail_out = sizeof text;
    int status = inflate(inflater, Z_NO_FLUSH);
    rvp_trace_feed(trace, (struct rvp_text){text, (char *)inflater->next_out});
    if (status == Z_BUF_ERROR) break; /* It only wants more input. */
    input->inside_gzip = status == Z_OK;
    if (status == Z_STREAM_END) status = inflateReset(inflater); /* Files may be concatenated. */
    if (status != Z_OK)
      return rvp_fail(error, "%s: cannot gunzip: %s", input->name,
                      inflater->msg ? inflater->msg : zError(status));
  } while (inflater->avail_in || !inflater->avail_out);
  return true;
}

static bool deliver(struct rvp_input *input, char *bytes, size_t length, struct rvp_trace *trace,
                    struct rvp_error *error) {
  if (input->copy) (void)fwrite(bytes, 1, length, input->copy);
  if (!input->consumed && bytes[0] == GZIP_FIRST_BYTE) {
    if (inflateInit2(&input->inflater, GZIP_WINDOW_BITS) != Z_OK) return rvp_fail_memory(error);
    input->gzipped = true;
  }
  input->consumed += length;
  if (input->gzipped) return gunzip(input, bytes, length, trace, error);
  rvp_trace_feed(trace, (struct rvp_text){bytes, bytes + length});
  return true;
}

bool rvp_input_pump(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error) {
  static _Alignas(64) char bytes[READ_SIZE];
  ssize_t length = read(input->descriptor, bytes, sizeof bytes);
  if (length < 0 && (errno == EINTR || errno == EAGAIN)) return true;
  bool fine = length >= 0 || rvp_fail(error, "%s: cannot read: %s", input->name, strerror(errno));
  if (length > 0) {
    rvp_pacer_note_read(&input->pacer, sizeof bytes, (size_t)length);
    fine = deliver(input, bytes, (size_t)length, trace, error);
  }
  if (!fine || !length) rvp_input_close(input);
  return fine;
}

bool rvp_input_drain(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error) {
  int held = 0;
  if (input->pacer.capacity) (void)ioctl(input->descriptor, FIONREAD, &held);
  uint64_t goal = input->consumed + (uint64_t)held;
  while (input->descriptor >= 0 && input->consumed < goal)
    if (!rvp_input_pump(input, trace, error)) return false;
  rvp_input_close(input);
  return true;
}
