/* The data that ELFs name: their variables and constant strings. */
#pragma once
#include "image/elf_file.h"
#include "image/image.h"
#include "image/ranges.h"

/* A data symbol that has a size. */
struct rvp_variable {
  const char *name; /* As in the symbol table, so mangled. */
  uint64_t address, size;
  const char *file;    /* The base name of its source if it is static, or "". */
  const char *section; /* Or "". */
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
 * there is none. */
struct rvp_variable rvp_image_variable(const struct rvp_image *image, uint64_t address);

/* The variables of all ELFs are numbered in one series. These are at their linked addresses. */
uint32_t rvp_image_variable_count(const struct rvp_image *image);
const struct rvp_variable *rvp_image_variable_at(const struct rvp_image *image, uint32_t index);

/* How many bytes on each side of an address have the same owner as it has. */
struct rvp_reach {
  uint64_t below, above;
};

/* Keeps a reach from crossing the ends of a range. Gives whether the address is inside that. */
static inline bool rvp_reach_stop_at(struct rvp_reach *reach, uint64_t address, uint64_t start,
                                     uint64_t size) {
  uint64_t offset = address - start;
  bool is_inside = offset < size;
  uint64_t below = is_inside ? offset : offset - size,
           above = is_inside ? size - 1 - offset : ~offset;
  if (size && below < reach->below) reach->below = below;
  if (size && above < reach->above) reach->above = above;
  return is_inside;
}

struct rvp_data_place {
  uint32_t variable; /* Or RVP_NONE. */
  uint32_t file;     /* Its ELF. */
  uint64_t start;    /* Its run-time address. */
  struct rvp_reach reach;
};

/* What lies at a run-time address. This is fit for the counting path. */
struct rvp_data_place rvp_image_data_place(const struct rvp_image *image, uint64_t address);

/* The same within one ELF, whose addresses lie `shift` below their homes. It narrows the place's
 * reach, and fills in the rest if it finds a variable. */
void rvp_image_data_place_in(const struct rvp_image *image, uint32_t file, uint64_t shift,
                             uint64_t address, struct rvp_data_place *place);

/* The string at a run-time address, or NULL unless it is one that the program cannot change. */
const char *rvp_image_constant_string(const struct rvp_image *image, uint64_t address);
