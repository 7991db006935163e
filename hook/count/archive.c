#include "count/archive.h"

#include <string.h>

#include "count/tree.h"
#include "export/protobuf.h"

enum { BYTES_PER_SITE = 8, LONGEST_SPAN = 10 * (3 + RVP_MAX_METRICS) };

void rvp_archive_open(struct rvp_counters *counters, struct rvp_arena *arena) {
  struct rvp_archive *archive = counters->archive = rvp_reserve(arena, 1, sizeof *archive);
  if (!archive) return;
  uint32_t sites = counters->sites.limit;
  *archive = (struct rvp_archive){.bytes = rvp_reserve(arena, sites, BYTES_PER_SITE),
                                  .spare = rvp_reserve(arena, sites, BYTES_PER_SITE),
                                  .capacity = (size_t)sites * BYTES_PER_SITE,
                                  .first_of_node =
                                      rvp_reserve(arena, counters->nodes.limit, sizeof(uint32_t)),
                                  .first_of_code = rvp_reserve(arena, sites, sizeof(uint32_t)),
                                  .next_site = rvp_reserve(arena, sites, sizeof(uint32_t))};
}

static struct rvp_site *site_at(const struct rvp_counters *counters, uint32_t index) {
  return rvp_table_row(&counters->sites, index);
}

/* A radix sort with two digits, the code and the node. */
void rvp_sites_sort(struct rvp_counters *counters) {
  struct rvp_archive *archive = counters->archive;
  uint32_t codes = 0;
  for (uint32_t index = 1; index < counters->sites.count; index++) {
    const struct rvp_site *site = site_at(counters, index);
    archive->next_site[index] = archive->first_of_code[site->code];
    archive->first_of_code[site->code] = index;
    if (site->code >= codes) codes = site->code + 1;
  }
  memset(archive->first_of_node, 0, counters->nodes.count * sizeof *archive->first_of_node);
  while (codes--) {
    for (uint32_t index; (index = archive->first_of_code[codes]);) {
      uint32_t *first = &archive->first_of_node[site_at(counters, index)->node];
      archive->first_of_code[codes] = archive->next_site[index];
      archive->next_site[index] = *first;
      *first = index;
    }
  }
}

/* A span is these numbers in LEB128: its step from the node before, its first code less the last
 * one of the same node, its length, and its costs. */
static uint8_t *put_span(uint8_t *at, const struct rvp_site_cost *last, uint32_t length,
                         uint64_t before, uint32_t metric_count) {
  uint32_t node_step = last->node - (uint32_t)(before >> 32), first = last->code + 1 - length;
  at += rvp_protobuf_varint(at, node_step);
  at += rvp_protobuf_varint(at, node_step ? first : first - (uint32_t)before);
  at += rvp_protobuf_varint(at, length);
  for (uint32_t metric = 0; metric < metric_count; metric++)
    at += rvp_protobuf_varint(at, last->cost[metric]);
  return at;
}

static void step_in_archive(struct rvp_site_walk *walk) {
  struct rvp_site_cost *site = &walk->archived;
  if (walk->left_in_span) {
    walk->left_in_span--;
    site->code++;
  } else if (rvp_cursor_left(&walk->unread)) {
    uint32_t node_step = (uint32_t)rvp_cursor_uleb128(&walk->unread);
    site->node += node_step;
    site->code = (node_step ? 0 : site->code) + (uint32_t)rvp_cursor_uleb128(&walk->unread);
    walk->left_in_span = (uint32_t)rvp_cursor_uleb128(&walk->unread) - 1;
    for (uint32_t metric = 0; metric < walk->counters->metric_count; metric++)
      site->cost[metric] = rvp_cursor_uleb128(&walk->unread);
  } else {
    site->node = site->code = RVP_NONE;
  }
}

static void step_in_table(struct rvp_site_walk *walk) {
  const struct rvp_archive *archive = walk->counters->archive;
  if (walk->live_site) walk->live_site = archive->next_site[walk->live_site];
  while (!walk->live_site && walk->next_node < walk->counters->nodes.count)
    walk->live_site = archive->first_of_node[walk->next_node++];
}

static struct rvp_site_walk walk_archive(const struct rvp_counters *counters) {
  const struct rvp_archive *archive = counters->archive;
  struct rvp_site_walk walk = {.counters = counters,
                               .unread = {archive->bytes, archive->bytes + archive->size}};
  step_in_archive(&walk);
  return walk;
}

struct rvp_site_walk rvp_site_walk_start(const struct rvp_counters *counters) {
  struct rvp_site_walk walk = walk_archive(counters);
  step_in_table(&walk);
  return walk;
}

bool rvp_site_walk_next(struct rvp_site_walk *walk) {
  const struct rvp_site *live = site_at(walk->counters, walk->live_site);
  uint32_t metric_count = walk->counters->metric_count;
  uint64_t in_table = walk->live_site ? rvp_pair(live->node, live->code) : UINT64_MAX;
  uint64_t in_archive = rvp_pair(walk->archived.node, walk->archived.code);
  uint64_t first = in_table < in_archive ? in_table : in_archive;
  walk->site.node = (uint32_t)(first >> 32);
  walk->site.code = (uint32_t)first;
  if (walk->site.node == RVP_NONE) return false;
  for (uint32_t metric = 0; metric < metric_count; metric++)
    walk->site.cost[metric] = (first == in_table ? live->cost[metric] : 0) +
                              (first == in_archive ? walk->archived.cost[metric] : 0);
  walk->in_both += in_table == in_archive;
  if (first == in_table) step_in_table(walk);
  if (first == in_archive) step_in_archive(walk);
  return true;
}

static bool continues(const struct rvp_site_cost *last, const struct rvp_site_cost *site,
                      uint32_t metric_count) {
  return site->node == last->node && site->code == last->code + 1 &&
         rvp_costs_equal(site->cost, last->cost, metric_count);
}

uint32_t rvp_archive_add_sites(struct rvp_counters *counters) {
  struct rvp_archive *archive = counters->archive;
  rvp_sites_sort(counters);
  struct rvp_site_walk walk = rvp_site_walk_start(counters);
  uint8_t *start = archive->spare, *at = start;
  uint64_t before = 0;
  uint32_t count = 0;
  for (bool has_more = rvp_site_walk_next(&walk); has_more;) {
    if (archive->capacity - (size_t)(at - start) < LONGEST_SPAN) return RVP_NONE;
    struct rvp_site_cost last = walk.site;
    uint32_t length = 1;
    while ((has_more = rvp_site_walk_next(&walk)) &&
           continues(&last, &walk.site, counters->metric_count)) {
      last.code++;
      length++;
    }
    at = put_span(at, &last, length, before, counters->metric_count);
    before = rvp_pair(last.node, last.code);
    count += length;
  }
  archive->spare = archive->bytes;
  archive->bytes = start;
  archive->size = (size_t)(at - start);
  archive->count = count;
  return walk.in_both;
}

void rvp_archive_restore(struct rvp_counters *counters, const struct rvp_codes *codes) {
  for (struct rvp_site_walk walk = walk_archive(counters); walk.archived.node != RVP_NONE;
       step_in_archive(&walk)) {
    struct rvp_site *site =
        rvp_tree_site(counters, walk.archived.node, rvp_code_at(codes, walk.archived.code));
    rvp_cost_add(site->cost, walk.archived.cost, counters->metric_count);
  }
  counters->archive->size = counters->archive->count = 0;
}
