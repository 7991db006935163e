#include "cli/coverage_sum.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "image/origin.h"
#include "support/order.h"

const char *rvp_coverage_text(struct rvp_coverage *coverage, const char *text) {
  if (!coverage->texts) coverage->texts = rvp_profile_new();
  return coverage->texts ? rvp_profile_text(coverage->texts, text) : NULL;
}

/* Takes out "." and "FOLDER/..", for a file that is not on this machine. NULL without memory. */
static char *tidy_path(const char *path) {
  char *tidy = malloc(strlen(path) + 2), *end = tidy;
  if (!tidy) return NULL;
  if (*path == '/') *end++ = '/';
  char *floor = end; /* What lies before it cannot be taken back. */
  for (size_t length; *path; path += length + (path[length] == '/')) {
    length = strcspn(path, "/");
    bool is_parent = length == 2 && strncmp(path, "..", 2) == 0;
    if (is_parent && end > floor) {
      for (end--; end > floor && end[-1] != '/';) end--;
    } else if (length > 1 || (length && *path != '.')) {
      end = mempcpy(end, path, length);
      *end++ = '/';
      if (is_parent) floor = end;
    }
  }
  end[end > tidy ? -1 : 0] = '\0';
  return tidy;
}

/* A pattern may match from the start of any part of the path, and may name a folder. */
static bool matches_any(struct rvp_words patterns, const char *path) {
  for (uint32_t i = 0; i < patterns.count; i++) {
    const char *pattern = patterns.items[i];
    if (strncmp(pattern, "./", 2) == 0) pattern += 2;
    char trimmed[FILENAME_MAX];
    int length = (int)strlen(pattern);
    (void)snprintf(trimmed, sizeof trimmed, "%.*s", length - (length && pattern[length - 1] == '/'),
                   pattern);
    for (const char *part = path; *part; part++)
      if ((part == path || part[-1] == '/') && fnmatch(trimmed, part, FNM_LEADING_DIR) == 0)
        return true;
  }
  return false;
}

uint32_t rvp_coverage_file(struct rvp_coverage *coverage, const char *path) {
  char *whole = realpath(path, NULL);
  if (!whole && errno != ENOMEM) whole = tidy_path(path);
  struct rvp_covered_file file = {.path = whole ? rvp_coverage_text(coverage, whole) : NULL};
  free(whole);
  uint32_t *slot = file.path ? rvp_map_slot(&coverage->file_index, (uintptr_t)file.path, 0) : NULL;
  if (!slot) return RVP_NONE;
  if (*slot != RVP_NONE) return *slot;
  file.is_wanted = !matches_any(coverage->excluded, file.path) &&
                   (coverage->included.count ? matches_any(coverage->included, file.path)
                                             : rvp_origin_of("", path) == RVP_ORIGIN_USER);
  if (!RVP_APPEND(coverage->files, coverage->file_count, &file)) return RVP_NONE;
  return *slot = coverage->file_count - 1;
}

struct rvp_coverage_item *rvp_coverage_item(struct rvp_coverage *coverage,
                                            enum rvp_coverage_kind kind, uint64_t first_key,
                                            uint64_t second_key, struct rvp_coverage_item blank) {
  struct rvp_coverage_list *list = &coverage->lists[kind];
  uint32_t *slot = rvp_map_slot(&coverage->indexes[kind], first_key, second_key);
  if (!slot) return NULL;
  if (*slot == RVP_NONE) {
    if (!RVP_APPEND(list->items, list->count, &blank)) return NULL;
    *slot = list->count - 1;
  }
  return &list->items[*slot];
}

static int by_place(const void *a, const void *b) {
  const struct rvp_coverage_item *first = a, *second = b;
  int order = rvp_compare(rvp_pair(first->file, first->line), rvp_pair(second->file, second->line));
  if (!order && first->name && second->name) order = strcmp(first->name, second->name);
  if (!order) order = rvp_compare(first->host, second->host);
  return order ? order : rvp_compare(first->position, second->position);
}

static int by_path(const void *a, const void *b) {
  return strcmp(((const struct rvp_covered_file *)a)->path,
                ((const struct rvp_covered_file *)b)->path);
}

static void drop_unknown_branches(struct rvp_coverage *coverage) {
  struct rvp_coverage_list *branches = &coverage->lists[RVP_OF_BRANCHES];
  uint32_t kept = 0;
  for (uint32_t i = 0; !coverage->lacks_branches && i < branches->count; i++) {
    if (branches->items[i].lacks_outcomes)
      coverage->unknown_branches++;
    else
      branches->items[kept++] = branches->items[i];
  }
  branches->count = kept;
}

/* An inlined copy may have no instruction of its own. Its first line then tells that it ran. */
static void settle_calls(struct rvp_covered_file *file) {
  const struct rvp_coverage_list *lines = &file->lists[RVP_OF_LINES];
  struct rvp_coverage_item *first = file->lists[RVP_OF_FUNCTIONS].items;
  for (uint32_t i = 0, count = file->lists[RVP_OF_FUNCTIONS].count; i < count; i++) {
    struct rvp_coverage_item *function = &first[i], key = {function->file, .line = function->line};
    const struct rvp_coverage_item *line =
        bsearch(&key, lines->items, lines->count, sizeof key, by_place);
    bool shares_line = function->is_closure || (i && function[-1].line == function->line) ||
                       (i + 1 < count && function[1].line == function->line);
    if (!function->count && line && !shares_line) function->count = line->count;
    if (!function->count) function->count = function->has_run;
  }
}

/* The formats know a function by its name, and overloads without linkage names share one. */
static bool name_apart(struct rvp_coverage *coverage) {
  const struct rvp_coverage_list *functions = &coverage->lists[RVP_OF_FUNCTIONS];
  struct rvp_map seen = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < functions->count; i++) {
    struct rvp_coverage_item *function = &functions->items[i];
    size_t before = seen.count;
    ok = rvp_map_slot(&seen, (uintptr_t)function->name, function->file);
    if (!ok || seen.count > before) continue;
    char *name;
    ok = asprintf(&name, "%s.%" PRIu32, function->name, function->line) >= 0;
    if (!ok) break;
    ok = (function->name = rvp_coverage_text(coverage, name)) != NULL;
    free(name);
  }
  rvp_map_free(&seen);
  return ok;
}

static void total(struct rvp_coverage *coverage, struct rvp_covered_file *file) {
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++) {
    struct rvp_coverage_ratio *ratio = &file->ratios[kind];
    for (uint32_t i = 0; i < file->lists[kind].count; i++) {
      const struct rvp_coverage_item *item = &file->lists[kind].items[i];
      ratio->hit += kind == RVP_OF_BRANCHES ? rvp_directions_hit(item) : item->count > 0;
      ratio->found += kind == RVP_OF_BRANCHES ? 2 : 1;
    }
    coverage->ratios[kind].hit += ratio->hit;
    coverage->ratios[kind].found += ratio->found;
  }
}

bool rvp_coverage_finish(struct rvp_coverage *coverage) {
  drop_unknown_branches(coverage);
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++) {
    struct rvp_coverage_list *list = &coverage->lists[kind];
    if (list->count) qsort(list->items, list->count, sizeof *list->items, by_place);
    for (uint32_t i = 0; i < list->count; i++) {
      struct rvp_coverage_list *part = &coverage->files[list->items[i].file].lists[kind];
      if (!part->count++) part->items = &list->items[i];
    }
  }
  uint32_t kept = 0;
  for (uint32_t i = 0; i < coverage->file_count; i++) {
    struct rvp_covered_file *file = &coverage->files[i];
    if (!file->lists[RVP_OF_LINES].count) continue;
    settle_calls(file);
    total(coverage, file);
    coverage->files[kept++] = *file;
  }
  coverage->file_count = kept;
  if (kept) qsort(coverage->files, kept, sizeof *coverage->files, by_path);
  return name_apart(coverage);
}

void rvp_coverage_free(struct rvp_coverage *coverage) {
  for (enum rvp_coverage_kind kind = 0; kind < RVP_COVERAGE_KINDS; kind++) {
    free(coverage->lists[kind].items);
    rvp_map_free(&coverage->indexes[kind]);
  }
  rvp_map_free(&coverage->file_index);
  free(coverage->files);
  rvp_profile_free(coverage->texts);
}
