/* Takes words and numbers off the front of a line. Nothing is taken where nothing matches. */
#pragma once
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <strings.h>

/* Any bytes, with no terminator. */
struct rvp_text {
  const char *at, *end;
};

static inline size_t rvp_text_length(struct rvp_text text) { return (size_t)(text.end - text.at); }

static inline struct rvp_text rvp_text_of(const char *string) {
  return (struct rvp_text){string, string + strlen(string)};
}

/* Where `word` first stands, or NULL. */
static inline const char *rvp_text_find(struct rvp_text text, const char *word) {
  return memmem(text.at, rvp_text_length(text), word, strlen(word));
}

/* Without trailing blanks and line ends. */
static inline struct rvp_text rvp_text_trimmed(struct rvp_text text) {
  while (text.at < text.end && (text.end[-1] == '\n' || text.end[-1] == '\r' ||
                                text.end[-1] == ' ' || text.end[-1] == '\t'))
    text.end--;
  return text;
}

static inline bool rvp_take(struct rvp_text *text, const char *word) {
  size_t length = strlen(word);
  if (rvp_text_length(*text) < length || memcmp(text->at, word, length) != 0) return false;
  text->at += length;
  return true;
}

/* Spaces and tabs. The rest likewise return how many characters they took. */
static inline size_t rvp_take_blanks(struct rvp_text *text) {
  const char *start = text->at;
  while (text->at < text->end && (*text->at == ' ' || *text->at == '\t')) text->at++;
  return (size_t)(text->at - start);
}

/* In both kinds of number, the value wraps at 64 bits; the count of digits shows that. */
static inline size_t rvp_take_decimal(struct rvp_text *text, uint64_t *value) {
  const char *start = text->at, *at = start;
  uint64_t sum = 0;
  for (; at < text->end && *at >= '0' && *at <= '9'; at++) sum = sum * 10 + (uint64_t)(*at - '0');
  *value = sum;
  text->at = at;
  return (size_t)(at - start);
}

/* For each byte, its value as a hexadecimal digit plus one, or 0. */
extern const uint8_t rvp_hex_digits[256];

static inline size_t rvp_take_hex(struct rvp_text *text, uint64_t *value) {
  const char *start = text->at, *at = start;
  uint64_t sum = 0;
  for (unsigned digit; at < text->end && (digit = rvp_hex_digits[(uint8_t)*at]); at++)
    sum = sum << 4 | (digit - 1);
  *value = sum;
  text->at = at;
  return (size_t)(at - start);
}

static inline bool rvp_take_0x(struct rvp_text *text) {
  return rvp_take(text, "0x") || rvp_take(text, "0X");
}

/* Hexadecimal digits, and the x, z or ? that a four-state simulator prints for unknown bits. With
 * any of those, the value is 0 and not known. */
size_t rvp_take_four_state(struct rvp_text *text, uint64_t *value, bool *is_known);

/* The "ns" of a time, or another such unit, as a whole word. */
bool rvp_take_time_unit(struct rvp_text *text);

/* A decimal number that may have a fraction and a unit, in thousandths of that unit. */
bool rvp_take_time(struct rvp_text *text, uint64_t *thousandths);

/* Takes the "# " that Questa puts before every line of its transcript, and any blanks after it. */
static inline bool rvp_take_transcript_mark(struct rvp_text *text) {
  if (!rvp_take(text, "# ")) return false;
  rvp_take_blanks(text);
  return true;
}

/* Takes a line, and returns it with its line end. */
static inline struct rvp_text rvp_take_line(struct rvp_text *text) {
  const char *start = text->at, *newline = memchr(start, '\n', rvp_text_length(*text));
  text->at = newline ? newline + 1 : text->end;
  return (struct rvp_text){start, text->at};
}

/* Takes all up to the next blank, and returns it. */
static inline struct rvp_text rvp_take_word(struct rvp_text *text) {
  const char *start = text->at;
  while (text->at < text->end && *text->at != ' ' && *text->at != '\t') text->at++;
  return (struct rvp_text){start, text->at};
}

/* Whether the text is this word, in any letter case. */
static inline bool rvp_text_is(struct rvp_text text, const char *word) {
  return rvp_text_length(text) == strlen(word) && strncasecmp(text.at, word, strlen(word)) == 0;
}
