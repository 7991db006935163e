#include "readers/described.h"

#include <ctype.h>

#include "isa/decode.h"
#include "readers/pattern.h"
#include "readers/registers.h"

enum { MOST_STAMP_WORDS = 4, LONGEST_OUTPUT = 256, NARROW_PC_BITS = 40 };

static const struct rvp_description *description_of(const struct rvp_trace_format *format) {
  return (const struct rvp_description *)format;
}

static struct rvp_waiting_record *waiting_at(struct rvp_described_hart *hart, unsigned position) {
  return &hart->waiting[(hart->first + position) % RVP_MOST_WAITING];
}

/* The hart's latest record, if it still waits and has this pc. */
static struct rvp_waiting_record *latest_at(struct rvp_described_hart *hart, uint64_t pc) {
  struct rvp_waiting_record *latest = hart->count ? waiting_at(hart, hart->count - 1) : NULL;
  return latest && latest->record.pc == pc && !(latest->record.flags & RVPROF_TRAP) ? latest : NULL;
}

static void release_first(struct rvp_reading *reading, struct rvp_described_hart *hart) {
  const struct rvp_waiting_record *first = waiting_at(hart, 0);
  uint32_t later_flags = reading->next_flags;
  reading->next_flags = 0;
  rvp_emit_unmarked(reading, &hart->suspect, &first->record,
                    first->is_invalid ? RVP_ANY_VECTOR : RVP_NO_SUSPICION);
  reading->next_flags = later_flags;
  hart->first = (hart->first + 1) % RVP_MOST_WAITING;
  hart->count--;
}

static void release_complete(struct rvp_reading *reading, struct rvp_described_hart *hart) {
  unsigned kept = description_of(reading->format)->has_amendments;
  while (hart->count > kept &&
         (hart->count == RVP_MOST_WAITING ||
          !(waiting_at(hart, 0)->lacks_result || waiting_at(hart, 0)->lacks_cycle)))
    release_first(reading, hart);
}

/* A trap's line has no cycle. It gets the one before the handler's, so that the sum is exact. */
static void date_waiting(struct rvp_described_hart *hart, uint64_t next) {
  for (unsigned i = hart->count; i-- > 0;) {
    if (!waiting_at(hart, i)->lacks_cycle) break;
    waiting_at(hart, i)->record.cycle = next - (next > hart->latest_cycle);
    waiting_at(hart, i)->lacks_cycle = false;
  }
  hart->latest_cycle = next;
  hart->has_cycles = true;
}

static struct rvp_waiting_record *add(struct rvp_reading *reading, struct rvp_described_hart *hart,
                                      struct rvprof_record record) {
  bool is_dated = record.flags & RVPROF_HAS_CYCLE;
  if (is_dated) date_waiting(hart, record.cycle);
  record.flags |= hart->next_flags | reading->next_flags | hart->has_cycles * RVPROF_HAS_CYCLE;
  record.cause = hart->next_cause;
  record.cycle = hart->latest_cycle;
  hart->next_flags = reading->next_flags = 0;
  hart->next_cause = 0;
  struct rvp_waiting_record *added = waiting_at(hart, hart->count++);
  *added = (struct rvp_waiting_record){record, .lacks_cycle = hart->has_cycles && !is_dated};
  return added;
}

/* The word says which register is written, and the line only gives the value. */
static void settle_write(const struct rvp_reading *reading, struct rvp_match *match) {
  struct rvprof_record *record = &match->record;
  uint32_t word = record->insn ? record->insn : rvp_word_at(reading, record->pc);
  unsigned rd = record->flags & RVPROF_TRAP ? 0 : rvp_destination(word, reading->xlen);
  if (rd == RVP_ANY_REGISTER) rd = (unsigned)record->rd;
  if (!match->has_value || (match->has_register && record->rd != rd))
    record->flags |= RVPROF_RD_UNKNOWN;
  record->rd = rd;
  if (!rd || record->flags & RVPROF_RD_UNKNOWN) record->rd_value = 0;
  if (!rd) record->flags &= ~(uint32_t)RVPROF_RD_UNKNOWN;
}

/* The newest instruction that waits for this register's value, or NULL. */
static struct rvp_waiting_record *owed(struct rvp_described_hart *hart, uint64_t rd) {
  for (unsigned i = hart->count; i-- > 0;)
    if (waiting_at(hart, i)->lacks_result && waiting_at(hart, i)->record.rd == rd)
      return waiting_at(hart, i);
  return NULL;
}

/* Only a jump or a branch can follow itself. */
static bool is_micro_operation(const struct rvp_reading *reading, struct rvp_described_hart *hart,
                               uint64_t pc) {
  return description_of(reading->format)->has_micro_operations && latest_at(hart, pc) &&
         rvp_decode(rvp_word_at(reading, pc), (struct rvp_isa){.xlen = reading->xlen}).flow ==
             RVP_FLOW_NEXT;
}

static void on_instruction(struct rvp_reading *reading, struct rvp_described_hart *hart,
                           struct rvp_match *match, bool is_invalid) {
  const struct rvp_description *description = description_of(reading->format);
  struct rvprof_record *record = &match->record;
  if (match->has_time && !(record->flags & RVPROF_HAS_CYCLE))
    rvp_date(reading, record, match->time);
  if (is_micro_operation(reading, hart, record->pc)) {
    latest_at(hart, record->pc)->record.cycle = record->cycle;
    return;
  }
  if (description->has_writes) settle_write(reading, match);
  struct rvp_waiting_record *overwritten = owed(hart, record->rd);
  if (overwritten) overwritten->lacks_result = false;
  struct rvp_waiting_record *added = add(reading, hart, *record);
  added->lacks_result = description->has_late_results && record->flags & RVPROF_RD_UNKNOWN;
  added->is_invalid = is_invalid;
}

static void on_result(struct rvp_described_hart *hart, const struct rvprof_record *result) {
  struct rvp_waiting_record *owner = owed(hart, result->rd);
  if (!owner) return;
  owner->lacks_result = false;
  owner->record.rd_value = result->rd_value;
  if (!(result->flags & RVPROF_RD_UNKNOWN)) owner->record.flags &= ~(uint32_t)RVPROF_RD_UNKNOWN;
}

static void expect_handler(struct rvp_described_hart *hart, const struct rvprof_record *trap,
                           bool is_interrupt) {
  uint32_t has_cause = trap->flags & RVPROF_HAS_CAUSE;
  if (is_interrupt || has_cause) hart->next_flags |= RVPROF_INTR | has_cause;
  if (has_cause) hart->next_cause = trap->cause | (uint64_t)is_interrupt << 63;
}

static void on_exception(struct rvp_reading *reading, struct rvp_described_hart *hart,
                         const struct rvprof_record *trap) {
  struct rvp_waiting_record *trapped = latest_at(hart, trap->pc);
  if (!trapped)
    trapped = add(reading, hart, (struct rvprof_record){.hart = trap->hart, .pc = trap->pc});
  trapped->record.flags = (trapped->record.flags | RVPROF_TRAP) & ~(uint32_t)RVPROF_RD_UNKNOWN;
  trapped->record.rd = trapped->record.rd_value = 0;
  expect_handler(hart, trap, false);
}

/* The line names no hart. It follows that hart's own line, unless harts log from several threads.
 */
static void on_cancel(struct rvp_reading *reading, struct rvp_described *described, uint64_t pc) {
  struct rvp_described_hart *latest = &described->harts[described->latest_hart];
  struct rvp_described_hart *hart = latest_at(latest, pc) ? latest : NULL;
  for (struct rvp_described_hart *other = described->harts;
       other < described->harts + described->hart_count; other++) {
    if (other == latest || !latest_at(other, pc)) continue;
    described->has_shared_cancel |= hart != NULL;
    described->has_threads |= !hart;
    if (!hart) hart = other;
  }
  if (described->has_threads && described->has_shared_cancel)
    reading->caveat = "the harts ran on several threads, so the log does not always say which one "
                      "stopped short of an instruction; give QEMU -accel tcg,thread=single";
  if (!hart) return;
  const struct rvprof_record *cancelled = &waiting_at(hart, --hart->count)->record;
  hart->next_flags |= cancelled->flags & (RVPROF_INTR | RVPROF_HAS_CAUSE | RVPROF_AFTER_GAP);
  hart->next_cause = cancelled->cause;
}

/* A hart is the last number in its name, or the next that is free. Only the name's numbers and the
 * thread tell harts apart, since gem5 renames a CPU when it switches the model. */
static uint64_t hart_named(struct rvp_described *described, struct rvp_text name, uint64_t thread) {
  uint64_t hash = thread, hart = 0;
  while (name.at < name.end) {
    uint64_t number;
    if (rvp_take_decimal(&name, &number))
      hash = (hash + 1) * 0x9e3779b97f4a7c15 + (hart = number);
    else
      name.at++;
  }
  hash = 2 * hash + 1;
  while (hart < RVP_DESCRIBED_HARTS && described->harts[hart].name &&
         described->harts[hart].name != hash)
    hart++;
  if (hart < RVP_DESCRIBED_HARTS) described->harts[hart].name = hash;
  return hart;
}

static void on_hart_line(struct rvp_reading *reading, enum rvp_meaning meaning,
                         struct rvp_match *match) {
  struct rvp_described *described = reading->state;
  uint64_t id = match->name.at ? hart_named(described, match->name, match->hart) : match->hart;
  if (id >= RVP_DESCRIBED_HARTS) {
    reading->caveat = "the lines of harts numbered above 1023 were skipped";
    return;
  }
  if (id >= described->hart_count) described->hart_count = id + 1;
  described->latest_hart = match->record.hart = (uint32_t)id;
  struct rvp_described_hart *hart = &described->harts[id];
  switch (meaning) {
  case RVP_LINE_RESULT: on_result(hart, &match->record); break;
  case RVP_LINE_EXCEPTION: on_exception(reading, hart, &match->record); break;
  case RVP_LINE_INTERRUPT: expect_handler(hart, &match->record, true); break;
  default: on_instruction(reading, hart, match, meaning == RVP_LINE_INVALID);
  }
  release_complete(reading, hart);
}

/* Damage is looked for last, and only where a line starts. */
static const struct rvp_line_kind *find_kind(const struct rvp_trace_format *format,
                                             struct rvp_text text, bool is_damage,
                                             struct rvp_match *match) {
  for (const struct rvp_line_kind *kind = description_of(format)->lines; kind->pattern; kind++)
    if ((kind->meaning == RVP_LINE_DAMAGED) == is_damage &&
        rvp_match_line(kind->pattern, text, match))
      return kind;
  return NULL;
}

static struct rvp_text without_margin(struct rvp_text text) {
  rvp_take_transcript_mark(&text);
  rvp_take_blanks(&text);
  return text;
}

/* A time stamp or the program's output may stand in front. `line` moves to where the trace starts.
 */
static const struct rvp_line_kind *search(const struct rvp_trace_format *format,
                                          struct rvp_text *line, struct rvp_match *match) {
  struct rvp_text first = without_margin(*line), text = first;
  const struct rvp_line_kind *kind = find_kind(format, text, false, match);
  if (kind || first.at == first.end) return kind;
  for (text.at++; text.at < text.end && text.at - first.at <= LONGEST_OUTPUT; text.at++) {
    if (isblank((uint8_t)*text.at) || (isdigit((uint8_t)*text.at) && isdigit((uint8_t)text.at[-1])))
      continue;
    kind = find_kind(format, text, false, match);
    if (!kind || kind->meaning == RVP_LINE_REMARK) continue;
    line->at = rvp_text_trimmed((struct rvp_text){first.at, text.at}).end;
    return kind;
  }
  return find_kind(format, first, true, match);
}

const char *rvp_read_described(struct rvp_reading *reading, struct rvp_text line) {
  struct rvp_match match;
  const struct rvp_line_kind *kind = search(reading->format, &line, &match);
  if (!kind) return NULL;
  uint64_t *pc = &match.record.pc;
  if (reading->xlen == 32) *pc &= UINT32_MAX;
  if (*pc >> (NARROW_PC_BITS - 1) == 1 && description_of(reading->format)->has_narrow_pcs)
    *pc |= UINT64_MAX << NARROW_PC_BITS;
  switch (kind->meaning) {
  case RVP_LINE_REMARK: break;
  case RVP_LINE_CANCEL: on_cancel(reading, reading->state, *pc); break;
  case RVP_LINE_REFUSED: rvp_refuse(reading, "%s", kind->refusal); break;
  case RVP_LINE_DAMAGED:
    rvp_note_damage(reading);
    reading->next_flags |= RVPROF_AFTER_GAP;
    break;
  default: on_hart_line(reading, kind->meaning, &match);
  }
  return line.at;
}

void rvp_finish_described(struct rvp_reading *reading) {
  struct rvp_described *described = reading->state;
  for (uint64_t i = 0; i < described->hart_count; i++) {
    struct rvp_described_hart *hart = &described->harts[i];
    while (hart->count) release_first(reading, hart);
    rvp_release_suspect(reading, &hart->suspect);
  }
}

enum rvp_likeness rvp_recognise_described(const struct rvp_trace_format *format,
                                          struct rvp_text line) {
  line = without_margin(line);
  for (unsigned words = 0; words <= MOST_STAMP_WORDS && line.at < line.end; words++) {
    struct rvp_match match;
    const struct rvp_line_kind *kind = find_kind(format, line, false, &match);
    if (kind) return kind->likeness;
    rvp_take_word(&line);
    rvp_take_blanks(&line);
  }
  return RVP_UNLIKE;
}

bool rvp_returns_to_hart_0(const struct rvp_trace_format *format, struct rvp_text previous,
                           struct rvp_text line) {
  struct rvp_match match;
  return find_kind(format, without_margin(previous), false, &match) &&
         find_kind(format, without_margin(line), false, &match) && match.hart == 0;
}
