#include "terminal/flags.h"

#include <stdio.h>
#include <string.h>

#include "support/suggest.h"

static int find_flag(const struct rvp_command_line *line, const char *word, const char **value) {
  bool is_long = word[1] == '-';
  size_t length = is_long ? strcspn(word + 2, "=") : 0;
  const char *rest = word + 2 + length;
  for (size_t i = 0; i < line->flag_count; i++) {
    const struct rvp_flag *flag = &line->flags[i];
    bool matches = is_long ? strlen(flag->name) == length && !memcmp(flag->name, word + 2, length)
                           : flag->letter == word[1];
    if (!matches) continue;
    if (*rest) *value = rest + (*rest == '=');
    return (int)i;
  }
  return RVP_ARG_WRONG;
}

static void name_unknown(const struct rvp_command_line *line, const char *word,
                         struct rvp_error *error) {
  char typed[128];
  (void)snprintf(typed, sizeof typed, "%.*s", (int)strcspn(word, "="), word);
  struct rvp_suggester suggester = {.typed = typed + strspn(typed, "-")};
  for (size_t i = 0; i < line->flag_count; i++) rvp_suggest_offer(&suggester, line->flags[i].name);
  rvp_suggest_offer(&suggester, "help");
  const char *nearest = rvp_suggest_text(&suggester, "--");
  rvp_error_set(error, "unknown option %s%s", typed, *nearest ? nearest : "; --help lists them");
}

int rvp_next_argument(struct rvp_command_line *line, const char **value, struct rvp_error *error) {
  *value = NULL;
  if (!*line->words) return RVP_ARG_END;
  const char *word = *line->words++;
  if (word[0] != '-' || !word[1]) {
    *value = word;
    return RVP_ARG_OPERAND;
  }
  if (strcmp(word, "--") == 0) return RVP_ARG_DASHES;
  if (strcmp(word, "-h") == 0 || strcmp(word, "--help") == 0) return RVP_ARG_HELP;

  int index = find_flag(line, word, value);
  if (index == RVP_ARG_WRONG) {
    name_unknown(line, word, error);
    return RVP_ARG_WRONG;
  }
  const struct rvp_flag *flag = &line->flags[index];
  if (!flag->argument && *value) {
    rvp_error_set(error, "--%s takes no value", flag->name);
    return RVP_ARG_WRONG;
  }
  if (flag->argument && !*value) {
    if (!*line->words || strncmp(*line->words, "--", 2) == 0) {
      rvp_error_set(error, "%s needs a value: --%s=%s", word, flag->name, flag->argument);
      return RVP_ARG_WRONG;
    }
    *value = *line->words++;
  }
  return index;
}
