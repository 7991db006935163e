#include "readers/unmarked_trap.h"

/* The reading's next flags are for a later record than the one that was held. */
static void release(struct rvp_reading *reading, struct rvp_suspect *suspect, bool trapped) {
  uint32_t later_flags = reading->next_flags;
  reading->next_flags = trapped ? RVPROF_TRAP : 0;
  rvp_emit(reading, &suspect->record);
  reading->next_flags = later_flags;
  suspect->vector_alignment = RVP_NO_SUSPICION;
}

void rvp_release_suspect(struct rvp_reading *reading, struct rvp_suspect *suspect) {
  if (suspect->vector_alignment)
    release(reading, suspect, suspect->vector_alignment == RVP_ANY_VECTOR);
}

void rvp_emit_unmarked(struct rvp_reading *reading, struct rvp_suspect *suspect,
                       const struct rvprof_record *record, uint64_t vector_alignment) {
  if (suspect->vector_alignment && record->hart == suspect->record.hart) {
    /* The same pc is the instruction's next micro-operation. */
    bool runs_on = record->pc - suspect->record.pc <= sizeof record->insn;
    release(reading, suspect, !runs_on && record->pc % suspect->vector_alignment == 0);
  }
  rvp_release_suspect(reading, suspect);

  uint32_t word = record->insn ? record->insn : rvp_word_at(reading, record->pc);
  if (rvp_asks_for_trap(word)) vector_alignment = RVP_ANY_VECTOR;
  if (vector_alignment && !(record->flags & RVPROF_TRAP)) {
    suspect->record = *record;
    suspect->record.flags |= reading->next_flags;
    suspect->vector_alignment = vector_alignment;
    reading->next_flags = 0;
  } else {
    rvp_emit(reading, record);
  }
}
