#include <stdlib.h>

#include "cli/knapsack.h"
#include "cli/placement.h"
#include "support/order.h"

/* Chooses more items for the room that is left. False without memory. */
static bool choose_more(struct rvp_placement *placement, uint64_t words, enum rvp_demand_kind by) {
  struct rvp_knapsack_item *offers = calloc((size_t)placement->count + 1, sizeof *offers);
  uint32_t count = 0;
  for (uint32_t i = 0; offers && i < placement->count; i++) {
    const struct rvp_placeable *item = &placement->items[i];
    if (item->is_chosen) words -= rvp_placement_words(item->size);
    if (!item->is_chosen && !item->is_fixed && !item->is_excluded && item->demand[by] && item->size)
      offers[count++] =
          (struct rvp_knapsack_item){rvp_placement_words(item->size), item->demand[by], .owner = i};
  }
  bool ok = offers && rvp_knapsack_fill(offers, count, words);
  for (uint32_t i = 0; ok && i < count; i++) {
    if (!offers[i].is_taken) continue;
    placement->items[offers[i].owner].is_chosen = true;
    placement->chosen[placement->chosen_count++] = offers[i].owner;
  }
  free(offers);
  return ok;
}

/* A call whose ends have both moved fits in a jal again. */
static void shorten_calls(struct rvp_placement *placement) {
  enum { AUIPC_SIZE = 4 };
  uint32_t kept = 0;
  for (uint32_t i = 0; i < placement->call_count; i++) {
    struct rvp_short_call call = placement->calls[i];
    if (placement->items[call.from].is_chosen && placement->items[call.to].is_chosen)
      placement->items[call.from].size -= AUIPC_SIZE;
    else
      placement->calls[kept++] = call;
  }
  placement->call_count = kept;
}

struct ranking {
  const struct rvp_placeable *items;
  enum rvp_demand_kind by;
};

/* Variables by falling alignment need no padding. Functions follow, the densest first. */
static int in_linking_order(uint32_t a, uint32_t b, const void *context) {
  const struct ranking *ranking = context;
  const struct rvp_placeable *first = &ranking->items[a], *second = &ranking->items[b];
  double own = (double)first->demand[ranking->by] / (double)first->size,
         other = (double)second->demand[ranking->by] / (double)second->size;
  int order = rvp_compare(second->alignment, first->alignment);
  return order ? order : (own < other) - (own > other);
}

bool rvp_placement_choose(struct rvp_placement *placement, uint64_t bytes,
                          enum rvp_demand_kind by) {
  enum { JAL_REACH = 1 << 20, MOST_ROUNDS = 8 };
  placement->chosen = rvp_indices(placement->count);
  if (!placement->chosen) return false;
  for (uint32_t round = 0, before = RVP_NONE;
       round < MOST_ROUNDS && before != placement->chosen_count; round++) {
    before = placement->chosen_count;
    if (!choose_more(placement, bytes / RVP_PLACEMENT_WORD, by)) return false;
    if (bytes < JAL_REACH) shorten_calls(placement);
  }
  rvp_sort_indices(placement->chosen, placement->chosen_count, in_linking_order,
                   &(struct ranking){placement->items, by});
  return true;
}
