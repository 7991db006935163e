/* A flame graph that stands alone. It has no script, so it also works as an image. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "export/export.h"
#include "export/text.h"
#include "profile/columns.h"
#include "profile/ending.h"
#include "profile/number.h"
#include "profile/view.h"

/* In pixels. A character of the 11 px monospace font is at most CHARACTER wide. */
enum { WIDTH = 1200, MARGIN = 12, ROW = 18, HEADING = 54, CHARACTER = 7, LABEL_INSET = 3 };
enum { GRAPH_WIDTH = WIDTH - 2 * MARGIN };

static const char style[] =
    "<style>\n"
    "text{font:11px ui-monospace,Menlo,Consolas,monospace;fill:#1b1f24}\n"
    ".heading{font:600 15px system-ui,sans-serif}.warning{fill:#a8320f;font-weight:600}\n"
    ".paper{fill:#fff}g rect{stroke:#fff;stroke-width:.5}g:hover rect{stroke:#1b1f24}\n"
    ".user{fill:#f5bd6b}.library{fill:#8fcfc3}.runtime{fill:#bdb2ee}\n"
    ".trap_handler{fill:#f29b9b}.pseudo{fill:#ccd2d9}\n"
    ".inlined rect{fill-opacity:.45}.inlined text{font-style:italic}\n"
    "</style>\n";

struct graph {
  const struct rvp_profile *profile;
  struct rvp_view view;
  uint32_t metric;
  double threshold;
  FILE *stream;
};

static uint64_t cost_of(const struct graph *graph, uint32_t frame) {
  return rvp_view_total(&graph->view, frame)[graph->metric];
}

/* A frame that is left out takes its callees with it, as none costs more. */
static bool is_shown(const struct graph *graph, uint32_t frame) {
  uint64_t cost = cost_of(graph, frame);
  return cost && (double)cost * 100 >= graph->threshold * (double)cost_of(graph, 0);
}

static const char *class_of(const struct graph *graph, const struct rvp_view_frame *frame) {
  if (frame->function == RVP_NONE) return "pseudo";
  const struct rvp_function *function = &graph->profile->functions[frame->function];
  return function->kind == RVP_PSEUDO ? "pseudo" : rvp_category_names[function->category];
}

/* Writes as much of a text as fits in `width` pixels, never cutting a character in two. */
static void write_fitted(FILE *stream, const char *text, size_t width) {
  char shown[GRAPH_WIDTH / CHARACTER + 1];
  size_t room = width / CHARACTER, length = strnlen(text, room + 1);
  bool cut = length > room;
  if (cut) length = room - 1;
  while (cut && (text[length] & 0xc0) == 0x80) length--;
  memcpy(shown, text, length);
  shown[length] = '\0';
  rvp_write_html_text(stream, shown);
  if (cut) (void)fputs("&#8230;", stream);
}

static void write_heading(const struct graph *graph) {
  const struct rvp_profile *profile = graph->profile;
  FILE *stream = graph->stream;
  (void)fprintf(stream, "<text class=\"heading\" x=\"%d\" y=\"24\">", MARGIN);
  if (profile->elf_count) {
    rvp_write_html_text(stream, basename(profile->elfs[0].path));
    (void)fputs(": ", stream);
  }
  (void)fprintf(stream, "%" PRIu64 " ", cost_of(graph, 0));
  rvp_write_html_text(stream, profile->metric_names[graph->metric]);
  (void)fputs("</text>\n", stream);

  int x = MARGIN;
  for (unsigned category = 0; category < RVP_CATEGORY_COUNT; category++) {
    const char *name = rvp_category_names[category];
    (void)fprintf(stream, "<circle class=\"%s\" cx=\"%d\" cy=\"40\" r=\"5\"/>", name, x + 5);
    (void)fprintf(stream, "<text x=\"%d\" y=\"44\">%s</text>\n", x + 14, name);
    x += (int)strlen(name) * CHARACTER + 28;
  }
  (void)fprintf(stream, "<text x=\"%d\" y=\"44\">Pale frames are inlined.</text>\n", x);

  for (uint32_t i = 0; i < profile->warning_count; i++) {
    (void)fprintf(stream, "<text class=\"warning\" x=\"%d\" y=\"%" PRIu32 "\"><title>", MARGIN,
                  HEADING + i * ROW + 10);
    rvp_write_html_text(stream, profile->warnings[i].text);
    (void)fputs("</title>Warning: ", stream);
    write_fitted(stream, profile->warnings[i].text, GRAPH_WIDTH - sizeof "Warning:" * CHARACTER);
    (void)fputs("</text>\n", stream);
  }
  if (rvp_ending_note(profile))
    (void)fprintf(stream, "<text class=\"warning\" x=\"%d\" y=\"%" PRIu32 "\">Run %s</text>\n",
                  MARGIN, HEADING + profile->warning_count * ROW + 10, rvp_ending_note(profile));
}

static uint64_t top_of_row(const struct graph *graph, uint32_t depth) {
  uint64_t notes =
      (uint64_t)graph->profile->warning_count + (rvp_ending_note(graph->profile) != NULL);
  return HEADING + (notes + depth) * ROW;
}

/* `start` is the cost of everything to the frame's left. */
static void write_frame(const struct graph *graph, uint32_t index, uint64_t start) {
  const struct rvp_view_frame *frame = &graph->view.frames[index];
  FILE *stream = graph->stream;
  uint64_t cost = cost_of(graph, index), y = top_of_row(graph, frame->depth);
  double scale = (double)GRAPH_WIDTH / (double)cost_of(graph, 0);
  double x = (double)MARGIN + (double)start * scale, width = (double)cost * scale;

  (void)fputs(frame->inlined ? "<g class=\"inlined\"><title>" : "<g><title>", stream);
  rvp_write_html_text(stream, frame->name);
  (void)fprintf(stream, "%s (%" PRIu64 " ", frame->inlined ? " [inlined]" : "", cost);
  rvp_write_html_text(stream, graph->profile->metric_names[graph->metric]);
  (void)fprintf(stream, ", %s)</title>", rvp_format_percent(cost, cost_of(graph, 0)).text);
  (void)fprintf(stream,
                "<rect class=\"%s\" x=\"%s\" y=\"%" PRIu64 "\" width=\"%s\" height=\"%d\"/>",
                class_of(graph, frame), rvp_format_real(x, 2).text, y,
                rvp_format_real(width, 2).text, ROW - 1);
  if (width >= 3 * CHARACTER + 2 * LABEL_INSET) {
    (void)fprintf(stream, "<text x=\"%s\" y=\"%" PRIu64 "\">",
                  rvp_format_real(x + (double)LABEL_INSET, 2).text, y + 12);
    const char *name = frame->function == RVP_NONE
                           ? frame->name
                           : rvp_shown_name(&graph->profile->functions[frame->function]);
    write_fitted(stream, name, (size_t)width - 2 * (size_t)LABEL_INSET);
    (void)fputs("</text>", stream);
  }
  (void)fputs("</g>\n", stream);
}

static bool write_graph(const struct graph *graph) {
  const struct rvp_view *view = &graph->view;
  /* For each depth, where its next frame starts. */
  uint64_t *starts = calloc((size_t)view->max_depth + 2, sizeof *starts);
  if (!starts) return false;

  uint32_t deepest = 0;
  for (uint32_t i = 0; i < view->frame_count; i++)
    if (view->frames[i].depth > deepest && is_shown(graph, i)) deepest = view->frames[i].depth;
  uint64_t height = top_of_row(graph, deepest + 1) + MARGIN;
  (void)fprintf(graph->stream,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64
                "\" viewBox=\"0 0 %d %" PRIu64 "\">\n%s"
                "<rect class=\"paper\" width=\"100%%\" height=\"100%%\"/>\n",
                WIDTH, height, WIDTH, height, style);
  write_heading(graph);

  for (uint32_t i = 0; i < view->frame_count; i++) {
    if (!is_shown(graph, i)) continue;
    uint32_t depth = view->frames[i].depth;
    write_frame(graph, i, starts[depth]);
    starts[depth + 1] = starts[depth];
    starts[depth] += cost_of(graph, i);
  }
  (void)fputs("</svg>\n", graph->stream);
  free(starts);
  return true;
}

bool rvp_export_svg(const struct rvp_profile *profile, const struct rvp_export_options *options,
                    FILE *stream, struct rvp_error *error) {
  struct graph graph = {.profile = profile,
                        .metric = options->metric,
                        .threshold = options->threshold,
                        .stream = stream};
  bool written = rvp_view_build(&graph.view, profile) && write_graph(&graph);
  rvp_view_free(&graph.view);
  return written || rvp_fail_memory(error);
}
