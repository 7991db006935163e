/* rvprof history: prints the calls, traps and task switches that a run kept. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/selection.h"
#include "export/summary.h"
#include "profile/history.h"

/* Deeper frames show their depth as a number. */
enum { DEEPEST_INDENT = 40, WIDEST_TASK = 24 };

struct listing {
  const struct rvp_profile *profile;
  uint32_t *partners, *depths; /* For each event, and for each lane. */
  uint32_t *running;           /* For each hart: its latest lane. */
  int task_width;              /* 0 if there is only one task. */
};

static int task_width(const struct rvp_profile *profile) {
  int width = (int)sizeof "task" - 1;
  for (uint32_t i = 0; i < profile->task_instance_count; i++) {
    int length = snprintf(NULL, 0, "%.*s", WIDEST_TASK, profile->task_instances[i].name);
    if (length > width) width = length;
  }
  return profile->task_instance_count > 1 ? width : 0;
}

/* Of a frame that was open before or after the history, only a part is known. */
static void print_elapsed(const struct listing *listing, uint32_t index) {
  const struct rvp_history_event *event = &listing->profile->history[index];
  char text[32] = "";
  if (rvp_event_opens(event->kind)) {
    const struct rvp_history_event *end = &listing->profile->history[listing->partners[index]];
    bool is_part = event->kind == RVP_EVENT_FIND || end->kind == RVP_EVENT_LEAVE;
    (void)snprintf(text, sizeof text, "%s%" PRIu64, is_part ? ">=" : "",
                   end->moment - event->moment);
  }
  printf("%12s  ", text);
}

static void print_event(const struct listing *listing, uint32_t index) {
  const struct rvp_profile *profile = listing->profile;
  const struct rvp_history_event *event = &profile->history[index];
  uint32_t *open = &listing->depths[event->lane], *running = &listing->running[event->hart];
  if (rvp_event_shows_running(event->kind)) *running = event->lane;
  *open += rvp_event_opens(event->kind);
  uint32_t depth = *open ? *open - 1 : 0;
  *open -= rvp_event_closes(event->kind);
  /* The stacks of waiting and deleted tasks would bury what led to the end. */
  if (event->kind == RVP_EVENT_LEAVE && event->lane != *running) return;
  printf("%12" PRIu64 "  ", event->moment);
  print_elapsed(listing, index);
  if (profile->hart_count > 1) printf("%4" PRIu32 "  ", profile->harts[event->hart].id);
  if (listing->task_width)
    printf("%-*s  ", listing->task_width,
           event->task == RVP_NONE ? "-" : profile->task_instances[event->task].name);
  printf("%*s", 2 * (depth > DEEPEST_INDENT ? DEEPEST_INDENT : (int)depth), "");
  if (depth > DEEPEST_INDENT) printf("(%" PRIu32 ") ", depth);
  printf("%s %s\n", rvp_event_verbs[event->kind],
         rvp_shown_name(&profile->functions[event->function]));
}

static bool print_history(const struct rvp_profile *profile) {
  struct listing listing = {profile, rvp_history_partners(profile),
                            calloc((size_t)profile->event_count + 1, sizeof *listing.depths),
                            calloc((size_t)profile->hart_count + 1, sizeof *listing.running),
                            task_width(profile)};
  bool ok = listing.partners && listing.depths && listing.running;
  if (ok) {
    printf("%12s  %12s  %s", profile->has_cycles ? "cycle" : "instruction", "elapsed",
           profile->hart_count > 1 ? "hart  " : "");
    if (listing.task_width) printf("%-*s  ", listing.task_width, "task");
    printf("event\n");
    for (uint32_t i = 0; i < profile->event_count; i++) print_event(&listing, i);
  }
  free(listing.partners);
  free(listing.depths);
  free(listing.running);
  return ok;
}

static int run(const struct rvp_arguments *arguments) {
  uint64_t least;
  if (!rvp_parse_flag_count("min-duration", rvp_flag_value(arguments, "min-duration"), INT64_MAX,
                            &least))
    return RVP_EXIT_USAGE;
  struct rvp_selection selection;
  int status = rvp_select(&selection, arguments);
  struct rvp_profile *profile = selection.profile;
  if (!status && !rvp_history_drop_short(profile, least))
    status = rvp_complain(RVP_EXIT_FAILED, "out of memory");
  if (!status && !profile->event_count)
    status = rvp_complain(RVP_EXIT_FAILED, "%s: " RVP_NO_HISTORY, selection.path);
  if (!status && !print_history(profile)) status = rvp_complain(RVP_EXIT_FAILED, "out of memory");
  if (!status) rvp_print_warnings(profile, stderr);
  rvp_profile_free(profile);
  return status;
}

static const struct rvp_flag flags[] = {
    {"min-duration", 0, "N", "leave out calls of fewer cycles or instructions", "0"},
    RVP_FILTER_FLAGS,
};

const struct rvp_command rvp_history_command = {
    .name = "history",
    .summary = "print the calls, traps and task switches that a run kept, in their order",
    .synopsis = "PROFILE [OPTION]...",
    .description = "Prints the history in profile.json: the last events of the run, or with\n"
                   "--history=slowest:F those up to the end of F's longest call. After\n"
                   "--history=all, the earlier ones are only in profile.pftrace.\n",
    .examples = "  rvprof history rvprof-out | tail -n 50\n"
                "  rvprof history rvprof-out --task=sensor --min-duration=1000\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
