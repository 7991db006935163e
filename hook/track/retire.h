/* The path of a retired instruction. Nothing on it allocates, does I/O or touches a string.
 *
 * Most records follow a link from the previous site, and take only the code in this file. A call or
 * return that was seen before takes a shortcut. The rest go by the rules. */
#pragma once
#include <string.h>

#include "rvprof.h"
#include "track/registers.h"
#include "track/shortcuts.h"

/* Any record at all. */
enum rvprof_status rvp_retire_any(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* A usual record, one with the latest's hart and no flags to act on, that no link explains. */
enum rvprof_status rvp_retire_by_rules(struct rvp_tracker *tracker,
                                       const struct rvprof_record *record);

/* The end of the fast path, for a write to sp that is more than a step along the stack. */
enum rvprof_status rvp_retire_sp_load(struct rvp_tracker *tracker, uint64_t sp);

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

/* Counts a usual record at its site. */
static RVP_ALWAYS_INLINE enum rvprof_status rvp_retire_at(struct rvp_tracker *tracker,
                                                          struct rvp_hart_state *hart,
                                                          struct rvp_site *site,
                                                          const struct rvprof_record *record) {
  uint64_t cycle = record->cycle, gap = cycle - hart->reported_cycle;
  hart->site = site;
  hart->reported_cycle = cycle;
  site->cost[RVP_CYCLES] += gap;
  tracker->retired++;
  site->cost[RVP_INSTRUCTIONS]++;
  uint64_t rd = record->rd % RVP_REGISTERS, value = record->rd_value;
  if (RVP_UNLIKELY(rd == RVP_SP)) {
    uint64_t before = hart->x[RVP_SP];
    if (!site->steps_sp || before == RVP_UNKNOWN || hart->stack->is_loading_sp)
      return rvp_retire_sp_load(tracker, value);
    hart->x[RVP_SP] = value;
    return rvp_registers_grow_stack(tracker, hart, (int32_t)(before - value));
  }
  hart->x[rd] = value;
  return RVPROF_OK;
}

/* Whether a record needs nothing but its stack followed and its cost added. */
static inline bool rvp_record_is_usual(const struct rvp_tracker *tracker,
                                       const struct rvprof_record *record) {
  return rvp_record_kind(record) == tracker->usual && tracker->retired != tracker->checkpoint &&
         record->cycle - tracker->hart->reported_cycle <= tracker->longest_gap;
}

static inline enum rvprof_status rvp_retire(struct rvp_tracker *tracker,
                                            const struct rvprof_record *record) {
  if (RVP_UNLIKELY(!rvp_record_is_usual(tracker, record))) return rvp_retire_any(tracker, record);
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_site *next = hart->site->next;
  if (RVP_UNLIKELY(!rvp_site_matches(next, record)))
    return rvp_shortcuts[hart->site->link](tracker, record);
  return rvp_retire_at(tracker, hart, next, record);
}
