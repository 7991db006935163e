/* The path of a retired instruction. Nothing on it allocates, does I/O or touches a string. */
#pragma once
#include <string.h>

#include "rvprof.h"
#include "track/registers.h"

/* A usual record that is not where the fast path expects it: a call or a return, as a rule. */
enum rvprof_status rvp_retire_jump(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* The end of the fast path, for a record that writes sp. */
enum rvprof_status rvp_retire_sp_write(struct rvp_tracker *tracker, uint64_t sp);

/* Any record at all. */
enum rvprof_status rvp_retire_any(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* A record's hart and flags, for one comparison. */
static inline uint64_t rvp_record_kind(const struct rvprof_record *record) {
  uint64_t kind;
  memcpy(&kind, (const char *)record + offsetof(struct rvprof_record, hart), sizeof kind);
  return kind;
}

static inline bool rvp_site_matches(const struct rvp_site *site,
                                    const struct rvprof_record *record) {
  return site->pc == record->pc && site->reported == record->insn;
}

static inline enum rvprof_status rvp_retire(struct rvp_tracker *tracker,
                                            const struct rvprof_record *record) {
  if (RVP_UNLIKELY(rvp_record_kind(record) != tracker->usual || !tracker->countdown))
    return rvp_retire_any(tracker, record);
  struct rvp_hart_state *hart = tracker->hart;
  uint64_t gap = record->cycle - hart->reported_cycle;
  if (RVP_UNLIKELY(gap > tracker->longest_gap)) return rvp_retire_any(tracker, record);

  struct rvp_site *site = hart->site->next;
  if (RVP_UNLIKELY(!rvp_site_matches(site, record))) {
    site = hart->site->other;
    if (!hart->site->other_is_plain || !rvp_site_matches(site, record))
      return rvp_retire_jump(tracker, record);
  }

  hart->site = site;
  hart->reported_cycle = record->cycle;
  site->cost[RVP_INSTRUCTIONS]++;
  site->cost[RVP_CYCLES] += gap;
  tracker->countdown--;
  uint64_t rd = record->rd % RVP_REGISTERS;
  if (RVP_UNLIKELY(rd == RVP_SP)) return rvp_retire_sp_write(tracker, record->rd_value);
  hart->x[rd] = record->rd_value;
  return RVPROF_OK;
}
