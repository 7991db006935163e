#include "export/html.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "export/html_packed.h"
#include "export/html_pages.h"
#include "export/html_source.h"
#include "export/text.h"
#include "isa/cause.h"
#include "profile/json.h"

/* Only "<" can end a script element or open a comment in it. JSON has it only in strings, where an
 * escape means the same; page/shell.js undoes this when it saves the file. */
static ssize_t write_script_text(void *page, const char *text, size_t size) {
  const char *end = text + size;
  for (const char *bracket; (bracket = memchr(text, '<', (size_t)(end - text)));) {
    (void)fwrite(text, 1, (size_t)(bracket - text), page);
    (void)fputs("\\u003c", page);
    text = bracket + 1;
  }
  (void)fwrite(text, 1, (size_t)(end - text), page);
  return (ssize_t)size;
}

/* Copying a saved profile takes far less time than making its text again. */
static bool copy_profile(const char *path, FILE *script, struct rvp_error *error) {
  enum { PIECE = 1 << 17 };
  char *text = malloc(PIECE);
  FILE *file = text ? fopen(path, "re") : NULL;
  while (file && !feof(file) && !ferror(file))
    (void)fwrite(text, 1, fread(text, 1, PIECE, file), script);
  bool copied =
      (file && !ferror(file)) || rvp_fail(error, "cannot read %s: %s", path, strerror(errno));
  if (file) (void)fclose(file);
  free(text);
  return copied;
}

/* Streams the profile as the text of an open script element, and ends the element. `json_path` is a
 * file that holds this very profile, or NULL. */
static bool write_profile(const struct rvp_profile *profile, const char *json_path, FILE *page,
                          struct rvp_error *error) {
  FILE *script = rvp_is_worth_packing(profile)
                     ? rvp_open_packed(profile, page)
                     : fopencookie(page, "w", (cookie_io_functions_t){.write = write_script_text});
  if (!script) return rvp_fail_memory(error);
  struct rvp_profile shown = *profile;
  shown.unjoined = NULL; /* It would double the page. */
  bool saved = json_path && !profile->unjoined ? copy_profile(json_path, script, error)
                                               : rvp_profile_save(&shown, script, error);
  (void)fclose(script); /* Cannot fail: write errors stick to the page. */
  (void)fputs("</script>\n", page);
  return saved;
}

/* Writes a page up to where its data goes, and returns the rest. */
static const char *write_start(const char *html, FILE *page) {
  const char *rest = strstr(html, "</body>");
  (void)fwrite(html, 1, (size_t)(rest - html), page);
  return rest;
}

static void open_profile(const char *id, const struct rvp_profile *profile, uint32_t metric,
                         FILE *page) {
  (void)fprintf(page, "<script type=\"application/%s\" id=\"%s\" data-metric=\"",
                rvp_is_worth_packing(profile) ? "octet-stream" : "json", id);
  rvp_write_html_text(page, profile->metric_names[metric]);
  (void)fputc('"', page);
}

bool rvp_export_html(const struct rvp_profile *profile, const struct rvp_export_options *options,
                     FILE *stream, struct rvp_error *error) {
  const char *rest = write_start(rvp_report_html, stream);
  if (profile->has_cycles) (void)fprintf(stream, "<script>\n%s</script>\n", rvp_cycles_js);
  if (profile->has_causes) (void)fprintf(stream, "<script>\n%s</script>\n", rvp_causes_js);
  struct rvp_source_files sources = {.folders = options->source_folders,
                                     .folder_count = options->source_folder_count};
  if (!options->no_source && !rvp_write_html_source(profile, &sources, stream))
    return rvp_fail_memory(error);
  open_profile("profile", profile, options->metric, stream);
  (void)fputs(" data-cause-names=\"", stream);
  for (uint32_t i = 0; i < profile->trap_cause_count; i++) {
    const struct rvp_trap_cause *row = &profile->trap_causes[i];
    const char *name = rvp_cause_name(row->is_interrupt, row->cause);
    (void)fprintf(stream, "%s;", name ? name : "");
  }
  (void)fputs("\">", stream);
  bool written = write_profile(profile, options->json_path, stream, error);
  (void)fputs(rest, stream);
  return written;
}

static bool write_side(const char *id, const struct rvp_diff_side *side, FILE *page,
                       struct rvp_error *error) {
  open_profile(id, side->profile, side->metric, page);
  (void)fputs(" data-title=\"", page);
  rvp_write_html_text(page, side->title);
  (void)fputs("\" data-matches=\"[", page);
  /* In the order of profile.json's ids, which is kind by kind. */
  uint32_t written = 0;
  for (enum rvp_function_kind kind = RVP_OUT_OF_LINE; kind <= RVP_PSEUDO; kind++)
    for (uint32_t i = 0; i < side->profile->function_count; i++)
      if (side->profile->functions[i].kind == kind)
        (void)fprintf(page, "%s%" PRIu32, written++ ? "," : "", side->matches[i]);
  (void)fputs("]\">", page);
  return write_profile(side->profile, NULL, page, error);
}

/* `section` is the id of the part of the page that shows them. */
static void write_timings(const struct rvp_timing_changes *timings, const char *section,
                          FILE *page) {
  for (uint32_t i = 0; i < timings->count; i++) {
    const struct rvp_timing_change *change = &timings->items[i];
    (void)fprintf(page, "<data hidden class=\"%s\" value=\"", section);
    for (int side = 0; side < RVP_SIDES; side++) {
      /* In hundredths, since a decimal point would depend on the locale. */
      (void)fprintf(page, "%s%.0Lf", side ? " " : "", 100 * rvp_value_number(change->values[side]));
    }
    (void)fputs("\">", page);
    rvp_write_html_text(page, change->name);
    (void)fputs("</data>\n", page);
  }
}

bool rvp_export_html_diff(const struct rvp_diff_side *old, const struct rvp_diff_side *new,
                          const struct rvp_timing_changes *parts,
                          const struct rvp_timing_changes *timings,
                          const struct rvp_timing_changes *data, FILE *stream,
                          struct rvp_error *error) {
  const char *rest = write_start(rvp_diff_html, stream);
  if (old->profile->has_causes && new->profile->has_causes)
    (void)fprintf(stream, "<script>\n%s%s</script>\n", rvp_causes_js, rvp_cause_changes_js);
  write_timings(parts, "parts", stream);
  write_timings(timings, "timings", stream);
  write_timings(data, "data", stream);
  if (!write_side("old", old, stream, error) || !write_side("new", new, stream, error))
    return false;
  (void)fputs(rest, stream);
  return true;
}
