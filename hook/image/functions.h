/* The functions of one ELF, at their linked addresses. */
#pragma once
#include "image/image.h"
#include "image/labels.h"
#include "image/ranges.h"

struct rvp_elf_function {
  struct rvp_symbol symbol;
  const char **aliases; /* Its other names in the symbol table. */
  uint32_t alias_count;
  const char *file_name; /* A static function's FILE symbol, else "". */
  uint32_t host; /* For an inner label, the label of the function or .cold part around it. */
};

/* Zeroed, it is empty. */
struct rvp_elf_functions {
  struct rvp_elf_function *items; /* The functions by address, then the inner labels by address. */
  uint32_t count;
  struct rvp_elf_labels labels;   /* Every name of a function: aliases and .cold parts too. */
  uint32_t *owners;               /* The function of each label. */
  struct rvp_ranges ranges;       /* Their owners are labels. */
  uint32_t *covered_owners;       /* The item that each covered label names, or RVP_NONE. */
  struct rvp_ranges inner_ranges; /* Their owners are items. */
  const char **aliases;           /* Those of all items. */
};

/* The labels must have been read. `file` goes into each symbol. False without memory; free the
 * functions even then. */
bool rvp_elf_functions_build(struct rvp_elf_functions *functions, uint32_t file);
void rvp_elf_functions_free(struct rvp_elf_functions *functions);
