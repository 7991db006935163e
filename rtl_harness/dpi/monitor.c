/* Turns what one monitor sees into records for the simulation's profiler. */
#include "count/tree.h"
#include "profiler/handle.h"
#include "rvfi/unknown.h"
#include "session/guest.h"
#include "simulation.h"
#include "track/retire.h"
#include "track/tracker.h"

/* The monitor that sent the last usual record. It leaves its handle as the lock's note. If it finds
 * that again, the handle is good, its port is settled and its hart is the tracker's latest, so the
 * lock's one comparison stands for all of those tests. Used only inside rvp_guest_enter. */
static struct {
  rvp_handle handle;
  struct rvp_monitor *monitor;
  struct rvp_tracker *tracker;
} latest;

__attribute__((noinline)) static int leave_at_limit(const struct rvp_monitor *monitor) {
  rvp_guest_leave();
  unsigned long long none = 0;
  if (!atomic_compare_exchange_strong(&rvp_simulation.limit_cycle, &none,
                                      monitor->port.latest.cycle))
    return RVP_DPI_GO_ON;
  (void)rvp_guest_demand(RVP_DEMAND_END | RVP_BECAUSE_LIMIT);
  return RVP_DPI_FINISH;
}

/* Sends the monitor's next sample through its port. Passing through the lock removes its note. */
static void unsettle(struct rvp_monitor *monitor) {
  if (monitor->is_usual && rvp_guest_enter()) rvp_guest_leave();
  monitor->is_usual = false;
}

/* Counts the faults that the port still holds. */
static void flush(struct rvp_monitor *monitor) {
  struct rvprof_record records[RVP_RVFI_MOST_RECORDS];
  size_t count = rvp_monitor_has_run(monitor) ? rvp_rvfi_flush(&monitor->port, records) : 0;
  unsettle(monitor);
  if (!count || !rvp_guest_enter()) return;
  for (size_t i = 0; i < count; i++) rvprof_retire(rvp_simulation.profiler, &records[i]);
  rvp_guest_leave();
}

/* Between two profiles this has to wait. */
static void claim_hart(struct rvp_monitor *monitor) {
  monitor->is_unclaimed = !rvp_guest_enter();
  if (monitor->is_unclaimed) return;
  monitor->hart = rvp_simulation_hart(monitor, monitor->id);
  rvp_guest_leave();
}

void rvprof_dpi_select_hart(rvp_handle handle, unsigned id) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor) return;
  flush(monitor);
  monitor->id = id;
  claim_hart(monitor);
}

void rvprof_dpi_flag(rvp_handle handle, unsigned char valid, unsigned char trap,
                     unsigned char intr) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor) return;
  monitor->flags = (trap ? RVPROF_TRAP : 0) | (intr ? RVPROF_INTR : 0);
  monitor->is_invalid = !valid;
  unsettle(monitor);
}

void rvprof_dpi_unknown(rvp_handle handle, unsigned signals) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor) return;
  if (signals & RVP_RVFI_VALID) {
    if (!rvp_monitor_has_run(monitor)) return; /* The core has not been reset yet. */
    rvp_simulation.unknown_valids++;
  }
  monitor->unknown |= signals;
  unsettle(monitor);
}

/* A change is held until a later cycle, so the order of two monitors' calls does not matter. */
static void report_requests(struct rvp_monitor *monitor, uint64_t now) {
  struct rvp_requested *requests = &monitor->requests;
  if (!requests->cycle || requests->cycle >= now || !rvp_guest_enter()) return;
  rvprof_request_interrupts(rvp_simulation.profiler, monitor->hart, requests->lines,
                            requests->cycle);
  rvp_guest_leave();
  requests->cycle = 0;
}

unsigned char rvprof_dpi_request(rvp_handle handle, unsigned long long cycle,
                                 unsigned long long earlier, unsigned long long lines) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor || !rvp_monitor_has_run(monitor)) return monitor != NULL;
  report_requests(monitor, cycle);
  monitor->requests = (struct rvp_requested){(monitor->requests.lines | ~earlier) & lines, cycle};
  unsettle(monitor);
  return 1;
}

/* Any sample at all. It is out of line, so that the usual one saves no registers. */
__attribute__((noinline)) static int retire_slowly(rvp_handle handle, uint64_t cycle, uint64_t pc,
                                                   uint32_t insn, uint64_t rd, uint64_t rd_value) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor) return RVP_DPI_ATTACH;
  bool valid = !monitor->is_invalid;
  unsigned flags = monitor->flags, unknown = monitor->unknown;
  monitor->is_invalid = false;
  monitor->flags = 0;
  monitor->unknown &= valid ? 0 : RVP_RVFI_VALID; /* A gap lasts until a record. */
  if (!rvp_simulation.profiler || monitor == rvp_simulation.monitors[0]) return RVP_DPI_GO_ON;
  if (monitor->is_unclaimed) claim_hart(monitor);
  if (monitor->profile != rvp_simulation.profile) {
    monitor->profile = rvp_simulation.profile;
    monitor->port = (struct rvp_rvfi_port){0};
    monitor->requests = (struct rvp_requested){0};
  }
  report_requests(monitor, cycle);
  struct rvprof_record records[RVP_RVFI_MOST_RECORDS];
  struct rvprof_record sample = {.size = sizeof sample,
                                 .insn = insn,
                                 .hart = monitor->hart,
                                 .flags = flags | RVPROF_HAS_CYCLE,
                                 .pc = pc,
                                 .cycle = cycle,
                                 .rd_value = rd_value,
                                 .rd = rd};
  rvp_rvfi_drop_unknown(&sample, unknown);
  if (valid && unknown & RVP_RVFI_PC) rvp_simulation.unknown_pcs++;
  size_t count = rvp_rvfi_sample(&monitor->port, &sample, valid, records);
  monitor->is_usual = valid && rvp_rvfi_is_settled(&monitor->port) && !monitor->requests.cycle;
  if (!count) return RVP_DPI_GO_ON;
  /* Other models stop too, but not in the same cycle: a second $finish in one model would exit. */
  if (!rvp_guest_enter()) {
    uint64_t limit_cycle = rvp_simulation.limit_cycle;
    return limit_cycle && limit_cycle != cycle ? RVP_DPI_FINISH : RVP_DPI_GO_ON;
  }
  enum rvprof_status status = RVPROF_OK;
  for (size_t i = 0; i < count; i++) status = rvprof_retire(rvp_simulation.profiler, &records[i]);
  if (status == RVPROF_DONE) return leave_at_limit(monitor);
  if (status != RVPROF_OK) monitor->is_usual = false; /* Its hart may be one too many. */
  rvp_guest_leave();
  return RVP_DPI_GO_ON;
}

/* Counts a usual record of the latest monitor, and leaves. */
static RVP_ALWAYS_INLINE int retire_latest(uint64_t cycle, uint64_t pc, uint32_t insn, uint64_t rd,
                                           uint64_t rd_value) {
  struct rvprof_record *record = &latest.monitor->port.latest;
  record->cycle = cycle;
  record->rd = rd;
  RVP_NEXT_STEP(); /* Loading those two again costs less than saving registers for them. */
  record->rd_value = rd_value;
  record->pc = pc;
  record->insn = insn;
  /* This is rvprof_retire, inlined. */
  if (RVP_UNLIKELY(rvp_retire(latest.tracker, record) == RVPROF_DONE))
    return leave_at_limit(latest.monitor);
  rvp_guest_leave_note(latest.handle);
  return RVP_DPI_GO_ON;
}

/* For a monitor that has entered, and has not found its note. */
__attribute__((noinline)) static int retire_after_another(rvp_handle handle, uint64_t cycle,
                                                          uint64_t pc, uint32_t insn, uint64_t rd,
                                                          uint64_t rd_value) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor || !monitor->is_usual || monitor->profile != rvp_simulation.profile) {
    rvp_guest_leave();
    return retire_slowly(handle, cycle, pc, insn, rd, rd_value);
  }
  latest.handle = handle;
  latest.monitor = monitor;
  latest.tracker = &rvp_simulation.profiler->tracker;
  return retire_latest(cycle, pc, insn, rd, rd_value);
}

__attribute__((flatten)) int rvprof_dpi_retire(rvp_handle handle, unsigned long long cycle,
                                               unsigned long long pc, unsigned insn,
                                               unsigned long long rd, unsigned long long rd_value) {
  uintptr_t note = rvp_guest_enter_for_note();
  if (RVP_UNLIKELY(note != handle))
    return note == RVP_GUEST_TAKEN ? retire_slowly(handle, cycle, pc, insn, rd, rd_value)
                                   : retire_after_another(handle, cycle, pc, insn, rd, rd_value);
  return retire_latest(cycle, pc, insn, rd, rd_value);
}

static inline unsigned position_of(const struct rvp_monitor *monitor, int counter) {
  return monitor->counters[(unsigned)counter % RVP_MAX_COUNTERS];
}

static inline void charge(struct rvp_tracker *tracker, const struct rvp_monitor *monitor,
                          int counter, uint64_t amount) {
  unsigned position = position_of(monitor, counter);
  if (position < tracker->open_counters)
    rvp_tree_charge(&tracker->counters, RVP_FIRST_COUNTER + position, amount);
  else
    rvp_tracker_count(tracker, monitor->hart, position, amount);
}

/* A model on another thread may have retired an instruction since this monitor did. */
__attribute__((noinline)) static void count_slowly(rvp_handle handle, int counter, uint64_t amount,
                                                   uintptr_t note) {
  if (note == RVP_GUEST_TAKEN && !rvp_guest_enter_slowly()) return;
  const struct rvp_monitor *monitor = rvp_monitor_of(handle);
  struct rvp_tracker *tracker = &rvp_simulation.profiler->tracker;
  if (monitor) rvp_tracker_count(tracker, monitor->hart, position_of(monitor, counter), amount);
  rvp_guest_leave();
}

void rvprof_dpi_count(rvp_handle handle, int counter, unsigned long long amount) {
  uintptr_t note = rvp_guest_enter_for_note();
  if (RVP_UNLIKELY(note != handle)) {
    count_slowly(handle, counter, amount, note);
    return;
  }
  charge(latest.tracker, latest.monitor, counter, amount);
  rvp_guest_leave_note(latest.handle);
}

int rvprof_dpi_detach(rvp_handle handle, unsigned char failed) {
  struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (failed) rvp_demands_add(RVP_BECAUSE_ERROR);
  if (!monitor || monitor->is_detached || monitor == rvp_simulation.monitors[0]) return 0;
  monitor->is_detached = true;
  flush(monitor);
  return 1;
}
