#include "readers/pattern.h"

#include "isa/decode.h"
#include "readers/registers.h"

/* These bound the time that any line takes. */
enum { LONGEST_MATCH = 4096, MOST_DIGITS = 16, MOST_DECIMAL_DIGITS = 20 };

static struct rvp_text first_bytes(struct rvp_text text, size_t most) {
  return (struct rvp_text){text.at, rvp_text_length(text) > most ? text.at + most : text.end};
}

static bool take_decimal(struct rvp_text *text, uint64_t *value) {
  struct rvp_text digits = first_bytes(*text, MOST_DECIMAL_DIGITS);
  bool found = rvp_take_decimal(&digits, value);
  text->at = digits.at;
  return found;
}

static bool take_hex(struct rvp_text *text, size_t width, uint64_t *value) {
  struct rvp_text digits = first_bytes(*text, width ? width : MOST_DIGITS);
  size_t count = rvp_take_hex(&digits, value);
  text->at = digits.at;
  return width ? count == width : count;
}

/* Some tracers show the halfword that follows a compressed instruction above it. */
static bool take_instruction(struct rvp_text *text, size_t width, struct rvprof_record *record) {
  struct rvp_text digits = first_bytes(*text, width ? width : 2 * sizeof record->insn);
  uint64_t word;
  bool is_known;
  size_t count = rvp_take_four_state(&digits, &word, &is_known);
  record->insn = rvp_is_compressed((uint32_t)word) ? (uint16_t)word : (uint32_t)word;
  text->at = digits.at;
  return width ? count == width : count;
}

/* A value that is not as wide as a register has been cut. */
static bool take_value(struct rvp_text *text, struct rvp_match *match) {
  bool is_known;
  size_t count = rvp_take_four_state(text, &match->record.rd_value, &is_known);
  if (!is_known || (count != MOST_DIGITS && count != MOST_DIGITS / 2)) {
    match->record.flags |= RVPROF_RD_UNKNOWN;
    match->record.rd_value = 0;
  }
  return match->has_value = count;
}

static bool take_letter(struct rvp_text *text, char letter) {
  if (text->at == text->end) return false;
  return *text->at++ == letter;
}

static bool take_field(char letter, size_t width, struct rvp_text *text, struct rvp_match *match) {
  struct rvprof_record *record = &match->record;
  uint64_t unused;
  switch (letter) {
  case 'c': record->flags |= RVPROF_HAS_CYCLE; return take_decimal(text, &record->cycle);
  case 't': return match->has_time = rvp_take_time(text, &match->time);
  case 'h': return take_decimal(text, &match->hart);
  case 'n': match->name = rvp_take_word(text); return rvp_text_length(match->name);
  case 'p': return take_hex(text, width, &record->pc);
  case 'i': return take_instruction(text, width, record);
  case 'k': record->flags |= RVPROF_HAS_CAUSE; return take_hex(text, width, &record->cause);
  case 'r':
  case 's':
    match->has_register = rvp_take_register(text, &record->rd);
    return match->has_register && (letter == 'r' || record->rd == RVP_SP);
  case 'v': return take_value(text, match);
  case 'd': return take_decimal(text, &unused);
  case 'x': return take_hex(text, width, &unused);
  case 'w': return rvp_text_length(rvp_take_word(text));
  case 'T': record->flags |= RVPROF_TRAP; return true;
  case 'I': record->flags |= RVPROF_INTR; return true;
  case '$': return text->at == text->end;
  default: return take_letter(text, letter);
  }
}

/* The '|' or '}' that ends the alternative in which `pattern` lies. */
static const char *end_of_alternative(const char *pattern) {
  for (unsigned depth = 0; depth || (*pattern != '|' && *pattern != '}'); pattern++) {
    depth += *pattern == '{';
    depth -= *pattern == '}';
    pattern += *pattern == '%';
  }
  return pattern;
}

/* These three return where the pattern goes on, or NULL if the text does not match. */
static const char *take_sequence(const char *pattern, struct rvp_text *text,
                                 struct rvp_match *match);

static const char *take_choice(const char *pattern, struct rvp_text *text,
                               struct rvp_match *match) {
  const struct rvp_match before = *match;
  const char *start = text->at, *end;
  while (!(end = take_sequence(pattern, text, match))) {
    pattern = end_of_alternative(pattern);
    if (*pattern++ == '}') return NULL;
    *match = before;
    text->at = start;
  }
  while (*end != '}') end = end_of_alternative(end + 1);
  return end + 1;
}

static const char *take_later(const char *pattern, struct rvp_text *text, struct rvp_match *match) {
  const struct rvp_match before = *match;
  for (struct rvp_text rest = *text; rvp_take_blanks(&rest), rest.at < rest.end;
       rvp_take_word(&rest)) {
    *text = rest;
    const char *end = take_sequence(pattern, text, match);
    if (end) return end;
    *match = before;
  }
  return NULL;
}

static const char *take_sequence(const char *pattern, struct rvp_text *text,
                                 struct rvp_match *match) {
  while (pattern) {
    size_t width = 0;
    switch (*pattern++) {
    case '\0':
    case '|':
    case '}': return pattern - 1;
    case '{': pattern = take_choice(pattern, text, match); break;
    case '*': return take_later(pattern, text, match);
    case '~': rvp_take_blanks(text); break;
    case ' ':
      if (!rvp_take_blanks(text) && text->at < text->end) return NULL;
      break;
    case '%':
      while (*pattern >= '0' && *pattern <= '9') width = 10 * width + (size_t)(*pattern++ - '0');
      if (!take_field(*pattern++, width, text, match)) return NULL;
      break;
    default:
      if (!take_letter(text, pattern[-1])) return NULL;
    }
  }
  return NULL;
}

bool rvp_match_line(const char *pattern, struct rvp_text line, struct rvp_match *match) {
  *match = (struct rvp_match){0};
  line = first_bytes(line, LONGEST_MATCH);
  return take_sequence(pattern, &line, match);
}
