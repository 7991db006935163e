#include "readers/spike_line.h"

enum { SP = 2, REGISTER_COUNT = 32, HART_FIELD = 4, PADDED_HEADER = sizeof "core   0: " - 1 };

static bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

static bool is_word_width(size_t digits) { return digits == 8 || digits == 16; }

static size_t take_number(struct rvp_text *text, uint64_t *value) {
  return rvp_take(text, "0x") ? rvp_take_hex(text, value) : 0;
}

static bool take_name(struct rvp_text *text) {
  const char *start = text->at;
  while (text->at < text->end && ((*text->at >= 'a' && *text->at <= 'z') || is_digit(*text->at) ||
                                  *text->at == '_' || *text->at == '-'))
    text->at++;
  return text->at > start;
}

static bool take_header(struct rvp_text *text, uint32_t *hart) {
  struct rvp_text rest = *text;
  uint64_t id;
  if (!rvp_take(&rest, "core")) return false;
  size_t blanks = rvp_take_blanks(&rest), digits = rvp_take_decimal(&rest, &id);
  /* A padded number that overflows its field has the program's digits in it. */
  if (blanks > 1 && blanks + digits > HART_FIELD) return false;
  if (!digits || digits > 10 || !rvp_take(&rest, ": ")) return false;
  *hart = (uint32_t)id;
  *text = rest;
  return true;
}

static bool take_pc(struct rvp_text *text, struct rvp_spike_line *line) {
  size_t digits = take_number(text, &line->record.pc);
  line->pc_digits = (uint8_t)digits;
  return is_word_width(digits);
}

static bool take_instruction(struct rvp_text *text, struct rvp_spike_line *line) {
  uint64_t word;
  if (!take_pc(text, line) || !rvp_take(text, " (")) return false;
  size_t digits = take_number(text, &word);
  if (!digits || digits % 4 || digits > 16 || !rvp_take(text, ")")) return false;
  line->record.insn = (uint32_t)word;
  line->has_pc = true;
  return true;
}

/* Spike knows every bit, but an RTL tracer that imitates v1.0.0's line may not. */
static size_t take_data(struct rvp_text *text, const struct rvp_spike_line *line, uint64_t *value,
                        bool *is_known) {
  *is_known = true;
  if (line->names_hart) return take_number(text, value);
  return rvp_take(text, "0x") ? rvp_take_four_state(text, value, is_known) : 0;
}

static bool take_word(struct rvp_text *text, struct rvp_spike_line *line, uint64_t *value,
                      bool *is_known) {
  size_t digits = take_data(text, line, value, is_known);
  line->mixes_widths |= digits != line->pc_digits;
  return is_word_width(digits);
}

static bool take_integer_write(struct rvp_text *text, struct rvp_spike_line *line) {
  uint64_t rd, value;
  rvp_take_blanks(text);
  size_t digits = rvp_take_decimal(text, &rd);
  if (!digits || digits > 2 || rd >= REGISTER_COUNT || !rvp_take_blanks(text)) return false;
  const char *number = text->at;
  bool is_known, whole = take_word(text, line, &value, &is_known);
  if (rd == SP || (rd && !line->record.rd)) {
    line->record.rd = rd;
    line->record.rd_value = whole ? value : 0;
    line->record.flags = whole && is_known ? 0 : RVPROF_RD_UNKNOWN;
    if (whole) line->number = (struct rvp_text){number + 2, text->at};
  }
  return whole;
}

static bool take_access(struct rvp_text *text, struct rvp_spike_line *line) {
  uint64_t unused;
  bool is_known;
  if (!take_word(text, line, &unused, &is_known)) return false;
  struct rvp_text rest = *text;
  if (!rvp_take(&rest, " 0x")) return true;
  text->at++;
  return take_data(text, line, &unused, &is_known);
}

/* " e8 mf2 l16" */
static bool take_vector_shape(struct rvp_text *text) {
  struct rvp_text rest = *text;
  uint64_t unused;
  if (!(rvp_take(&rest, "e") && rvp_take_decimal(&rest, &unused) &&
        (rvp_take(&rest, " mf") || rvp_take(&rest, " m")) && rvp_take_decimal(&rest, &unused) &&
        rvp_take(&rest, " l") && rvp_take_decimal(&rest, &unused)))
    return false;
  *text = rest;
  return true;
}

/* "f 3 0x..", "v8  0x.." or "c773_mtvec 0x.." */
static bool take_other_write(struct rvp_text *text, const struct rvp_spike_line *line) {
  uint64_t unused;
  bool is_known;
  if (!rvp_take(text, "f") && !rvp_take(text, "v") && !rvp_take(text, "c")) return false;
  rvp_take_blanks(text);
  if (!rvp_take_decimal(text, &unused)) return false;
  if (rvp_take(text, "_")) take_name(text);
  return rvp_take_blanks(text) && take_data(text, line, &unused, &is_known);
}

static bool take_commit(struct rvp_text *text, struct rvp_spike_line *line) {
  if (!take_instruction(text, line)) return false;
  while (rvp_take_blanks(text)) {
    bool taken = rvp_take(text, "x")      ? take_integer_write(text, line)
                 : rvp_take(text, "mem ") ? take_access(text, line)
                                          : take_vector_shape(text) || take_other_write(text, line);
    if (!taken) return false;
  }
  /* Damage that touches the value may have begun inside it. */
  if (text->at < text->end && text->at == line->number.end) line->record.flags = RVPROF_RD_UNKNOWN;
  return text->at == text->end;
}

static bool take_exception(struct rvp_text *text, struct rvp_spike_line *line) {
  line->kind = rvp_take(text, "interrupt #") ? RVP_SPIKE_INTERRUPT : RVP_SPIKE_EXCEPTION;
  line->has_pc = take_name(text) && rvp_take(text, ", epc ") && take_pc(text, line);
  return line->has_pc && text->at == text->end;
}

static bool take_repeat(struct rvp_text *text, struct rvp_spike_line *line) {
  uint64_t unused;
  line->number.at = text->at;
  size_t digits = rvp_take_hex(text, &unused);
  line->number.end = text->at;
  return digits && digits <= 16 && rvp_take(text, " times") && text->at == text->end;
}

static bool take_privilege(struct rvp_text *text) {
  if (!rvp_text_length(*text) || *text->at < '0' || *text->at > '3') return false;
  if (rvp_text_length(*text) > 1 && text->at[1] != ' ') return false;
  text->at++;
  rvp_take(text, " ");
  return true;
}

struct rvp_spike_line rvp_spike_parse(struct rvp_text text) {
  struct rvp_spike_line line = {.start = text.at};
  line.names_hart = take_header(&text, &line.record.hart);
  if (take_privilege(&text)) {
    line.kind = RVP_SPIKE_COMMIT;
    line.whole = take_commit(&text, &line);
  } else if (rvp_text_length(text) >= 2 && memcmp(text.at, "0x", 2) == 0) {
    line.kind = RVP_SPIKE_DISASSEMBLY;
    line.whole = take_instruction(&text, &line);
  } else if (rvp_take(&text, "exception ")) {
    line.whole = take_exception(&text, &line);
  } else if (rvp_take(&text, "Executed ")) {
    line.kind = RVP_SPIKE_REPEAT;
    line.whole = take_repeat(&text, &line);
  } else if (rvp_take(&text, ">>>>") || (rvp_take_blanks(&text) && rvp_take(&text, "tval 0x"))) {
    line.kind = RVP_SPIKE_REMARK;
    line.whole = true;
  }
  line.reach = text.at;
  return line;
}

/* A line without "core N: " is found from its " (0x", backwards. */
static struct rvp_spike_line search_without_header(struct rvp_text text) {
  const char *at = rvp_text_find(text, " (0x");
  if (!at) return (struct rvp_spike_line){0};
  while (at > text.at && rvp_hex_digits[(uint8_t)at[-1]]) at--;
  if (at - text.at < 2) return (struct rvp_spike_line){0};
  at -= 2;
  if (at - text.at >= 2 && at[-1] == ' ' && at[-2] >= '0' && at[-2] <= '3') at -= 2;
  struct rvp_spike_line line = rvp_spike_parse((struct rvp_text){at, text.end});
  return line.has_pc ? line : (struct rvp_spike_line){0};
}

struct rvp_spike_line rvp_spike_search(struct rvp_text text) {
  for (struct rvp_text rest = text; (rest.at = memchr(rest.at, 'c', rvp_text_length(rest)));
       rest.at++) {
    struct rvp_text body = rest;
    uint32_t hart;
    if (!take_header(&body, &hart)) continue;
    /* A program may well print "core 1: ready", but not with Spike's padding, unless that is
     * a table's "score   1: 2". */
    struct rvp_spike_line line = rvp_spike_parse(rest);
    bool ends_word = rest.at > text.at && rest.at[-1] >= 'A' && rest.at[-1] <= 'z';
    if (line.whole || (body.at - rest.at >= PADDED_HEADER && !ends_word)) return line;
  }
  return search_without_header(text);
}
