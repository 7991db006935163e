/* The process's monitors and its one profiler, for any number of models on any threads. */
#pragma once
#include <pthread.h>
#include <stdatomic.h>

#include "dpi.h"
#include "options/options.h"
#include "rvfi/port.h"

enum { RVP_MAX_MONITORS = 1 << 16 };

/* One instance. It lasts as long as the process, and one thread at a time calls for it. */
struct rvp_monitor {
  struct rvp_rvfi_port port;
  bool is_usual;   /* The next sample is merely valid, and the port is settled. */
  bool is_invalid; /* Of the next sample, as are `flags`. */
  bool is_detached;
  bool is_unclaimed;  /* `hart` does not yet stand for `id`. */
  bool has_pc_events; /* Some of its counters are fed by address. */
  uint32_t flags, id, hart;
  unsigned unknown;                    /* Of the next sample: see rvprof_dpi_unknown. */
  unsigned profile;                    /* The number of the one that `port` has seen. */
  unsigned counters[RVP_MAX_COUNTERS]; /* Each one's position in the profiler's list. */
  struct rvp_requested {
    uint64_t lines; /* The raised ones that were seen to rise in this profile. */
    uint64_t cycle; /* When they changed, until the profiler is told. Then 0. */
  } requests;
  char *path, *names;
  pthread_t creator;
};

struct rvp_simulation {
  _Atomic(rvprof *) profiler; /* Or NULL. It is used only inside rvp_guest_enter. */
  atomic_uint profile;        /* How many have begun. */
  atomic_ullong limit_cycle;  /* The cycle in which "max-instructions" was reached, or 0. */
  atomic_ullong unknown_valids, unknown_pcs; /* Samples of this profile with an X there. */
  /* A handle is this plus an index. It is random, so another process's handles are not found. */
  atomic_uintptr_t first_handle;
  atomic_size_t monitor_count;
  struct rvp_monitor *monitors[RVP_MAX_MONITORS];
};

extern struct rvp_simulation rvp_simulation __attribute__((visibility("hidden")));

/* Whether the monitor has sent a record to the latest profile. */
static inline bool rvp_monitor_has_run(const struct rvp_monitor *monitor) {
  return monitor->profile == rvp_simulation.profile && monitor->port.latest.size;
}

/* NULL for a handle that a restored model has brought from another process. */
static inline struct rvp_monitor *rvp_monitor_of(rvp_handle handle) {
  size_t index = handle - rvp_simulation.first_handle;
  if (index >= rvp_simulation.monitor_count) return NULL;
  struct rvp_monitor *monitor = rvp_simulation.monitors[index];
  if (!monitor) __builtin_unreachable(); /* This saves the caller a second test. */
  return monitor;
}

/* The hart that stands for one id on one instance. Call it inside rvp_guest_enter. */
uint32_t rvp_simulation_hart(const struct rvp_monitor *monitor, uint32_t id);
