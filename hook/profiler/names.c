#include "profiler/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "image/demangle.h"
#include "isa/syscalls.h"

uint64_t rvp_nameless_entry(const struct rvp_tracker *tracker, uint32_t function) {
  uint32_t index = function - rvp_bracketed(&tracker->codes, RVP_BRACKETED_COUNT);
  return ((const struct rvp_nameless *)rvp_table_row(&tracker->codes.nameless, index))->entry;
}

const char *rvp_program_name(const struct rvp_tracker *tracker, uint32_t file) {
  return file == RVP_NONE ? "[unknown]"
                          : basename(rvp_image_file(tracker->codes.image, file)->path);
}

/* Where files share addresses, an address alone is no name. */
static char *name_of_address(const struct rvp_tracker *tracker, uint64_t home) {
  uint32_t file = rvp_image_place(tracker->codes.image, home).file;
  bool is_shared = file != RVP_NONE &&
                   (rvp_tag_of(home) || rvp_image_file(tracker->codes.image, file)->is_library);
  char *name;
  int length = asprintf(&name, "%s%s0x%" PRIx64, is_shared ? rvp_program_name(tracker, file) : "",
                        is_shared ? "+" : "", rvp_untagged(home));
  return length < 0 ? NULL : name;
}

char *rvp_function_name(const struct rvp_tracker *tracker, uint32_t function) {
  static const char *const fixed[] = {[RVP_TRAP_FRAME] = "[trap]",
                                      [RVP_EXCEPTION_FRAME] = "[exception]",
                                      [RVP_TRUNCATED_FRAME] = "[truncated]",
                                      [RVP_SIGNAL_FRAME] = "[signal]",
                                      [RVP_ECALL_FRAME] = "[ecall]"};
  if (function < tracker->codes.symbol_count)
    return rvp_demangle(rvp_image_symbol(tracker->codes.image, function)->name);
  uint32_t which = function - tracker->codes.symbol_count;
  if (which < RVP_LENGTH(fixed)) return strdup(fixed[which]);
  if (which == RVP_UNKNOWN_FRAME || function == RVP_NONE) return strdup("[unknown]");
  if (which > RVP_UNKNOWN_FRAME)
    return name_of_address(tracker, rvp_nameless_entry(tracker, function));
  bool is_syscall = which >= RVP_SYSCALL_FRAME;
  uint32_t number = which - (is_syscall ? RVP_SYSCALL_FRAME : RVP_NUMBERED_ECALL_FRAME);
  const char *syscall = is_syscall ? rvp_syscall_name(number) : NULL;
  char *name;
  int length = syscall
                   ? asprintf(&name, "[syscall %s]", syscall)
                   : asprintf(&name, "[%s %" PRIu32 "]", is_syscall ? "syscall" : "ecall", number);
  return length < 0 ? NULL : name;
}
