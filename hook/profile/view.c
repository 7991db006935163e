#include "profile/view.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/lookup.h"

/* Frames are first collected as they are met, each after its parent, and then put in order. */
struct builder {
  const struct rvp_profile *profile;
  struct rvp_view *view;
  struct rvp_map children; /* (parent, function) to frame */
  uint32_t *chain;         /* Room for the inlined functions of any one line. */
};

static uint32_t add_frame(struct rvp_view *view, struct rvp_frame frame) {
  static const uint64_t nothing[RVP_MAX_METRICS];
  uint32_t count = view->frame_count;
  frame.depth = frame.parent == RVP_NONE ? 0 : view->frames[frame.parent].depth + 1;
  if (frame.depth > view->max_depth) view->max_depth = frame.depth;
  if (!rvp_array_append(&view->self, &count, nothing, view->metric_count * sizeof *nothing) ||
      !RVP_APPEND(view->frames, view->frame_count, &frame))
    return RVP_NONE;
  return count - 1;
}

/* This and the next two give RVP_NONE without memory, and pass it on if given it. */
static uint32_t child_frame(struct builder *builder, uint32_t parent, uint32_t function,
                            bool inlined) {
  if (parent == RVP_NONE) return RVP_NONE;
  uint32_t *slot = rvp_map_slot(&builder->children, rvp_pair(parent, function), inlined);
  if (!slot) return RVP_NONE;
  if (*slot == RVP_NONE) {
    const char *name = builder->profile->functions[function].name;
    *slot =
        add_frame(builder->view, (struct rvp_frame){name, function, parent, .inlined = inlined});
  }
  return *slot;
}

static uint32_t innermost_frame(struct builder *builder, uint32_t frame, uint32_t location) {
  if (location == RVP_NONE) return frame;
  const struct rvp_line *lines = builder->profile->lines;
  uint32_t depth = 0;
  for (const struct rvp_line *line = &lines[builder->profile->locations[location].line];
       line->outer != RVP_NONE; line = &lines[line->outer])
    builder->chain[depth++] = line->function;
  while (depth) frame = child_frame(builder, frame, builder->chain[--depth], true);
  return frame;
}

static uint32_t add_context(struct builder *builder, const struct rvp_context *context,
                            uint32_t parent) {
  const struct rvp_profile *profile = builder->profile;
  struct rvp_view *view = builder->view;
  uint32_t frame = child_frame(builder, innermost_frame(builder, parent, context->call_site),
                               context->function, false);
  if (frame == RVP_NONE) return RVP_NONE;
  view->frames[frame].calls += context->calls;
  for (uint32_t i = 0; i < context->sample_count; i++) {
    uint32_t sample = context->first_sample + i;
    uint32_t leaf = innermost_frame(builder, frame, profile->sample_locations[sample]);
    if (leaf == RVP_NONE) return RVP_NONE;
    rvp_cost_add(&view->self[(size_t)leaf * view->metric_count], rvp_sample_cost(profile, sample),
                 view->metric_count);
  }
  return frame;
}

/* Frame 0, and frame 1 + N for the hart of index N if there are several. */
static bool add_roots(struct rvp_view *view, const struct rvp_profile *profile) {
  struct rvp_frame root = {.name = "all", .function = RVP_NONE, .parent = RVP_NONE};
  if (add_frame(view, root) == RVP_NONE) return false;
  if (profile->hart_count < 2) return true;
  view->hart_names = calloc(profile->hart_count, sizeof *view->hart_names);
  if (!view->hart_names) return false;
  for (uint32_t hart = 0; hart < profile->hart_count; hart++) {
    char *name = view->hart_names[hart];
    (void)snprintf(name, sizeof *view->hart_names, "[hart %" PRIu32 "]", profile->harts[hart].id);
    if (add_frame(view, (struct rvp_frame){.name = name, .function = RVP_NONE}) == RVP_NONE)
      return false;
  }
  return true;
}

static bool collect_frames(struct rvp_view *view, const struct rvp_profile *profile) {
  struct builder builder = {profile, view, .chain = rvp_indices(profile->line_count)};
  uint32_t *frame_of = rvp_indices(profile->context_count);
  bool ok = builder.chain && frame_of && add_roots(view, profile);
  for (uint32_t i = 0; ok && i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    uint32_t root = view->hart_names ? 1 + context->hart : 0;
    uint32_t parent = context->parent == RVP_NONE ? root : frame_of[context->parent];
    frame_of[i] = add_context(&builder, context, parent);
    ok = frame_of[i] != RVP_NONE;
  }
  free(frame_of);
  free(builder.chain);
  rvp_map_free(&builder.children);
  return ok;
}

static int by_parent_then_name(uint32_t first, uint32_t second, const void *context) {
  const struct builder *builder = context;
  const struct rvp_frame *a = &builder->view->frames[first];
  const struct rvp_frame *b = &builder->view->frames[second];
  if (a->parent != b->parent) return rvp_compare(a->parent, b->parent);
  if (a->function == RVP_NONE) return 0; /* Harts are in order already. */
  return rvp_compare_functions(builder->profile, a->function, b->function);
}

/* Gives each frame its depth-first place, and its `end` to match. */
static void find_places(struct builder *builder, uint32_t *sorted, uint32_t *place) {
  struct rvp_frame *frames = builder->view->frames;
  uint32_t count = builder->view->frame_count;
  /* Until a frame is placed, `place` holds the number of its descendants. */
  for (uint32_t i = count - 1; i > 0; i--) place[frames[i].parent] += place[i] + 1;
  rvp_sort_indices(sorted + 1, count - 1, by_parent_then_name, builder);
  place[0] = 0;
  frames[0].end = count;
  for (uint32_t i = 1; i < count; i++) {
    struct rvp_frame *frame = &frames[sorted[i]];
    const struct rvp_frame *previous = &frames[sorted[i - 1]];
    uint32_t start = previous->parent == frame->parent ? previous->end : place[frame->parent] + 1;
    frame->end = start + place[sorted[i]] + 1;
    place[sorted[i]] = start;
  }
}

static bool order_frames(struct rvp_view *view, const struct rvp_profile *profile) {
  size_t count = view->frame_count, metrics = view->metric_count;
  uint32_t *sorted = rvp_indices(view->frame_count), *place = calloc(count, sizeof *place);
  struct rvp_frame *frames = calloc(count, sizeof *frames);
  view->total = calloc(count, metrics * sizeof *view->total);
  bool ok = sorted && place && frames && view->total;
  if (ok) {
    find_places(&(struct builder){.profile = profile, .view = view}, sorted, place);
    for (size_t i = 0; i < count; i++) {
      frames[place[i]] = view->frames[i];
      if (i) frames[place[i]].parent = place[view->frames[i].parent];
      rvp_cost_add(&view->total[place[i] * metrics], &view->self[i * metrics], view->metric_count);
    }
    memcpy(view->frames, frames, count * sizeof *frames);
    memcpy(view->self, view->total, count * metrics * sizeof *view->self);
    for (size_t i = count - 1; i > 0; i--)
      rvp_cost_add(&view->total[frames[i].parent * metrics], &view->total[i * metrics],
                   view->metric_count);
  }
  free(frames);
  free(place);
  free(sorted);
  return ok;
}

bool rvp_view_build(struct rvp_view *view, const struct rvp_profile *profile) {
  *view = (struct rvp_view){.metric_count = profile->metric_count};
  return collect_frames(view, profile) && order_frames(view, profile);
}

void rvp_view_free(struct rvp_view *view) {
  free(view->frames);
  free(view->self);
  free(view->total);
  free(view->hart_names);
  *view = (struct rvp_view){0};
}
