#include "profile/aliases.h"

#include <stdlib.h>
#include <string.h>

static int by_text(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool rvp_has_alias(const struct rvp_function *function, const char *name) {
  return function->alias_count &&
         bsearch(&name, function->aliases, function->alias_count, sizeof name, by_text);
}

static bool is_new(const struct rvp_function *function, const char *name) {
  return strcmp(name, function->name) != 0 && !rvp_has_alias(function, name);
}

bool rvp_aliases_add(struct rvp_profile *profile, struct rvp_function *function,
                     const char *const *names, uint32_t count) {
  static const char *const none[1];
  if (!function->aliases) function->aliases = none;
  while (count && !is_new(function, names[count - 1])) count--;
  if (!count) return true;

  uint32_t length = function->alias_count;
  const char **list = calloc((size_t)length + count, sizeof *list);
  if (!list || !RVP_APPEND(profile->alias_lists, profile->alias_list_count, &list)) {
    free(list);
    return false;
  }
  memcpy(list, function->aliases, length * sizeof *list);
  for (uint32_t i = 0; i < count; i++) {
    list[length] = rvp_profile_text(profile, names[i]);
    if (!list[length]) return false;
    length += is_new(function, list[length]);
  }
  qsort(list, length, sizeof *list, by_text);
  function->aliases = list;
  function->alias_count = 0;
  for (uint32_t i = 0; i < length; i++)
    if (!i || list[i] != list[i - 1]) list[function->alias_count++] = list[i];
  return true;
}
