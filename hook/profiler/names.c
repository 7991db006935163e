#include "profiler/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "image/demangle.h"

uint64_t rvp_nameless_entry(const struct rvp_tracker *tracker, uint32_t function) {
  uint32_t index = function - rvp_bracketed(&tracker->codes, RVP_BRACKETED_COUNT);
  return ((const struct rvp_nameless *)rvp_table_row(&tracker->codes.nameless, index))->entry;
}

char *rvp_function_name(const struct rvp_tracker *tracker, uint32_t function) {
  static const char *const fixed[] = {[RVP_TRAP_FRAME] = "[trap]",
                                      [RVP_EXCEPTION_FRAME] = "[exception]",
                                      [RVP_TRUNCATED_FRAME] = "[truncated]",
                                      [RVP_ECALL_FRAME] = "[ecall]"};
  if (function < tracker->codes.symbol_count)
    return rvp_demangle(rvp_image_symbol(tracker->codes.image, function)->name);
  uint32_t which = function - tracker->codes.symbol_count;
  if (which < RVP_LENGTH(fixed)) return strdup(fixed[which]);
  if (which == RVP_UNKNOWN_FRAME || function == RVP_NONE) return strdup("[unknown]");
  char name[32];
  if (which < RVP_UNKNOWN_FRAME)
    (void)snprintf(name, sizeof name, "[ecall %" PRIu32 "]", which - RVP_NUMBERED_ECALL_FRAME);
  else
    (void)snprintf(name, sizeof name, "0x%" PRIx64, rvp_nameless_entry(tracker, function));
  return strdup(name);
}
