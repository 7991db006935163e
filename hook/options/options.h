/* The one table of options behind flags, plusargs, the environment and rvprof_set. */
#pragma once
#include "rvprof.h"
#include "support/array.h"
#include "support/error.h"

enum { RVP_MAX_COUNTERS = 8 };

struct rvp_texts {
  char **items;
  uint32_t count;
  bool is_from_environment;
};

/* A point in the run. */
struct rvp_moment {
  enum { RVP_UNSET, RVP_DEFAULT_UNIT, RVP_IN_INSTRUCTIONS, RVP_IN_CYCLES } unit;
  uint64_t count;
};

struct rvp_history_choice {
  enum { RVP_HISTORY_LAST, RVP_HISTORY_SLOWEST, RVP_HISTORY_ALL, RVP_HISTORY_OFF } mode;
  char *function; /* Whose slowest call is kept, or NULL. */
};

struct rvp_options {
  struct rvp_texts elfs, sysroots, labels, counters, task_names;
  char *out;
  bool replace_tail_calls, nest_traps, no_inlines, no_source, data;
  uint64_t clock_hz;

  struct rvp_texts start, stop, only;
  struct rvp_moment from, to;
  bool paused;
  uint64_t max_instructions; /* 0: no limit. */

  struct rvp_history_choice history;
  uint64_t max_events, min_duration;

  uint64_t max_contexts, max_addresses, max_depth, max_tasks, max_harts, max_unnamed;

  /* These are for a session; the C API alone neither prints nor keeps time. */
  uint64_t snapshot_milliseconds; /* 0: never. */
  bool quiet, top;
};

/* How the user spells an option, for messages. Names are matched whatever their case, and with
 * either - or _. */
enum rvp_spelling { RVP_AS_NAME, RVP_AS_FLAG, RVP_AS_PLUSARG, RVP_AS_VARIABLE };

struct rvp_option {
  const char *name;     /* "max-depth" */
  const char *argument; /* "N"; NULL for a switch, which also takes 0 or 1. */
  const char *initial;  /* The default, or NULL. */
  const char *help;
};

/* The table's rows in turn, then NULL. */
const struct rvp_option *rvp_option_at(size_t index);
const struct rvp_option *rvp_option_find(const char *name);

/* Whether a repeat adds to it, and does not replace it. */
bool rvp_option_is_list(const struct rvp_option *option);

/* Sets the defaults. Free the options even if that fails for lack of memory. */
bool rvp_options_init(struct rvp_options *options);
void rvp_options_free(struct rvp_options *options);

/* `name` has no prefix. Options that hold lists add to them; as a plusarg or variable, such a value
 * is split at commas. An unknown name fails with the nearest real one. */
enum rvprof_status rvp_options_set(struct rvp_options *options, const char *name, const char *value,
                                   enum rvp_spelling spelling, struct rvp_error *error);

/* Sets each option that has a RVPROF_* variable. Call it first, so that flags and plusargs win: a
 * list that they add to then drops what the environment gave. A refused variable is left out,
 * the others are still set, and the last such is reported. */
enum rvprof_status rvp_options_from_environment(struct rvp_options *options,
                                                struct rvp_error *error);
