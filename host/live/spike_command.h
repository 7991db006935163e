/* Finds where Spike's options go in a command, which may run it through wrappers. */
#pragma once
#include "options/options.h"

/* The index after a word that names Spike, as in `timeout 5 spike`; or, for a wrapper of another
 * name, that of the first word which is Spike's own option or one of the ELFs. 0 if there
 * is none. */
size_t rvp_spike_options_start(char *const *command, const struct rvp_texts *elfs);

/* A copy of the command with two more words at `start`; either may be NULL. The caller frees the
 * array, which shares the words. NULL without memory. */
char **rvp_command_with(char *const *command, size_t start, char *first, char *second);

/* What the user's own options ask of Spike. */
struct rvp_spike_wishes {
  const char *log; /* The last --log=FILE's, or NULL. */
  bool logs_commits, is_interactive;
};

/* Reads Spike's options, and takes each --log=FILE out of them. */
struct rvp_spike_wishes rvp_spike_take_log(char **options);
