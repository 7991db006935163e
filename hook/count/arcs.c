#include "count/arcs.h"

#include <string.h>

struct rvp_passes *rvp_arcs_add(struct rvp_counters *counters, enum rvp_arc_kind kind,
                                struct rvp_arc_end from, struct rvp_arc_end to) {
  if (kind > RVP_ARC_DEFERRED) from = RVP_NO_ARC_END;
  uint32_t hash = rvp_hash(rvp_pair(from.code, to.code), rvp_pair(kind, to.function));
  struct rvp_arc_counts *arc = NULL;
  RVP_EACH_CANDIDATE(index, &counters->arcs, hash) {
    struct rvp_arc_counts *known = rvp_table_row(&counters->arcs, index);
    if (known->kind == kind && memcmp(&known->from, &from, sizeof from) == 0 &&
        memcmp(&known->to, &to, sizeof to) == 0)
      arc = known;
  }
  if (!arc) arc = rvp_table_add(&counters->arcs, hash);
  rvp_doubt_if(counters->doubts, RVP_DOUBT_ARCS_FULL, !arc);
  if (!arc) return NULL;
  *arc = (struct rvp_arc_counts){arc->row, from, to, kind, arc->passes};
  arc->passes.count++;
  return &arc->passes;
}
