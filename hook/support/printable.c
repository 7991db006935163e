#include "support/printable.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The length of the printable character at `text`, or 0. mbrtowc would depend on the locale of the
 * process that we live in. */
static size_t character_length(const unsigned char *text) {
  if (*text < 0x80) return *text >= ' ' && *text != 0x7f;
  static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
  size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
  if (*text < 0xc0 || *text > 0xf4) return 0;
  uint32_t point = *text & (0x7fU >> length);
  for (size_t i = 1; i < length; i++) {
    if ((text[i] & 0xc0) != 0x80) return 0;
    point = point << 6 | (text[i] & 0x3fU);
  }
  if ((point >= 0xd800 && point <= 0xdfff) || point == 0xfffe || point == 0xffff) return 0;
  return point >= least[length] && point <= 0x10ffff ? length : 0;
}

size_t rvp_printable_length(const char *text) {
  return character_length((const unsigned char *)text);
}

/* Returns the length; writes only if `copy` is given. */
static size_t escape(const unsigned char *text, char *copy) {
  enum { ESCAPE_LENGTH = 4 };
  size_t used = 0;
  while (*text) {
    size_t length = character_length(text);
    if (copy && length) memcpy(copy + used, text, length);
    if (copy && !length) (void)snprintf(copy + used, ESCAPE_LENGTH + 1, "\\x%02x", *text);
    used += length ? length : ESCAPE_LENGTH;
    text += length ? length : 1;
  }
  return used;
}

char *rvp_printable(const char *text) {
  char *copy = calloc(escape((const unsigned char *)text, NULL) + 1, 1);
  if (copy) escape((const unsigned char *)text, copy);
  return copy;
}
