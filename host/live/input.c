#include "live/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live/mapping.h"

/* Large, to spare system calls, yet within a core's second-level cache. */
enum { READ_SIZE = 1 << 17 };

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
  rvp_unpacker_free(input->unpacker);
  input->unpacker = NULL;
}

/* Takes the screen's verdict. */
static bool accept(const struct rvp_input *input, const char *other_kind, struct rvp_error *error) {
  if (!other_kind) return true;
  return rvp_fail(error, "%s: no trace: %s %s", input->name,
                  input->packing ? "unpacked, it is" : "it is", other_kind);
}

static bool unpack(struct rvp_input *input, struct rvp_text packed, struct rvp_trace *trace,
                   struct rvp_error *error) {
  struct rvp_text text;
  do {
    const char *before = packed.at, *problem = rvp_unpack(input->unpacker, &packed, &text);
    input->consumed += (uint64_t)(packed.at - before);
    if (!accept(input, rvp_screen_feed(&input->screen, text, trace), error)) return false;
    if (problem)
      return rvp_fail(error, "%s: cannot unpack %s: %s", input->name,
                      rvp_packing_name(input->packing), problem);
  } while (packed.at < packed.end || text.at < text.end);
  return true;
}

static bool deliver(struct rvp_input *input, struct rvp_text bytes, bool is_last,
                    struct rvp_trace *trace, struct rvp_error *error) {
  if (!input->consumed) {
    bool undecided;
    input->packing = rvp_packing_of(bytes, &undecided);
    input->start_length = !input->packing && undecided && !is_last ? rvp_text_length(bytes) : 0;
    memcpy(input->start, bytes.at, input->start_length);
    if (input->start_length) return true;
    if (input->packing) input->unpacker = rvp_unpacker_new(input->packing);
    if (input->packing && !input->unpacker) return rvp_fail_memory(error);
  }
  if (input->packing) return unpack(input, bytes, trace, error);
  input->consumed += rvp_text_length(bytes);
  return accept(input, rvp_screen_feed(&input->screen, bytes, trace), error);
}

static bool read_once(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error) {
  static _Alignas(64) char bytes[READ_SIZE];
  char *fresh = mempcpy(bytes, input->start, input->start_length);
  size_t room = sizeof bytes - input->start_length;
  ssize_t length = read(input->descriptor, fresh, room);
  if (length < 0 && (errno == EINTR || errno == EAGAIN)) return true;
  bool fine = length >= 0 || rvp_fail(error, "%s: cannot read: %s", input->name, strerror(errno));
  if (length > 0) {
    rvp_pacer_note_read(&input->pacer, room, (size_t)length);
    if (input->copy) (void)fwrite(fresh, 1, (size_t)length, input->copy);
  }
  fine = fine && deliver(input, (struct rvp_text){bytes, fresh + length}, !length, trace, error);
  if (fine && !length) {
    input->is_truncated = input->unpacker && rvp_unpacker_is_in_frame(input->unpacker);
    fine = accept(input, rvp_screen_finish(&input->screen, trace), error);
  }
  if (!fine || !length) rvp_input_close(input);
  return fine;
}

bool rvp_input_pump(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error) {
  bool is_plain_file = input->size && input->screen.saw_trace && !input->packing && !input->copy;
  long length = is_plain_file ? rvp_feed_mapped(input->descriptor, input->size, trace) : 0;
  if (!length) return read_once(input, trace, error);
  if (length < 0) {
    rvp_input_close(input);
    return rvp_fail(error, "%s: cannot read: the file shrank or its disk failed", input->name);
  }
  input->consumed += (uint64_t)length;
  return true;
}

bool rvp_input_drain(struct rvp_input *input, struct rvp_trace *trace, struct rvp_error *error) {
  int held = 0;
  if (input->pacer.capacity) (void)ioctl(input->descriptor, FIONREAD, &held);
  uint64_t goal = input->consumed + input->start_length + (uint64_t)held;
  while (input->descriptor >= 0 && input->consumed + input->start_length < goal)
    if (!rvp_input_pump(input, trace, error)) return false;
  rvp_input_close(input);
  return true;
}
