#include "session/demands.h"

#include <poll.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <time.h>

enum { REST_NS = 50 * 1000 * 1000 };

static atomic_uint pending;
static sem_t wakeups;
/* Each waiter draws a ticket. The writer notes the last one before it takes the demands. */
static atomic_ullong drawn, served;
static unsigned long long being_served;

void rvp_demands_start(void) { (void)sem_init(&wakeups, 0, 0); }

void rvp_demands_add(unsigned demands) { pending |= demands; }

void rvp_demands_wake(void) { (void)sem_post(&wakeups); }

void rvp_demands_await(unsigned most_seconds) {
  unsigned long long ticket = ++drawn;
  rvp_demands_wake();
  for (uint64_t ms = 0; served < ticket && ms / 1000 < most_seconds; ms++) (void)poll(NULL, 0, 1);
}

void rvp_demands_rest(void) {
  struct timespec deadline;
  (void)clock_gettime(CLOCK_MONOTONIC, &deadline);
  deadline.tv_nsec += REST_NS;
  deadline.tv_sec += deadline.tv_nsec / 1000000000;
  deadline.tv_nsec %= 1000000000;
  (void)sem_clockwait(&wakeups, CLOCK_MONOTONIC, &deadline);
  while (sem_trywait(&wakeups) == 0) continue;
}

unsigned rvp_demands_take(void) {
  being_served = drawn;
  return atomic_exchange(&pending, 0);
}

void rvp_demands_are_met(void) { served = being_served; }
