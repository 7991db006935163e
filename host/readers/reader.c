#include "readers/reader.h"

void rvp_emit(struct rvp_reading *reading, struct rvprof_record record) {
  if (reading->stopped) return;
  record.size = sizeof record;
  record.flags |= reading->next_flags;
  reading->next_flags = 0;
  if (reading->xlen == 32) {
    record.pc &= UINT32_MAX;
    record.rd_value &= UINT32_MAX;
  }
  reading->stopped = !reading->sink.records(reading->sink.context, &record, 1);
}

void rvp_note_damage(struct rvp_reading *reading) {
  if (!reading->damaged_lines++) reading->first_damaged_line = reading->line;
}
