/* What could move to a fast memory, what it would gain there, and how much room it would need. */
#pragma once
#include "cli/counted_elf.h"

enum rvp_demand_kind { RVP_ACCESSES, RVP_STALL_CYCLES, RVP_DEMAND_KINDS };

/* All functions, or all variables, of one symbol. A linker cannot tell static namesakes apart. */
struct rvp_placeable {
  const char *symbol;
  const char *name; /* Demangled. */
  /* A function's other symbols, since its section may be named after any of them. */
  const char **aliases;
  uint32_t alias_count;
  bool is_variable;
  bool is_fixed;     /* It has no section of its own, or is the entry point. */
  bool lacks_source; /* A function without debug information. It may be assembly. */
  bool is_excluded;  /* By the user. */
  bool is_chosen;
  uint64_t size;      /* In bytes: the most that it may need once it has moved. */
  uint64_t alignment; /* Of a variable: the most that its type can ask for. */
  /* A function's fetches, or a variable's loads and stores; and the stalls that those may cause. */
  uint64_t demand[RVP_DEMAND_KINDS];
};

/* A call that the linker has shortened, and must lengthen if only one of its ends moves. */
struct rvp_short_call {
  uint32_t from, to;
};

/* Set the first three members, and zero the rest. */
struct rvp_placement {
  const struct rvp_profile *profile;
  bool moves_functions, moves_variables;

  struct rvp_placeable *items;
  uint32_t count;
  struct rvp_short_call *calls;
  uint32_t call_count;
  uint64_t whole[2][RVP_DEMAND_KINDS]; /* The run's demand, by `is_variable`. */

  uint32_t *chosen; /* In the order for the linker. */
  uint32_t chosen_count;

  uint32_t checksum; /* Of the ELF that was read. */
  bool is_by_clang;
  uint32_t *of_functions;    /* The item of each function of the profile, or RVP_NONE. */
  struct rvp_profile *texts; /* It serves only to own the strings. */
  struct rvp_map index;
};

/* Finds the items. Fails unless the profile has one ELF, or `given` picks one. */
bool rvp_placement_read(struct rvp_placement *placement, struct rvp_given_elfs *given,
                        struct rvp_error *error);

/* Chooses those that have most demand of one kind, and makes their sizes final. False without
 * memory. It is in placement_choice.c. */
bool rvp_placement_choose(struct rvp_placement *placement, uint64_t bytes, enum rvp_demand_kind by);

void rvp_placement_free(struct rvp_placement *placement);

/* Sizes are counted in words, since each section may be aligned to one. */
enum { RVP_PLACEMENT_WORD = 4 };

static inline uint64_t rvp_placement_words(uint64_t bytes) {
  return (bytes + RVP_PLACEMENT_WORD - 1) / RVP_PLACEMENT_WORD;
}
