/* Whatever the loader accepts must be safe to export and to filter, and must survive being saved.
 */
#include <stdlib.h>
#include <string.h>

#include "export/export.h"
#include "profile/filter.h"
#include "profile/json.h"
#include "target.h"

static struct rvp_profile *load(const void *data, size_t size) {
  struct rvp_error error;
  FILE *stream = size ? fmemopen((void *)data, size, "r") : NULL;
  struct rvp_profile *profile = stream ? rvp_profile_read(stream, &error) : NULL;
  if (stream) (void)fclose(stream);
  return profile;
}

/* The caller frees the text. */
static char *export(const struct rvp_profile *profile, rvp_exporter *write) {
  struct rvp_export_options options = {.metric = rvp_default_metric(profile)};
  struct rvp_error error;
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  if (!stream) abort();
  (void)write(profile, &options, stream, &error);
  if (fclose(stream) != 0) abort();
  return text;
}

static void check_round_trip(const struct rvp_profile *profile) {
  char *saved = export(profile, rvp_export_json);
  struct rvp_profile *reloaded = load(saved, strlen(saved));
  if (!reloaded) abort();
  char *saved_again = export(reloaded, rvp_export_json);
  if (strcmp(saved, saved_again) != 0) abort();
  rvp_profile_free(reloaded);
  free(saved_again);
  free(saved);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  struct rvp_profile *profile = load(data, size);
  if (!profile) return 0;
  check_round_trip(profile);
  for (size_t i = 0; rvp_format_at(i); i++) free(export(profile, rvp_format_at(i)->write));
  if (profile->function_count) {
    const char *name = profile->functions[size / 2 % profile->function_count].name;
    struct rvp_filter filter = {&name, &name, .focus_count = size % 2, .ignore_count = 1 - size % 2,
                                .no_inlines = size % 3 == 0};
    struct rvp_error error;
    if (rvp_filter_apply(profile, &filter, &error)) check_round_trip(profile);
  }
  rvp_profile_free(profile);
  return 0;
}
