#include "live/call_trace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "live/console.h"
#include "profiler/profiler.h"

/* Deeper frames show their depth as a number. */
enum { DEEPEST_INDENT = 40 };

static const char *const verbs[] = {
    [RVP_EVENT_START] = "start",         [RVP_EVENT_CALL] = "call",
    [RVP_EVENT_TAIL_CALL] = "tail call", [RVP_EVENT_RETURN] = "return from",
    [RVP_EVENT_TRAP] = "trap",           [RVP_EVENT_TRAP_RETURN] = "return from trap",
    [RVP_EVENT_UNWIND] = "unwind",       [RVP_EVENT_SWITCH] = "switch to",
    [RVP_EVENT_LOSS] = "lost stack in",
};

static void print(const char *text) { rvp_console_write(text, strlen(text)); }

static void print_event(void *profiler, const struct rvp_event *event) {
  char text[64 + 2 * DEEPEST_INDENT];
  bool too_deep = event->depth > DEEPEST_INDENT;
  (void)snprintf(text, sizeof text, "%12" PRIu64 "  hart %" PRIu32 "  %*s", event->time,
                 event->hart, 2 * (too_deep ? DEEPEST_INDENT : (int)event->depth), "");
  rvp_console_start_line();
  print(text);
  if (too_deep) {
    (void)snprintf(text, sizeof text, "(%" PRIu32 ") ", event->depth);
    print(text);
  }
  char *name = rvp_profiler_function_name(profiler, event->function);
  print(verbs[event->kind]);
  print(" ");
  print(name ? name : "?");
  print("\n");
  free(name);
}

void rvp_trace_calls(rvprof *profiler) { rvp_profiler_observe(profiler, print_event, profiler); }
