/* Arcs: the ways from one instruction to the next, other than falling through. They say how often
 * a branch was taken, and how long the instruction after it had to wait. */
#pragma once
#include "count/counters.h"

enum rvp_arc_kind {
  RVP_ARC_TAKEN,    /* `from` led to `to`, which retired next. */
  RVP_ARC_DEFERRED, /* `from` led to `to`, but a trap or the region's edge came between. */
  /* The rest have no `from`. */
  RVP_ARC_RETURN, /* A return led to `to`, or a jump that was not counted. */
  RVP_ARC_TRAP,   /* `to` trapped, or came first after a trap's entry or return. */
  RVP_ARC_SHARED  /* `to` retired in the same cycle as the one before, whichever way it came. */
};

/* A code as one function runs it. */
struct rvp_arc_end {
  uint32_t code, function;
};

#define RVP_NO_ARC_END ((struct rvp_arc_end){RVP_NONE, RVP_NONE})

struct rvp_passes {
  uint64_t count;
  uint64_t cycles; /* Those that `to` was charged. */
};

struct rvp_arc_counts {
  struct rvp_row row;
  struct rvp_arc_end from, to;
  enum rvp_arc_kind kind;
  struct rvp_passes passes;
};

/* Counts one pass of an arc, and returns its passes. NULL if there is no room for it. */
struct rvp_passes *rvp_arcs_add(struct rvp_counters *counters, enum rvp_arc_kind kind,
                                struct rvp_arc_end from, struct rvp_arc_end to);
