#include "track/eviction.h"

#include <string.h>

#include "count/archive.h"
#include "count/tree.h"
#include "track/blocks.h"
#include "track/shortcuts.h"

enum {
  /* About 65 MiB with their shortcuts. Linux uses 600,000 to run one program over and over. */
  FIRST_MOST_SITES = 3 << 18,
  /* Learning a site takes about as long as counting so many instructions. */
  INSTRUCTIONS_PER_LEARNING = 16,
  SPARE_SITES = 4096 /* For the few that are added between two checks. */
};

void rvp_eviction_open(struct rvp_tracker *tracker) {
  /* An inspection remembers sites from record to record. */
  bool may_inspect = tracker->inspection.data || tracker->inspection.in_flight;
  tracker->eviction.most_sites = may_inspect ? RVP_NEVER_EVICT : FIRST_MOST_SITES;
}

/* Each hart's latest site is made anew, since its next record may still charge it. */
static void drop_sites(struct rvp_tracker *tracker) {
  struct rvp_counters *counters = &tracker->counters;
  for (uint32_t i = 0; i < tracker->harts.count; i++) {
    struct rvp_tracked_hart *hart = rvp_table_row(&tracker->harts, i);
    hart->state.latest = rvp_latest_code(tracker, hart);
    hart->evicted_node = hart->counts.site->node;
  }
  rvp_table_truncate(&counters->sites, 1);
  for (uint32_t i = 0; i < tracker->harts.count; i++) {
    struct rvp_tracked_hart *hart = rvp_table_row(&tracker->harts, i);
    if (hart->counts.site != counters->no_site)
      hart->counts.site = rvp_tree_site(counters, hart->evicted_node, hart->state.latest);
  }
}

static void drop_shortcuts(struct rvp_tracker *tracker) {
  for (uint32_t i = 0; i < tracker->rules.stack_count; i++) {
    struct rvp_stack *stack = &tracker->rules.stacks[i];
    for (uint32_t index = 0; index < stack->depth; index++) stack->frames[index].link = NULL;
  }
  rvp_pool_truncate(&tracker->links, RVP_SHARED_LINKS, sizeof(struct rvp_link));
  rvp_pool_truncate(&tracker->runs, 1, sizeof(struct rvp_run));
}

void rvp_evict_sites(struct rvp_tracker *tracker) {
  struct rvp_counters *counters = &tracker->counters;
  struct rvp_eviction *eviction = &tracker->eviction;
  uint64_t grown = eviction->most_sites + (uint64_t)eviction->most_sites / 2;
  uint64_t most_in_all =
      (uint64_t)counters->archive->count + counters->sites.count + grown + SPARE_SITES;
  rvp_blocks_settle(tracker);
  uint32_t learnt_again =
      most_in_all < counters->sites.limit / 2 ? rvp_archive_add_sites(counters) : RVP_NONE;
  if (learnt_again == RVP_NONE) {
    /* Only a table that holds every site knows their number. That matters from half of
     * --max-addresses on, where tasks begin to share their rows. */
    rvp_archive_restore(counters, &tracker->codes);
    eviction->most_sites = RVP_NEVER_EVICT;
    return;
  }
  /* What is in use does not fit, so time would go on learning it over and over. */
  if (counters->sites.count > eviction->most_sites &&
      (uint64_t)learnt_again * INSTRUCTIONS_PER_LEARNING >
          tracker->retired - eviction->retired_at_latest)
    eviction->most_sites = (uint32_t)grown;
  eviction->retired_at_latest = tracker->retired;
  eviction->count++;
  drop_sites(tracker);
  drop_shortcuts(tracker);
}

void rvp_evict_for_snapshot(struct rvp_tracker *tracker) {
  struct rvp_table *sites = &tracker->counters.sites;
  if (!tracker->counters.archive->count) return;
  rvp_evict_sites(tracker);
  rvp_release_unused(sites->rows, sites->count * sites->stride);
  rvp_release_unused(tracker->links.rows, tracker->links.count * sizeof(struct rvp_link));
  rvp_release_unused(tracker->runs.rows, tracker->runs.count * sizeof(struct rvp_run));
  rvp_release_unused(tracker->counters.archive->spare, 0);
  rvp_release_unused(tracker->counters.archive->next_site, 0);
}
