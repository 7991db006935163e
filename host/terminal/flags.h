/* Splits a command line into flags and operands, in any order. It takes --name=value, --name value,
 * -o value and -ovalue, and never an abbreviation, which a later flag could make ambiguous. */
#pragma once
#include <stddef.h>

#include "support/error.h"

struct rvp_flag {
  const char *name;     /* "out", for --out. */
  char letter;          /* 'o', for -o; or 0. */
  const char *argument; /* "DIR"; NULL for a switch. */
  const char *help;
  const char *initial; /* The default, or NULL. */
};

struct rvp_command_line {
  char **words; /* Those not yet read; NULL ends them. */
  const struct rvp_flag *flags;
  size_t flag_count;
};

enum {
  RVP_ARG_END = -1,
  RVP_ARG_OPERAND = -2,
  RVP_ARG_DASHES = -3, /* "--": the caller decides what the remaining words are. */
  RVP_ARG_HELP = -4,   /* -h or --help */
  RVP_ARG_WRONG = -5   /* `error` names it, and the nearest real flag. */
};

/* The next flag's index in the table, or one of the above. `value` receives the flag's value (NULL
 * for a switch) or the operand. */
int rvp_next_argument(struct rvp_command_line *line, const char **value, struct rvp_error *error);
