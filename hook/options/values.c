#include "options/values.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct unit {
  const char *suffix;
  uint64_t factor;
};

struct number {
  uint64_t digits;
  int exponent; /* Of ten. */
};

/* strtod would follow the locale of the process that we live in, and round. Returns the rest of the
 * text, or NULL. */
static const char *read_number(const char *text, struct number *number) {
  *number = (struct number){0};
  char *end;
  if (!isdigit((unsigned char)*text)) return NULL;
  if (strncasecmp(text, "0x", 2) == 0) {
    number->digits = strtoull(text, &end, 16);
    return end;
  }
  for (bool fraction = false; isdigit((unsigned char)*text) || (*text == '.' && !fraction);
       text++) {
    if (*text == '.') {
      fraction = true;
      continue;
    }
    if (number->digits > INT64_MAX / 10) return NULL;
    number->digits = number->digits * 10 + (uint64_t)(*text - '0');
    number->exponent -= fraction;
  }
  if (tolower((unsigned char)*text) != 'e' || !isdigit((unsigned char)text[1])) return text;
  long exponent = strtol(text + 1, &end, 10);
  if (exponent > 18) return NULL;
  number->exponent += (int)exponent;
  return end;
}

/* False unless the result is a whole number below 2^63. */
static bool scale(struct number number, uint64_t factor, uint64_t *result) {
  if (__builtin_mul_overflow(number.digits, factor, result)) return false;
  for (; number.exponent > 0; number.exponent--)
    if (__builtin_mul_overflow(*result, 10, result)) return false;
  for (; number.exponent < 0; number.exponent++, *result /= 10)
    if (*result % 10) return false;
  return *result < INT64_MAX;
}

static bool parse_with_unit(const char *text, const struct unit *units, uint64_t *result) {
  struct number number;
  const char *rest = read_number(text, &number);
  if (!rest) return false;
  for (rest += *rest == ' '; units->suffix; units++)
    if (strcasecmp(rest, units->suffix) == 0) return scale(number, units->factor, result);
  return false;
}

static const char *read_count(const char *text, uint64_t *count) {
  struct number number;
  const char *rest = read_number(text, &number);
  if (!rest) return NULL;
  int prefix = tolower((unsigned char)*rest);
  uint64_t factor = prefix == 'k' ? 1000 : prefix == 'm' ? 1000000 : prefix == 'g' ? 1000000000 : 1;
  return scale(number, factor, count) ? rest + (factor > 1) : NULL;
}

bool rvp_parse_count(const char *text, uint64_t *count) {
  const char *rest = read_count(text, count);
  return rest && !*rest;
}

bool rvp_parse_moment(const char *text, struct rvp_moment *moment) {
  const char *unit = read_count(text, &moment->count);
  if (!unit) return false;
  unit += *unit == ' ';
  size_t length = strlen(unit);
  moment->unit = length == 0                                      ? RVP_DEFAULT_UNIT
                 : strncasecmp(unit, "cycles", length) == 0       ? RVP_IN_CYCLES
                 : strncasecmp(unit, "instructions", length) == 0 ? RVP_IN_INSTRUCTIONS
                                                                  : RVP_UNSET;
  return moment->unit != RVP_UNSET;
}

bool rvp_parse_frequency(const char *text, uint64_t *hertz) {
  static const struct unit units[] = {{"", 1},           {"Hz", 1},           {"k", 1000},
                                      {"kHz", 1000},     {"M", 1000000},      {"MHz", 1000000},
                                      {"G", 1000000000}, {"GHz", 1000000000}, {NULL, 0}};
  return parse_with_unit(text, units, hertz) && *hertz > 0;
}

bool rvp_parse_duration(const char *text, uint64_t *milliseconds) {
  static const struct unit units[] = {{"", 1000},     {"ms", 1},      {"s", 1000}, {"m", 60000},
                                      {"min", 60000}, {"h", 3600000}, {NULL, 0}};
  return parse_with_unit(strcasecmp(text, "off") == 0 ? "0" : text, units, milliseconds);
}

bool rvp_parse_switch(const char *text, bool *on) {
  static const char *const words[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
  *on = true;
  for (size_t i = 0; text && i < RVP_LENGTH(words); i++) {
    *on = i % 2;
    if (strcasecmp(text, words[i]) == 0) return true;
  }
  return !text;
}
