/* Folded stacks, as flamegraph.pl, inferno and speedscope read them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "export/export.h"
#include "profile/view.h"

static const char inlined_mark[] = "_[i]";

/* The format has no quoting: a semicolon would split the frame, and a number after a final space
 * would be read as a second cost. Returns the end of the copy. */
static char *copy_name(char *copy, const char *name) {
  char *end = stpcpy(copy, name), *number = end;
  for (char *at = strchr(copy, ';'); at; at = strchr(at, ';')) *at = ':';
  while (number > copy && strchr("0123456789.", number[-1])) number--;
  if (number > copy && number < end && number[-1] == ' ') number[-1] = '_';
  return end;
}

/* Sets where the text of each frame's stack ends, and returns the room that the longest needs. */
static size_t measure_stacks(const struct rvp_profile *profile, const struct rvp_view *view,
                             size_t *lengths) {
  size_t longest = 0;
  for (uint32_t i = 1; i < view->frame_count; i++) {
    const struct rvp_frame *frame = &view->frames[i];
    bool marked = frame->inlined && profile->functions[frame->function].kind == RVP_INLINED;
    lengths[i] = lengths[frame->parent] + strlen(frame->name) + marked * strlen(inlined_mark) + 1;
    if (lengths[i] > longest) longest = lengths[i];
  }
  return longest + sizeof inlined_mark;
}

bool rvp_export_folded(const struct rvp_profile *profile, const struct rvp_export_options *options,
                       FILE *stream, struct rvp_error *error) {
  struct rvp_view view;
  size_t *lengths =
      rvp_view_build(&view, profile) ? calloc(view.frame_count, sizeof *lengths) : NULL;
  char *stack = lengths ? malloc(measure_stacks(profile, &view, lengths)) : NULL;
  bool ok = stack;
  for (uint32_t i = 1; ok && i < view.frame_count; i++) {
    /* The mark is always copied; the frame's length says whether it stays. */
    char *end = copy_name(stack + lengths[view.frames[i].parent], view.frames[i].name);
    memcpy(end, inlined_mark, sizeof inlined_mark);
    uint64_t cost = rvp_view_self(&view, i)[options->metric];
    stack[lengths[i] - 1] = '\0';
    if (cost) (void)fprintf(stream, "%s %" PRIu64 "\n", stack, cost);
    stack[lengths[i] - 1] = ';';
  }
  free(stack);
  free(lengths);
  rvp_view_free(&view);
  return ok || rvp_fail_memory(error);
}
