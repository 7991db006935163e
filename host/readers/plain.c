/* "CYCLE PC [INSN]" lines, for any core. The cycle is decimal and the others hexadecimal; each may
 * have "0x" and quotes. A header may give the columns another order, and add a hart and others. */
#include <strings.h>

#include "readers/unmarked_trap.h"
#include "support/array.h"

enum column { CYCLE, PC, INSN, HART, COLUMN_COUNT };
enum { MOST_FIELDS = 32, ABSENT = MOST_FIELDS };

struct layout {
  unsigned position[COLUMN_COUNT];
  unsigned field_count; /* 0 before any header. */
  char delimiter;       /* If a row has it, only it divides the row. Else '\0'. */
};

static const struct layout default_layout = {.position = {0, 1, 2, ABSENT}, .field_count = 3};

struct plain {
  struct rvp_suspect suspect;
  struct layout header;
};

struct fields {
  struct rvp_text at[MOST_FIELDS];
  unsigned count; /* Without empty ones at the end. */
  char delimiter; /* The layout's, if the line has it. */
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

static const char *read_line(struct rvp_reading *reading, struct rvp_text text) {
  struct plain *plain = reading->state;
  struct fields fields;
  split(text, plain->header.delimiter, &fields);
  const struct layout *layout = layout_of(plain, &fields);
  struct rvprof_record record;
  struct layout header;
  if (parse_row(&fields, layout, &record)) {
    uint64_t upper = record.pc >> 32;
    if (reading->xlen == 32 && upper != 0 && upper != UINT32_MAX)
      reading->caveat = "the trace has pcs above 32 bits, but the ELF is RV32; pcs are read as "
                        "hexadecimal";
    rvp_emit_unmarked(reading, &plain->suspect, record, RVP_NO_SUSPICION);
  } else if (parse_header(text, &header)) {
    plain->header = header;
  } else if (is_damaged_row(&fields, layout)) {
    rvp_note_damage(reading);
    reading->next_flags |= RVPROF_AFTER_GAP;
  } else if (fields.count && !rvp_take(&(struct rvp_text){text.at, text.end}, "#")) {
    return NULL;
  }
  return text.at;
}

static void finish(struct rvp_reading *reading) {
  struct plain *plain = reading->state;
  rvp_release_suspect(reading, &plain->suspect);
}

/* A sentence can hold the words "cycle" and "pc", but seldom as whole fields of a short line. */
static enum rvp_likeness recognise(struct rvp_text text) {
  struct layout header;
  if (parse_header(text, &header))
    return header.delimiter || header.field_count <= COLUMN_COUNT ? RVP_CERTAIN : RVP_POSSIBLE;
  struct fields fields;
  struct rvprof_record record;
  split(text, '\0', &fields);
  bool is_row =
      fields.count <= default_layout.field_count && parse_row(&fields, &default_layout, &record);
  return is_row ? RVP_POSSIBLE : RVP_UNLIKE;
}

const struct rvp_trace_format rvp_plain_format = {
    .name = "plain",
    .description = "CYCLE PC [INSN], with spaces, tabs or commas",
    .state_size = sizeof(struct plain),
    .recognise = recognise,
    .read = read_line,
    .finish = finish,
};
