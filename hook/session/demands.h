/* What the host's threads and signal handlers ask of rvprof's writer thread. */
#pragma once

/* Bits. Those that come together are met by one write. */
enum rvp_demand {
  RVP_DEMAND_SNAPSHOT = 1 << 0,
  RVP_DEMAND_RESULT = 1 << 1, /* Write the profile as final, though the process lives on. */
  RVP_DEMAND_END = 1 << 2,    /* The same, and count no more. */
  /* The rest say why. */
  RVP_BECAUSE_LIMIT = 1 << 3,
  RVP_BECAUSE_SIGNAL = 1 << 4,
  RVP_BECAUSE_ERROR = 1 << 5, /* The simulator reported one, perhaps for a signal. */
  RVP_BECAUSE_CRASH = 1 << 6
};

void rvp_demands_start(void);

/* These three are safe in a signal handler. A demand is met within one rest, and sooner if the
 * writer is woken. The last function wakes it, and waits until every earlier demand is met. */
void rvp_demands_add(unsigned demands);
void rvp_demands_wake(void);
void rvp_demands_await(unsigned most_seconds);

/* The writer's round: it rests until it is woken or some time has passed, takes the demands, and
 * says when it has met them. */
void rvp_demands_rest(void);
unsigned rvp_demands_take(void);
void rvp_demands_are_met(void);
