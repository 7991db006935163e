/* Folded stacks, as flamegraph.pl, inferno and speedscope read them. */
#include <stdlib.h>
#include <string.h>

#include "export/collapse.h"
#include "export/export.h"
#include "profile/number.h"
#include "profile/view.h"
#include "support/order.h"

enum { MOST_BYTES = 64 << 20, LONGEST_COST = sizeof "18446744073709551615\n" };

/* A frame as it is spelt in a stack, with its semicolon. */
struct spelling {
  char *text;
  size_t length;
};

/* A line of the file, unless its cost is 0. Each comes after its parent. */
struct stack {
  uint32_t parent; /* Or RVP_NONE. */
  uint32_t spelling;
  size_t length; /* Of all its spellings. */
  uint64_t cost;
};

struct listing {
  struct spelling *spellings; /* Of each function, then of each hart. */
  uint32_t spelling_count;
  struct stack *stacks;
  uint32_t stack_count;
  bool has_collapsed;
};

/* The format has no quoting: a semicolon would split the frame, and a number after a final space
 * would be read as a second cost. */
static bool spell(struct spelling *spelling, const char *name, bool is_inlined) {
  char *text = spelling->text = malloc(strlen(name) + sizeof "_[i];");
  if (!text) return false;
  char *end = stpcpy(text, name), *number = end;
  for (char *at = strchr(text, ';'); at; at = strchr(at, ';')) *at = ':';
  while (number > text && strchr("0123456789.", number[-1])) number--;
  if (number > text && number < end && number[-1] == ' ') number[-1] = '_';
  spelling->length = (size_t)(stpcpy(end, is_inlined ? "_[i];" : ";") - text);
  return true;
}

static void measure_stack(struct listing *listing, struct stack *stack) {
  stack->length = listing->spellings[stack->spelling].length;
  if (stack->parent != RVP_NONE) stack->length += listing->stacks[stack->parent].length;
}

static bool list_stacks(struct listing *listing, const struct rvp_profile *profile,
                        const struct rvp_view *view, uint32_t metric) {
  listing->spellings =
      calloc(profile->function_count + profile->hart_count + 1, sizeof *listing->spellings);
  listing->stacks = calloc(view->frame_count, sizeof *listing->stacks);
  if (!listing->spellings || !listing->stacks) return false;
  listing->spelling_count = profile->function_count;
  for (uint32_t i = 1; i < view->frame_count; i++) {
    const struct rvp_view_frame *frame = &view->frames[i];
    bool is_hart = frame->function == RVP_NONE;
    struct stack *stack = &listing->stacks[listing->stack_count++];
    *stack = (struct stack){.parent = frame->parent ? frame->parent - 1 : RVP_NONE,
                            .spelling = is_hart ? listing->spelling_count++ : frame->function,
                            .cost = rvp_view_self(view, i)[metric]};
    struct spelling *spelling = &listing->spellings[stack->spelling];
    if (!spelling->text &&
        !spell(spelling, frame->name,
               !is_hart && profile->functions[frame->function].kind == RVP_INLINED))
      return false;
    measure_stack(listing, stack);
  }
  return true;
}

static bool fits(const struct listing *listing) {
  uint64_t size = 0;
  for (uint32_t i = 0; i < listing->stack_count && size <= MOST_BYTES; i++) {
    const struct stack *stack = &listing->stacks[i];
    char digits[LONGEST_COST];
    if (stack->cost)
      size += stack->length + (size_t)(rvp_put_decimal(digits, stack->cost) - digits) + 1;
  }
  return size <= MOST_BYTES;
}

static bool collapse(struct listing *listing, enum rvp_collapse how) {
  struct rvp_collapser collapser = {.how = how};
  uint32_t *shortened = rvp_indices(listing->stack_count);
  for (uint32_t i = 0; shortened && i < listing->stack_count; i++)
    shortened[i] = rvp_collapser_push(&collapser, rvp_look_up(shortened, listing->stacks[i].parent),
                                      listing->stacks[i].spelling);
  struct stack *stacks =
      shortened && !collapser.out_of_memory ? calloc(collapser.count + 1, sizeof *stacks) : NULL;
  if (stacks) {
    for (uint32_t i = 0; i < listing->stack_count; i++)
      stacks[shortened[i]].cost += listing->stacks[i].cost;
    free(listing->stacks);
    listing->stacks = stacks;
    listing->stack_count = collapser.count;
    listing->has_collapsed |= collapser.has_collapsed;
    for (uint32_t i = 0; i < collapser.count; i++) {
      stacks[i].parent = collapser.stacks[i].parent;
      stacks[i].spelling = collapser.stacks[i].frame;
      measure_stack(listing, &stacks[i]);
    }
  }
  free(shortened);
  rvp_collapser_free(&collapser);
  return stacks;
}

/* False without memory. Free the listing either way. */
static bool fold(struct listing *listing, const struct rvp_profile *profile, uint32_t metric) {
  struct rvp_view view;
  bool ok = rvp_view_build(&view, profile) && list_stacks(listing, profile, &view, metric);
  rvp_view_free(&view);
  for (enum rvp_collapse how = RVP_COLLAPSE_CYCLES;
       ok && how <= RVP_COLLAPSE_RUNS && !fits(listing); how++)
    ok = collapse(listing, how);
  return ok;
}

static void free_listing(struct listing *listing) {
  for (uint32_t i = 0; i < listing->spelling_count; i++) free(listing->spellings[i].text);
  free(listing->spellings);
  free(listing->stacks);
}

/* Turns the text of the stack `before` into that of the stack `index`. Stepping up from the later
 * of the two finds where they meet. */
static void respell(const struct listing *listing, char *text, uint32_t before, uint32_t index) {
  while (index != RVP_NONE && index != before) {
    if (before != RVP_NONE && before > index) {
      before = listing->stacks[before].parent;
      continue;
    }
    const struct stack *stack = &listing->stacks[index];
    const struct spelling *spelling = &listing->spellings[stack->spelling];
    memcpy(text + stack->length - spelling->length, spelling->text, spelling->length);
    index = stack->parent;
  }
}

static bool write_lines(const struct listing *listing, FILE *stream) {
  size_t longest = 0;
  for (uint32_t i = 0; i < listing->stack_count; i++)
    if (listing->stacks[i].length > longest) longest = listing->stacks[i].length;
  char *text = malloc(longest + LONGEST_COST);
  if (!text) return false;
  for (uint32_t i = 0, before = RVP_NONE; i < listing->stack_count; i++) {
    const struct stack *stack = &listing->stacks[i];
    if (!stack->cost) continue;
    respell(listing, text, before, i);
    before = i;
    text[stack->length - 1] = ' ';
    char *end = rvp_put_decimal(text + stack->length, stack->cost);
    *end++ = '\n';
    (void)fwrite(text, 1, (size_t)(end - text), stream);
    text[stack->length - 1] = ';';
  }
  free(text);
  return true;
}

bool rvp_folded_collapses(const struct rvp_profile *profile,
                          const struct rvp_export_options *options, bool *collapses) {
  struct listing listing = {0};
  bool ok = fold(&listing, profile, options->metric);
  *collapses = listing.has_collapsed;
  free_listing(&listing);
  return ok;
}

bool rvp_export_folded(const struct rvp_profile *profile, const struct rvp_export_options *options,
                       FILE *stream, struct rvp_error *error) {
  struct listing listing = {0};
  bool ok = fold(&listing, profile, options->metric) && write_lines(&listing, stream);
  free_listing(&listing);
  return ok || rvp_fail_memory(error);
}
