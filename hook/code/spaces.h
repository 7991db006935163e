/* Address spaces: which home address (image/home.h) each run-time address stands for.
 *
 * Each process has a space of its own. All other code shares the global space: a kernel and its
 * firmware, and anything that runs without paging. There, an address that nothing binds is its own
 * home, so ordinary firmware needs no translation at all. */
#pragma once
#include "image/image.h"
#include "support/table.h"

/* Run-time addresses whose homes all lie at one distance. */
struct rvp_binding {
  uint64_t start, size;
  uint64_t shift;  /* Home minus run-time address. */
  uint32_t file;   /* Or RVP_NONE. */
  bool is_whole;   /* The whole file was moved, its data too, and not just one function. */
  bool is_stale;   /* It is a copied function, and other code may have been put there since. */
  bool is_overlay; /* Another ELF is linked there too, and may be loaded in its place. */
};

enum { RVP_MOST_BINDINGS = 64, RVP_SEARCHED_PAGES = 64 };

struct rvp_space {
  uint64_t root; /* Its page table, as rvp_root_of gives it; 0 for the global space. */
  uint32_t count;
  struct rvp_binding bindings[RVP_MOST_BINDINGS]; /* Disjoint, and the oldest first. */
  struct rvp_searched_page {
    uint64_t page;
    uint32_t failures;
  } searched[RVP_SEARCHED_PAGES]; /* Where no ELF was found, by page modulo their number. */
};

struct rvp_spaces {
  bool translates; /* Records do not come at their home addresses, or have to wait. */
  bool is_paged;   /* Some hart has turned paging on. */
  /* What the latest record was translated by. Whoever changes a hart's space empties it. */
  struct rvp_binding window;
  uint64_t window_root;
  struct rvp_space *global, *processes;
  struct rvp_space_use {
    uint64_t root, turn;
  } *uses; /* For each of `processes`. When they run out, the longest unused is given away. */
  uint64_t turn;
};

void rvp_spaces_open(struct rvp_spaces *spaces, struct rvp_arena *arena);

/* Identifies a page table, or is 0 if satp turns paging off. It leaves out the ASID, which a kernel
 * may change under a live process. */
uint64_t rvp_root_of(uint64_t satp, unsigned xlen);

/* A space that is new, or was given away, has no bindings. */
struct rvp_space *rvp_space_of(struct rvp_spaces *spaces, uint64_t root);

void rvp_space_clear(struct rvp_space *space);

/* The binding that holds `pc`, or else the one that applies by default to its part of the page. */
struct rvp_binding rvp_space_find(const struct rvp_space *space, uint64_t pc);

/* The reverse: the run-time address of a home in a process's space. */
uint64_t rvp_space_address(const struct rvp_space *space, uint64_t home);

/* Both drop every binding that overlaps `binding`. */
void rvp_space_bind(struct rvp_space *space, struct rvp_binding binding);
void rvp_space_unbind(struct rvp_space *space, struct rvp_binding binding);

/* A fence.i has run. With `has_overlays`, pages where nothing was found are tried again too. */
void rvp_space_note_new_code(struct rvp_space *space, bool has_overlays);

/* How often a search at this page has found no ELF. The caller may add to it. */
uint32_t *rvp_space_failures(struct rvp_space *space, uint64_t pc);

/* Where the latest record ran, given its home. */
static inline uint64_t rvp_latest_address(const struct rvp_spaces *spaces, uint64_t home) {
  return spaces->translates ? home - spaces->window.shift : home;
}

static inline bool rvp_binding_holds(const struct rvp_binding *binding, uint64_t pc) {
  return pc - binding->start < binding->size;
}
