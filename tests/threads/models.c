/* Makes the calls that four models on four threads would, with no Verilator for ThreadSanitizer to
 * report on. Each retires 20,000 instructions, with its number plus one events on each, and asks
 * for snapshots as it goes. */
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "../../rtl_harness/dpi/dpi.h"

enum { MODELS = 4, RECORDS = 20000 };

static void *run_model(void *argument) {
  unsigned number = *(const unsigned *)argument;
  rvp_handle monitor = rvprof_dpi_attach("top.monitor", "misses", 1);
  while (*rvprof_dpi_next_plusarg()) continue;
  rvprof_dpi_start();
  rvprof_dpi_resume();
  rvprof_dpi_select_hart(monitor, number);
  for (unsigned i = 0; i < RECORDS; i++) {
    rvprof_dpi_retire(monitor, 1 + i, 0x1000, 0x6f, 0, 0);
    rvprof_dpi_count(monitor, 0, number + 1);
    if (i % 5000 == 1) (void)(number % 2 ? raise(SIGUSR1) : kill(getpid(), SIGUSR1));
  }
  if (rvprof_dpi_detach(monitor, 0)) rvprof_dpi_finish();
  return NULL;
}

static void on_signal(int number) { (void)number; }

int main(void) {
  (void)sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
  pthread_t threads[MODELS];
  unsigned numbers[MODELS];
  for (unsigned i = 0; i < MODELS; i++) {
    numbers[i] = i;
    if (pthread_create(&threads[i], NULL, run_model, &numbers[i]) != 0) return 1;
  }
  for (unsigned i = 0; i < MODELS; i++) (void)pthread_join(threads[i], NULL);
  return 0;
}
