#include "live/call_trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/console.h"
#include "profiler/profiler.h"

/* Deeper frames show their depth as a number. */
enum { DEEPEST_INDENT = 40 };

static void print(const char *text) { rvp_console_write(text, strlen(text)); }

static void print_event(void *profiler, const struct rvp_event *event, uint32_t hart,
                        uint32_t depth) {
  char text[64 + 2 * DEEPEST_INDENT];
  bool too_deep = depth > DEEPEST_INDENT;
  (void)snprintf(text, sizeof text, "%12" PRIu64 "  hart %" PRIu32 "  %*s", event->moment, hart,
                 2 * (too_deep ? DEEPEST_INDENT : (int)depth), "");
  rvp_console_start_line();
  print(text);
  if (too_deep) {
    (void)snprintf(text, sizeof text, "(%" PRIu32 ") ", depth);
    print(text);
  }
  char *name = rvp_profiler_function_name(profiler, event->function);
  print(rvp_event_verbs[event->kind]);
  print(" ");
  print(name ? name : "?");
  print("\n");
  free(name);
}

void rvp_trace_calls(rvprof *profiler) { rvp_profiler_listen(profiler, print_event, profiler); }
