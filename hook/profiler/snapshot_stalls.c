/* Divides the cycles of each instruction among their causes. Its arcs tell apart the ways in which
 * it was reached, and what is left over fell through to it. */
#include <stdlib.h>

#include "count/arcs.h"
#include "profile/causes.h"
#include "profiler/blame.h"
#include "profiler/snapshot.h"

struct divider {
  const struct rvp_symbolizer *symbolizer;
  const struct rvp_tracker *tracker;
  struct rvp_profile *profile;
  const uint64_t *costs;
  uint32_t *first_arcs, *next_arcs; /* For each location, a list of the arcs that lead to it. */
  uint32_t *branch_rows;            /* For each location. Like those, an index plus one, or 0. */
  uint64_t pace;                    /* The cycles that it takes to retire an instruction. */
  struct rvp_usual_waits usual;
  bool is_learning;                   /* In the first of two rounds. */
  uint64_t stalled[RVP_CYCLE_CAUSES]; /* Of the location at hand. */
};

static const uint64_t *cost_at(const struct divider *divider, uint32_t location) {
  return &divider->costs[(size_t)location * divider->profile->metric_count];
}

static const struct rvp_code *code_at(const struct divider *divider, uint32_t location) {
  return rvp_code_at(&divider->tracker->codes, divider->symbolizer->origins[location].code);
}

static const struct rvp_arc_counts *arc_at(const struct divider *divider, uint32_t number) {
  return rvp_table_row(&divider->tracker->counters.arcs, number - 1);
}

/* Locations are mostly in the order in which they first ran, which saves a search. */
static const struct rvp_code *code_before(const struct divider *divider, uint32_t location,
                                          uint32_t *found) {
  const struct rvp_code *code = code_at(divider, location);
  if (location && rvp_code_next(code_at(divider, location - 1)) == code->pc)
    return code_at(divider, *found = location - 1);
  const struct rvp_code *before = rvp_code_before(&divider->tracker->codes, code->pc);
  *found = before ? rvp_symbolized_location(divider->symbolizer, before->index,
                                            divider->symbolizer->origins[location].function)
                  : RVP_NONE;
  return before;
}

static uint64_t least(uint64_t a, uint64_t b) { return a < b ? a : b; }

/* False if some instructions shared a cycle. */
static bool list_arcs(struct divider *divider) {
  bool is_scalar = true;
  for (uint32_t number = divider->tracker->counters.arcs.count; number; number--) {
    const struct rvp_arc_counts *arc = arc_at(divider, number);
    is_scalar &= arc->kind != RVP_ARC_SHARED;
    if (arc->kind == RVP_ARC_DEFERRED) continue;
    uint32_t to = rvp_symbolized_location(divider->symbolizer, arc->to.code, arc->to.function);
    if (to == RVP_NONE) continue;
    divider->next_arcs[number] = divider->first_arcs[to];
    divider->first_arcs[to] = number;
  }
  return is_scalar;
}

/* The instruction after a reset or a sleep is charged one cycle, whatever it takes. */
static bool shows_pace(const struct divider *divider, uint32_t location) {
  for (uint32_t arc = divider->first_arcs[location]; arc; arc = divider->next_arcs[arc])
    if (arc_at(divider, arc)->kind == RVP_ARC_TRAP) return false;
  uint32_t unused;
  const struct rvp_code *before = code_before(divider, location, &unused);
  return !code_at(divider, location)->is_reset &&
         !(before && rvp_own_cause(before) == RVP_ON_SLEEP);
}

/* A core without a pipeline never retires in consecutive cycles. What its integer instructions
 * usually take, by the median, is no stall. A hart's first record, and the two that --from and --to
 * cut, may seem quicker than they were. */
static uint64_t find_pace(const struct divider *divider) {
  enum { SLOWEST = 256, CUT_SHORT = 3 };
  const struct rvp_profile *profile = divider->profile;
  uint64_t counts[SLOWEST] = {0}, all = 0, in_one_cycle = 0;
  for (uint32_t i = 0; i < profile->location_count; i++) {
    uint64_t runs = cost_at(divider, i)[RVP_INSTRUCTIONS];
    if (!runs) continue;
    uint64_t each = least((cost_at(divider, i)[RVP_CYCLES] + runs / 2) / runs, SLOWEST - 1);
    if (each <= 1 && shows_pace(divider, i)) in_one_cycle += runs;
    if (in_one_cycle > (uint64_t)CUT_SHORT * profile->hart_count) return 1;
    if (profile->locations[i].instruction_class != RVP_CLASS_INTEGER) continue;
    counts[each] += runs;
    all += runs;
  }
  uint64_t pace = 1;
  for (uint64_t quicker = counts[0] + counts[1]; 2 * quicker < all;) quicker += counts[++pace];
  return pace;
}

static void charge(struct divider *divider, enum rvp_cycle_cause cause, uint64_t cycles,
                   uint32_t culprit) {
  divider->stalled[cause] += cycles;
  if (cause == RVP_ON_BRANCH && culprit != RVP_NONE && divider->branch_rows[culprit])
    divider->profile->branches[divider->branch_rows[culprit] - 1].cycles += cycles;
}

/* `from` is the location that retired before, if it is known. */
static void add_wait(struct divider *divider, const struct rvp_wait *wait, uint32_t from,
                     uint32_t location) {
  if (divider->is_learning) {
    rvp_usual_waits_learn(&divider->usual, wait);
    return;
  }
  uint64_t blamed = rvp_blame_before(&divider->usual, wait);
  charge(divider, wait->before, blamed, from);
  charge(divider, wait->own, wait->cycles - blamed, location);
}

static enum rvp_cycle_cause cause_of_arc(const struct divider *divider,
                                         const struct rvp_arc_counts *arc) {
  if (arc->kind != RVP_ARC_TAKEN) return arc->kind == RVP_ARC_TRAP ? RVP_ON_TRAP : RVP_ON_JUMP;
  const struct rvp_instruction *from =
      &rvp_code_at(&divider->tracker->codes, arc->from.code)->instruction;
  if (from->flow == RVP_FLOW_BRANCH || from->may_branch) return RVP_ON_BRANCH;
  return from->flow == RVP_FLOW_OPAQUE ? RVP_ON_OTHER : RVP_ON_JUMP;
}

static void divide(struct divider *divider, uint32_t location) {
  const struct rvp_code *code = code_at(divider, location);
  const uint64_t *cost = cost_at(divider, location);
  uint64_t passes = cost[RVP_INSTRUCTIONS], shared = 0, by_arcs = 0;
  for (uint32_t at = divider->first_arcs[location]; at; at = divider->next_arcs[at]) {
    const struct rvp_arc_counts *arc = arc_at(divider, at);
    if (arc->kind == RVP_ARC_SHARED)
      shared += arc->passes.count;
    else
      by_arcs += arc->passes.count;
  }
  shared = least(shared, passes);
  uint64_t left = cost[RVP_CYCLES] - least(cost[RVP_CYCLES], (passes - shared) * divider->pace);
  /* An instruction more likely shares a cycle with one that fell through to it. */
  shared -= least(shared, passes - least(passes, by_arcs));

  enum rvp_cycle_cause own = rvp_own_cause(code);
  for (uint32_t at = divider->first_arcs[location]; at; at = divider->next_arcs[at]) {
    const struct rvp_arc_counts *arc = arc_at(divider, at);
    if (arc->kind == RVP_ARC_SHARED) continue;
    /* One that trapped did not retire. */
    uint64_t retired = least(arc->passes.count, passes);
    uint64_t with_others = rvp_share_of(shared, retired, by_arcs);
    uint64_t retiring =
        least(arc->passes.cycles, (retired - least(retired, with_others)) * divider->pace);
    struct rvp_wait wait = {cost[RVP_INSTRUCTIONS] ? own : RVP_ON_OTHER, cause_of_arc(divider, arc),
                            true, arc->passes.count, least(left, arc->passes.cycles - retiring)};
    passes -= retired;
    shared -= with_others;
    by_arcs -= arc->passes.count;
    left -= wait.cycles;
    bool needs_from = !divider->is_learning && wait.before == RVP_ON_BRANCH;
    add_wait(divider, &wait,
             needs_from
                 ? rvp_symbolized_location(divider->symbolizer, arc->from.code, arc->from.function)
                 : RVP_NONE,
             location);
  }

  uint32_t from = RVP_NONE;
  struct rvp_wait wait = {own, RVP_ON_OTHER, false, passes, left};
  const struct rvp_code *before = passes ? code_before(divider, location, &from) : NULL;
  if (before) wait.before = rvp_cause_after(before, code);
  add_wait(divider, &wait, from, location);
}

static bool add_stalls(struct divider *divider) {
  struct rvp_profile *profile = divider->profile;
  for (uint32_t i = 0; i < profile->branch_count; i++)
    divider->branch_rows[profile->branches[i].location] = i + 1;
  divider->pace = list_arcs(divider) ? find_pace(divider) : 1;
  divider->is_learning = true;
  for (uint32_t i = 0; i < profile->location_count; i++) divide(divider, i);
  divider->is_learning = false;
  for (uint32_t i = 0; i < profile->location_count; i++) {
    divide(divider, i);
    for (uint32_t cause = 0; cause < RVP_CYCLE_CAUSES; cause++) {
      struct rvp_stall stall = {i, cause, divider->stalled[cause]};
      if (stall.cycles && !RVP_APPEND(profile->stalls, profile->stall_count, &stall)) return false;
      divider->stalled[cause] = 0;
    }
  }
  return true;
}

bool rvp_snapshot_stalls(const struct rvp_symbolizer *symbolizer, const uint64_t *costs) {
  struct rvp_profile *profile = symbolizer->profile;
  profile->has_causes = profile->has_cycles;
  if (!profile->has_causes) return true;
  struct divider divider = {
      symbolizer,
      symbolizer->tracker,
      profile,
      costs,
      .first_arcs = calloc((size_t)profile->location_count + 1, sizeof(uint32_t)),
      .next_arcs = calloc((size_t)symbolizer->tracker->counters.arcs.count + 1, sizeof(uint32_t)),
      .branch_rows = calloc((size_t)profile->location_count + 1, sizeof(uint32_t))};
  bool ok = divider.first_arcs && divider.next_arcs && divider.branch_rows && add_stalls(&divider);
  free(divider.first_arcs);
  free(divider.next_arcs);
  free(divider.branch_rows);
  return ok;
}
