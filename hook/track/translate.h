/* The step in front of the tracker that gives records and blocks their home addresses. It is taken
 * only while `spaces.translates`, so ordinary firmware never pays for it. */
#pragma once
#include <string.h>

#include "track/state.h"

/* Marks a record or block whose pc is a home address. The fast path then matches only those. */
#define RVP_AT_HOME (UINT32_C(1) << 31)

/* Each takes what the source gave, and counts it or holds it back. */
enum rvprof_status rvp_take_record(struct rvp_tracker *tracker, const struct rvprof_record *record);
enum rvprof_status rvp_take_block(struct rvp_tracker *tracker, struct rvprof_block *block);

/* The same when nothing before it is held. If one leaves a question open, the record, or what is
 * left of the block, is not counted and must be held. */
enum rvprof_status rvp_translate_record(struct rvp_tracker *tracker,
                                        const struct rvprof_record *record);
enum rvprof_status rvp_translate_block(struct rvp_tracker *tracker, struct rvprof_block *block);

/* Whether this word, at a home address, may be some other ELF's. `flags` are its record's. */
bool rvp_translate_is_strange(const struct rvp_tracker *tracker, uint64_t pc, uint32_t word,
                              uint32_t flags);

/* Opens a question about such a word, unless that has been tried enough. True if it has. */
bool rvp_translate_ask(struct rvp_tracker *tracker, uint64_t pc, uint32_t flags);

/* Whether a record or block that has raised a question is held by this step or by inspect.c, once
 * the call comes back to them. If not, whoever asked must hold it. */
static inline bool rvp_is_held_by_caller(const struct rvp_tracker *tracker, uint32_t flags) {
  return flags & RVP_AT_HOME || tracker->inspection.data || tracker->inspection.has_events;
}

/* The search that the hart with this id has waited for is over. */
void rvp_translate_take_answer(struct rvp_tracker *tracker, uint32_t id,
                               const struct rvp_search *search);

/* A record of any release's size, in today's. */
static inline struct rvprof_record rvp_whole_record(const struct rvprof_record *record) {
  if (record->size >= sizeof *record) return *record;
  struct rvprof_record whole = {0};
  memcpy(&whole, record, record->size);
  return whole;
}
