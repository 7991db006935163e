/* Times the stretches for which a hart has interrupts masked. */
#pragma once
#include "count/counters.h"

/* Many kernels mask in a helper, so a stretch also counts against the calls that led to it. */
static inline void rvp_count_masking_within(struct rvp_counters *counters, uint32_t index,
                                            uint64_t length) {
  for (struct rvp_node *node = rvp_node_at(counters, index);
       node->depth && node->longest_masking < length; node = rvp_node_at(counters, node->parent)) {
    node->longest_masking = length;
    if (length > node->counts->masking.longest_within)
      node->counts->masking.longest_within = length;
  }
}

/* The latest hart's masking has changed. If a stretch begins, it is `function`'s, in the
 * top frame. */
static inline void rvp_count_masking(struct rvp_counters *counters, enum rvp_masking masking,
                                     uint32_t function, uint64_t now) {
  struct rvp_hart_counts *hart = counters->hart;
  struct rvp_stretch *stretch = &hart->stretch;
  if (masking == RVP_UNMASKED && stretch->epoch == counters->epoch) {
    struct rvp_masking_counts *counts = &counters->functions[stretch->function].masking;
    uint64_t length = now - stretch->start;
    counts->total += length;
    if (length > counts->longest_within) counts->longest_within = length;
    rvp_count_masking_within(counters, stretch->node, length);
    if (!counts->count++ || length > counts->longest) {
      counts->longest = length;
      counts->longest_at = stretch->at;
      counts->node = stretch->node;
    }
  }
  stretch->epoch = 0;
  if (masking == RVP_MASKED && hart->masking == RVP_UNMASKED && hart->is_counting)
    *stretch = (struct rvp_stretch){now, now + hart->offsets.skew, function,
                                    rvp_counted_top(hart)->node, counters->epoch};
  hart->masking = masking;
}

/* A wfi wakes at a request even while that is masked, so its sleep delays nothing. */
static inline void rvp_count_sleep(struct rvp_hart_counts *hart, uint64_t cycles) {
  hart->stretch.start += cycles;
}
