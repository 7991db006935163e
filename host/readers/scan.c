#include "readers/scan.h"

#include <ctype.h>

const uint8_t rvp_hex_digits[256] = {
    ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, //
    ['A'] = 11, 12, 13, 14, 15, 16,              //
    ['a'] = 11, 12, 13, 14, 15, 16,
};

size_t rvp_take_four_state(struct rvp_text *text, uint64_t *value, bool *is_known) {
  const char *start = text->at;
  rvp_take_hex(text, value);
  *is_known = true;
  for (uint64_t unused; text->at < text->end && *text->at && strchr("xXzZ?", *text->at);) {
    text->at++;
    rvp_take_hex(text, &unused);
    *is_known = false;
    *value = 0;
  }
  return (size_t)(text->at - start);
}

bool rvp_take_time_unit(struct rvp_text *text) {
  struct rvp_text rest = *text;
  if (rest.at < rest.end && *rest.at && strchr("fpnum", *rest.at)) rest.at++;
  if (!rvp_take(&rest, "s") || (rest.at < rest.end && isalnum((uint8_t)*rest.at))) return false;
  *text = rest;
  return true;
}

bool rvp_take_time(struct rvp_text *text, uint64_t *thousandths) {
  struct rvp_text rest = *text;
  if (!rvp_take_decimal(&rest, thousandths)) return false;
  *thousandths *= 1000;
  if (rvp_take(&rest, "."))
    for (uint64_t weight = 100; rest.at < rest.end && isdigit((uint8_t)*rest.at); weight /= 10)
      *thousandths += weight * (uint64_t)(*rest.at++ - '0');
  *text = rest;
  rvp_take_blanks(&rest);
  if (rvp_take_time_unit(&rest)) *text = rest;
  return true;
}
