/* The path of a retired instruction. Nothing on it allocates, does I/O or touches a string.
 *
 * Most records are at the site that followed the previous one before, and take only the code in
 * this file. A jump that was seen before takes a shortcut. The rest go by the rules. */
#pragma once
#include <string.h>

#include "stack/registers.h"
#include "track/shortcuts.h"

/* Any record at all. */
enum rvprof_status rvp_retire_any(struct rvp_tracker *tracker, const struct rvprof_record *record);

/* A record with the usual hart and flags, whose cycle is not one that rises to the deadline. */
enum rvprof_status rvp_retire_checked(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record);

/* The end of the fast path, for a record that does more than to write a register or step sp. */
enum rvprof_status rvp_retire_effect(struct rvp_tracker *tracker,
                                     const struct rvprof_record *record);

/* A hart and the flags behind it, for one comparison. */
static inline uint64_t rvp_hart_and_flags(const void *hart_and_flags) {
  uint64_t both;
  memcpy(&both, hart_and_flags, sizeof both);
  return both;
}

/* Counts a usual record at its site. */
static RVP_ALWAYS_INLINE enum rvprof_status
rvp_retire_at(struct rvp_tracker *tracker, struct rvp_tracked_hart *hart, struct rvp_site *site,
              const struct rvprof_record *record, bool has_effect) {
  uint64_t cycle = record->cycle, gap = cycle - hart->cycle;
  hart->counts.site = site;
  hart->cycle = cycle;
  site->cost[RVP_CYCLES] += gap;
  tracker->retired++;
  site->cost[RVP_INSTRUCTIONS]++;
  if (RVP_UNLIKELY(has_effect)) return rvp_retire_effect(tracker, record);
  uint64_t rd = record->rd % RVP_REGISTERS, value = record->rd_value;
  if (RVP_UNLIKELY(rd == RVP_SP)) {
    if (!site->steps_sp || !rvp_registers_can_step(&hart->state))
      return rvp_retire_effect(tracker, record);
    uint64_t before = hart->state.x[RVP_SP];
    hart->state.x[RVP_SP] = value;
    return rvp_registers_grow_stack(&tracker->rules, &hart->state, (int32_t)(before - value));
  }
  hart->state.x[rd] = value;
  return RVPROF_OK;
}

static inline bool rvp_record_has_usual_flags(const struct rvp_tracker *tracker,
                                              const struct rvprof_record *record) {
  return rvp_hart_and_flags((const char *)record + offsetof(struct rvprof_record, hart)) ==
         tracker->usual_record;
}

/* Retires a record that needs nothing but its stack followed and its cost added. */
static RVP_ALWAYS_INLINE enum rvprof_status rvp_retire_usual(struct rvp_tracker *tracker,
                                                             const struct rvprof_record *record) {
  struct rvp_tracked_hart *hart = tracker->hart;
  const struct rvp_site *latest = hart->counts.site;
  struct rvp_site *next = latest->next;
  if (RVP_UNLIKELY(next->pc != record->pc || next->reported != record->insn))
    return latest->link->follow(tracker, record, hart, latest->link);
  return rvp_retire_at(tracker, hart, next, record, false);
}

static inline enum rvprof_status rvp_retire(struct rvp_tracker *tracker,
                                            const struct rvprof_record *record) {
  if (RVP_UNLIKELY(!rvp_record_has_usual_flags(tracker, record)))
    return rvp_retire_any(tracker, record);
  if (RVP_UNLIKELY(record->cycle <= tracker->hart->cycle || record->cycle > tracker->deadline))
    return rvp_retire_checked(tracker, record);
  return rvp_retire_usual(tracker, record);
}
