#include "readers/columns.h"

#include <ctype.h>

enum { MOST_NAMES = 9 };

/* A column's first name is the one that messages use. */
static const char *const names[RVP_COLUMN_COUNT][MOST_NAMES] = {
    [RVP_COLUMN_CYCLE] = {"cycle", "cycles", "mcycle"},
    [RVP_COLUMN_TIME] = {"time", "timestamp", "tick", "ticks"},
    [RVP_COLUMN_PC] = {"pc", "pc_rdata", "program_counter"},
    [RVP_COLUMN_INSN] = {"insn", "inst", "instr", "instruction", "opcode", "instruction_word"},
    [RVP_COLUMN_HART] = {"hart", "hartid", "hart_id", "mhartid", "core", "core_id", "cpu"},
    [RVP_COLUMN_RD] = {"rd", "rd_addr"},
    [RVP_COLUMN_WDATA] = {"wdata", "rd_wdata", "rd_data", "rd_value", "rd_val", "value"},
    [RVP_COLUMN_TRAP] = {"trap", "exception"},
    [RVP_COLUMN_INTR] = {"intr"},
    [RVP_COLUMN_VALID] = {"valid"},
};

static bool is_padding(char letter) {
  return letter == ' ' || letter == '\t' || letter == '"' || letter == '\'';
}

static struct rvp_text unquoted(struct rvp_text field) {
  while (field.at < field.end && is_padding(*field.at)) field.at++;
  while (field.at < field.end && is_padding(field.end[-1])) field.end--;
  return field;
}

static bool is_mark(char letter) { return letter == ',' || letter == ';' || letter == '|'; }

static bool divides(char letter, char delimiter) {
  if (delimiter) return letter == delimiter;
  return letter == ' ' || letter == '\t' || is_mark(letter);
}

/* Blanks only pad, but each comma, semicolon or bar ends a field. */
void rvp_split_fields(struct rvp_text text, char delimiter, struct rvp_fields *fields) {
  if (delimiter && !memchr(text.at, delimiter, rvp_text_length(text))) delimiter = '\0';
  fields->count = 0;
  fields->delimiter = delimiter;
  rvp_take_blanks(&text);
  for (unsigned i = 0; i < RVP_MOST_FIELDS && text.at < text.end; i++) {
    const char *start = text.at;
    for (bool quoted = false; text.at < text.end && (quoted || !divides(*text.at, delimiter));)
      quoted ^= *text.at++ == '"';
    struct rvp_text unit = text;
    if (text.at > start && isdigit((uint8_t)text.at[-1]) && rvp_take(&unit, " ") &&
        rvp_take_time_unit(&unit))
      text = unit;
    fields->at[i] = unquoted((struct rvp_text){start, text.at});
    if (rvp_text_length(fields->at[i])) fields->count = i + 1;
    rvp_take_blanks(&text);
    if (text.at < text.end && is_mark(*text.at)) text.at++;
    rvp_take_blanks(&text);
  }
}

bool rvp_parse_number(struct rvp_text field, bool is_hex, uint64_t *value) {
  bool is_padded = field.at < field.end && *field.at == '0';
  is_hex |= rvp_take_0x(&field);
  size_t digits = is_hex ? rvp_take_hex(&field, value) : rvp_take_decimal(&field, value);
  bool fits = digits <= (is_hex ? 16 : 19) || (!is_hex && is_padded);
  if (!is_hex) rvp_take(&field, ".0"); /* As data frames write a whole number. */
  return digits && fits && field.at == field.end;
}

bool rvp_parse_pc(struct rvp_text field, uint64_t *pc) {
  if (field.at < field.end && field.end[-1] == ':') field.end--;
  return rvp_parse_number(field, true, pc) && *pc % 2 == 0;
}

/* "RVFI_PC_RDATA", "Hart ID" and "time (ns)" are names too. */
static enum rvp_trace_column column_named(struct rvp_text field) {
  char name[32];
  size_t length = 0;
  for (; field.at < field.end && *field.at != '(' && *field.at != '['; field.at++) {
    if (length == sizeof name) return RVP_COLUMN_COUNT;
    name[length++] =
        (char)(*field.at == ' ' || *field.at == '-' ? '_' : tolower((uint8_t)*field.at));
  }
  while (length && name[length - 1] == '_') length--;
  struct rvp_text plain = {name, name + length};
  rvp_take(&plain, "rvfi_");
  struct rvp_text unit = plain;
  if (rvp_take(&unit, "time_") && rvp_take_time_unit(&unit)) return RVP_COLUMN_TIME;
  for (enum rvp_trace_column column = 0; column < RVP_COLUMN_COUNT; column++)
    for (const char *const *known = names[column]; *known; known++)
      if (rvp_text_is(plain, *known)) return column;
  return RVP_COLUMN_COUNT;
}

/* Where blanks divide a header, they may also stand inside a name: "hart id", or "time (ns)". */
static bool continues_name(struct rvp_text name, struct rvp_text word) {
  if (name.at == name.end || word.at == word.end) return false;
  if (*word.at == '(' || *word.at == '[') return true;
  return !rvp_text_find(name, "(") && !rvp_text_find(name, "[") && isalpha((uint8_t)*word.at) &&
         column_named(word) == RVP_COLUMN_COUNT &&
         column_named((struct rvp_text){name.at, word.end}) != RVP_COLUMN_COUNT;
}

static void join_names(struct rvp_fields *fields) {
  unsigned count = 0;
  for (unsigned i = 0; i < fields->count; i++) {
    if (count && continues_name(fields->at[count - 1], fields->at[i]))
      fields->at[count - 1].end = fields->at[i].end;
    else
      fields->at[count++] = fields->at[i];
  }
  fields->count = count;
}

bool rvp_parse_header(struct rvp_text text, struct rvp_layout *layout) {
  rvp_take_blanks(&text);
  rvp_take_transcript_mark(&text);
  if (!rvp_take(&text, "#")) rvp_take(&text, "//");
  rvp_take_blanks(&text);
  *layout = (struct rvp_layout){0};
  for (const char *delimiter = ",;|\t"; *delimiter && !layout->delimiter; delimiter++)
    if (memchr(text.at, *delimiter, rvp_text_length(text))) layout->delimiter = *delimiter;
  struct rvp_fields fields;
  rvp_split_fields(text, layout->delimiter, &fields);
  for (unsigned i = 0; i < fields.count; i++)
    if (rvp_text_length(fields.at[i]) && isdigit((uint8_t)*fields.at[i].at)) return false;
  if (!layout->delimiter) join_names(&fields);
  layout->field_count = fields.count;
  for (unsigned i = 0; i < fields.count; i++) {
    enum rvp_trace_column column = column_named(fields.at[i]);
    if (column == RVP_COLUMN_COUNT || layout->place[column]) continue;
    layout->place[column] = (uint8_t)(i + 1);
    layout->named_count++;
  }
  return layout->place[RVP_COLUMN_PC];
}

bool rvp_parse_columns(const char *list, struct rvp_layout *layout, struct rvp_error *error) {
  struct rvp_fields fields;
  rvp_split_fields((struct rvp_text){list, list + strlen(list)}, '\0', &fields);
  *layout = (struct rvp_layout){.field_count = fields.count};
  for (unsigned i = 0; i < fields.count; i++) {
    struct rvp_text name = fields.at[i];
    if (name.at == name.end || rvp_text_is(name, "-") || rvp_text_is(name, "_")) continue;
    enum rvp_trace_column column = column_named(name);
    if (column == RVP_COLUMN_COUNT)
      return rvp_fail(error,
                      "--columns=%s: no column is called %.*s; there are cycle, time, pc, insn, "
                      "hart, rd, wdata, trap, intr and valid, and - skips one",
                      list, (int)rvp_text_length(name), name.at);
    if (layout->place[column])
      return rvp_fail(error, "--columns=%s: %s is named twice", list, names[column][0]);
    layout->place[column] = (uint8_t)(i + 1);
    layout->named_count++;
  }
  if (!layout->place[RVP_COLUMN_PC])
    return rvp_fail(error, "--columns=%s: one of the first %d must be pc", list, RVP_MOST_FIELDS);
  if (!layout->place[RVP_COLUMN_RD] != !layout->place[RVP_COLUMN_WDATA])
    return rvp_fail(error, "--columns=%s: a register write needs both rd and wdata", list);
  return true;
}

struct rvp_column_list rvp_spell_columns(const struct rvp_layout *layout) {
  struct rvp_column_list list = {""};
  char *end = list.text, *end_of_names = end;
  for (unsigned place = 1; place <= RVP_MOST_FIELDS; place++) {
    const uint8_t *found = memchr(layout->place, (int)place, sizeof layout->place);
    end = stpcpy(stpcpy(end, place > 1 ? "," : ""), found ? names[found - layout->place][0] : "-");
    if (found) end_of_names = end;
  }
  *end_of_names = '\0';
  return list;
}
