#include "export/source_files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/printable.h"

struct rvp_source_file {
  char **lines;
  uint32_t line_count;
};

/* A profile may come from anyone, and must not make us wait on a pipe or a device. */
static FILE *open_regular(struct rvp_source_files *sources, const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return NULL;
  FILE *stream = fopen(path, "re");
  sources->out_of_memory |= !stream && errno == ENOMEM;
  return stream;
}

/* Tries ever shorter ends of the path under each folder, and then the path itself. */
static FILE *find_file(struct rvp_source_files *sources, const char *path) {
  for (const char *end = path; end; end = strchr(end + 1, '/')) {
    for (uint32_t i = 0; i < sources->folder_count; i++) {
      char moved[PATH_MAX];
      int length = snprintf(moved, sizeof moved, "%s/%s", sources->folders[i], end);
      FILE *stream = length < PATH_MAX ? open_regular(sources, moved) : NULL;
      if (stream) return stream;
    }
  }
  return open_regular(sources, path);
}

static bool read_lines(struct rvp_source_file *file, FILE *stream) {
  char *line = NULL;
  size_t capacity = 0;
  bool ok = true;
  while (ok && getline(&line, &capacity, stream) >= 0) {
    line[strcspn(line, "\r\n")] = '\0';
    for (char *tab = strchr(line, '\t'); tab; tab = strchr(tab, '\t')) *tab = ' ';
    char *printable = rvp_printable(line + strspn(line, " "));
    ok = printable && RVP_APPEND(file->lines, file->line_count, &printable);
    if (!ok) free(printable);
  }
  ok = ok && (feof(stream) || errno != ENOMEM);
  free(line);
  return ok;
}

const char *rvp_source_line(struct rvp_source_files *sources, const char *path, uint32_t number) {
  if (!*path || !number) return "";
  uint32_t *slot = rvp_map_slot(&sources->index, (uintptr_t)path, 0);
  if (slot && *slot == RVP_NONE &&
      RVP_APPEND(sources->files, sources->file_count, &(struct rvp_source_file){0})) {
    *slot = sources->file_count - 1;
    FILE *stream = find_file(sources, path);
    if (stream && !read_lines(&sources->files[*slot], stream)) sources->out_of_memory = true;
    if (!(stream && feof(stream)) && !sources->first_missing) sources->first_missing = path;
    if (stream) (void)fclose(stream);
  }
  if (!slot || *slot == RVP_NONE) {
    sources->out_of_memory = true;
    return "";
  }
  const struct rvp_source_file *file = &sources->files[*slot];
  return number <= file->line_count ? file->lines[number - 1] : "";
}

void rvp_source_files_free(struct rvp_source_files *sources) {
  for (uint32_t i = 0; i < sources->file_count; i++) {
    for (uint32_t j = 0; j < sources->files[i].line_count; j++) free(sources->files[i].lines[j]);
    free(sources->files[i].lines);
  }
  free(sources->files);
  sources->files = NULL;
  sources->file_count = 0;
  rvp_map_free(&sources->index);
}
