#include "session/display.h"

#include <stdlib.h>
#include <time.h>

#include "export/summary.h"
#include "session/footer.h"
#include "session/progress.h"
#include "support/terminal.h"

enum { TABLE_ROWS = 15 };

static const double line_period = 0.1, rate_period = 1, table_period = 1, printing_period = 5;

/* A table takes a whole profile to make, which may take at most this share of the run. */
static const double table_share = 0.05;

double rvp_seconds_now(void) {
  struct timespec now;
  (void)clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void rvp_display_begin(struct rvp_display *display, const struct rvp_options *options,
                       const struct rvp_source *source) {
  double now = rvp_seconds_now();
  bool wanted = options->top || (source->owns_terminal && !options->quiet);
  *display = (struct rvp_display){.in_place = wanted && rvp_terminal_has_cursor(stderr),
                                  .has_table = options->top,
                                  .began = now,
                                  .measured_at = now};
}

static void renew_table(struct rvp_display *display, rvprof *profiler, double now) {
  free(display->table);
  display->table = NULL;
  struct rvp_error ignored; /* The final write reports what lasts. */
  struct rvp_profile *profile = rvp_profiler_snapshot(profiler, &ignored);
  size_t length;
  FILE *stream = profile ? open_memstream(&display->table, &length) : NULL;
  if (stream) {
    rvp_print_functions(profile, rvp_default_metric(profile), TABLE_ROWS, stream);
    (void)fclose(stream);
  }
  rvp_profile_free(profile);
  double rest = (rvp_seconds_now() - now) / table_share;
  display->next_table = now + (rest > table_period ? rest : table_period);
}

static void measure_rate(struct rvp_display *display, uint64_t instructions, double now) {
  double elapsed = now - display->measured_at;
  bool is_first = display->measured_at == display->began;
  if (elapsed >= rate_period || (is_first && elapsed > 0))
    display->per_second = (double)(instructions - display->measured_instructions) / elapsed;
  if (elapsed >= rate_period) {
    display->measured_at = now;
    display->measured_instructions = instructions;
  }
}

static void show(const struct rvp_display *display, const struct rvp_pace *pace) {
  char *text = NULL;
  size_t length;
  FILE *stream = open_memstream(&text, &length);
  if (!stream) return;
  if (display->table) (void)fputs(display->table, stream);
  rvp_print_pace(pace, stream);
  if (fclose(stream) == 0 && text) {
    if (display->in_place)
      rvp_footer_draw(text);
    else
      (void)fprintf(stderr, "%s\n", text);
  }
  free(text);
}

void rvp_display_update(struct rvp_display *display, rvprof *profiler,
                        const struct rvp_source *source) {
  if (!display->in_place && !display->has_table) return;
  double now = rvp_seconds_now();
  if (now < display->next_line) return;
  struct rvp_progress progress = rvp_profiler_progress(profiler);
  if (!progress.records) return;
  display->next_line = now + (display->in_place ? line_period : printing_period);

  measure_rate(display, progress.instructions, now);
  if (display->has_table && now >= display->next_table) renew_table(display, profiler, now);
  char *function = rvp_profiler_function_name(profiler, progress.function);
  show(display,
       &(struct rvp_pace){
           .instructions = progress.instructions,
           .per_second = display->per_second,
           .fraction_done = source->fraction_done ? source->fraction_done(source->context) : -1,
           .seconds = now - display->began,
           .function = function ? function : "?",
       });
  free(function);
}

void rvp_display_end(struct rvp_display *display) {
  rvp_footer_erase();
  free(display->table);
  *display = (struct rvp_display){0};
}
