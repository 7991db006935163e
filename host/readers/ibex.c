/* Ibex's trace_core_*.log:
 *
 *   TIME  CYCLE  PC  INSN  [--> or ==>]MNEMONIC  [OPERANDS]  x2:0xREAD  x1=0xWRITTEN  PA:0xADDRESS
 *
 * Newer tracers mark a trap with "-->" and a handler's first instruction with "==>". In older logs
 * a trapping instruction looks executed. */
#include "readers/line_cache.h"
#include "readers/unmarked_trap.h"

enum {
  PC_DIGITS = 8,
  MOST_LEADING_WORDS = 8, /* A time stamp, the time and its unit. */
  EXCEPTION_VECTOR_ALIGNMENT = 256,
  OPCODE_MASK = 0x7f,
  OPCODE_SYSTEM = 0x73,
  MRET = 0x30200073,
  DRET = 0x7b200073
};

struct ibex {
  struct rvp_suspect suspect;
  struct rvp_line_cache cache;
};

struct row {
  struct rvprof_record record;
  struct rvp_text cycle, value; /* The digits of `record.cycle` and `record.rd_value`. */
  struct rvp_text decoded;      /* From the mnemonic on. */
  bool has_tabs;
};

static void skip_word(struct rvp_text *text) {
  rvp_take_word(text);
  rvp_take_blanks(text);
}

static bool take_instruction(struct rvp_text *text, uint32_t *insn) {
  struct rvp_text rest = *text;
  uint64_t word;
  size_t digits = rvp_take_hex(&rest, &word);
  if ((digits != 4 && digits != 8) || !rvp_take_blanks(&rest)) return false;
  *insn = (uint32_t)word;
  *text = rest;
  return true;
}

static bool parse_from_cycle(struct rvp_text text, struct row *row) {
  uint32_t unused;
  row->cycle.at = text.at;
  row->cycle.end = row->cycle.at + rvp_take_decimal(&text, &row->record.cycle);
  if (row->cycle.at == row->cycle.end || !rvp_take_blanks(&text) ||
      rvp_take_hex(&text, &row->record.pc) != PC_DIGITS)
    return false;
  row->has_tabs = rvp_take(&text, "\t");
  if ((!rvp_take_blanks(&text) && !row->has_tabs) || !take_instruction(&text, &row->record.insn))
    return false;
  row->decoded = text;
  /* An eight-digit cycle also looks like a pc, but then an instruction would follow. */
  return !take_instruction(&text, &unused);
}

/* The time's shape depends on the testbench's $timeformat, so the row is found by its cycle. */
static bool parse(struct rvp_text text, struct row *row) {
  *row = (struct row){.record.flags = RVPROF_HAS_CYCLE};
  rvp_take_blanks(&text);
  for (int i = 0; i < MOST_LEADING_WORDS; i++) {
    skip_word(&text);
    if (parse_from_cycle(text, row)) return true;
  }
  return false;
}

static bool is_header(struct rvp_text text) {
  const char *time = rvp_text_find(text, "Time");
  if (!time) return false;
  text.at = time;
  skip_word(&text);
  return rvp_take(&text, "Cycle") && rvp_take_blanks(&text) && rvp_take(&text, "PC") &&
         rvp_take_blanks(&text) && rvp_take(&text, "Insn") && rvp_take_blanks(&text) &&
         rvp_take(&text, "Decoded");
}

/* False if the value is cut short. */
static bool read_write(struct row *row) {
  struct rvp_text decoded = row->decoded;
  struct rvprof_record *record = &row->record;
  const char *equals = rvp_text_find(decoded, "=0x");
  if (!equals) return true;
  struct rvp_text name = {equals, equals}, value = {equals + strlen("=0x"), decoded.end};
  while (name.at > decoded.at && name.at[-1] != ' ' && name.at[-1] != '\t') name.at--;
  uint64_t rd;
  if (!rvp_take(&name, "x") || !rvp_take_decimal(&name, &rd) || rd >= 32) return true;
  record->rd = rd;
  row->value.at = value.at;
  bool is_known;
  row->value.end = row->value.at + rvp_take_four_state(&value, &record->rd_value, &is_known);
  bool is_whole = rvp_text_length(row->value) == PC_DIGITS;
  if (!is_whole || !is_known) record->flags |= RVPROF_RD_UNKNOWN;
  return is_whole;
}

/* Reads the marks and the register write. False if that is cut short. */
static bool read_decoded(struct row *row) {
  for (;; rvp_take_blanks(&row->decoded)) {
    if (rvp_take(&row->decoded, "-->"))
      row->record.flags |= RVPROF_TRAP;
    else if (rvp_take(&row->decoded, "==>"))
      row->record.flags |= RVPROF_INTR;
    else
      break;
  }
  return row->record.flags & RVPROF_TRAP || read_write(row);
}

/* A faulting access or a forbidden CSR writes no register, and leads to the vector table's first
 * entry, which no interrupt uses. */
static uint64_t suspicion(const struct row *row) {
  struct rvp_text decoded = row->decoded;
  uint32_t insn = row->record.insn;
  if (row->record.rd) return RVP_NO_SUSPICION;
  if (rvp_take(&decoded, "INVALID")) return RVP_ANY_VECTOR;
  bool is_system = (insn & OPCODE_MASK) == OPCODE_SYSTEM && insn != MRET && insn != DRET;
  return is_system || rvp_text_find(decoded, "PA:") ? EXCEPTION_VECTOR_ALIGNMENT : RVP_NO_SUSPICION;
}

/* A row that was cut before its mnemonic still starts with a time and a tab. */
static bool is_damaged_row(struct rvp_text text) {
  uint64_t unused;
  rvp_take_transcript_mark(&text);
  rvp_take_blanks(&text);
  return rvp_take_decimal(&text, &unused) && (text.at == text.end || rvp_text_find(text, "\t"));
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct ibex *ibex = reading->state;
  struct row row;
  if (!parse(text, &row)) {
    if (!is_damaged_row(text)) return is_header(text) ? text.at : NULL;
    rvp_note_damage(reading);
    reading->next_flags |= RVPROF_AFTER_GAP;
    return text.at;
  }
  if (!read_decoded(&row)) rvp_note_damage(reading);
  rvp_emit_unmarked(reading, &ibex->suspect, &row.record, suspicion(&row));
  return text.at;
}

/* A letter among the time's digits cannot move the row: it only makes a word less like a cycle. */
static bool describe(const struct rvp_reading *reading, struct rvp_text text,
                     struct rvp_line_facts *facts) {
  (void)reading;
  struct row row;
  if (!parse(text, &row) || !read_decoded(&row) || row.record.flags & RVPROF_RD_UNKNOWN)
    return false;
  *facts = (struct rvp_line_facts){.record = row.record,
                                   .note = (uint16_t)suspicion(&row),
                                   .key = row.cycle.end,
                                   .time = {text.at, row.cycle.end},
                                   .numbers = row.decoded,
                                   .value = row.value,
                                   .cycle = row.cycle};
  return true;
}

static const char *read_fast(struct rvp_reading *reading, struct rvp_text text) {
  struct ibex *ibex = reading->state;
  struct rvp_known_lines lines;
  while (rvp_line_cache_take(&ibex->cache, reading, describe, &text, &lines))
    for (size_t i = 0; i < lines.count; i++)
      rvp_emit_unmarked(reading, &ibex->suspect, &lines.records[i], lines.notes[i]);
  return text.at;
}

static void finish(struct rvp_reading *reading) {
  struct ibex *ibex = reading->state;
  rvp_release_suspect(reading, &ibex->suspect);
}

/* CV32E40P's rows look alike, but have neither tabs nor "0x", and hold expanded instructions. */
static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text text) {
  (void)format;
  struct row row;
  bool is_row = parse(text, &row) && (row.has_tabs || rvp_text_find(row.decoded, "=0x"));
  return is_row || is_header(text) ? RVP_CERTAIN : RVP_UNLIKE;
}

const struct rvp_trace_format rvp_ibex_format = {
    .name = "ibex",
    .description = "Ibex's trace_core_*.log",
    .example = "1200 596 00100420 010000ef jal x1,100430 x1=0x00100424",
    .state_size = sizeof(struct ibex),
    .recognise = recognise,
    .read = read_line,
    .finish = finish,
    .read_fast = read_fast,
};
