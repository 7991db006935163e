/* The archive: the costs of sites that have been evicted, at about two bytes a site. A kernel's
 * boot makes millions of sites, of which most never count again. */
#pragma once
#include "count/counters.h"
#include "image/cursor.h"

struct rvp_archive {
  /* Spans, by node and then by code. Each is consecutive codes of one node with equal costs. */
  uint8_t *bytes, *spare;
  size_t size, capacity;
  uint32_t count; /* Of the sites in them. */

  /* The table's sites as lists that end in 0; see rvp_sites_sort. */
  uint32_t *first_of_node, *first_of_code, *next_site;
};

/* The cost of one code in one node. */
struct rvp_site_cost {
  uint32_t node, code;
  uint64_t cost[RVP_MAX_METRICS];
};

/* A pass over every site, be it in the archive, the table or both. */
struct rvp_site_walk {
  struct rvp_site_cost site; /* Its node is RVP_NONE after the last. */
  uint32_t in_both;          /* Of those so far. */

  const struct rvp_counters *counters;
  struct rvp_cursor unread;
  struct rvp_site_cost archived; /* The next of the archive's. */
  uint32_t left_in_span;
  uint32_t live_site, next_node; /* The next of the table's, and the node after its. */
};

void rvp_archive_open(struct rvp_counters *counters, struct rvp_arena *arena);

/* Orders the table's sites for a walk. That holds until the next site is added. */
void rvp_sites_sort(struct rvp_counters *counters);

/* The walk goes by node and then by code. Each call of `next` gives a site, or false. */
struct rvp_site_walk rvp_site_walk_start(const struct rvp_counters *counters);
bool rvp_site_walk_next(struct rvp_site_walk *walk);

/* Adds the table's costs to the archive, after which the table must be emptied. Gives the number of
 * sites that were there already; RVP_NONE without room, and then nothing has changed. */
uint32_t rvp_archive_add_sites(struct rvp_counters *counters);

/* Moves all of the archive back to the table, which must have room. */
void rvp_archive_restore(struct rvp_counters *counters, const struct rvp_codes *codes);
