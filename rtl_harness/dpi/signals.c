/* The names that rvprof_signals shows. */
#include <stdlib.h>
#include <string.h>

#include "profiler/handle.h"
#include "profiler/profiler.h"
#include "session/guest.h"
#include "simulation.h"
#include "track/tracker.h"

/* A key holds the number of the profile, which is never 0, above that of a function in it. */
unsigned long long rvprof_dpi_current(unsigned id, unsigned char of_task) {
  if (!rvp_simulation.profiler || !rvp_guest_enter()) return 0;
  const struct rvp_tracked_hart *hart =
      rvp_tracker_find_hart(&rvp_simulation.profiler->tracker, id);
  uint64_t key = 0;
  if (hart && hart->state.top)
    key = (uint64_t)rvp_simulation.profile << 32 |
          (of_task ? hart->state.stack->entry : hart->state.top->function);
  rvp_guest_leave();
  return key;
}

void rvprof_dpi_name(unsigned long long key, uint32_t words[RVP_DPI_NAME_WORDS]) {
  memset(words, 0, RVP_DPI_NAME_WORDS * sizeof *words);
  if (!key || !rvp_guest_enter()) return;
  char *name = key >> 32 == rvp_simulation.profile
                   ? rvp_profiler_function_name(rvp_simulation.profiler, (uint32_t)key)
                   : NULL;
  rvp_guest_leave();
  size_t length = name ? strnlen(name, RVP_DPI_NAME_WORDS * sizeof *words) : 0;
  for (size_t i = 0; i < length; i++)
    words[i / 4] |= (uint32_t)(unsigned char)name[length - 1 - i] << i % 4 * 8;
  free(name);
}
