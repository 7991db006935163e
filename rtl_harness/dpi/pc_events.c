/* Passes on the events of rvprof_pc_event_monitor. */
#include "profiler/handle.h"
#include "session/guest.h"
#include "simulation.h"
#include "track/inspect.h"

unsigned char rvprof_dpi_count_at(rvp_handle handle, int counter, unsigned long long amount,
                                  unsigned long long cycle, unsigned long long pc,
                                  unsigned in_flight) {
  const struct rvp_monitor *monitor = rvp_monitor_of(handle);
  if (!monitor) return 0;
  if ((unsigned)counter >= RVP_MAX_COUNTERS || !rvp_monitor_has_run(monitor) || !rvp_guest_enter())
    return 1;
  rvp_inspect_event(&rvp_simulation.profiler->tracker, monitor->hart, monitor->counters[counter],
                    amount, pc, in_flight, cycle);
  rvp_guest_leave();
  return 1;
}
