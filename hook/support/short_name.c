#include "support/short_name.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

static bool take(const char **at, const char *prefix) {
  size_t length = strlen(prefix);
  if (strncmp(*at, prefix, length) != 0) return false;
  *at += length;
  return true;
}

static bool is_in_identifier(char c) { return isalnum((unsigned char)c) || c == '_'; }

/* Of "operator<<", "operator()" or "operator unsigned long" at `at`, whose signs are no brackets
 * and whose spaces end no return type; or 0. `at` starts a word. */
static size_t operator_length(const char *at) {
  const char *end = at;
  if (!take(&end, "operator") || is_in_identifier(*end)) return 0;
  if (take(&end, "()") || take(&end, "[]")) return (size_t)(end - at);
  if (*end == ' ' || *end == '"') return (size_t)(end - at) + strcspn(end, "(");
  /* The demangler puts a space between operator< and its template arguments. */
  return (size_t)(end - at) + strspn(end, *end == '<' ? "<=>" : "+-*/%^&|~!=>,");
}

/* The end of the <...> or (...) that opens at `at`, or NULL. In parentheses, < may be less-than. */
static const char *skip_brackets(const char *at) {
  size_t angles = 0, parentheses = 0;
  do {
    if (!*at || (*at == ')' && !parentheses)) return NULL;
    if (*at == '(') parentheses++;
    if (*at == ')') parentheses--;
    if (*at == '<' && !parentheses) angles++;
    if (*at == '>' && !parentheses) angles--;
    at++;
  } while (angles || parentheses);
  return at;
}

static bool take_noise(const char **at) {
  return take(at, "(anonymous namespace)::") || take(at, "__cxx11::") || take(at, "__1::");
}

/* `out` has room for the whole name. False if the name is not understood. */
static bool shorten(const char *at, char *out) {
  const char *thunk = strstr(at, " thunk to ");
  if (thunk && take(&thunk, " thunk to ")) {
    out = mempcpy(out, at, (size_t)(thunk - at));
    at = thunk;
  }
  char *const start = out;
  bool has_parameters = false;
  while (at && *at) {
    if (take_noise(&at)) continue;
    size_t kept = 0;
    if (*at == '(' || *at == '<' || (*at == ' ' && at[1] == '<')) {
      has_parameters |= *at == '(';
      at = skip_brackets(at + (*at == ' '));
      while (at && has_parameters &&
             (take(&at, " const") || take(&at, " volatile") || take(&at, " &&") || take(&at, " &")))
        continue;
    } else if (take(&at, "[abi:")) {
      at += strcspn(at, "]");
      (void)take(&at, "]");
    } else if (take(&at, " [clone ")) { /* It then reads as a C function's does: f.part.0. */
      out = mempcpy(out, at, strcspn(at, "]"));
      at += strcspn(at, "]");
      (void)take(&at, "]");
    } else if (take(&at, " ")) { /* All so far was the return type. */
      out = start;
      has_parameters = false;
    } else if (*at == '{') { /* {lambda(int)#1} or {unnamed type#1} */
      kept = strcspn(at, "(<}");
    } else if (operator_length(at)) {
      kept = operator_length(at);
    } else {
      while (is_in_identifier(at[kept])) kept++;
      kept += !kept;
    }
    if (!kept) continue;
    out = mempcpy(out, at, kept);
    at += kept;
  }
  *out = '\0';
  return at && has_parameters && out > start;
}

char *rvp_short_name(const char *name) {
  char *text = strdup(name);
  if (text && !shorten(name, text)) memcpy(text, name, strlen(name) + 1);
  return text;
}
