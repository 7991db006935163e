#include "support/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { LONGEST_COMPARED = 64 };

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static int folded(char letter) { return letter == '_' ? '-' : tolower((unsigned char)letter); }

static size_t edit_distance(const char *a, const char *b) {
  size_t a_length = strnlen(a, LONGEST_COMPARED), b_length = strnlen(b, LONGEST_COMPARED);
  size_t row[LONGEST_COMPARED + 1];
  for (size_t j = 0; j <= b_length; j++) row[j] = j;
  for (size_t i = 1; i <= a_length; i++) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b_length; j++) {
      size_t replaced = diagonal + (folded(a[i - 1]) != folded(b[j - 1]));
      diagonal = row[j];
      row[j] = least(replaced, least(row[j], row[j - 1]) + 1);
    }
  }
  return row[b_length];
}

void rvp_suggest_offer(struct rvp_suggester *suggester, const char *name) {
  size_t length = strlen(suggester->typed), limit = length < 3 ? 1 : 2 + length / 8;
  size_t distance = edit_distance(suggester->typed, name);
  if (distance > limit && !(length >= 3 && strcasestr(name, suggester->typed))) return;
  for (size_t i = 0; i < RVP_SUGGESTIONS && name; i++) {
    const char *held = suggester->names[i];
    size_t held_distance = suggester->distances[i];
    if (held && strcmp(held, name) == 0) return;
    if (held && held_distance <= distance) continue;
    suggester->names[i] = name;
    suggester->distances[i] = distance;
    name = held;
    distance = held_distance;
  }
}

const char *rvp_suggest_text(struct rvp_suggester *suggester, const char *prefix) {
  char *text = suggester->text;
  text[0] = '\0';
  for (size_t i = 0; i < RVP_SUGGESTIONS && suggester->names[i]; i++) {
    size_t used = strlen(text);
    const char *end = i + 1 < RVP_SUGGESTIONS && suggester->names[i + 1] ? "" : "?";
    (void)snprintf(text + used, sizeof suggester->text - used, "%s%s%.120s%s",
                   i ? " or " : "; did you mean ", prefix, suggester->names[i], end);
  }
  return text;
}
