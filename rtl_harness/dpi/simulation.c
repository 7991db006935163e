#include "simulation.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "profiler/handle.h"
#include "rvfi/unknown.h"
#include "session/guest.h"
#include "session/guest_signals.h"
#include "settings.h"
#include "track/inspect.h"

struct rvp_simulation rvp_simulation;

/* Verilator serialises the calls of one context only. */
static pthread_mutex_t setup_lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
  unsigned unfinished;
  bool started, broken;
  enum { AS_OPTIONS_SAY, PAUSED, RESUMED } counting; /* For a profile that is yet to begin. */
  bool is_between_profiles;
  char *name, *elf;    /* From the latest rvprof_dpi_begin_profile, or NULL. */
  char counters[4096]; /* Every instance's names, each once, between commas. */
} setup;

/* Once started, these are used only inside rvp_guest_enter. */
static struct {
  struct claim {
    const struct rvp_monitor *monitor;
    uint32_t id, hart;
  } *claims;
  uint64_t count, limit;
  bool are_too_many;
} harts;

static void lock(void) { (void)pthread_mutex_lock(&setup_lock); }

static void unlock(void) { (void)pthread_mutex_unlock(&setup_lock); }

static void fail(const char *subject, const char *cause) {
  if (!setup.broken) rvp_session_say("%s: %s; it stays off", subject, cause);
  setup.broken = true;
}

enum { NAME_SIZE = 256 };

/* Copies the first name of a list, and moves the list past it. False at its end. */
static bool take_name(const char **list, char name[NAME_SIZE]) {
  if (!**list) return false;
  *list += strspn(*list, " ");
  size_t length = strcspn(*list, ",");
  (void)snprintf(name, NAME_SIZE, "%.*s", (int)length, *list);
  *list += length + ((*list)[length] == ',');
  return true;
}

static int count_names(const char *names) {
  int count = 1;
  for (; *names; names++) count += *names == ',';
  return count;
}

static bool lists(const char *list, const char *wanted) {
  for (char name[NAME_SIZE]; take_name(&list, name);)
    if (strcmp(name, wanted) == 0) return true;
  return false;
}

static void expect_counters(const char *names) {
  for (char name[NAME_SIZE]; !setup.started && take_name(&names, name);) {
    size_t used = strlen(setup.counters);
    if (!lists(setup.counters, name))
      (void)snprintf(setup.counters + used, sizeof setup.counters - used, "%s,", name);
  }
}

static unsigned counter_position(rvprof *profiler, const char *name) {
  const struct rvp_texts *declared = &rvp_profiler_options(profiler)->counters;
  for (unsigned position = 0; position < declared->count; position++)
    if (strcmp(declared->items[position], name) == 0) return position;
  return RVP_MAX_COUNTERS;
}

/* Instances share the counters that have the same name. */
static void connect_counters(struct rvp_monitor *monitor, rvprof *profiler, bool is_late) {
  const char *names = monitor->names ? monitor->names : "";
  char name[NAME_SIZE];
  if (monitor->has_pc_events) rvp_inspect_expect_events(&profiler->tracker);
  for (unsigned i = 0; i < RVP_MAX_COUNTERS && take_name(&names, name); i++) {
    unsigned position = monitor->counters[i] = counter_position(profiler, name);
    if (position < RVP_MAX_COUNTERS)
      profiler->is_counter_fed[position] = true;
    else if (is_late)
      rvp_session_say("%s: %s is not counted, since its model was built after the profile began; "
                      "name it in +rvprof_counters",
                      monitor->path, name);
  }
}

/* The first monitor stands in for those that cannot be made. */
static void start_table(void) {
  static struct rvp_monitor stand_in = {.path = "a monitor"};
  uintptr_t first = (uintptr_t)&stand_in;
  (void)!getrandom(&first, sizeof first, 0);
  for (unsigned i = 0; i < RVP_MAX_COUNTERS; i++) stand_in.counters[i] = RVP_MAX_COUNTERS;
  /* A handle also serves as a note in the lock, so none may be as low as the lock's own values. */
  rvp_simulation.first_handle = first / 2 + RVP_GUEST_NO_NOTE + 1;
  rvp_simulation.monitors[0] = &stand_in;
  rvp_simulation.monitor_count = 1;
}

static size_t add_monitor(const char *path, const char *names) {
  size_t index = rvp_simulation.monitor_count;
  struct rvp_monitor made = {
      .path = strdup(path), .names = strdup(names), .creator = pthread_self()};
  for (unsigned i = 0; i < RVP_MAX_COUNTERS; i++) made.counters[i] = RVP_MAX_COUNTERS;
  struct rvp_monitor *monitor =
      made.path && made.names && index < RVP_MAX_MONITORS ? malloc(sizeof made) : NULL;
  if (!monitor) {
    fail(path, index < RVP_MAX_MONITORS ? "out of memory" : "too many monitors");
    free(made.path);
    free(made.names);
    return 0;
  }
  *monitor = made;
  rvp_simulation.monitors[index] = monitor;
  rvp_simulation.monitor_count = index + 1;
  setup.unfinished++;
  return index;
}

rvp_handle rvprof_dpi_attach(const char *path, const char *names, int counters) {
  lock();
  if (!rvp_simulation.monitor_count) start_table();
  size_t index = 0;
  if (*names && (counters != count_names(names) || counters > RVP_MAX_COUNTERS))
    fail(path, "COUNTERS must be the number of NAMES, and at most 8");
  else
    index = add_monitor(path, names);
  expect_counters(names);
  if (setup.started && rvp_guest_enter()) {
    connect_counters(rvp_simulation.monitors[index], rvp_simulation.profiler, true);
    rvp_guest_leave();
  }
  unlock();
  return rvp_simulation.first_handle + index;
}

int rvprof_dpi_add_counter(rvp_handle handle, const char *name) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor || !monitor->names) return -1;
  lock();
  int position = 0;
  const char *rest = monitor->names;
  for (char own[NAME_SIZE]; take_name(&rest, own) && strcmp(own, name) != 0;) position++;
  char *names = NULL;
  if (!*name || strpbrk(name, ", ") || position == RVP_MAX_COUNTERS) {
    rvp_session_say("%s: '%s' is not counted; NAME must be one name, of eight at most",
                    monitor->path, name);
    position = -1;
  } else if (!lists(monitor->names, name)) {
    if (asprintf(&names, "%s%s%s", monitor->names, *monitor->names ? "," : "", name) < 0) {
      fail(monitor->path, "out of memory");
      position = -1;
    } else {
      free(monitor->names);
      monitor->names = names;
    }
  }
  monitor->has_pc_events |= position >= 0;
  if (position >= 0 && setup.started && rvp_guest_enter()) {
    connect_counters(monitor, rvp_simulation.profiler, true);
    rvp_guest_leave();
  }
  unlock();
  return position;
}

static bool is_within(const char *path, const char *scope, size_t scope_length, const char *name) {
  size_t length = strlen(name);
  return strncmp(path, scope, scope_length) == 0 &&
         strncmp(path + scope_length, name, length) == 0 &&
         (!length || path[scope_length + length] == '.' || !path[scope_length + length]);
}

/* Several models may have the same paths. This one is the latest that its thread has started.
 * Gives its index, or 0. */
static size_t find_within(const char *scope, size_t scope_length, const char *name,
                          bool *is_ambiguous) {
  size_t found = 0;
  for (size_t i = 1; i < rvp_simulation.monitor_count; i++) {
    const struct rvp_monitor *monitor = rvp_simulation.monitors[i];
    if (!is_within(monitor->path, scope, scope_length, name)) continue;
    *is_ambiguous |=
        !*name && found && strcmp(monitor->path, rvp_simulation.monitors[found]->path) != 0;
    if (!found || pthread_equal(monitor->creator, pthread_self())) found = i;
  }
  return found;
}

rvp_handle rvprof_dpi_find(const char *path, const char *name, unsigned char is_required) {
  size_t found = 0, scope_length = strlen(path);
  bool is_ambiguous = false;
  lock();
  do {
    for (scope_length -= scope_length > 0; scope_length && path[scope_length - 1] != '.';)
      scope_length--;
    found = find_within(path, scope_length, name, &is_ambiguous);
  } while (!found && !*name && scope_length);
  if (is_ambiguous) found = 0;
  if (!found && is_required && *name)
    rvp_session_say("%s: no monitor beside it is called %s; give that instance's name as MONITOR",
                    path, name);
  else if (!found && is_required)
    rvp_session_say("%s: it is not counted, since %s", path,
                    is_ambiguous ? "several monitors are equally near it"
                                 : "the design has no monitor");
  unlock();
  return found ? rvp_simulation.first_handle + found : 0;
}

void rvprof_dpi_expect_counters(const char *names) {
  lock();
  expect_counters(names);
  unlock();
}

const char *rvprof_dpi_all_counters(void) { return setup.counters; }

const char *rvprof_dpi_next_plusarg(void) {
  lock();
  const char *question = setup.started ? "" : rvp_settings_next_question();
  unlock();
  return question;
}

void rvprof_dpi_plusarg(const char *rest) {
  lock();
  if (!setup.started) rvp_settings_answer(rest);
  unlock();
}

/* Applies rvprof_dpi_begin_profile's arguments. False without memory. */
static bool name_profile(rvprof *profiler) {
  struct rvp_options *options = rvp_profiler_options(profiler);
  if (setup.elf && *setup.elf) {
    struct rvp_error error;
    options->elfs.is_from_environment = true; /* So the list is replaced. */
    enum rvprof_status status = rvp_options_set(options, "elf", setup.elf, RVP_AS_PLUSARG, &error);
    if (status == RVPROF_USAGE) rvp_session_say("ignoring an option: %s", error.text);
    if (status == RVPROF_FAILED) return false;
  }
  if (!setup.name || !*setup.name) return true;
  char *folder;
  if (asprintf(&folder, "%s/%s", options->out, setup.name) < 0) return false;
  free(options->out);
  options->out = folder;
  return true;
}

/* Leaves setup.broken set if the profiler is not to be opened. */
static void prepare(rvprof *profiler) {
  struct rvp_options *options = rvp_profiler_options(profiler);
  if (setup.counting != AS_OPTIONS_SAY) options->paused = setup.counting == PAUSED;
  if (!harts.claims) {
    harts.limit = options->max_harts;
    harts.claims = calloc(harts.limit, sizeof *harts.claims);
  }
  if (!harts.claims || !name_profile(profiler)) fail("the monitor", "out of memory");

  options->counters.is_from_environment = false; /* The monitors add to that list. */
  const char *names = setup.counters;
  for (char name[NAME_SIZE]; !setup.broken && take_name(&names, name);)
    if (counter_position(profiler, name) == RVP_MAX_COUNTERS &&
        rvprof_set(profiler, "counters", name) != RVPROF_OK)
      rvp_session_say("the counter %s: %s (ignored)", name, rvprof_error(profiler));
  for (size_t i = 0; i < rvp_simulation.monitor_count; i++)
    connect_counters(rvp_simulation.monitors[i], profiler, false);
}

static bool annotate(void *context, struct rvp_profile *profile) {
  return rvp_settings_annotate(context, profile) &&
         rvp_rvfi_warn_of_unknown(profile, rvp_simulation.unknown_valids,
                                  rvp_simulation.unknown_pcs);
}

static void open_profile(void) {
  static const struct rvp_source source = {
      .no_records = "the monitor saw no instruction: check its clk, rvfi_valid and rvfi_pc_rdata, "
                    "and that the core left reset",
      .annotate = annotate};
  rvprof *profiler = rvp_settings_new_profiler();
  bool wanted = profiler && rvp_settings_want_profile();
  if (!profiler)
    fail("the monitor", "out of memory");
  else if (wanted)
    prepare(profiler);
  else if (!setup.started)
    rvp_session_say("off; give +rvprof_elf=FILE or +rvprof_out=DIR to profile");

  if (!wanted || setup.broken) {
    rvprof_free(profiler);
    return;
  }
  rvp_simulation.profile++;
  rvp_simulation.limit_cycle = rvp_simulation.unknown_valids = rvp_simulation.unknown_pcs = 0;
  rvp_simulation.profiler = profiler;
  if (rvp_guest_begin(profiler, &source) != RVPROF_OK) rvp_simulation.profiler = NULL;
}

void rvprof_dpi_start(void) {
  lock();
  if (!setup.started && !setup.is_between_profiles) open_profile();
  setup.started = true;
  unlock();
  if (rvp_simulation.profiler) rvp_signals_guard_thread();
}

void rvprof_dpi_begin_profile(const char *name, const char *elf) {
  lock();
  if (!setup.name && rvp_guest_enter()) { /* The profile that began unasked. */
    rvp_session_expect_no_records();
    rvp_guest_leave();
  }
  (void)rvp_guest_demand(RVP_DEMAND_END);
  free(setup.name);
  free(setup.elf);
  setup.name = strdup(name ? name : "");
  setup.elf = strdup(elf ? elf : "");
  if (!setup.name || !setup.elf) fail("the monitor", "out of memory");
  setup.is_between_profiles = false;
  if (setup.started) open_profile();
  unlock();
}

void rvprof_dpi_end_profile(unsigned char failed) {
  lock();
  setup.is_between_profiles = true;
  (void)rvp_guest_demand(RVP_DEMAND_END | (failed ? RVP_BECAUSE_ERROR : 0));
  unlock();
}

static bool is_claimed(uint32_t hart) {
  for (uint64_t i = 0; i < harts.count; i++)
    if (harts.claims[i].hart == hart) return true;
  return false;
}

uint32_t rvp_simulation_hart(const struct rvp_monitor *monitor, uint32_t id) {
  for (uint64_t i = 0; i < harts.count; i++) {
    const struct claim *claim = &harts.claims[i];
    if (claim->monitor == monitor && claim->id == id) return claim->hart;
  }
  rvp_signals_guard_thread(); /* Verilator may run the model on a thread of its own. */
  uint32_t hart = id;
  while (is_claimed(hart)) hart++;
  /* Past the limit, this is a hart that the profiler has no room for either. */
  if (harts.count == harts.limit) {
    if (!harts.are_too_many)
      rvp_session_say("%s: more harts than +rvprof_max_harts=%" PRIu64
                      ", and the rest are not counted",
                      monitor->path, harts.limit);
    harts.are_too_many = true;
    return hart;
  }
  harts.claims[harts.count++] = (struct claim){monitor, id, hart};
  if (hart != id) rvp_session_say("hart %u is taken, so %s is hart %u", id, monitor->path, hart);
  return hart;
}

/* The session stays open, since another model may be built, and the exit status is yet to come. */
void rvprof_dpi_finish(void) {
  lock();
  bool is_last = setup.unfinished == 1;
  if (setup.unfinished) setup.unfinished--;
  unlock();
  if (is_last) (void)rvp_guest_demand(RVP_DEMAND_RESULT);
}

static void set_paused(bool paused) {
  lock();
  setup.counting = paused ? PAUSED : RESUMED;
  unlock();
  if (!rvp_guest_enter()) return;
  (paused ? rvprof_pause : rvprof_resume)(rvp_simulation.profiler);
  rvp_guest_leave();
}

void rvprof_dpi_pause(void) { set_paused(true); }

void rvprof_dpi_resume(void) { set_paused(false); }
