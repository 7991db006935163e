/* What the signals of an RVFI port mean, for any source that samples one.
 *
 * A channel whose rvfi_valid is high holds a record. While it is low the other signals mean
 * nothing, and many cores leave noise on them. But CVA6 reports a fault by rvfi_trap alone. Such a
 * sample is therefore held until the next record, which shows whether a trap was really taken. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "rvprof.h"

enum { RVP_RVFI_MOST_HELD = 16, RVP_RVFI_MOST_RECORDS = RVP_RVFI_MOST_HELD + 1 };

/* One hart's port, with all of its channels. It starts zeroed. */
struct rvp_rvfi_port {
  struct rvprof_record latest; /* The last record given out. Its size is 0 before the first. */
  bool latest_was_valid;
  bool is_noisy;                /* It has shown that its rvfi_trap alone is no fault. */
  bool is_gap_noise;            /* So has a sample since `latest`. */
  uint64_t trap_cycle, trap_pc; /* When and where rvfi_trap was last high. */
  size_t held_count;
  struct rvprof_record held[RVP_RVFI_MOST_HELD];
};

/* Takes one channel's signals in one cycle, oldest channel first. `sample` has RVPROF_HAS_CYCLE,
 * and RVPROF_TRAP and RVPROF_INTR as the port shows them. One with neither valid nor trap may be
 * left out. Returns how many records it has put in `records`, which are to be counted in order. */
size_t rvp_rvfi_sample(struct rvp_rvfi_port *port, const struct rvprof_record *sample, bool valid,
                       struct rvprof_record records[RVP_RVFI_MOST_RECORDS]);

/* The same for the end of the hart's samples, where no record will show what the held ones were. */
size_t rvp_rvfi_flush(struct rvp_rvfi_port *port,
                      struct rvprof_record records[RVP_RVFI_MOST_RECORDS]);

/* While this holds, a source may skip rvp_rvfi_sample for a valid sample with neither trap nor
 * intr: it overwrites `latest` with it, and counts that. */
static inline bool rvp_rvfi_is_settled(const struct rvp_rvfi_port *port) {
  return port->latest.flags == RVPROF_HAS_CYCLE && !port->held_count && !port->is_gap_noise;
}
