/* The lists of a profile, each declared once in sections.c. Saving, loading, checking, freeing,
 * pruning, filtering, merging and ordering all follow from that declaration. */
#pragma once
#include "profile/profile.h"

/* In the order of profile.json. A section refers only to itself and to those before it. */
enum rvp_section_id {
  RVP_LABELS,
  RVP_WARNINGS,
  RVP_ELFS,
  RVP_FUNCTIONS,
  RVP_HARTS,
  RVP_TASKS,
  RVP_HANDLERS,
  RVP_TIMELINE,
  RVP_TRAP_CAUSES,
  RVP_TASK_INSTANCES,
  RVP_THREADS,
  RVP_INTERRUPTS_OFF,
  RVP_INTERRUPT_LATENCY,
  RVP_PERIOD_SHARES,
  RVP_UNRETIRED,
  RVP_DATA,
  RVP_HISTORY,
  RVP_LINES,
  RVP_LOCATIONS,
  RVP_CONTEXTS,
  RVP_BRANCHES,
  RVP_TARGETS,
  RVP_DATA_ACCESSES,
  RVP_EXECUTIONS,
  RVP_STALLS,
  RVP_SECTION_COUNT
};

/* One member of a row's struct. A number may be a bool, or have 32 or 64 bits. */
struct rvp_stored_field {
  const char *name; /* In its row of profile.json, or NULL. A function is its name, and its id. */
  size_t offset, size;
  enum {
    RVP_AS_COUNT,
    RVP_AS_ADDRESS,
    RVP_AS_FLAG,
    RVP_AS_CHOICE, /* An enum, saved as one of `choices`. */
    RVP_AS_TEXT,
    RVP_AS_PATH, /* As a key, only its base name counts. A merge keeps the path that sorts first. */
    RVP_AS_INDEX, /* Of a row of `target`. In its own section: the first key, and an earlier row. */
    RVP_AS_STACK, /* An owned array of such indices, whose length lies at `length_offset`. */
    RVP_AS_COST,
    RVP_AS_STAMP,
    RVP_AS_LATENCY
  } type;
  /* A merge joins the rows with equal keys and sorts by them. Without a key it keeps no rows. */
  enum { RVP_KEY, RVP_SUM, RVP_LEAST, RVP_GREATEST, RVP_UNMERGED } merge;
  /* When it is null: without what it needs, or if none. RVP_IF_SET leaves it out instead. */
  enum { RVP_ALWAYS, RVP_NEEDS_CYCLES, RVP_NEEDS_STACK_USE, RVP_IF_SET, RVP_OR_NONE } presence;
  int place; /* From 1, where a row of profile.json is an array. */
  enum rvp_section_id target;
  size_t length_offset;
  const char *const *choices;
  unsigned choice_count;
};

struct rvp_json_reader;

struct rvp_section {
  const char *name; /* In profile.json. NULL if json_save.c and json_load.c have code for it. */
  size_t rows_offset, count_offset, row_size;
  const struct rvp_stored_field *fields; /* They end with one of size 0. */
  /* What becomes of a row when a filter drops stacks. */
  enum {
    RVP_DROPPED,
    RVP_KEPT,               /* filter.c brings its figures up to date. */
    RVP_KEPT_WITH_FUNCTION, /* Unchanged, if any cost is left of the function in its first field. */
    RVP_KEPT_WITH_CALLS,    /* Only if that function keeps all of its calls. */
    RVP_KEPT_WITH_TRAPS     /* Only if every trap is left. */
  } filter;
  bool is_optional;    /* Newer than release 1: a file may lack it, and does if it has no rows. */
  size_t known_offset; /* Of the profile's flag that says an empty list means none, or 0. */
  bool is_sorted;      /* Even in a single run, so loading refuses keys that do not rise. */
  bool has_own_merge;  /* merge.c or catalog.c adds its rows, at a time of its choosing. */
  void (*check)(struct rvp_json_reader *, const void *row); /* What types cannot say, or NULL. */
  int (*compare)(const void *, const void *);               /* If not by the keys. */
};

extern const struct rvp_section rvp_sections[RVP_SECTION_COUNT];
