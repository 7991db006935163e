/* "CYCLE PC [INSN]" lines, for any core. The cycle is decimal and the others hexadecimal; each may
 * have "0x" and quotes. A header may give the columns another order, and add a hart and others. */
#include <ctype.h>
#include <strings.h>

#include "readers/unmarked_trap.h"
#include "support/array.h"

enum column { CYCLE, PC, INSN, HART, COLUMN_COUNT };
enum { MOST_FIELDS = 32, ABSENT = MOST_FIELDS, FULL_PC_WIDTH = 8, LONGEST_BARE_ROW = 80 };

struct layout {
  unsigned position[COLUMN_COUNT];
  unsigned field_count; /* 0 before any header. */
  char delimiter;       /* If a row has it, only it divides the row. Else '\0'. */
};

static const struct layout default_layout = {.position = {0, 1, 2, ABSENT}, .field_count = 3};

struct plain {
  struct rvp_suspect suspect;
  struct layout header;

  /* How rows have looked. Nothing else tells one from a cut row, or from output in front of it. */
  uint32_t widths[COLUMN_COUNT]; /* A bit for each number of characters. */
  unsigned latest_field_count;
  uint64_t latest_cycle;
  enum column short_column;
  struct rvprof_record short_row;
};

struct fields {
  struct rvp_text at[MOST_FIELDS];
  unsigned count; /* Without empty ones at the end. */
  char delimiter; /* The layout's, if the line has it. */
};

struct row {
  const char *start;
  struct fields fields;
  const struct layout *layout;
  struct rvprof_record record;
};

static bool is_one_of(char letter, const char *letters) {
  return letter && strchr(letters, letter);
}

static struct rvp_text unquoted(struct rvp_text field) {
  while (field.at < field.end && is_one_of(*field.at, " \t\"'")) field.at++;
  while (field.at < field.end && is_one_of(field.end[-1], " \t\"'")) field.end--;
  return field;
}

static bool divides(char letter, char delimiter) {
  if (delimiter) return letter == delimiter;
  return letter == ' ' || letter == '\t' || letter == ',' || letter == ';';
}

/* Blanks only pad, but each comma or semicolon ends a field. */
static void split(struct rvp_text text, char delimiter, struct fields *fields) {
  if (delimiter && !memchr(text.at, delimiter, rvp_text_length(text))) delimiter = '\0';
  fields->count = 0;
  fields->delimiter = delimiter;
  rvp_take_blanks(&text);
  for (unsigned i = 0; i < MOST_FIELDS && text.at < text.end; i++) {
    const char *start = text.at;
    for (bool quoted = false; text.at < text.end && (quoted || !divides(*text.at, delimiter));)
      quoted ^= *text.at++ == '"';
    fields->at[i] = unquoted((struct rvp_text){start, text.at});
    if (rvp_text_length(fields->at[i])) fields->count = i + 1;
    rvp_take_blanks(&text);
    if (rvp_take(&text, ",") || rvp_take(&text, ";")) rvp_take_blanks(&text);
  }
}

static enum column column_named(struct rvp_text field) {
  static const struct {
    const char *name;
    enum column column;
  } names[] = {{"cycle", CYCLE}, {"cycles", CYCLE}, {"mcycle", CYCLE}, {"pc", PC},
               {"insn", INSN},   {"inst", INSN},    {"instr", INSN},   {"instruction", INSN},
               {"opcode", INSN}, {"hart", HART},    {"hart_id", HART}, {"hartid", HART}};
  size_t length = rvp_text_length(field);
  for (size_t i = 0; i < RVP_LENGTH(names); i++)
    if (strlen(names[i].name) == length && strncasecmp(names[i].name, field.at, length) == 0)
      return names[i].column;
  return COLUMN_COUNT;
}

static bool starts_with_digit(struct rvp_text field) {
  return field.at < field.end && *field.at >= '0' && *field.at <= '9';
}

/* A header names at least the cycle and the pc, and may be a comment. */
static bool parse_header(struct rvp_text text, struct layout *layout) {
  rvp_take_blanks(&text);
  if (!rvp_take(&text, "#")) rvp_take(&text, "//");
  rvp_take_blanks(&text);
  *layout = (struct layout){.position = {ABSENT, ABSENT, ABSENT, ABSENT}};
  for (const char *delimiter = ",;\t"; *delimiter && !layout->delimiter; delimiter++)
    if (memchr(text.at, *delimiter, rvp_text_length(text))) layout->delimiter = *delimiter;
  struct fields fields;
  split(text, layout->delimiter, &fields);
  layout->field_count = fields.count;
  for (unsigned i = fields.count; i-- > 0;) {
    if (starts_with_digit(fields.at[i])) return false;
    enum column column = column_named(fields.at[i]);
    if (column != COLUMN_COUNT) layout->position[column] = i;
  }
  return layout->position[CYCLE] != ABSENT && layout->position[PC] != ABSENT;
}

static bool parse_number(const struct fields *fields, unsigned position, bool is_hex,
                         uint64_t *value) {
  if (position >= fields->count) return false;
  struct rvp_text field = fields->at[position];
  is_hex |= rvp_take(&field, "0x") || rvp_take(&field, "0X");
  size_t digits = is_hex ? rvp_take_hex(&field, value) : rvp_take_decimal(&field, value);
  bool fits = digits <= (is_hex ? 16 : 19) || (!is_hex && *fields->at[position].at == '0');
  if (!is_hex) rvp_take(&field, ".0"); /* As data frames write a whole number. */
  return digits && fits && field.at == field.end;
}

static bool parse_row(const struct fields *fields, const struct layout *layout,
                      struct rvprof_record *record) {
  const unsigned *position = layout->position;
  uint64_t insn = 0, hart = 0;
  bool has_insn = position[INSN] < fields->count && rvp_text_length(fields->at[position[INSN]]);
  *record = (struct rvprof_record){.flags = RVPROF_HAS_CYCLE};
  if (!parse_number(fields, position[CYCLE], false, &record->cycle) ||
      !parse_number(fields, position[PC], true, &record->pc) ||
      (has_insn && !parse_number(fields, position[INSN], true, &insn)) ||
      (position[HART] != ABSENT && !parse_number(fields, position[HART], false, &hart)))
    return false;
  /* A fetch port shows a compressed instruction with the next one above it. */
  record->insn = (insn & 3) == 3 ? (uint32_t)insn : (uint16_t)insn;
  record->hart = (uint32_t)hart;
  return record->pc % 2 == 0 && insn <= UINT32_MAX && hart <= UINT32_MAX;
}

/* A title can look like a header, so one that names far more columns than the rows have is not. */
static const struct layout *layout_of(const struct plain *plain, const struct fields *fields) {
  const struct layout *header = &plain->header;
  if (!header->field_count) return &default_layout;
  unsigned needed = header->field_count - (header->position[INSN] == header->field_count - 1);
  return header->delimiter || fields->count >= needed ? header : &default_layout;
}

static bool looks_numeric(struct rvp_text field) {
  for (; field.at < field.end; field.at++)
    if (!rvp_hex_digits[(uint8_t)*field.at] && !is_one_of(*field.at, "xXzZ.,+")) return false;
  return true;
}

/* Tells a row that is cut short, has unknown bits or was mangled by a spreadsheet from a program's
 * output. In a table with a header, one good number is enough. */
static bool is_damaged_row(const struct fields *fields, const struct layout *layout) {
  unsigned cycle = layout->position[CYCLE], pc = layout->position[PC];
  bool has_cycle = cycle < fields->count && starts_with_digit(fields->at[cycle]);
  if (pc >= fields->count) return has_cycle;
  if (layout->delimiter && fields->delimiter == layout->delimiter)
    return has_cycle || starts_with_digit(fields->at[pc]);
  return has_cycle && looks_numeric(fields->at[pc]);
}

static uint32_t width_bit(const struct fields *fields, unsigned position) {
  size_t width = position < fields->count ? rvp_text_length(fields->at[position]) : 0;
  return 1U << (width < 32 ? width : 0);
}

static bool follows_on(const struct plain *plain, const struct row *row) {
  return row->record.cycle >= plain->latest_cycle &&
         plain->widths[PC] & width_bit(&row->fields, row->layout->position[PC]);
}

static bool parse(const struct plain *plain, struct rvp_text text, struct row *row) {
  row->start = text.at;
  split(text, plain->header.delimiter, &row->fields);
  row->layout = layout_of(plain, &row->fields);
  return parse_row(&row->fields, row->layout, &row->record);
}

/* Where the testbench prints both, the program's output can stand in front of a row. */
static bool parse_after_output(const struct plain *plain, struct rvp_text text, struct row *found) {
  const char *first = text.at;
  if (!plain->latest_field_count || plain->latest_field_count > COLUMN_COUNT) return false;
  if (rvp_text_length(text) > LONGEST_BARE_ROW) text.at = text.end - LONGEST_BARE_ROW;
  for (text.at++; text.at < text.end; text.at++) {
    struct row row;
    bool starts_number = isdigit((uint8_t)*text.at) && !isdigit((uint8_t)text.at[-1]);
    if (!starts_number || !parse(plain, text, &row) || !follows_on(plain, &row) ||
        row.fields.count != plain->latest_field_count ||
        rvp_text_length(row.fields.at[row.layout->position[PC]]) < FULL_PC_WIDTH)
      continue;
    while (row.start > first && row.start[-1] == ' ') row.start--;
    *found = row;
    return true;
  }
  return false;
}

/* Whether the input ends in this column, with fewer characters than it has had so far. */
static bool is_cut_in(const struct rvp_reading *reading, const struct row *row,
                      enum column column) {
  const struct plain *plain = reading->state;
  unsigned position = row->layout->position[column];
  uint32_t width = width_bit(&row->fields, position), seen = plain->widths[column];
  return reading->lacks_line_end && position == row->fields.count - 1 && !(seen & width) &&
         seen > width;
}

static void take_row(struct rvp_reading *reading, struct plain *plain, const struct row *row) {
  uint64_t upper = row->record.pc >> 32;
  if (reading->xlen == 32 && upper != 0 && upper != UINT32_MAX)
    reading->caveat = "the trace has pcs above 32 bits, but the ELF is RV32; pcs are read as "
                      "hexadecimal";
  /* Half an instruction word is left to the ELF, but half a pc is of no use. */
  struct rvprof_record record = row->record;
  if (is_cut_in(reading, row, INSN) && !rvp_asks_for_trap(record.insn)) record.insn = 0;
  if (is_cut_in(reading, row, PC))
    rvp_note_damage(reading);
  else
    rvp_emit_unmarked(reading, &plain->suspect, record, RVP_NO_SUSPICION);
  for (enum column column = PC; column <= INSN; column++)
    plain->widths[column] |= width_bit(&row->fields, row->layout->position[column]);
  plain->latest_field_count = row->fields.count;
  plain->latest_cycle = record.cycle;
}

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct plain *plain = reading->state;
  struct row row;
  struct layout header;
  bool is_comment = *text.at == '#', is_row = parse(plain, text, &row);
  if (!is_comment && !(is_row && follows_on(plain, &row)))
    is_row |= parse_after_output(plain, text, &row);
  if (is_row) {
    take_row(reading, plain, &row);
  } else if (parse_header(text, &header)) {
    plain->header = header;
  } else if (is_damaged_row(&row.fields, row.layout)) {
    rvp_note_damage(reading);
    reading->next_flags |= RVPROF_AFTER_GAP;
  } else if (row.fields.count && !is_comment) {
    return NULL;
  }
  return row.start;
}

static void finish(struct rvp_reading *reading) {
  struct plain *plain = reading->state;
  rvp_release_suspect(reading, &plain->suspect);
}

static bool parse_bare_row(struct rvp_text text, struct rvprof_record *record) {
  struct fields fields;
  split(text, '\0', &fields);
  return fields.count <= default_layout.field_count && parse_row(&fields, &default_layout, record);
}

/* A sentence can hold the words "cycle" and "pc", but seldom as whole fields of a short line. */
static enum rvp_likeness recognise(struct rvp_text text) {
  struct layout header;
  if (parse_header(text, &header))
    return header.delimiter || header.field_count <= COLUMN_COUNT ? RVP_CERTAIN : RVP_POSSIBLE;
  struct rvprof_record record;
  return parse_bare_row(text, &record) ? RVP_POSSIBLE : RVP_UNLIKE;
}

/* A program may print a table of small numbers, but hardly one address after another. */
static bool recognise_pair(struct rvp_text previous, struct rvp_text text) {
  struct rvprof_record first, second;
  return parse_bare_row(previous, &first) && parse_bare_row(text, &second) &&
         second.cycle >= first.cycle && first.pc > UINT16_MAX &&
         (second.pc == first.pc + 2 || second.pc == first.pc + 4);
}

const struct rvp_trace_format rvp_plain_format = {
    .name = "plain",
    .description = "CYCLE PC [INSN], with spaces, tabs or commas",
    .state_size = sizeof(struct plain),
    .recognise = recognise,
    .recognise_pair = recognise_pair,
    .read = read_line,
    .finish = finish,
};
