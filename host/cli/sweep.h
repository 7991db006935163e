/* What rvprof summary keeps of many runs, and what it works out from them. */
#pragma once
#include "cli/statistics.h"
#include "profile/catalog.h"
#include "profile/columns.h"

/* All texts here belong to the catalog's profile, so they are equal if their pointers are. */
struct rvp_names {
  const char **items;
  uint32_t count;
};

/* The position of a name, which is appended if it is new. RVP_NONE without memory, or for NULL. */
uint32_t rvp_names_add(struct rvp_names *names, const char *name);

struct rvp_function_cost {
  const char *name, *file;
  uint32_t function; /* In the catalog. */
  uint64_t calls;
  uint64_t self[2], total[2]; /* In instructions, and in the metric asked for or else cycles. */
  const char *shown_name;     /* In the text's tables, once analysed. */
};

/* The functions with the most self cost, costliest first. */
struct rvp_ranking {
  struct rvp_function_cost *functions;
  uint32_t count;
  uint64_t cost; /* Of all functions, also those left out. */
};

struct rvp_sweep_run {
  const char *path;
  enum rvp_ending ending;
  const char *ending_note; /* Static, or NULL. */
  struct rvp_label *labels;
  struct rvp_names warnings;
  struct rvp_total {
    const char *name; /* A metric, or "ipc". */
    struct rvp_value value;
  } totals[RVP_MAX_METRICS + 1];
  struct rvp_function_cost *functions;
  uint32_t label_count, total_count, function_count;
  struct rvp_ranking top;
};

/* How a total, or a function's self cost, varies in a group. */
struct rvp_spread {
  const char *name;
  const char *file; /* NULL for a total. */
  uint32_t runs;    /* Those that have the figure. A function that did not run cost 0. */
  struct rvp_statistics statistics;
  const char *shown_name; /* Of a function, or NULL. */
};

struct rvp_group {
  const char *value; /* Of the label, or NULL for the runs without it. */
  uint32_t *runs;
  struct rvp_spread *spreads;
  uint32_t run_count, spread_count;
};

struct rvp_sweep {
  struct rvp_catalog catalog;
  const char *metric;   /* The one asked for, or NULL; once analysed, the one that ranks. */
  unsigned slot;        /* Where that is in a function's `self` and `total`. */
  const char *group_by; /* A label's key, or NULL to have one group of all runs. */
  uint32_t rows;        /* Of each ranking, at most. */
  bool lacks_cycles;    /* Some run does. */
  bool allows_unfinished;
  bool overflowed; /* A sum of the analysis passed 2^64, so its figures are wrong. */
  struct rvp_names label_keys, total_names, failures;
  struct rvp_sweep_run *runs;
  struct rvp_group *groups;
  uint32_t run_count, group_count;
  struct rvp_ranking top;
};

/* All are false without memory, and then the sweep can only be freed. */
bool rvp_sweep_init(struct rvp_sweep *sweep, const char *metric, const char *group_by,
                    uint32_t rows);
bool rvp_sweep_add(struct rvp_sweep *sweep, const char *path, const struct rvp_profile *profile,
                   uint32_t metric);
/* Fills the rankings and the groups, from one or more runs. */
bool rvp_sweep_analyse(struct rvp_sweep *sweep);
void rvp_sweep_free(struct rvp_sweep *sweep);

/* NULL, or not known, if the run lacks it. */
const char *rvp_run_label(const struct rvp_sweep_run *run, const char *key);
struct rvp_value rvp_run_total(const struct rvp_sweep_run *run, const char *name);
