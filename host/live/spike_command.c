#include "live/spike_command.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *word, const char *start) {
  return strncmp(word, start, strlen(start)) == 0;
}

static bool is_elf(const char *word, const struct rvp_texts *elfs) {
  for (uint32_t i = 0; i < elfs->count; i++) {
    const char *elf = elfs->items[i];
    if (starts_with(elf, word) && (!elf[strlen(word)] || elf[strlen(word)] == '@')) return true;
  }
  return false;
}

static bool names_spike(const char *word) {
  return word[0] != '-' && !strchr(word, '=') && !strchr(basename(word), ' ') &&
         strcasestr(basename(word), "spike");
}

/* These take the ELF as an argument too, and print their own trace. */
static bool names_another_simulator(const char *word) {
  const char *name = basename(word);
  return starts_with(name, "qemu-") || starts_with(name, "gem5.") || strcmp(name, "dromajo") == 0;
}

size_t rvp_spike_options_start(char *const *command, const struct rvp_texts *elfs) {
  for (size_t i = 0; command[i]; i++) {
    const char *word = command[i];
    if (i && (starts_with(word, "--isa") || starts_with(word, "--log-commits") ||
              starts_with(word, "--log=") || is_elf(word, elfs)))
      return i;
    if (names_another_simulator(word)) return 0;
    /* A script for a shell is one word, and nothing can be added to it. */
    if (i && strcmp(command[i - 1], "-c") == 0 && strchr(word, ' ')) return 0;
    /* Spike takes arguments, unlike the last word of `cat spike.log` or `make run-spike`. */
    if (names_spike(word) && (!i || command[i + 1])) return i + 1;
  }
  return 0;
}

char **rvp_command_with(char *const *command, size_t start, char *first, char *second) {
  size_t count = start;
  while (command[count]) count++;
  char **words = malloc((count + 3) * sizeof *words), **next = words;
  for (size_t i = 0; words && i <= count; i++) {
    if (i == start && first) *next++ = first;
    if (i == start && second) *next++ = second;
    *next++ = command[i];
  }
  return words;
}

/* Spike also takes `--name value`, so a word after a long option may be its value. */
static bool may_be_option(const char *word, const char *previous) {
  return word[0] == '-' || (starts_with(previous, "--") && !strchr(previous, '=') &&
                            strcmp(previous, "--log-commits") != 0);
}

struct rvp_spike_wishes rvp_spike_take_log(char **options) {
  struct rvp_spike_wishes wishes = {0};
  const char *previous = "";
  char **kept = options;
  for (; *options && may_be_option(*options, previous); previous = *options++) {
    wishes.logs_commits |= strcmp(*options, "--log-commits") == 0;
    wishes.is_interactive |= strcmp(*options, "-d") == 0;
    if (starts_with(*options, "--log="))
      wishes.log = *options + strlen("--log=");
    else if (strcmp(*options, "--log") == 0 && options[1])
      wishes.log = *++options;
    else
      *kept++ = *options;
  }
  while ((*kept++ = *options++)) {
  }
  return wishes;
}
