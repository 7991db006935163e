#include "readers/nearest.h"

#include <ctype.h>

#include "readers/column_guess.h"

enum { MOST_TOKENS = 32, FULL_WIDTH = 8, NEAR_PERCENT = 55, VERY_NEAR_PERCENT = 85 };
enum { SHORT_NUMBER = 256, WIDE_NUMBER, PREFIXED_NUMBER };

/* A line as its signs, its words and its kinds of number. */
struct shape {
  unsigned count, tokens[MOST_TOKENS];
};

static unsigned token_of(struct rvp_text word) {
  struct rvp_text rest = word;
  uint64_t unused;
  if (rvp_take(&rest, "0x")) return PREFIXED_NUMBER;
  if (rvp_take_hex(&rest, &unused) >= FULL_WIDTH) return WIDE_NUMBER;
  if (isdigit((uint8_t)*word.at)) return SHORT_NUMBER;
  unsigned hash = 1;
  for (; word.at < word.end && !isdigit((uint8_t)*word.at); word.at++)
    hash = hash * 1021 + (uint8_t)*word.at;
  return hash;
}

static struct shape shape_of(struct rvp_text line) {
  struct shape shape = {0};
  for (rvp_take_blanks(&line); line.at < line.end && shape.count < MOST_TOKENS;
       rvp_take_blanks(&line)) {
    struct rvp_text word = {line.at, line.at};
    while (word.end < line.end && isalnum((uint8_t)*word.end)) word.end++;
    shape.tokens[shape.count++] = word.at == word.end ? (uint8_t)*word.end++ : token_of(word);
    line.at = word.end;
  }
  return shape;
}

/* By their longest common subsequence, in percent. */
static unsigned likeness(const struct shape *a, const struct shape *b) {
  unsigned common[MOST_TOKENS + 1] = {0};
  for (unsigned i = 0; i < a->count; i++) {
    for (unsigned j = 0, diagonal = 0; j < b->count; j++) {
      unsigned above = common[j + 1];
      common[j + 1] = a->tokens[i] == b->tokens[j] ? diagonal + 1
                      : above > common[j]          ? above
                                                   : common[j];
      diagonal = above;
    }
  }
  return common[b->count] ? 200 * common[b->count] / (a->count + b->count) : 0;
}

static bool has_word(const struct shape *shape) {
  for (unsigned i = 0; i < shape->count; i++)
    if (shape->tokens[i] > PREFIXED_NUMBER) return true;
  return false;
}

/* A line that the format can read beats any that only looks alike. Bare numbers fit too many. */
static unsigned score_line(const struct rvp_trace_format *format, const struct shape *example,
                           struct rvp_text text) {
  struct shape line = shape_of(text);
  bool is_readable = has_word(&line) && format->recognise(format, text) != RVP_UNLIKE;
  return likeness(example, &line) + (is_readable ? 100 : 0);
}

static const struct rvp_trace_format *nearest_example(struct rvp_text lines, unsigned *percent) {
  const struct rvp_trace_format *nearest = NULL, *format;
  *percent = NEAR_PERCENT;
  for (size_t i = 0; (format = rvp_trace_format_at(i)); i++) {
    if (!format->example) continue;
    struct shape example = shape_of((struct rvp_text){format->example, strchr(format->example, 0)});
    for (struct rvp_text rest = lines; rest.at < rest.end;) {
      unsigned score = score_line(format, &example, rvp_text_trimmed(rvp_take_line(&rest)));
      if (score <= *percent) continue;
      *percent = score;
      nearest = format;
    }
  }
  return nearest;
}

void rvp_name_nearest(struct rvp_error *message, struct rvp_text lines,
                      const struct rvp_trace_format *tried, const struct rvp_image *image) {
  unsigned percent;
  const struct rvp_trace_format *nearest = nearest_example(lines, &percent);
  struct rvp_column_guess guess = rvp_guess_columns(lines, image);
  if (nearest && (!guess.rows || percent >= VERY_NEAR_PERCENT)) {
    rvp_error_set(message, "%s; the nearest format is %s, as in \"%s\"", message->text,
                  nearest->name, nearest->example);
    if (nearest != tried)
      rvp_error_set(message, "%s: try --format=%s", message->text, nearest->name);
    if (guess.rows)
      rvp_error_set(message, "%s; or as plain, try --columns=%s", message->text,
                    rvp_spell_columns(&guess.layout).text);
  } else if (guess.rows) {
    rvp_error_set(message, "%s; the nearest format is plain: try --columns=%s", message->text,
                  rvp_spell_columns(&guess.layout).text);
  } else if (!tried || tried->survey) {
    rvp_error_set(message,
                  "%s; any table with a row for each instruction can be read as plain, with a flag "
                  "such as --columns=cycle,pc,insn",
                  message->text);
  }
}
