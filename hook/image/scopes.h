/* The functions of one compilation unit, and what is inlined into them. */
#pragma once
#include <elfutils/libdw.h>

#include "image/labels.h"
#include "image/ranges.h"

struct rvp_scope {
  Dwarf_Die die;
  uint32_t parent; /* The scope that it is inlined into; RVP_NONE for a function. */
};

/* Zeroed, it is empty. */
struct rvp_scopes {
  struct rvp_scope *items;
  uint32_t count;
  struct rvp_ranges ranges; /* Their owners are scopes. */

  /* The linker moves the functions that it discards to address 0. One that claims that address is
   * believed only if a symbol there has its name. */
  uint64_t zero_end; /* The end of the one that is believed, else 0. */
  bool has_discarded;

  /* The walk's way down from the unit. It is kept here as libdw may leave by longjmp. */
  struct rvp_scope *path;
  uint32_t depth;
};

/* Damage ends the reading. False without memory; free the scopes even then. */
bool rvp_scopes_read(struct rvp_scopes *scopes, Dwarf_Die *unit,
                     const struct rvp_elf_labels *labels);
void rvp_scopes_free(struct rvp_scopes *scopes);

/* The linkage name of a function or an inlined call, else its plain name, else "". */
const char *rvp_scope_symbol(Dwarf_Die *die);
