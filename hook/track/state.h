/* The tracker takes records and blocks, keeps the clocks, and drives the three parts: code, stack
 * rules and counters. docs/architecture.md shows how they fit. */
#pragma once
#include "count/arcs.h"
#include "rvfi/wiring.h"
#include "stack/state.h"
#include "track/lookahead.h"

struct rvp_tracked_hart {
  struct rvp_row row;
  uint64_t cycle;       /* As the latest record reported it. */
  uint64_t time_offset; /* See rvp_hart_time. */
  struct rvp_hart_counts counts;
  struct rvp_hart_state state;
  struct rvp_code spare_codes[2]; /* Used in turn, once the table of codes is full. */
  uint64_t registers_read_at;     /* `retired`, when a block's registers were last copied, or 0. */
  uint64_t longest_stall;         /* In cycles, of those that left the fast path. */
  uint64_t still_instructions;    /* Since its clock last moved. */
  uint32_t evicted_node;          /* Of its latest site, during an eviction. */
  bool is_in_cycle_window;
  bool has_stale_registers; /* Blocks were counted whole since they were last brought up to date. */
  struct rvp_wiring wiring;
  struct rvp_hart_ahead ahead;
};

/* What lies after `from` and up to `to` is counted. */
struct rvp_window {
  int64_t from, to;
};

/* See inspect.h. */
struct rvp_inspection {
  bool is_due;                        /* The next record or block is to be inspected. */
  uint64_t usual_record, usual_block; /* What the tracker's would be. */
  struct rvp_data_table *data;        /* Or NULL. */
  struct rvp_in_flight *in_flight;    /* NULL if the user has no counters. */
  bool has_events;                    /* Some of those are fed by address. */
  struct rvp_inspected_block *block;  /* The one that the records come from, or NULL. */
};

/* See eviction.h. */
struct rvp_eviction {
  uint32_t most_sites; /* One more is cause for an eviction. */
  uint32_t count;      /* Of evictions so far. */
  uint64_t retired_at_latest;
};

#define RVP_NEVER_EVICT UINT32_MAX /* For `most_sites`. */

struct rvp_tracker {
  struct rvp_tracked_hart *hart; /* The latest record's. */
  uint64_t usual_record;         /* The hart and flags that a record must have for the fast path. */
  uint64_t usual_block;          /* The same for a block. At most one of the two is open. */
  uint64_t deadline; /* Records that rise to this cycle meet the next two limits by themselves. */
  uint64_t longest_gap;   /* A record that took more cycles leaves the fast path. */
  uint64_t retired;       /* Instructions, on all harts. */
  uint64_t next_check;    /* Leave the fast path when this many have retired. */
  const uint64_t *ticks;  /* The latest hart's `cycle`, or else `retired`. */
  uint32_t open_counters; /* The user's counters, or 0 if the latest record was refused or held. */

  struct rvp_rules rules;
  struct rvp_codes codes;
  struct rvp_pool links, runs; /* struct rvp_link, and struct rvp_run */
  struct rvp_counters counters;

  struct rvp_table harts;
  struct rvp_lookahead lookahead;
  struct rvp_window instruction_window, cycle_window;
  uint64_t settled_instructions, settled_time; /* The timeline has its share up to these. */
  uint64_t uncounted_records;                  /* Traps and micro-operations. */
  struct rvp_passes no_arc;                    /* Takes the passes of whatever is no arc. */
  bool
      shares_cycle; /* The record that is being retired came in the same cycle as the one before. */
  bool reports_cycles;
  bool has_clock;        /* The cycle has moved. Until it does, time is in instructions. */
  bool has_cycles;       /* They are reported, and are not frozen. */
  bool has_no_shortcuts; /* For a listener, and for tests that compare with the rules alone. */
  struct rvp_inspection inspection;
  struct rvp_eviction eviction;
  const char *refusal; /* Why a record was refused, or NULL. */
  const struct rvp_options *options;
  struct rvp_doubts doubts;
  struct rvp_arena arena; /* Owns every table. */
};

/* The latest hart's unwrapped cycle, or the instructions that it has retired. */
static inline uint64_t rvp_hart_time(const struct rvp_tracker *tracker) {
  return tracker->hart->time_offset + *tracker->ticks;
}

/* The code of a hart's latest record; NULL before its first. The fast path keeps only its site. */
static inline const struct rvp_code *rvp_latest_code(const struct rvp_tracker *tracker,
                                                     const struct rvp_tracked_hart *hart) {
  const struct rvp_site *site = hart->counts.site;
  return site == tracker->counters.no_site ? hart->state.latest
                                           : rvp_code_at(&tracker->codes, site->code);
}

/* Sends the next record or block down the slow path, which looks at everything afresh. */
static inline void rvp_leave_fast_path(struct rvp_tracker *tracker) {
  tracker->usual_record = tracker->usual_block = RVP_UNKNOWN;
  tracker->inspection.usual_record = tracker->inspection.usual_block = RVP_UNKNOWN;
}
