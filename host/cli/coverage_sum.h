/* Coverage by source file, summed over any number of ELFs and runs. */
#pragma once
#include "cli/counted_elf.h"

enum rvp_coverage_kind { RVP_OF_LINES, RVP_OF_FUNCTIONS, RVP_OF_BRANCHES, RVP_COVERAGE_KINDS };

/* A branch counts twice, once for each direction. */
struct rvp_coverage_ratio {
  uint64_t hit, found;
};

/* A line, a function or a conditional branch. */
struct rvp_coverage_item {
  uint32_t file, line;
  uint64_t count;   /* Of a line or a branch, how often it ran. Of a function, its calls. */
  const char *name; /* A function's symbol, or that of the one that holds a branch. */

  /* Only a function has these: */
  bool has_run, is_closure;

  /* Only a branch has these: */
  uint64_t taken;
  uint64_t host;     /* Equal in the builds of a function that have the same branches. */
  uint32_t position; /* Among that function's branches. */
  bool lacks_outcomes;
};

struct rvp_coverage_list {
  struct rvp_coverage_item *items;
  uint32_t count;
};

struct rvp_covered_file {
  const char *path;
  bool is_wanted;
  /* Once finished: its part of the whole's lists, by line. */
  struct rvp_coverage_list lists[RVP_COVERAGE_KINDS];
  struct rvp_coverage_ratio ratios[RVP_COVERAGE_KINDS];
};

/* Set the patterns, and zero the rest. */
struct rvp_coverage {
  struct rvp_words included, excluded;

  struct rvp_covered_file *files; /* Once finished: only those with lines, by path. */
  uint32_t file_count;
  struct rvp_coverage_list lists[RVP_COVERAGE_KINDS];
  struct rvp_coverage_ratio ratios[RVP_COVERAGE_KINDS];

  bool lacks_branches;        /* Some profile has no outcomes at all, so no branch is listed. */
  uint32_t unknown_branches;  /* Left out, since their outcomes are not known. */
  uint32_t lineless_count;    /* The user's functions that have no lines, */
  const char *first_lineless; /* and one of them. */

  struct rvp_profile *texts; /* It serves only to own the strings. */
  struct rvp_map file_index, indexes[RVP_COVERAGE_KINDS];
};

/* The coverage's own printable copy. NULL without memory. */
const char *rvp_coverage_text(struct rvp_coverage *coverage, const char *text);

/* The number of a file, which is the same however its path is spelt. RVP_NONE without memory. */
uint32_t rvp_coverage_file(struct rvp_coverage *coverage, const char *path);

/* The item with these keys, which starts as `blank`. It lasts until the next call. NULL without
 * memory. */
struct rvp_coverage_item *rvp_coverage_item(struct rvp_coverage *coverage,
                                            enum rvp_coverage_kind kind, uint64_t first_key,
                                            uint64_t second_key, struct rvp_coverage_item blank);

/* Adds an ELF's counts to a struct rvp_coverage. It is in coverage_count.c. */
rvp_elf_visitor rvp_coverage_add;

/* Sorts and totals. Nothing can be added afterwards. False without memory. */
bool rvp_coverage_finish(struct rvp_coverage *coverage);
void rvp_coverage_free(struct rvp_coverage *coverage);

/* How many of a branch's two directions were seen. */
static inline unsigned rvp_directions_hit(const struct rvp_coverage_item *branch) {
  return (unsigned)(branch->taken > 0) + (branch->taken < branch->count);
}
