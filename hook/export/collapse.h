/* Shortens recursive stacks, for formats that spell each stack out and so grow with the square of
 * the depth. A shortened stack keeps its last frame and one of each other, so the self and total
 * cost of every frame stay exact. */
#pragma once
#include "support/map.h"

/* From the mildest on. */
enum rvp_collapse {
  RVP_COLLAPSE_NOTHING,
  /* A cycle of frames goes if each is on the stack before it: a;b;a;b;a;c becomes a;b;a;c. Every
   * frame keeps a caller that really called it. */
  RVP_COLLAPSE_CYCLES,
  /* Of a run of frames that are on the stack before it, only the last stays: a;b;c;a;b;d becomes
   * a;b;c;b;d. This also bounds recursion that never takes the same way twice. */
  RVP_COLLAPSE_RUNS
};

/* A stack, as its last frame and the stack below that. */
struct rvp_short_stack {
  uint32_t frame;  /* The caller's key; equal keys are repeats. */
  uint32_t parent; /* An earlier stack, or RVP_NONE. */
  uint32_t newest; /* The nearest of itself and its ancestors whose last frame is no repeat. */
};

/* Set `how`, and zero the rest. */
struct rvp_collapser {
  enum rvp_collapse how;
  struct rvp_short_stack *stacks;
  uint32_t count;
  bool has_collapsed, out_of_memory;
  struct rvp_map pushes; /* (stack, frame) to stack */
};

/* The stack that results from pushing a frame on one; RVP_NONE is the empty stack. Each push adds
 * one stack at most. Once memory has run out, the result means nothing. */
uint32_t rvp_collapser_push(struct rvp_collapser *collapser, uint32_t stack, uint32_t frame);

void rvp_collapser_free(struct rvp_collapser *collapser);
