/* The program as its ELF files describe it: which function holds an address, and what code. */
#pragma once
#include "image/home.h"
#include "image/ranges.h"
#include "isa/isa.h"
#include "support/array.h"
#include "support/error.h"

struct rvp_image;

/* One function or inner label. An ELF that is given twice has each of them once. */
struct rvp_symbol {
  const char *name;       /* As in the symbol table, so mangled. */
  uint64_t address, size; /* As linked, without the offset and the .cold part. */
  uint32_t file;          /* Its ELF: an index for rvp_image_file. */
  bool is_restore;        /* Epilogue millicode, __riscv_restore_N. */
  /* An untyped label inside a function. Only a run can tell whether it is a function of its own or
   * just a branch target. Its size reaches to the next such label or to the function's end. */
  bool is_inner;
};

struct rvp_image_file {
  const char *path;
  const char *build_id; /* Hex, or "". */
  struct rvp_isa isa;
  uint64_t entry;         /* As linked. */
  struct rvp_ranges code; /* Sorted, as linked. */
  uint32_t first_symbol, symbol_count;
  bool is_position_independent;
  bool is_library; /* So its entry point starts no program. */
  bool is_twin;    /* Another file has the same code, and names it at least as well. */
  bool is_offered; /* It lies in a --sysroot, and need not run at all. */
};

/* What lies at a home address. */
struct rvp_place {
  uint32_t symbol;      /* RVP_NONE if no function covers it. */
  bool is_entry;        /* The function's first instruction; never that of a .cold part. */
  bool is_reset;        /* An ELF's entry point. */
  uint64_t symbol_end;  /* The end of the symbol, or of its .cold part. */
  uint32_t file;        /* The ELF whose code holds the address, or RVP_NONE. */
  uint32_t word;        /* That code: 16 bits if compressed. 0 if there is none. */
  struct rvp_isa isa;   /* That ELF's, else the first one's. */
  bool is_sized;        /* The symbol's size gives its end, and not the next label. */
  uint32_t inner_label; /* The function's nearest at or before the address, or RVP_NONE. */
  bool is_at_inner_label;
};

/* Reads each "PATH" or "PATH@OFFSET" whole, so that a rebuild during the run changes nothing. There
 * may be none. Where two overlap, the earlier one has the address. NULL on failure. */
struct rvp_image *rvp_image_open(char *const *elfs, uint32_t count, struct rvp_error *error);

/* Adds every RISC-V program and library under a folder, after those that were given. */
bool rvp_image_add_sysroot(struct rvp_image *image, const char *folder, struct rvp_error *error);
void rvp_image_free(struct rvp_image *image);

uint32_t rvp_image_symbol_count(const struct rvp_image *image);
const struct rvp_symbol *rvp_image_symbol(const struct rvp_image *image, uint32_t symbol);
uint32_t rvp_image_file_count(const struct rvp_image *image);
const struct rvp_image_file *rvp_image_file(const struct rvp_image *image, uint32_t file);

/* A binary search with no allocation, I/O or strings: fit for the counting path. */
struct rvp_place rvp_image_place(const struct rvp_image *image, uint64_t pc);

/* These two take an address as it was linked, and are fit for the counting path too. */
uint32_t rvp_image_word(const struct rvp_image *image, uint32_t file, uint64_t address);
uint64_t rvp_image_home(const struct rvp_image *image, uint32_t file, uint64_t address);

/* Whether two of the given ELFs have code at this address, or anywhere. Fit for the
 * counting path. */
bool rvp_image_is_contested(const struct rvp_image *image, uint64_t pc);
bool rvp_image_has_overlaps(const struct rvp_image *image);

/* Whether some ELF shows that programs make Linux's system calls. */
bool rvp_image_has_linux_calls(const struct rvp_image *image);

/* Whether any ELF or section has this instruction at the address, even one that another hides, as
 * overlays hide each other. It is fit for the counting path too. */
bool rvp_image_has_word(const struct rvp_image *image, uint64_t pc, uint32_t word);

/* Sets matches[symbol] for each function of this name: its symbol, an alias, its demangled name
 * with or without parameters, or a compiler's clone of it such as NAME.constprop.0. If there is
 * none, it fails and suggests near names. */
bool rvp_image_find(const struct rvp_image *image, const char *name, bool *matches,
                    struct rvp_error *error);

/* Set the name and zero the rest. */
struct rvp_label_search {
  const char *name;
  uint32_t mapping, label;
};

/* Steps through the run-time addresses of the labels of this name that lie inside a function, past
 * its entry. False after the last. */
bool rvp_image_next_inner_label(const struct rvp_image *image, struct rvp_label_search *search,
                                uint64_t *pc);

/* Steps through the run-time addresses of a function's entry. `*mapping` starts as 0. False after
 * the last. */
bool rvp_image_next_entry(const struct rvp_image *image, uint32_t symbol, uint32_t *mapping,
                          uint64_t *pc);
