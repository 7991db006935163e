/* The call tree and its counters, and what stands in for them when their tables are full. */
#pragma once
#include "track/state.h"

/* Gives each frame of the stack that lacks one its node. */
void rvp_tree_place_frames(struct rvp_tracker *tracker, struct rvp_stack *stack);

/* Counts the entry of the stack's top frame. */
void rvp_tree_count_entry(struct rvp_tracker *tracker, struct rvp_stack *stack);

/* Counts a call from the top frame to a function that is already in its chain of tail calls. */
void rvp_tree_count_reentry(struct rvp_tracker *tracker, struct rvp_stack *stack, uint32_t function,
                            uint32_t call_site);

/* The site of a code in a node, or `no_site` if there is no room for it. */
struct rvp_site *rvp_tree_site(struct rvp_tracker *tracker, uint32_t node,
                               const struct rvp_code *code);

/* Charges the latest record, when it has no site. */
void rvp_tree_charge_siteless(struct rvp_tracker *tracker, uint32_t metric, uint64_t amount);

/* Adds what a cut frame has gathered to its function's total and to the frame below. */
void rvp_tree_settle_cut_frame(struct rvp_tracker *tracker, struct rvp_stack *stack,
                               uint32_t index);
void rvp_tree_settle_cut_frames(struct rvp_tracker *tracker, struct rvp_stack *stack);

/* Charges the latest record. */
static inline void rvp_tree_charge(struct rvp_tracker *tracker, uint32_t metric, uint64_t amount) {
  struct rvp_site *site = tracker->hart->site;
  if (RVP_UNLIKELY(site == tracker->no_site))
    rvp_tree_charge_siteless(tracker, metric, amount);
  else
    site->cost[metric] += amount;
}
