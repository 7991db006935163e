/* Makes the calls that rvprof_monitor.sv does, with no Verilator to allocate beside them: ten
 * instructions of two cycles each, and one event. */
#include "../../rtl_harness/dpi/dpi.h"

int main(void) {
  rvp_handle monitor = rvprof_dpi_attach("top.monitor", "misses", 1);
  while (*rvprof_dpi_next_plusarg()) continue;
  rvprof_dpi_start();
  rvprof_dpi_select_hart(monitor, 0);
  for (unsigned i = 0; i < 10; i++)
    rvprof_dpi_retire(monitor, 1 + 2 * i, 0x1000 + 4 * i, 0x13, 0, 0);
  rvprof_dpi_count(monitor, 0, 1);
  rvprof_dpi_finish();
  return 0;
}
