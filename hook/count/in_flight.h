/* Events by address. Each waits for the instruction that raised it, and is charged when that
 * retires. If too many others retire first, the instruction was squashed. */
#pragma once
#include "count/counters.h"

enum {
  RVP_MOST_IN_FLIGHT = 1024, /* Events that wait, on one hart. */
  RVP_MOST_IN_A_CYCLE = 32   /* No core retires more instructions at once. */
};

struct rvp_raised_event {
  uint64_t address, amount;
  uint64_t last_chance; /* Its hart's `retired` at which it may still be claimed. */
  uint32_t metric;
};

/* An instruction that has retired. */
struct rvp_retirement {
  uint64_t pc, length;
  struct rvp_site *site;
};

struct rvp_hart_in_flight {
  struct rvp_row row;
  uint32_t id;
  uint32_t event_count, recent_count;
  uint64_t retired;
  uint64_t cycle;                 /* In which the `recent` ones retired. */
  struct rvp_hart_counts *counts; /* NULL until its first record. */
  struct rvp_retirement recent[RVP_MOST_IN_A_CYCLE];
  struct rvp_raised_event events[RVP_MOST_IN_FLIGHT]; /* Oldest first. */
};

struct rvp_in_flight {
  struct rvp_table harts;
  uint64_t unretired[RVP_MAX_METRICS];
  struct rvp_tally overflows;
  struct rvp_counters *counters;
};

/* NULL without memory. */
struct rvp_in_flight *rvp_in_flight_open(struct rvp_counters *counters, struct rvp_arena *arena);

/* The hart with this id, which is added if it is new. NULL if there are too many. */
struct rvp_hart_in_flight *rvp_in_flight_hart(struct rvp_in_flight *table, uint32_t id);

/* `event.last_chance` is how many others may retire first. If the hart's latest instructions
 * retired in `cycle`, the event counts as raised before them. RVP_UNKNOWN is no such cycle. */
void rvp_in_flight_raise(struct rvp_in_flight *table, struct rvp_hart_in_flight *hart,
                         struct rvp_raised_event event, uint64_t cycle);

/* The counters' latest hart, which has this id, has retired an instruction at this run-time
 * address. */
void rvp_in_flight_retire(struct rvp_in_flight *table, uint32_t id, uint64_t pc, unsigned length,
                          uint64_t cycle);

/* The events of one metric whose instructions never retired, or have yet to. */
uint64_t rvp_in_flight_unretired(const struct rvp_in_flight *table, uint32_t metric);
