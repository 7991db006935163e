#include "export/collapse.h"

#include <stdlib.h>

/* Finds or adds the stack that is exactly `parent` and `frame`. */
static uint32_t extend(struct rvp_collapser *collapser, uint32_t parent, uint32_t frame,
                       bool is_repeat) {
  uint32_t *slot = rvp_map_slot(&collapser->pushes, parent, frame);
  if (slot && *slot != RVP_NONE) return *slot;
  uint32_t newest = is_repeat ? collapser->stacks[parent].newest : collapser->count;
  struct rvp_short_stack added = {frame, parent, newest};
  if (slot && RVP_APPEND(collapser->stacks, collapser->count, &added))
    return *slot = collapser->count - 1;
  collapser->out_of_memory = true;
  return RVP_NONE;
}

uint32_t rvp_collapser_push(struct rvp_collapser *collapser, uint32_t stack, uint32_t frame) {
  if (collapser->out_of_memory) return RVP_NONE;
  uint32_t result = rvp_map_get(&collapser->pushes, stack, frame);
  if (result != RVP_NONE) return result;

  const struct rvp_short_stack *stacks = collapser->stacks;
  uint32_t earlier = stack;
  while (earlier != RVP_NONE && stacks[earlier].frame != frame) earlier = stacks[earlier].parent;
  if (earlier == RVP_NONE) return extend(collapser, stack, frame, false);

  /* Only frames above `newest` may go. Ancestors have smaller numbers. */
  uint32_t newest = stacks[stack].newest;
  if (earlier >= newest)
    result = earlier;
  else if (collapser->how == RVP_COLLAPSE_RUNS && stack != newest)
    result = extend(collapser, newest, frame, true);
  else
    return extend(collapser, stack, frame, true);
  collapser->has_collapsed = true;
  uint32_t *slot = rvp_map_slot(&collapser->pushes, stack, frame);
  collapser->out_of_memory |= !slot;
  return slot ? *slot = result : RVP_NONE;
}

void rvp_collapser_free(struct rvp_collapser *collapser) {
  free(collapser->stacks);
  rvp_map_free(&collapser->pushes);
  *collapser = (struct rvp_collapser){0};
}
