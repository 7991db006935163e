/* The functions of one ELF, at their linked addresses. */
#pragma once
#include "image/image.h"
#include "image/labels.h"
#include "image/ranges.h"

struct rvp_function {
  struct rvp_symbol symbol;
  const char *file_name; /* A static function's FILE symbol, else "". */
};

/* Zeroed, it is empty. */
struct rvp_functions {
  struct rvp_function *items; /* By address. */
  uint32_t count;
  struct rvp_labels labels; /* Every name of a function: aliases and .cold parts too. */
  uint32_t *owners;         /* The function of each label. */
  struct rvp_ranges ranges; /* Their owners are labels. */
};

/* `file` goes into each symbol. False without memory; free the functions even then. */
bool rvp_functions_read(struct rvp_functions *functions, Elf *elf, uint32_t file);
void rvp_functions_free(struct rvp_functions *functions);
