/* Rocket's and Chipyard's +verbose, before or after spike-dasm:
 *
 *   CHART: CYCLE [RETIRED] pc=[PC] W[rN=VALUE][ENABLE] R[..] R[..] inst=[INSN] TEXT
 *
 * A [0] line is an instruction that trapped or that an interrupt displaced. Before March 2020 there
 * was a line for every cycle, and [0] also meant a bubble. */
#include "readers/unmarked_trap.h"

enum { MOST_HARTS = 1024, NARROW_PC_BITS = 40, CSR_MCYCLE = 0xb00 };

struct hart {
  bool has_begun;
  bool wrote_mcycle;   /* Its latest instruction did. */
  uint32_t mcycle;     /* As the latest line shows it. */
  uint64_t cycle;      /* The same moment, with software's writes taken out. */
  uint32_t next_flags; /* For its next record. */
  bool has_stopped;    /* Its latest line is a [0], which may yet prove to be a bubble. */
  struct rvprof_record stopped;
};

struct rocket {
  struct hart harts[MOST_HARTS];
  bool has_bubbles;
  bool was_cut; /* The latest line lost its end, which may follow. */
};

struct line {
  const char *start; /* NULL if it is not Rocket's. */
  uint64_t hart, mcycle;
  bool retired, has_pc, is_whole;
  uint64_t pc, insn;
  uint64_t rd, rd_value; /* `rd` is 0 unless the line shows a value that was written. */
  bool is_rv32, is_value_known;
};

static bool take_padded(struct rvp_text *text, uint64_t *value) {
  rvp_take_blanks(text);
  return rvp_take_decimal(text, value);
}

static bool take_after_blanks(struct rvp_text *text, const char *word) {
  rvp_take_blanks(text);
  return rvp_take(text, word);
}

static bool take_head(struct rvp_text *text, struct line *line) {
  uint64_t retired;
  if (!rvp_take(text, "C") || !take_padded(text, &line->hart) || !rvp_take(text, ":") ||
      !take_padded(text, &line->mcycle) || !take_after_blanks(text, "[") ||
      rvp_take_decimal(text, &retired) != 1 || !rvp_take(text, "]"))
    return false;
  line->retired = retired;
  return true;
}

static bool take_pc(struct rvp_text *text, struct line *line) {
  size_t digits = take_after_blanks(text, "pc=[") ? rvp_take_hex(text, &line->pc) : 0;
  /* Older cores print only a virtual address's low bits, of which the rest are copies. */
  if (digits == NARROW_PC_BITS / 4 && line->pc >> (NARROW_PC_BITS - 1))
    line->pc |= UINT64_MAX << NARROW_PC_BITS;
  return digits && digits <= 16 && rvp_take(text, "]");
}

/* For half a year there was no [ENABLE]; a register that was not written then reads r0. */
static bool take_write(struct rvp_text *text, struct line *line) {
  uint64_t rd;
  if (!take_after_blanks(text, "W[r") || !take_padded(text, &rd) || !rvp_take(text, "="))
    return false;
  line->is_rv32 = rvp_take_four_state(text, &line->rd_value, &line->is_value_known) == 8;
  if (rd >= 32 || !rvp_take(text, "]")) return false;
  if (rvp_take(text, "[1]") || rvp_take_blanks(text)) line->rd = rd;
  return true;
}

static bool take_instruction(struct rvp_text *text, struct line *line) {
  const char *field = rvp_text_find(*text, "inst=[");
  if (!field) return false;
  text->at = field + strlen("inst=[");
  return rvp_take_hex(text, &line->insn) == 8 && rvp_take(text, "]");
}

static struct line parse(struct rvp_text text) {
  for (; (text.at = memchr(text.at, 'C', rvp_text_length(text))); text.at++) {
    struct line line = {.start = text.at};
    struct rvp_text rest = text;
    if (!take_head(&rest, &line)) continue;
    line.has_pc = take_pc(&rest, &line);
    line.is_whole = line.has_pc && take_write(&rest, &line) && take_instruction(&rest, &line);
    if (!line.is_whole) line.insn = 0;
    return line;
  }
  return (struct line){0};
}

/* The integer register of an instruction whose result can come late, else 0. The line's own number
 * will not do: it may be an f register's, and in older logs it is r0. */
static uint32_t late_destination(uint32_t insn, bool is_rv32) {
  uint32_t rd = insn >> 7 & 31;
  if ((insn & 3) != 3) {
    uint32_t quadrant = insn & 3, funct3 = insn >> 13 & 7;
    bool is_load = quadrant != 1 && (funct3 == 2 || (funct3 == 3 && !is_rv32));
    return !is_load ? 0 : quadrant == 0 ? 8 + (insn >> 2 & 7) : rd;
  }
  uint32_t funct5 = insn >> 27;
  switch (insn & 0x7f) {
  case 0x03: /* loads */
  case 0x2f: /* atomics */
  case 0x33: /* multiplication and division */
  case 0x3b: return rd;
  case 0x53: /* floating-point comparisons, and conversions and moves to an integer */
    return funct5 == 0x14 || funct5 == 0x18 || funct5 == 0x1c ? rd : 0;
  case 0x0b: /* accelerators, whose xd bit says that they answer */
  case 0x2b:
  case 0x5b:
  case 0x7b: return insn >> 14 & 1 ? rd : 0;
  default: return 0;
  }
}

/* csrrw always writes; csrrs and csrrc do unless their operand is zero. */
static bool writes_mcycle(uint32_t insn) {
  uint32_t operation = insn >> 12 & 3, operand = insn >> 15 & 31;
  return (insn & 0x7f) == 0x73 && insn >> 20 == CSR_MCYCLE && operation &&
         (operation == 1 || operand);
}

/* Returns the cycles since the hart's previous line. Across a write to mcycle that is unknown, and
 * taken as one. mcycle stands still in sleep, so no real gap comes near 2^31. */
static uint32_t advance(struct rvp_reading *reading, struct hart *hart, const struct line *line) {
  uint32_t gap = (uint32_t)line->mcycle - hart->mcycle;
  if (hart->has_begun && gap > INT32_MAX && !hart->wrote_mcycle)
    reading->caveat = "the trace's cycles go backwards; each such step counts as one cycle";
  if (hart->has_begun && (gap > INT32_MAX || hart->wrote_mcycle)) gap = 1;
  hart->has_begun = true;
  hart->wrote_mcycle = line->retired && writes_mcycle((uint32_t)line->insn);
  hart->mcycle = (uint32_t)line->mcycle;
  hart->cycle += gap;
  return gap;
}

static void emit(struct rvp_reading *reading, struct hart *hart, struct rvprof_record record) {
  record.flags |= hart->next_flags;
  hart->next_flags = 0;
  rvp_emit(reading, &record);
}

/* Only an ecall or ebreak is known to have trapped by itself. */
static void take_trap(struct rvp_reading *reading, struct hart *hart) {
  if (rvp_asks_for_trap(hart->stopped.insn))
    emit(reading, hart, hart->stopped);
  else
    hart->next_flags |= RVPROF_INTR;
}

static void on_line(struct rvp_reading *reading, struct rocket *rocket, const struct line *line) {
  struct hart *hart = &rocket->harts[line->hart];
  uint32_t gap = advance(reading, hart, line);
  /* A trap empties the pipeline, so the line after it is never that of the next cycle. */
  rocket->has_bubbles |= hart->has_stopped && gap == 1;
  if (hart->has_stopped && !rocket->has_bubbles && gap) take_trap(reading, hart);
  hart->has_stopped = !line->retired;

  struct rvprof_record record = {.hart = (uint32_t)line->hart,
                                 .flags = RVPROF_HAS_CYCLE,
                                 .pc = line->pc,
                                 .insn = (uint32_t)line->insn,
                                 .cycle = hart->cycle};
  if (!line->retired) {
    record.flags |= RVPROF_TRAP;
    hart->stopped = record;
    return;
  }
  uint32_t late = late_destination(record.insn, line->is_rv32);
  if (!line->has_pc) {
    record.flags |= RVPROF_DAMAGED;
  } else if (late && late != line->rd) {
    record.rd = late;
    record.flags |= RVPROF_RD_UNKNOWN;
  } else if (line->rd) {
    record.rd = line->rd;
    record.rd_value = line->rd_value;
    if (!line->is_value_known) record.flags |= RVPROF_RD_UNKNOWN;
  }
  emit(reading, hart, record);
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct rocket *rocket = reading->state;
  struct line line = parse(text);
  if (!line.start) {
    if (!rvp_text_find(text, "inst=[")) return NULL;
    if (!rocket->was_cut) {
      rvp_note_damage(reading);
      reading->next_flags |= RVPROF_AFTER_GAP;
    }
    rocket->was_cut = false;
    return text.at;
  }
  rocket->was_cut = !line.is_whole;
  if (!line.is_whole) rvp_note_damage(reading);
  if (line.hart < MOST_HARTS)
    on_line(reading, rocket, &line);
  else
    reading->caveat = "the lines of harts numbered above 1023 were skipped";
  return line.start;
}

static void finish(struct rvp_reading *reading) {
  struct rocket *rocket = reading->state;
  for (size_t i = 0; i < MOST_HARTS && !rocket->has_bubbles; i++)
    if (rocket->harts[i].has_stopped) take_trap(reading, &rocket->harts[i]);
}

static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text text) {
  (void)format;
  return parse(text).is_whole ? RVP_CERTAIN : RVP_UNLIKE;
}

const struct rvp_trace_format rvp_rocket_format = {
    .name = "rocket",
    .description = "Rocket's and Chipyard's +verbose",
    .example = "C0: 512 [1] pc=[80000124] W[r 1=80000128][1] inst=[010000ef]",
    .state_size = sizeof(struct rocket),
    .recognise = recognise,
    .read = read_line,
    .finish = finish,
};
