#include "profile/namesakes.h"

#include <stdlib.h>
#include <string.h>

#include "support/order.h"

static bool is_separator(char c) { return c == '/' || c == '\\'; }

const char *rvp_path_tail(const char *path, unsigned parts) {
  const char *tail = path + strlen(path);
  for (; parts && tail > path; tail--)
    if (is_separator(tail[-1]) && --parts == 0) break;
  return tail;
}

int rvp_compare_identities(const struct rvp_function *a, const struct rvp_function *b,
                           unsigned parts) {
  int order = rvp_compare(a->kind, b->kind);
  if (!order) order = strcmp(a->name, b->name);
  return order ? order : strcmp(rvp_path_tail(a->file, parts), rvp_path_tail(b->file, parts));
}

int rvp_compare_places(const struct rvp_function *a, const struct rvp_function *b) {
  int order = strcmp(a->file, b->file);
  if (!order) order = rvp_compare(a->line, b->line);
  if (!order) order = strcmp(a->symbol, b->symbol);
  if (!order) order = rvp_compare(a->address, b->address);
  return order ? order : rvp_compare(a->size, b->size);
}

int rvp_compare_ranks(const struct rvp_function *a, const struct rvp_function *b) {
  int order = rvp_compare_identities(a, b, 1);
  if (!order) order = rvp_compare(a->namesake, b->namesake);
  if (!order) order = rvp_compare_places(a, b);
  if (!order) order = rvp_compare(a->standing.count, b->standing.count);
  if (!order) order = rvp_compare(a->standing.position, b->standing.position);
  if (!order) order = rvp_compare(a->standing.path_parts, b->standing.path_parts);
  return order ? order : rvp_compare(!a->aliases, !b->aliases);
}

static int by_rank(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_function *functions = context;
  return rvp_compare_ranks(&functions[a], &functions[b]);
}

static int by_address(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_function *functions = context;
  int order = rvp_compare(functions[a].address, functions[b].address);
  return order ? order : by_rank(a, b, context);
}

/* Compares from the end. `*parts` is the fewest that tell the paths apart, or UINT32_MAX. */
static int compare_backwards(const char *a, const char *b, uint32_t *parts) {
  size_t i = strlen(a), j = strlen(b);
  for (*parts = 1; i && j && a[i - 1] == b[j - 1]; i--, j--) *parts += is_separator(a[i - 1]);
  bool a_has_whole_part = !i || is_separator(a[i - 1]);
  bool b_has_whole_part = !j || is_separator(b[j - 1]);
  *parts += a_has_whole_part && b_has_whole_part;
  if (!i && !j) *parts = UINT32_MAX;
  int order = rvp_compare(b_has_whole_part, a_has_whole_part);
  return order ? order : (i ? (unsigned char)a[i - 1] : 0) - (j ? (unsigned char)b[j - 1] : 0);
}

static int by_path_end(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_function *functions = context;
  uint32_t parts;
  return compare_backwards(functions[a].file, functions[b].file, &parts);
}

/* Sorted by their ends, the paths that are most alike are neighbours. */
static void count_path_parts(struct rvp_function *functions, uint32_t *order, uint32_t count) {
  rvp_sort_indices(order, count, by_path_end, functions);
  for (uint32_t i = 0, before = 1; i < count; i++) {
    struct rvp_function *function = &functions[order[i]];
    uint32_t after = 1;
    if (i + 1 < count)
      (void)compare_backwards(function->file, functions[order[i + 1]].file, &after);
    uint32_t parts = before > after ? before : after;
    /* A rank that nothing here accounts for means a namesake that is not listed. */
    bool is_unknown = parts == UINT32_MAX || (parts == 1 && function->namesake);
    function->standing.path_parts = is_unknown ? 0 : parts;
    before = after;
  }
}

bool rvp_namesakes_describe(struct rvp_function *functions, uint32_t count) {
  uint32_t *order = rvp_order(count, by_rank, functions), total = 0;
  if (!order) return false;
  for (uint32_t i = 0; i < count; i++) {
    struct rvp_function *function = &functions[order[i]];
    const struct rvp_function *previous = i ? &functions[order[i - 1]] : NULL;
    bool follows = previous && !rvp_compare_identities(previous, function, 1);
    if (follows && function->namesake <= previous->namesake)
      function->namesake = previous->namesake + 1;
    if (function->namesake >= total) total = function->namesake + 1;
  }
  count_path_parts(functions, order, count);
  rvp_sort_indices(order, count, by_address, functions);
  uint32_t next = 0;
  for (uint32_t i = 0; i < count; i++) {
    struct rvp_function *function = &functions[order[i]];
    /* Without files, ranks go by address too, and they count those that are not listed. */
    if (!*function->file && function->namesake > next) next = function->namesake;
    function->standing.position = next++;
  }
  for (uint32_t i = 0; i < count; i++) functions[i].standing.count = total > next ? total : next;
  free(order);
  return true;
}
