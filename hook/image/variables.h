/* The data that ELFs name: their variables and constant strings. */
#pragma once
#include "image/elf_file.h"
#include "image/image.h"
#include "image/ranges.h"

/* A data symbol that has a size. */
struct rvp_variable {
  const char *name; /* As in the symbol table, so mangled. */
  uint64_t address, size;
};

/* Those of one ELF, at their linked addresses. Zeroed, it is empty. */
struct rvp_elf_variables {
  struct rvp_variable *items;
  uint32_t count;
  struct rvp_ranges ranges; /* Their owners are items. */
};

/* False without memory; free them even then. */
bool rvp_elf_variables_read(struct rvp_elf_variables *variables, Elf *elf);
void rvp_elf_variables_free(struct rvp_elf_variables *variables);

/* The variable that holds a run-time address, at its own run-time address; its name is NULL if
 * there is none. This is fit for the counting path. */
struct rvp_variable rvp_image_variable(const struct rvp_image *image, uint64_t address);

/* The string at a run-time address, or NULL unless it is one that the program cannot change. */
const char *rvp_image_constant_string(const struct rvp_image *image, uint64_t address);
