/* The program as its ELF files describe it: which function holds an address, and what code. */
#pragma once
#include "isa/isa.h"
#include "support/array.h"
#include "support/error.h"

struct rvp_image;

/* One function. An ELF that is given twice has each of its functions once. */
struct rvp_symbol {
  const char *name;       /* As in the symbol table, so mangled. */
  uint64_t address, size; /* As linked, without the offset and the .cold part. */
  uint32_t file;          /* Its ELF: an index for rvp_image_file. */
  bool is_restore;        /* Epilogue millicode, __riscv_restore_N. */
};

struct rvp_image_file {
  const char *path;
  const char *build_id; /* Hex, or "". */
  struct rvp_isa isa;
};

/* What lies at a run-time address. */
struct rvp_place {
  uint32_t symbol;     /* RVP_NONE if no function covers it. */
  bool is_entry;       /* The function's first instruction; never that of a .cold part. */
  bool is_reset;       /* An ELF's entry point. */
  uint64_t symbol_end; /* The run-time end of the symbol, or of its .cold part. */
  uint32_t file;       /* The ELF whose code holds the address, or RVP_NONE. */
  uint32_t word;       /* That code: 16 bits if compressed. 0 if there is none. */
  struct rvp_isa isa;  /* That ELF's, else the first one's. */
};

/* Reads each "PATH" or "PATH@OFFSET" whole, so that a rebuild during the run changes nothing. There
 * may be none. Where two overlap, the earlier one wins. NULL on failure. */
struct rvp_image *rvp_image_open(char *const *elfs, uint32_t count, struct rvp_error *error);
void rvp_image_free(struct rvp_image *image);

uint32_t rvp_image_symbol_count(const struct rvp_image *image);
const struct rvp_symbol *rvp_image_symbol(const struct rvp_image *image, uint32_t symbol);
uint32_t rvp_image_file_count(const struct rvp_image *image);
const struct rvp_image_file *rvp_image_file(const struct rvp_image *image, uint32_t file);

/* A binary search with no allocation, I/O or strings: fit for the counting path. */
struct rvp_place rvp_image_place(const struct rvp_image *image, uint64_t pc);

/* Sets matches[symbol] for each function of this name: its symbol, an alias, its demangled name
 * with or without parameters, or a compiler's clone of it such as NAME.constprop.0. If there is
 * none, it fails and suggests near names. */
bool rvp_image_find(const struct rvp_image *image, const char *name, bool *matches,
                    struct rvp_error *error);
