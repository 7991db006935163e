/* Who calls whom. Inlined functions take no part; pseudo-frames such as [ecall 64] do. */
#pragma once
#include "profile/profile.h"

struct rvp_edge {
  uint32_t caller, callee;
  uint64_t calls;
  uint64_t primitive_calls; /* Made while the callee was not on the stack. */
  uint64_t *self;           /* The callee's own cost when this is its caller. */
  uint64_t *total;          /* Of the stacks that hold this pair, each counted once. */
};

enum rvp_containment {
  RVP_ROOT,      /* No other function calls it. */
  RVP_CONTAINED, /* Only ever entered from one other function. */
  RVP_SHARED
};

extern const char *const rvp_containment_names[RVP_SHARED + 1]; /* "root", "contained", "shared" */

/* One function's edges, each list with the greatest total in the default metric first. */
struct rvp_neighbours {
  const struct rvp_edge **callers, **callees;
  const struct rvp_edge *as_root; /* Its entries as a root, from caller RVP_NONE; or NULL. */
  uint32_t caller_count, callee_count;
  uint64_t hidden_calls; /* Made where the tree was cut, so from callers that may be missing. */
  enum rvp_containment containment;
  uint32_t sharers;   /* Its callers, but for itself and pseudo-frames. */
  uint32_t container; /* The one such caller if it is contained, else RVP_NONE. */
};

/* The ecalls or system calls of one number that one function made: the edge's caller, calls and
 * total. */
struct rvp_ecall {
  const struct rvp_edge *edge;
  uint32_t number; /* Or RVP_NONE if it is not known. */
};

struct rvp_edges {
  struct rvp_edge *edges;
  struct rvp_neighbours *of; /* For each function of the profile. */
  struct rvp_ecall *ecalls;  /* By number, then by function. */
  uint32_t edge_count, ecall_count;
  const struct rvp_edge **by_caller, **by_callee; /* What the lists in `of` point into. */
  uint64_t *costs;                                /* What the edges point into. */
};

/* False without memory. Free the edges either way. */
bool rvp_edges_build(struct rvp_edges *edges, const struct rvp_profile *profile);
void rvp_edges_free(struct rvp_edges *edges);
