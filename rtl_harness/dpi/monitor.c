/* Turns what the monitors see into records for the simulation's one profiler. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "dpi.h"
#include "profiler/handle.h"
#include "session/guest.h"
#include "settings.h"
#include "track/retire.h"

enum { MAX_COUNTERS = RVP_MAX_METRICS - RVP_FIRST_COUNTER };

struct rvp_monitor {
  struct rvprof_record record;
  bool valid;                      /* The rvfi_valid of a record that traps. */
  unsigned counters[MAX_COUNTERS]; /* Each one's position in the profiler's list. */
  uint64_t trap_cycle, trap_pc;    /* When and where rvfi_trap was last high. */
  char *path, *names;
  struct rvp_monitor *next;
};

/* The hart that stands for one id on one instance. */
struct claim {
  const struct rvp_monitor *monitor;
  uint32_t id, hart;
};

static struct {
  rvprof *profiler;
  struct rvp_monitor *monitors;
  unsigned unfinished;
  bool started, broken, too_many_harts;
  enum { AS_OPTIONS_SAY, PAUSED, RESUMED } before_start;
  struct claim *claims;
  uint64_t claim_count, claim_limit;
} simulation;

static void fail(const char *subject, const char *cause) {
  if (!simulation.broken) rvp_session_say("%s: %s; it stays off", subject, cause);
  simulation.broken = true;
}

static int count_names(const char *names) {
  int count = 1;
  for (; *names; names++) count += *names == ',';
  return count;
}

struct rvp_monitor *rvprof_dpi_attach(const char *path, const char *names, int counters) {
  static struct rvp_monitor stand_in;
  if (simulation.unfinished++ == 0 && simulation.profiler)
    fail(path, "an earlier model's final() has ended the profile");
  struct rvp_monitor *monitor = calloc(1, sizeof *monitor);
  if (monitor) {
    monitor->path = strdup(path);
    monitor->names = strdup(names);
  } else {
    monitor = &stand_in;
  }
  if (!monitor->path || !monitor->names)
    fail(path, "out of memory");
  else if (*names && (counters != count_names(names) || counters > MAX_COUNTERS))
    fail(path, "COUNTERS must be the number of NAMES, and at most 8");

  monitor->record.size = sizeof monitor->record;
  monitor->record.flags = RVPROF_HAS_CYCLE;
  /* An instance of a model that is built later cannot add counters. */
  for (unsigned i = 0; i < MAX_COUNTERS; i++) monitor->counters[i] = MAX_COUNTERS;
  monitor->next = simulation.monitors;
  simulation.monitors = monitor;
  return monitor;
}

/* Instances share the counters that have the same name. */
static void declare_counters(struct rvp_monitor *monitor, rvprof *profiler) {
  const struct rvp_texts *declared = &rvp_profiler_options(profiler)->counters;
  char *rest = *monitor->names ? monitor->names : NULL;
  for (unsigned i = 0; rest; i++) {
    char *name = strsep(&rest, ",");
    name += strspn(name, " ");
    unsigned position = 0;
    while (position < declared->count && strcmp(declared->items[position], name) != 0) position++;
    if (position < declared->count || rvprof_set(profiler, "counters", name) == RVPROF_OK)
      monitor->counters[i] = position;
    else
      rvp_session_say("%s: %s (ignored)", monitor->path, rvprof_error(profiler));
  }
}

/* Leaves simulation.broken set if the profiler is not to be opened. */
static void prepare(rvprof *profiler) {
  struct rvp_options *options = rvp_profiler_options(profiler);
  if (simulation.before_start != AS_OPTIONS_SAY)
    options->paused = simulation.before_start == PAUSED;
  options->counters.is_from_environment = false; /* The monitors add to that list. */
  simulation.claim_limit = options->max_harts;
  simulation.claims = calloc(simulation.claim_limit, sizeof *simulation.claims);
  if (!simulation.claims) fail("the monitor", "out of memory");
  for (struct rvp_monitor *m = simulation.monitors; m && !simulation.broken; m = m->next)
    declare_counters(m, profiler);
}

void rvprof_dpi_start(void) {
  static const struct rvp_source source = {
      .no_records = "the monitor saw no instruction: check its clk and rvfi_valid, and that the "
                    "core left reset",
      .annotate = rvp_settings_annotate};
  if (simulation.started) return;
  simulation.started = true;

  rvprof *profiler = rvp_settings_profiler();
  bool wanted = profiler && rvp_settings_want_profile();
  if (!profiler)
    fail("the monitor", "out of memory");
  else if (!wanted)
    rvp_session_say("off; give +rvprof_elf=FILE or +rvprof_out=DIR to profile");
  else
    prepare(profiler);

  if (!wanted || simulation.broken)
    rvprof_free(profiler);
  else if (rvp_guest_begin(profiler, &source) == RVPROF_OK)
    simulation.profiler = profiler;
}

static bool is_claimed(uint32_t hart) {
  for (uint64_t i = 0; i < simulation.claim_count; i++)
    if (simulation.claims[i].hart == hart) return true;
  return false;
}

static uint32_t hart_for(const struct rvp_monitor *monitor, uint32_t id) {
  for (uint64_t i = 0; i < simulation.claim_count; i++) {
    const struct claim *claim = &simulation.claims[i];
    if (claim->monitor == monitor && claim->id == id) return claim->hart;
  }
  uint32_t hart = id;
  while (is_claimed(hart)) hart++;
  /* Past the limit, this is a hart that the profiler has no room for either. */
  if (simulation.claim_count == simulation.claim_limit) {
    if (!simulation.too_many_harts)
      rvp_session_say("%s: more harts than +rvprof_max_harts=%" PRIu64
                      ", and the rest are not counted",
                      monitor->path, simulation.claim_limit);
    simulation.too_many_harts = true;
    return hart;
  }
  simulation.claims[simulation.claim_count++] = (struct claim){monitor, id, hart};
  if (hart != id) rvp_session_say("hart %u is taken, so %s is hart %u", id, monitor->path, hart);
  return hart;
}

void rvprof_dpi_select_hart(struct rvp_monitor *monitor, unsigned id) {
  if (!rvp_guest_enter()) return;
  monitor->record.hart = hart_for(monitor, id);
  rvp_guest_leave();
}

void rvprof_dpi_flag(struct rvp_monitor *monitor, unsigned char valid, unsigned char trap,
                     unsigned char intr) {
  monitor->record.flags |= (trap ? RVPROF_TRAP : 0) | (intr ? RVPROF_INTR : 0);
  monitor->valid = valid;
}

/* CVA6 reports a trap with rvfi_valid low, while Ibex and PicoRV32 leave rvfi_trap high after the
 * record that it belongs to. */
static bool repeats_trap(struct rvp_monitor *monitor) {
  const struct rvprof_record *record = &monitor->record;
  if (!(record->flags & RVPROF_TRAP)) return false;
  bool held = monitor->trap_cycle && record->cycle - monitor->trap_cycle <= 1 &&
              record->pc == monitor->trap_pc;
  monitor->trap_cycle = record->cycle;
  monitor->trap_pc = record->pc;
  return held && !monitor->valid;
}

static inline int leave(enum rvprof_status status) {
  rvp_guest_leave();
  if (status != RVPROF_DONE) return 0;
  rvp_guest_end();
  return 1;
}

/* Out of line, so that the usual record saves no registers. */
__attribute__((noinline)) static int retire_slowly(struct rvp_monitor *monitor) {
  bool repeated = repeats_trap(monitor);
  struct rvprof_record record = monitor->record;
  monitor->record.flags = RVPROF_HAS_CYCLE;
  if (repeated || !rvp_guest_enter()) return 0;
  return leave(rvprof_retire(simulation.profiler, &record));
}

int rvprof_dpi_retire(struct rvp_monitor *monitor, unsigned long long cycle, unsigned long long pc,
                      unsigned insn, unsigned long long rd, unsigned long long rd_value) {
  struct rvprof_record *record = &monitor->record;
  bool entered = record->flags == RVPROF_HAS_CYCLE && rvp_guest_try_enter();
  record->cycle = cycle;
  record->pc = pc;
  record->insn = insn;
  record->rd = rd;
  record->rd_value = rd_value;
  if (!entered) return retire_slowly(monitor);
  /* This is rvprof_retire, inlined. */
  return leave(rvp_retire(&simulation.profiler->tracker, record));
}

void rvprof_dpi_count(struct rvp_monitor *monitor, int counter, unsigned long long amount) {
  unsigned position = monitor->counters[(unsigned)counter % MAX_COUNTERS];
  if (!rvp_guest_enter()) return;
  rvprof_count(simulation.profiler, position, amount);
  rvp_guest_leave();
}

void rvprof_dpi_finish(void) {
  if (--simulation.unfinished == 0) rvp_guest_end();
}

void rvprof_dpi_pause(void) {
  simulation.before_start = PAUSED;
  if (!rvp_guest_enter()) return;
  rvprof_pause(simulation.profiler);
  rvp_guest_leave();
}

void rvprof_dpi_resume(void) {
  simulation.before_start = RESUMED;
  if (!rvp_guest_enter()) return;
  rvprof_resume(simulation.profiler);
  rvp_guest_leave();
}
