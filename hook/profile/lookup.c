#include "profile/lookup.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/suggest.h"

static const char *skip_template_arguments(const char *text) {
  if (*text != '<') return text;
  for (int depth = 0; *text;) {
    depth += (*text == '<') - (*text == '>');
    text++;
    if (!depth) break;
  }
  return text;
}

/* "f" also names "f(int)", "f<int>(int)" and a compiler's clone such as "f.part.0", but not what is
 * local to it, such as the lambda "f(int)::{lambda()#1}::operator()() const". */
static bool starts_with_name(const char *text, const char *name, size_t length) {
  if (strncmp(text, name, length) != 0) return false;
  const char *rest = skip_template_arguments(text + length);
  return strchr("(.", *rest) && !strstr(rest, ")::{");
}

static bool spells(const char *text, const char *name, size_t length) {
  if (starts_with_name(text, name, length)) return true;
  /* A template's name starts with its return type. */
  const char *parameters = strrchr(text, '(');
  int depth = 0;
  for (const char *at = text; parameters && at < parameters; at++) {
    depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
    if (!depth && *at == ' ' && starts_with_name(at + 1, name, length)) return true;
  }
  return false;
}

static bool has_name(const struct rvp_function *function, const char *name) {
  size_t length = strlen(name);
  if (!length) return false;
  for (uint32_t i = 0; i < function->alias_count; i++)
    if (spells(function->aliases[i], name, length)) return true;
  if (function->qualified_name && strcmp(function->qualified_name, name) == 0) return true;
  if (function->short_name && starts_with_name(function->short_name, name, length)) return true;
  return spells(function->name, name, length) || starts_with_name(function->symbol, name, length);
}

static bool path_ends_with(const char *path, const char *end, size_t end_length) {
  size_t length = strlen(path);
  if (!end_length || end_length > length) return false;
  const char *tail = path + length - end_length;
  return memcmp(tail, end, end_length) == 0 && (tail == path || tail[-1] == '/');
}

static bool fits(const struct rvp_function *function, const char *pattern) {
  for (uint32_t i = 0; i < function->alias_count; i++)
    if (fnmatch(pattern, function->aliases[i], 0) == 0) return true;
  return fnmatch(pattern, function->name, 0) == 0 ||
         (function->short_name && fnmatch(pattern, function->short_name, 0) == 0);
}

bool rvp_function_answers(const struct rvp_function *function, struct rvp_query query) {
  bool (*matches)(const struct rvp_function *, const char *) = query.is_pattern ? fits : has_name;
  const char *name = query.text, *colon = strchr(name, ':');
  if (matches(function, name)) return true;
  size_t length = colon ? (size_t)(colon - name) : 0;
  return (path_ends_with(function->file, name, length) ||
          (function->elf_name && path_ends_with(function->elf_name, name, length))) &&
         matches(function, name + length + 1);
}

static bool is_answered(const struct rvp_profile *profile, struct rvp_query query) {
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (rvp_function_answers(&profile->functions[i], query)) return true;
  return false;
}

bool rvp_require_function(const struct rvp_profile *profile, const char *name,
                          struct rvp_query *query, struct rvp_error *error) {
  *query = (struct rvp_query){.text = name};
  if (is_answered(profile, *query)) return true;
  query->is_pattern = strpbrk(name, "*?");
  if (query->is_pattern && is_answered(profile, *query)) return true;
  struct rvp_suggester suggester = {.typed = name};
  for (uint32_t i = 0; i < profile->function_count; i++)
    rvp_suggest_offer(&suggester, rvp_shown_name(&profile->functions[i]));
  return rvp_fail(error, "no function '%.400s' in this profile%s", name,
                  rvp_suggest_text(&suggester, ""));
}

bool rvp_find_metric(const struct rvp_profile *profile, const char *name, uint32_t *metric,
                     struct rvp_error *error) {
  *metric = rvp_default_metric(profile);
  if (!name) return true;
  for (*metric = 0; *metric < profile->metric_count; ++*metric)
    if (rvp_has_metric(profile, *metric) && strcmp(profile->metric_names[*metric], name) == 0)
      return true;
  rvp_error_set(error, "no metric '%.200s' in this profile; it has instructions", name);
  for (uint32_t i = RVP_CYCLES; i < profile->metric_count; i++)
    if (rvp_has_metric(profile, i))
      rvp_error_set(error, "%s, %s", error->text, profile->metric_names[i]);
  return false;
}

int rvp_compare_functions(const struct rvp_profile *profile, uint32_t first, uint32_t second) {
  const struct rvp_function *a = &profile->functions[first], *b = &profile->functions[second];
  if (a->name != b->name) return strcmp(a->name, b->name);
  if (a->kind != b->kind) return rvp_compare(a->kind, b->kind);
  if (a->file != b->file) return strcmp(a->file, b->file);
  if (a->address != b->address) return rvp_compare(a->address, b->address);
  return rvp_compare(first, second);
}

struct ranking {
  const struct rvp_profile *profile;
  uint32_t metric;
};

static int by_rank(uint32_t first, uint32_t second, const void *context) {
  const struct ranking *ranking = context;
  uint32_t metric = ranking->metric;
  const struct rvp_function *a = &ranking->profile->functions[first];
  const struct rvp_function *b = &ranking->profile->functions[second];
  if (a->self[metric] != b->self[metric]) return rvp_compare(b->self[metric], a->self[metric]);
  if (a->total[metric] != b->total[metric]) return rvp_compare(b->total[metric], a->total[metric]);
  return rvp_compare_functions(ranking->profile, first, second);
}

uint32_t *rvp_rank_functions(const struct rvp_profile *profile, enum rvp_function_kind kind,
                             uint32_t metric, uint32_t *count) {
  uint32_t *ranked = rvp_indices(profile->function_count);
  *count = 0;
  if (!ranked) return NULL;
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].kind == kind && rvp_function_ran(&profile->functions[i]))
      ranked[(*count)++] = i;
  rvp_sort_indices(ranked, *count, by_rank, &(struct ranking){profile, metric});
  return ranked;
}
