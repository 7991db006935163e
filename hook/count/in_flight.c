#include "count/in_flight.h"

#include <string.h>

#include "count/tree.h"

struct rvp_in_flight *rvp_in_flight_open(struct rvp_counters *counters, struct rvp_arena *arena) {
  struct rvp_in_flight *table = rvp_reserve(arena, 1, sizeof *table);
  if (!table) return NULL;
  table->counters = counters;
  rvp_table_open(&table->harts, arena, counters->options->max_harts,
                 sizeof(struct rvp_hart_in_flight));
  return table;
}

struct rvp_hart_in_flight *rvp_in_flight_hart(struct rvp_in_flight *table, uint32_t id) {
  uint32_t hash = rvp_hash(id, 0);
  RVP_EACH_CANDIDATE(index, &table->harts, hash) {
    struct rvp_hart_in_flight *known = rvp_table_row(&table->harts, index);
    if (known->id == id) return known;
  }
  struct rvp_hart_in_flight *added = rvp_table_add(&table->harts, hash);
  if (added) added->id = id;
  return added;
}

/* A fetch may miss at any byte of an instruction. */
static bool was_raised_by(const struct rvp_raised_event *event, struct rvp_retirement instruction) {
  return event->address - instruction.pc < instruction.length;
}

static void charge(struct rvp_counters *counters, struct rvp_hart_counts *hart,
                   struct rvp_site *site, const struct rvp_raised_event *event) {
  if (site != counters->no_site) {
    site->cost[event->metric] += event->amount;
    return;
  }
  struct rvp_hart_counts *latest = counters->hart;
  counters->hart = hart;
  rvp_tree_charge_siteless(counters, event->metric, event->amount);
  counters->hart = latest;
}

static bool is_counting(const struct rvp_hart_in_flight *hart) {
  return hart->counts && hart->counts->is_counting;
}

static void give_up(struct rvp_in_flight *table, const struct rvp_hart_in_flight *hart,
                    const struct rvp_raised_event *event) {
  if (is_counting(hart)) table->unretired[event->metric] += event->amount;
}

/* Adds it to one that differs only in its amount, as when an instruction stalls for many cycles. */
static bool join(struct rvp_hart_in_flight *hart, const struct rvp_raised_event *event) {
  for (uint32_t i = hart->event_count; i-- > 0;) {
    struct rvp_raised_event *known = &hart->events[i];
    if (known->address != event->address || known->metric != event->metric ||
        known->last_chance != event->last_chance)
      continue;
    known->amount += event->amount;
    return true;
  }
  return false;
}

void rvp_in_flight_raise(struct rvp_in_flight *table, struct rvp_hart_in_flight *hart,
                         struct rvp_raised_event event, uint64_t cycle) {
  uint32_t overtaken = cycle == hart->cycle ? hart->recent_count : 0;
  for (uint32_t i = 0; i < overtaken && i <= event.last_chance; i++) {
    if (!was_raised_by(&event, hart->recent[i])) continue;
    charge(table->counters, hart->counts, hart->recent[i].site, &event);
    return;
  }
  event.last_chance += hart->retired - overtaken;
  if (event.last_chance < hart->retired) {
    give_up(table, hart, &event);
    return;
  }
  if (join(hart, &event)) return;
  if (hart->event_count == RVP_MOST_IN_FLIGHT) {
    rvp_tally_add(&table->overflows, hart->events[0].address);
    give_up(table, hart, &hart->events[0]);
    memmove(hart->events, hart->events + 1, --hart->event_count * sizeof event);
  }
  hart->events[hart->event_count++] = event;
}

void rvp_in_flight_retire(struct rvp_in_flight *table, uint32_t id, uint64_t pc, unsigned length,
                          uint64_t cycle) {
  struct rvp_hart_in_flight *hart = rvp_in_flight_hart(table, id);
  if (!hart) return;
  hart->counts = table->counters->hart;
  struct rvp_retirement instruction = {pc, length, hart->counts->site};
  if (cycle != hart->cycle) hart->recent_count = 0;
  hart->cycle = cycle;
  if (hart->recent_count < RVP_MOST_IN_A_CYCLE) hart->recent[hart->recent_count++] = instruction;
  uint32_t kept = 0;
  for (const struct rvp_raised_event *event = hart->events;
       event < hart->events + hart->event_count; event++) {
    if (was_raised_by(event, instruction))
      charge(table->counters, hart->counts, instruction.site, event);
    else if (event->last_chance <= hart->retired)
      give_up(table, hart, event);
    else
      hart->events[kept++] = *event;
  }
  hart->event_count = kept;
  hart->retired++;
}

uint64_t rvp_in_flight_unretired(const struct rvp_in_flight *table, uint32_t metric) {
  uint64_t amount = table->unretired[metric];
  for (uint32_t i = 0; i < table->harts.count; i++) {
    const struct rvp_hart_in_flight *hart = rvp_table_row(&table->harts, i);
    for (uint32_t j = 0; is_counting(hart) && j < hart->event_count; j++)
      if (hart->events[j].metric == metric) amount += hart->events[j].amount;
  }
  return amount;
}
