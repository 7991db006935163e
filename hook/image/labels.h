/* The symbols of an ELF that name code. */
#pragma once
#include "image/elf_file.h"
#include "support/array.h"

/* Best first: of the labels at one address, the earliest kind names the function. */
enum rvp_elf_label_kind {
  RVP_LABEL_FUNC,   /* Typed FUNC, with any binding. */
  RVP_LABEL_GLOBAL, /* Untyped, global or weak, in an executable section. */
  RVP_LABEL_LOCAL   /* Untyped and local, in an executable section. */
};

struct rvp_elf_label {
  const char *name;
  uint64_t address;
  uint64_t end; /* By its size; without one, the end of its section. */
  bool is_sized, is_weak;
  enum rvp_elf_label_kind kind;
  uint32_t section;
  uint32_t scope;        /* Equal for the local symbols of one object file; RVP_NONE if global. */
  const char *file_name; /* A local symbol's FILE symbol, else "". */
};

/* Zeroed, it is empty. Strings belong to the ELF, but for `made_names`. */
struct rvp_elf_labels {
  struct rvp_elf_label *items;
  uint32_t count;
  struct rvp_elf_label *covered; /* The untyped labels that lie in a function, in the same order. */
  uint32_t covered_count;
  char **made_names;
  uint32_t made_name_count;
};

/* Reads the labels that count as functions or their .cold parts, sorted by address, then by name.
 * Each `end` is final: one without a size ends at the next. `symbols` is the program, or its debug
 * file. False without memory; free the labels even then. */
bool rvp_elf_labels_read(struct rvp_elf_labels *labels, Elf *program, Elf *symbols);
void rvp_elf_labels_free(struct rvp_elf_labels *labels);
