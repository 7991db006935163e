#include "readers/reader.h"

#include "image/image.h"

static void send(struct rvp_reading *reading, const struct rvprof_record *records, size_t count) {
  if (!count || reading->stopped) return;
  reading->has_records = true;
  reading->stopped = !reading->sink.records(reading->sink.context, records, count);
}

void rvp_send_batch(struct rvp_reading *reading) {
  send(reading, reading->batch, reading->batched);
  reading->batched = 0;
}

void rvp_emit_all(struct rvp_reading *reading, const struct rvprof_record *records, size_t count) {
  rvp_send_batch(reading);
  send(reading, records, count);
}

void rvp_emit_count(struct rvp_reading *reading, unsigned counter, uint64_t amount) {
  rvp_send_batch(reading);
  if (reading->sink.count && !reading->stopped)
    reading->sink.count(reading->sink.context, counter, amount);
}

void rvp_emit_requests(struct rvp_reading *reading, uint32_t hart, uint64_t lines, uint64_t cycle) {
  rvp_send_batch(reading);
  if (reading->sink.requests && !reading->stopped)
    reading->sink.requests(reading->sink.context, hart, lines, cycle);
}

void rvp_note_damage(struct rvp_reading *reading) {
  if (!reading->damaged_lines++) reading->first_damaged_line = reading->line;
}

uint32_t rvp_word_at(const struct rvp_reading *reading, uint64_t pc) {
  if (!reading->given.image) return 0;
  return rvp_image_place(reading->given.image, reading->xlen == 32 ? pc & UINT32_MAX : pc).word;
}

/* Times are rounded to the clock edges that the first one shows, since a period such as 10/3 ns
 * prints unevenly. */
void rvp_date(struct rvp_reading *reading, struct rvprof_record *record, uint64_t time) {
  uint64_t period = reading->given.clock_period;
  if (!period) {
    reading->hint = "this trace has times but no cycles, so the profile is by instructions; for "
                    "cycles, give --clock-period in the trace's unit of time";
    return;
  }
  if (!reading->has_clock_phase) reading->clock_phase = time % period;
  reading->has_clock_phase = true;
  record->cycle = (time + period + period / 2 - reading->clock_phase) / period;
  record->cycle -= record->cycle != 0;
  record->flags |= RVPROF_HAS_CYCLE;
}
