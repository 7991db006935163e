/* The call tree and its sites, and what stands in for them when their tables are full. */
#pragma once
#include "count/counters.h"

/* Counts the entry of the hart's top frame. */
void rvp_tree_count_call(struct rvp_counters *counters);

/* Makes `code`, in the top frame, the place that is charged. */
void rvp_tree_seat(struct rvp_counters *counters, const struct rvp_code *code);

/* The site of a code in a node, or `no_site` if there is no room for it. */
struct rvp_site *rvp_tree_site(struct rvp_counters *counters, uint32_t node,
                               const struct rvp_code *code);

/* If the frame is cut, adds what it has gathered to its function's total and to the frame below. */
void rvp_tree_settle_cut_frame(struct rvp_counters *counters, struct rvp_counted_stack *stack,
                               uint32_t index);

void rvp_tree_charge_siteless(struct rvp_counters *counters, uint32_t metric, uint64_t amount);

/* Charges the latest instruction. */
static inline void rvp_tree_charge(struct rvp_counters *counters, uint32_t metric,
                                   uint64_t amount) {
  struct rvp_site *site = counters->hart->site;
  if (RVP_UNLIKELY(site == counters->no_site))
    rvp_tree_charge_siteless(counters, metric, amount);
  else
    site->cost[metric] += amount;
}
