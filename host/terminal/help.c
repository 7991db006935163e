#include "terminal/help.h"

#include <string.h>

#include "support/terminal.h"

enum { TEXT_COLUMN = 28, NARROWEST = 50, WIDEST = 100 };

static size_t page_width(void) {
  unsigned columns = rvp_terminal_size(stdout).columns;
  return !columns || columns > WIDEST ? WIDEST : columns < NARROWEST ? NARROWEST : columns;
}

void rvp_help_row(const char *term, const char *text) {
  size_t width = page_width(), column = 3 + strlen(term);
  printf("  %s ", term);
  while (*text) {
    size_t length = strcspn(text, " ");
    if (column + 1 + length >= width) {
      putchar('\n');
      column = 0;
    }
    size_t gap = column < TEXT_COLUMN ? TEXT_COLUMN - column : 1;
    printf("%*s%.*s", (int)gap, "", (int)length, text);
    column += gap + length;
    text += length + strspn(text + length, " ");
  }
  putchar('\n');
}

static void print_flag(const struct rvp_flag *flag) {
  char letter[] = {'-', flag->letter, ',', ' ', '\0'}, term[128], text[1024];
  (void)snprintf(term, sizeof term, "%s--%s%s%s", flag->letter ? letter : "", flag->name,
                 flag->argument ? "=" : "", flag->argument ? flag->argument : "");
  if (flag->initial)
    (void)snprintf(text, sizeof text, "%s (default: %s)", flag->help, flag->initial);
  rvp_help_row(term, flag->initial ? text : flag->help);
}

static const struct rvp_flag_group *group_of(const struct rvp_flag *flag,
                                             const struct rvp_flag_group *groups) {
  for (; groups->title; groups++) {
    for (const char *name = groups->names; *name; name += strspn(name, " ")) {
      size_t length = strcspn(name, " ");
      if (length == strlen(flag->name) && memcmp(name, flag->name, length) == 0) return groups;
      name += length;
    }
  }
  return NULL;
}

void rvp_help_flags(const struct rvp_flag *flags, size_t count,
                    const struct rvp_flag_group *groups) {
  puts("\nOptions:");
  for (size_t i = 0; i < count; i++)
    if (!group_of(&flags[i], groups)) print_flag(&flags[i]);
  rvp_help_row("-h, --help", "print this help");
  for (const struct rvp_flag_group *group = groups; group->title; group++) {
    bool has_title = false;
    for (size_t i = 0; i < count; i++) {
      if (group_of(&flags[i], groups) != group) continue;
      if (!has_title) printf("\n%s:\n", group->title);
      has_title = true;
      print_flag(&flags[i]);
    }
  }
}
