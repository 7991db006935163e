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
  /* Frames by their parent and function, hashed; 0 is a free slot. An rvp_map would take six times
   * the memory, and more than the frames themselves. */
  uint32_t *children;
  size_t slot_count; /* A power of two. */
  uint32_t *chain;   /* Room for the inlined functions of any one line. */
};

static uint32_t add_frame(struct rvp_view *view, struct rvp_view_frame frame) {
  static const uint64_t nothing[RVP_MAX_METRICS];
  uint32_t count = view->frame_count;
  frame.depth = frame.parent == RVP_NONE ? 0 : view->frames[frame.parent].depth + 1;
  if (frame.depth > view->max_depth) view->max_depth = frame.depth;
  if (!rvp_array_append(&view->self, &count, nothing, view->metric_count * sizeof *nothing) ||
      !RVP_APPEND(view->frames, view->frame_count, &frame))
    return RVP_NONE;
  return count - 1;
}

static uint32_t *find_child(const struct builder *builder, uint32_t parent, uint32_t function,
                            bool inlined) {
  for (size_t at = rvp_hash(parent, function);; at++) {
    uint32_t *slot = &builder->children[at & (builder->slot_count - 1)];
    const struct rvp_view_frame *frame = &builder->view->frames[*slot];
    if (!*slot ||
        (frame->parent == parent && frame->function == function && frame->inlined == inlined))
      return slot;
  }
}

/* Keeps at least half of the slots free. Most contexts become a frame. */
static bool make_room(struct builder *builder) {
  const struct rvp_view *view = builder->view;
  if (view->frame_count < builder->slot_count / 2) return true;
  while (builder->slot_count / 2 <= view->frame_count ||
         builder->slot_count / 2 <= builder->profile->context_count)
    builder->slot_count *= 2;
  free(builder->children);
  builder->children = calloc(builder->slot_count, sizeof *builder->children);
  for (uint32_t i = 0; builder->children && i < view->frame_count; i++) {
    const struct rvp_view_frame *frame = &view->frames[i];
    if (frame->function != RVP_NONE)
      *find_child(builder, frame->parent, frame->function, frame->inlined) = i;
  }
  return builder->children;
}

/* This and the next two give RVP_NONE without memory, and pass it on if given it. */
static uint32_t child_frame(struct builder *builder, uint32_t parent, uint32_t function,
                            bool inlined) {
  if (parent == RVP_NONE || !make_room(builder)) return RVP_NONE;
  uint32_t *slot = find_child(builder, parent, function, inlined);
  if (!*slot) {
    const char *name = builder->profile->functions[function].name;
    *slot = add_frame(builder->view,
                      (struct rvp_view_frame){name, function, parent, .inlined = inlined});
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
  struct rvp_view_frame root = {.name = "all", .function = RVP_NONE, .parent = RVP_NONE};
  if (add_frame(view, root) == RVP_NONE) return false;
  if (profile->hart_count < 2) return true;
  view->hart_names = calloc(profile->hart_count, sizeof *view->hart_names);
  if (!view->hart_names) return false;
  for (uint32_t hart = 0; hart < profile->hart_count; hart++) {
    char *name = view->hart_names[hart];
    (void)snprintf(name, sizeof *view->hart_names, "[hart %" PRIu32 "]", profile->harts[hart].id);
    if (add_frame(view, (struct rvp_view_frame){.name = name, .function = RVP_NONE}) == RVP_NONE)
      return false;
  }
  return true;
}

static bool collect_frames(struct rvp_view *view, const struct rvp_profile *profile) {
  struct builder builder = {profile, view, .slot_count = 1,
                            .chain = rvp_indices(profile->line_count)};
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
  free(builder.children);
  return ok;
}

static int by_name(uint32_t first, uint32_t second, const void *profile) {
  return rvp_compare_functions(profile, first, second);
}

/* Sets each frame's `end` to the size of its subtree, and `offsets` to how many frames its earlier
 * siblings' subtrees hold. Going through the frames function by function puts all siblings in order
 * without sorting them. */
static bool find_offsets(struct rvp_view *view, const struct rvp_profile *profile,
                         uint32_t *offsets) {
  struct rvp_view_frame *frames = view->frames;
  uint32_t functions = profile->function_count, *order = rvp_order(functions, by_name, profile);
  /* Each function's frames, and last the harts', are a list through `offsets` that ends in 0. */
  uint32_t *firsts = calloc(functions + 1, sizeof *firsts);
  uint32_t *filled = calloc(view->frame_count, sizeof *filled);
  bool ok = order && firsts && filled;
  for (uint32_t i = view->frame_count - 1; ok && i > 0; i--) {
    frames[frames[i].parent].end += ++frames[i].end;
    uint32_t *first = &firsts[frames[i].function == RVP_NONE ? functions : frames[i].function];
    offsets[i] = *first;
    *first = i;
  }
  frames[0].end++;
  for (uint32_t rank = 0; ok && rank <= functions; rank++) {
    for (uint32_t i = firsts[rank < functions ? order[rank] : rank], next; i; i = next) {
      next = offsets[i];
      offsets[i] = filled[frames[i].parent];
      filled[frames[i].parent] += frames[i].end;
    }
  }
  free(filled);
  free(firsts);
  free(order);
  return ok;
}

/* Turns offsets into depth-first places, and moves the frames there. */
static bool move_frames(struct rvp_view *view, uint32_t *places) {
  struct rvp_view_frame *moved = calloc(view->frame_count, sizeof *moved);
  if (!moved) return false;
  moved[0] = view->frames[0];
  for (uint32_t i = 1; i < view->frame_count; i++) {
    struct rvp_view_frame frame = view->frames[i];
    frame.parent = places[frame.parent];
    places[i] += frame.parent + 1;
    frame.end += places[i];
    moved[places[i]] = frame;
  }
  free(view->frames);
  view->frames = moved;
  return true;
}

static bool move_and_sum_costs(struct rvp_view *view, const uint32_t *places) {
  size_t count = view->frame_count, metrics = view->metric_count;
  view->total = calloc(count, metrics * sizeof *view->total);
  if (!view->total) return false;
  for (size_t i = 0; i < count; i++)
    memcpy(&view->total[places[i] * metrics], &view->self[i * metrics],
           metrics * sizeof *view->self);
  memcpy(view->self, view->total, count * metrics * sizeof *view->self);
  for (size_t i = count - 1; i > 0; i--)
    rvp_cost_add(&view->total[view->frames[i].parent * metrics], &view->total[i * metrics],
                 view->metric_count);
  return true;
}

bool rvp_view_build(struct rvp_view *view, const struct rvp_profile *profile) {
  if (profile->view) {
    *view = *profile->view;
    view->is_borrowed = true;
    return true;
  }
  *view = (struct rvp_view){.metric_count = profile->metric_count};
  uint32_t *places =
      collect_frames(view, profile) ? calloc(view->frame_count, sizeof *places) : NULL;
  bool ok = places && find_offsets(view, profile, places) && move_frames(view, places) &&
            move_and_sum_costs(view, places);
  free(places);
  return ok;
}

bool rvp_view_keep(struct rvp_profile *profile) {
  if (profile->view) return true;
  struct rvp_view *view = malloc(sizeof *view);
  if (view && rvp_view_build(view, profile)) {
    profile->view = view;
    return true;
  }
  if (view) rvp_view_free(view);
  free(view);
  return false;
}

void rvp_view_free(struct rvp_view *view) {
  if (!view->is_borrowed) {
    free(view->frames);
    free(view->self);
    free(view->total);
    free(view->hart_names);
  }
  *view = (struct rvp_view){0};
}
