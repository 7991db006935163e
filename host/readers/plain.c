/* A row of numbers for each instruction, from any core. A header or --columns names the columns.
 * Without either, a row is "CYCLE PC [INSN]" or "PC [INSN]", and the first rows show which. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

#include "isa/decode.h"
#include "readers/column_guess.h"
#include "readers/registers.h"
#include "readers/unmarked_trap.h"

enum {
  FULL_PC_WIDTH = 8,
  LONGEST_BARE_ROW = 80,
  MOST_BARE_FIELDS = 3,
  SHORT_LINE_FIELDS = 4,
  HART_SLOTS = 64
};

static const struct rvp_layout
    cycle_first = {.place = {[RVP_COLUMN_CYCLE] = 1, [RVP_COLUMN_PC] = 2, [RVP_COLUMN_INSN] = 3}},
    time_first = {.place = {[RVP_COLUMN_TIME] = 1, [RVP_COLUMN_PC] = 2, [RVP_COLUMN_INSN] = 3}},
    pc_first = {.place = {[RVP_COLUMN_PC] = 1, [RVP_COLUMN_INSN] = 2}},
    pc_alone = {.place = {[RVP_COLUMN_PC] = 1}};

struct plain {
  struct rvp_suspect suspects[HART_SLOTS]; /* Further harts share them. */
  struct rvp_layout header;                /* It has no fields before any header. */
  bool is_header_proven;                   /* A row has had all of its fields. */
  const struct rvp_layout *bare;           /* That of rows without a header; NULL: cycle_first. */
  bool is_transcript;                      /* "# " stands before rows, and not before comments. */

  /* How rows have looked. Nothing else tells one from a cut row, or from output in front of it. */
  uint32_t pc_widths, insn_widths; /* A bit for each number of characters. */
  unsigned latest_field_count;
  uint64_t latest_clock, latest_pc;

  /* Of a first column that nobody has named: its steps, and their greatest common divisor. */
  uint64_t bare_rows, steps, step_divisor;
  char time_unit; /* The first letter of the latest. */
  char caveat[256];
};

struct row {
  const char *start;
  struct rvp_fields fields;
  const struct rvp_layout *layout;
  struct rvprof_record record;
  uint64_t clock; /* The cycle, else the time, else 0. */
  bool is_idle;   /* Its valid column is not set. */
};

static struct rvp_text field_of(const struct row *row, enum rvp_trace_column column) {
  return rvp_field(&row->fields, row->layout, column);
}

static enum rvp_trace_column clock_column(const struct rvp_layout *layout) {
  return layout->place[RVP_COLUMN_CYCLE] ? RVP_COLUMN_CYCLE : RVP_COLUMN_TIME;
}

static bool starts_with_digit(struct rvp_text field) {
  return field.at < field.end && isdigit((uint8_t)*field.at);
}

static bool parse_four_state(struct rvp_text field, uint64_t *value, bool *is_known) {
  rvp_take_0x(&field);
  size_t digits = rvp_take_four_state(&field, value, is_known);
  return digits && digits <= 16 && field.at == field.end;
}

static bool is_set(struct rvp_text field) {
  uint64_t value;
  if (rvp_parse_number(field, false, &value)) return value;
  return rvp_text_is(field, "true") || rvp_text_is(field, "yes") || rvp_text_is(field, "y");
}

static bool parse_clock(struct row *row) {
  struct rvp_text field = field_of(row, clock_column(row->layout));
  row->clock = 0;
  if (row->layout->place[RVP_COLUMN_CYCLE]) return rvp_parse_number(field, false, &row->clock);
  return !row->layout->place[RVP_COLUMN_TIME] ||
         (rvp_take_time(&field, &row->clock) && field.at == field.end);
}

static bool parse_row(struct row *row, const struct rvp_layout *layout) {
  row->layout = layout;
  row->record = (struct rvprof_record){0};
  if (!parse_clock(row) || (layout == &pc_alone && row->fields.count > 1)) return false;
  struct rvp_text valid = field_of(row, RVP_COLUMN_VALID), word = field_of(row, RVP_COLUMN_INSN);
  uint64_t insn = 0, hart = 0, unused;
  bool is_known;
  row->is_idle = !is_set(valid) && (parse_four_state(valid, &unused, &is_known) ||
                                    rvp_text_is(valid, "false") || rvp_text_is(valid, "no"));
  if (row->is_idle) return true;
  if (!rvp_parse_pc(field_of(row, RVP_COLUMN_PC), &row->record.pc) ||
      (word.at < word.end && !parse_four_state(word, &insn, &is_known)) ||
      (layout->place[RVP_COLUMN_HART] &&
       !rvp_parse_number(field_of(row, RVP_COLUMN_HART), false, &hart)))
    return false;
  /* A fetch port shows a compressed instruction with the next one above it. */
  row->record.insn = rvp_is_compressed((uint32_t)insn) ? (uint16_t)insn : (uint32_t)insn;
  row->record.hart = (uint32_t)hart;
  return insn <= UINT32_MAX && hart <= UINT32_MAX;
}

/* A title can look like a header, so one that names more columns than a short row has is none. */
static const struct rvp_layout *layout_of(const struct rvp_reading *reading,
                                          const struct rvp_fields *fields) {
  const struct plain *plain = reading->state;
  const struct rvp_layout *header = &plain->header;
  if (reading->given.columns) return reading->given.columns;
  unsigned needed = header->field_count - (header->place[RVP_COLUMN_INSN] == header->field_count);
  if (header->field_count && (header->delimiter || plain->is_header_proven ||
                              fields->count >= needed || fields->count > MOST_BARE_FIELDS))
    return header;
  if (plain->bare) return plain->bare;
  return reading->given.clock_period ? &time_first : &cycle_first;
}

static bool looks_numeric(struct rvp_text field) {
  for (; field.at < field.end; field.at++)
    if (!rvp_hex_digits[(uint8_t)*field.at] && !(*field.at && strchr("xXzZ.,+:", *field.at)))
      return false;
  return true;
}

/* Tells a row that is cut short, has unknown bits or was mangled by a spreadsheet from a program's
 * output. In a table with a header, one good number is enough. */
static bool is_damaged_row(const struct row *row) {
  const struct rvp_layout *layout = row->layout;
  struct rvp_text pc = field_of(row, RVP_COLUMN_PC);
  bool has_clock = starts_with_digit(field_of(row, clock_column(layout)));
  if (layout->place[RVP_COLUMN_PC] > row->fields.count) return has_clock;
  if (layout->delimiter && row->fields.delimiter == layout->delimiter)
    return has_clock || starts_with_digit(pc);
  if (layout->place[clock_column(layout)]) return has_clock && looks_numeric(pc);
  return looks_numeric(pc) && (rvp_text_length(pc) >= FULL_PC_WIDTH || rvp_take_0x(&pc) ||
                               (starts_with_digit(pc) && row->fields.count == 1));
}

static uint32_t width_bit(const struct row *row, enum rvp_trace_column column) {
  size_t width = rvp_text_length(field_of(row, column));
  return 1U << (width < 32 ? width : 0);
}

static bool follows_on(const struct plain *plain, const struct row *row) {
  return row->clock >= plain->latest_clock && plain->pc_widths & width_bit(row, RVP_COLUMN_PC);
}

/* With no cycle to check, only its width tells a pc from a number that the program printed. */
static bool is_stray_number(const struct plain *plain, const struct row *row) {
  struct rvp_text pc = field_of(row, RVP_COLUMN_PC);
  return !row->layout->place[clock_column(row->layout)] && row->fields.count == 1 &&
         plain->pc_widths && !(plain->pc_widths % (1U << FULL_PC_WIDTH)) &&
         rvp_text_length(pc) < FULL_PC_WIDTH && !rvp_take_0x(&pc);
}

static bool parse(const struct rvp_reading *reading, struct rvp_text text, struct row *row) {
  const struct plain *plain = reading->state;
  row->start = text.at;
  rvp_split_fields(text, plain->header.delimiter, &row->fields);
  return parse_row(row, layout_of(reading, &row->fields)) && !is_stray_number(plain, row);
}

/* Where the testbench prints both, the program's output can stand in front of a row. */
static bool parse_after_output(const struct rvp_reading *reading, struct rvp_text text,
                               struct row *found) {
  const struct plain *plain = reading->state;
  const char *first = text.at;
  if (!plain->latest_field_count || plain->latest_field_count > SHORT_LINE_FIELDS) return false;
  if (rvp_text_length(text) > LONGEST_BARE_ROW) text.at = text.end - LONGEST_BARE_ROW;
  for (text.at++; text.at < text.end; text.at++) {
    struct row row;
    bool starts_number = isdigit((uint8_t)*text.at) && !isdigit((uint8_t)text.at[-1]);
    if (!starts_number || !parse(reading, text, &row) || !follows_on(plain, &row) ||
        row.fields.count != plain->latest_field_count ||
        rvp_text_length(field_of(&row, RVP_COLUMN_PC)) < FULL_PC_WIDTH ||
        (!row.clock && row.record.pc - plain->latest_pc - 1 >= sizeof row.record.insn))
      continue;
    while (row.start > first && row.start[-1] == ' ') row.start--;
    *found = row;
    return true;
  }
  return false;
}

/* Whether the input ends in this column, with fewer characters than it has had so far. */
static bool is_cut_in(const struct rvp_reading *reading, const struct row *row,
                      enum rvp_trace_column column, uint32_t seen) {
  uint32_t width = width_bit(row, column);
  return reading->lacks_line_end && row->layout->place[column] == row->fields.count &&
         !(seen & width) && seen > width;
}

/* "%h" and "%d" both print a register's number as "10", so the word decides where it can. */
static void read_write(struct rvp_reading *reading, const struct row *row,
                       struct rvprof_record *record) {
  struct rvp_text name = field_of(row, RVP_COLUMN_RD), rest = name;
  uint32_t word = record->insn ? record->insn : rvp_word_at(reading, record->pc);
  uint64_t rd = rvp_destination(word, reading->xlen), named = 0, in_hex = 0;
  if (!rvp_parse_number(name, true, &in_hex)) in_hex = 0;
  if (!rvp_take_register(&rest, &named) && !rvp_parse_number(name, false, &named)) named = in_hex;
  record->rd = rd != RVP_ANY_REGISTER ? rd : named < RVP_REGISTERS ? named : 0;
  if (!record->rd) return;
  bool is_known;
  if (!parse_four_state(field_of(row, RVP_COLUMN_WDATA), &record->rd_value, &is_known) ||
      !is_known || (named != record->rd && in_hex != record->rd)) {
    record->flags |= RVPROF_RD_UNKNOWN;
    record->rd_value = 0;
  } else if (rvp_decode(word, (struct rvp_isa){.xlen = reading->xlen}).flow == RVP_FLOW_CALL &&
             rd != RVP_ANY_REGISTER && !reading->lacks_line_end &&
             (uint32_t)(record->rd_value - record->pc) > sizeof word) {
    reading->caveat = "a call's wdata is not its return address; wdata is read as hexadecimal, and "
                      "--columns can leave it and rd out";
  }
}

static void note_step(struct plain *plain, uint64_t step) {
  plain->steps += plain->bare_rows++ && step;
  if (plain->bare_rows == 1) return;
  while (step) {
    uint64_t rest = plain->step_divisor % step;
    plain->step_divisor = step;
    step = rest;
  }
}

static void read_clock(struct rvp_reading *reading, struct plain *plain, const struct row *row,
                       struct rvprof_record *record) {
  if (row->layout->place[RVP_COLUMN_CYCLE]) {
    record->flags |= RVPROF_HAS_CYCLE;
    record->cycle = row->clock;
    if (row->layout == &cycle_first)
      note_step(plain, row->clock > plain->latest_clock ? row->clock - plain->latest_clock : 0);
  } else if (row->layout->place[RVP_COLUMN_TIME]) {
    rvp_date(reading, record, row->clock);
    struct rvp_text time = field_of(row, RVP_COLUMN_TIME);
    if (rvp_text_length(time) < 2 || time.end[-1] != 's' || !reading->given.clock_period) return;
    if (plain->time_unit && plain->time_unit != time.end[-2])
      reading->caveat = "the trace's times change their unit, so its cycles are wrong";
    plain->time_unit = time.end[-2];
  }
}

static void take_row(struct rvp_reading *reading, struct plain *plain, const struct row *row) {
  struct rvprof_record record = row->record;
  uint64_t upper = record.pc >> 32;
  if (reading->xlen == 32 && upper != 0 && upper != UINT32_MAX)
    reading->caveat = "the trace has pcs above 32 bits, but the ELF is RV32; pcs are read as "
                      "hexadecimal";
  read_clock(reading, plain, row, &record);
  /* Half an instruction word is left to the ELF, but half a pc is of no use. */
  if (is_cut_in(reading, row, RVP_COLUMN_INSN, plain->insn_widths) &&
      !rvp_asks_for_trap(record.insn))
    record.insn = 0;
  const uint8_t *place = row->layout->place;
  if (place[RVP_COLUMN_INTR] && is_set(field_of(row, RVP_COLUMN_INTR))) record.flags |= RVPROF_INTR;
  if (place[RVP_COLUMN_TRAP] && is_set(field_of(row, RVP_COLUMN_TRAP)))
    record.flags |= RVPROF_TRAP;
  else if (place[RVP_COLUMN_RD] && place[RVP_COLUMN_WDATA])
    read_write(reading, row, &record);
  if (is_cut_in(reading, row, RVP_COLUMN_PC, plain->pc_widths))
    rvp_note_damage(reading);
  else
    rvp_emit_unmarked(reading, &plain->suspects[record.hart % HART_SLOTS], &record,
                      RVP_NO_SUSPICION);
  plain->pc_widths |= width_bit(row, RVP_COLUMN_PC);
  plain->insn_widths |= width_bit(row, RVP_COLUMN_INSN);
  plain->is_header_proven |= row->layout == &plain->header;
  plain->latest_field_count = row->fields.count;
  plain->latest_clock = row->clock;
  plain->latest_pc = record.pc;
}

/* A word or two of a program's output may well be "pc". */
static bool is_header(const struct plain *plain, struct rvp_text text, struct rvp_layout *header) {
  if (!rvp_parse_header(text, header)) return false;
  return header->place[RVP_COLUMN_CYCLE] ||
         (!plain->latest_field_count &&
          (header->delimiter || 2 * header->named_count >= header->field_count)) ||
         memcmp(header->place, plain->header.place, sizeof header->place) == 0;
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct plain *plain = reading->state;
  const char *line_start = text.at;
  bool has_mark = plain->is_transcript && rvp_take_transcript_mark(&text);
  if (text.at == text.end) return line_start;
  const char *bare_start = text.at;
  struct row row;
  struct rvp_layout header;
  bool is_comment = *text.at == '#', is_row = parse(reading, text, &row);
  is_row &= !is_comment || !rvp_text_is(row.fields.at[0], "#");
  if (!is_comment && !(is_row && (row.is_idle || follows_on(plain, &row))))
    is_row |= parse_after_output(reading, text, &row);
  if (is_row) {
    plain->is_transcript &= has_mark;
    if (!row.is_idle) take_row(reading, plain, &row);
  } else if (is_header(plain, text, &header)) {
    plain->header = header;
    plain->is_header_proven = false;
  } else if (!is_comment && is_damaged_row(&row)) {
    rvp_note_damage(reading);
    reading->next_flags |= RVPROF_AFTER_GAP;
  } else if (row.fields.count && !is_comment) {
    return NULL;
  }
  return row.start == bare_start ? line_start : row.start;
}

/* Some instructions of any program cost an odd number of cycles, unless all cost the same. */
static void finish(struct rvp_reading *reading) {
  enum { LEAST_PERIOD = 5, FEW_STEPS = 4, MANY_STEPS = 1000 };
  struct plain *plain = reading->state;
  for (size_t i = 0; i < HART_SLOTS; i++) rvp_release_suspect(reading, &plain->suspects[i]);
  uint64_t divisor = plain->step_divisor;
  if (plain->bare_rows > 1 && !plain->steps)
    reading->hint = "the first column was read as cycles; if it is the hart, give "
                    "--columns=hart,pc,insn";
  if (divisor < 2 || plain->steps < (divisor < LEAST_PERIOD ? MANY_STEPS : FEW_STEPS)) return;
  (void)snprintf(plain->caveat, sizeof plain->caveat,
                 "the first column was read as cycles, but moves only in multiples of %" PRIu64
                 ", as a time does; give --clock-period=%" PRIu64
                 " if it is one, or --columns=cycle,pc,insn if not",
                 divisor, divisor);
  reading->caveat = plain->caveat;
}

/* Few numbers but addresses are printed so. */
static bool is_spelt_as_address(struct rvp_text field) {
  size_t width = rvp_text_length(field);
  return rvp_take_0x(&field) ||
         ((width == FULL_PC_WIDTH || width == 2 * FULL_PC_WIDTH) && field.end[-1] != ':');
}

/* Renode's disassembly goes on after the word, and ends with "[symbol]". */
static bool parse_bare_pc_row(struct row *row) {
  const struct rvp_fields *fields = &row->fields;
  if (!fields->count || !is_spelt_as_address(fields->at[0])) return false;
  if (fields->count > 2 &&
      (fields->at[0].end[-1] != ':' || fields->at[fields->count - 1].end[-1] != ']'))
    return false;
  return parse_row(row, &pc_first);
}

static bool parse_bare_row(struct rvp_text text, struct row *row) {
  rvp_take_transcript_mark(&text);
  rvp_split_fields(text, '\0', &row->fields);
  return (row->fields.count <= MOST_BARE_FIELDS && parse_row(row, &cycle_first)) ||
         parse_bare_pc_row(row);
}

/* The layouts that need no header differ in where the pc stands. Any other must be named. */
static void choose_bare_layout(struct rvp_reading *reading, struct rvp_text lines,
                               unsigned usual_rows) {
  struct plain *plain = reading->state;
  struct rvp_column_guess guess = rvp_guess_columns(lines, reading->given.image);
  const uint8_t *place = guess.layout.place;
  unsigned pc = place[RVP_COLUMN_PC];
  if (!pc || (pc == 2 && !place[RVP_COLUMN_HART]) ||
      (pc == 1 && guess.first_counts && 2 * usual_rows > guess.rows))
    return;
  if (pc == 1 && !place[RVP_COLUMN_CYCLE] && !guess.has_further_number)
    plain->bare = place[RVP_COLUMN_INSN] == 2 ? &pc_first : &pc_alone;
  else
    rvp_refuse(reading,
               "this plain trace has no header, and its rows do not look like CYCLE PC [INSN] or "
               "PC [INSN]; name the columns, such as --columns=%s",
               rvp_spell_columns(&guess.layout).text);
}

static bool survey(struct rvp_reading *reading, struct rvp_text lines) {
  struct plain *plain = reading->state;
  const struct rvp_layout earlier_header = plain->header, *spelt = NULL;
  unsigned rows[2] = {0}, usual_rows = 0, named_rows = 0; /* Without "# ", and with it. */
  for (struct rvp_text rest = lines; rest.at < rest.end;) {
    struct rvp_text text = rvp_text_trimmed(rvp_take_line(&rest));
    bool has_mark = rvp_take_transcript_mark(&text);
    struct row row;
    struct rvp_layout header;
    if (parse(reading, text, &row)) {
      rows[has_mark]++;
      bool is_usual = row.layout == &cycle_first || row.layout == &time_first;
      usual_rows += is_usual;
      named_rows += !is_usual;
    } else if (is_header(plain, text, &header)) {
      plain->header = header;
    } else {
      if (!parse_bare_row(text, &row)) continue;
      rows[has_mark]++;
      spelt = row.fields.count == 1 ? &pc_alone : &pc_first;
    }
  }
  bool has_header = plain->header.field_count;
  plain->header = earlier_header;
  plain->is_transcript = rows[true] > rows[false];
  if (!rows[false] && !rows[true]) return false;
  if (named_rows || reading->given.columns || (has_header && !usual_rows)) return true;
  if (!usual_rows) plain->bare = spelt;
  choose_bare_layout(reading, lines, usual_rows);
  return true;
}

/* A sentence can hold the words "cycle" and "pc", but seldom as whole fields of a short line. */
static enum rvp_likeness recognise(const struct rvp_trace_format *format, struct rvp_text text) {
  (void)format;
  struct rvp_layout header;
  struct row row;
  if (!rvp_parse_header(text, &header))
    return parse_bare_row(text, &row) ? RVP_POSSIBLE : RVP_UNLIKE;
  bool has_cycle = header.place[RVP_COLUMN_CYCLE];
  if (2 * header.named_count > header.field_count ||
      (has_cycle && (header.delimiter || header.field_count <= SHORT_LINE_FIELDS)))
    return RVP_CERTAIN;
  return has_cycle ? RVP_POSSIBLE : RVP_FAINT;
}

/* A program may print a table of small numbers, but hardly one address after another, or a header
 * and then a row with an address where it says. */
static bool recognise_pair(const struct rvp_trace_format *format, struct rvp_text previous,
                           struct rvp_text text) {
  (void)format;
  struct row first, second;
  struct rvp_layout header;
  if (rvp_parse_header(previous, &header)) {
    rvp_take_transcript_mark(&text);
    rvp_split_fields(text, header.delimiter, &second.fields);
    return parse_row(&second, &header) && is_spelt_as_address(field_of(&second, RVP_COLUMN_PC));
  }
  return parse_bare_row(previous, &first) && parse_bare_row(text, &second) &&
         first.layout == second.layout && second.clock >= first.clock &&
         first.record.pc > UINT16_MAX &&
         (second.record.pc == first.record.pc + 2 || second.record.pc == first.record.pc + 4);
}

const struct rvp_trace_format rvp_plain_format = {
    .name = "plain",
    .description = "[CYCLE] PC [INSN], or the columns that a header or --columns names",
    .state_size = sizeof(struct plain),
    .recognise = recognise,
    .recognise_pair = recognise_pair,
    .survey = survey,
    .read = read_line,
    .finish = finish,
};
