#include "profile/json_document.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct rvp_json_member {
  struct rvp_json_span key, value; /* The key is without its quotes. */
};

static const char spaces[] = " \t\r\n", digits[] = "0123456789";

/* A double may not hold an integer of this many digits. */
enum { LONG_DIGITS = 16, MOST_DIGITS = 20 };

/* cJSON reads numbers as doubles. So a long integer is respelt in place as a string of hexadecimal
 * digits, which always fits, for rvp_json_integer to read. Returns the number's end. */
static char *protect_number(char *number) {
  size_t length = strspn(number, "0123456789+-.eE");
  if (length < LONG_DIGITS || length > MOST_DIGITS || strspn(number, digits) != length)
    return number + length;
  errno = 0;
  uint64_t value = strtoull(number, NULL, 10);
  char quoted[MOST_DIGITS + 1];
  if (!errno && snprintf(quoted, sizeof quoted, "\"%0*" PRIx64 "\"", (int)length - 2, value) > 0)
    memcpy(number, quoted, length);
  return number + length;
}

bool rvp_json_integer(const cJSON *item, uint64_t *value) {
  if (cJSON_IsString(item)) {
    size_t length = strspn(item->valuestring, "0123456789abcdef");
    errno = 0;
    *value = strtoull(item->valuestring, NULL, 16);
    return !errno && length >= LONG_DIGITS - 2 && !item->valuestring[length];
  }
  if (!cJSON_IsNumber(item) || item->valuedouble < 0 || item->valuedouble >= 0x1p53) return false;
  *value = (uint64_t)item->valuedouble;
  return (double)*value == item->valuedouble;
}

/* From an opening quote to just past the closing one, or to the end of the text. */
static char *skip_string(char *at) {
  for (at++; *(at += strcspn(at, "\"\\")) == '\\';) at += at[1] ? 2 : 1;
  return *at ? at + 1 : at;
}

/* To the comma or bracket that ends a value, or to the end of the text. */
static char *skip_value(char *at) {
  for (size_t depth = 0; *at && (depth || !strchr(",]}", *at));) {
    if (*at == '"') {
      at = skip_string(at);
    } else if (*at == '-' || (*at >= '0' && *at <= '9')) {
      at = protect_number(at);
    } else {
      depth += *at == '[' || *at == '{';
      depth -= *at == ']' || *at == '}';
      at++;
    }
  }
  return at;
}

static bool locate_members(struct rvp_json_document *document, size_t size,
                           struct rvp_error *error) {
  char *at = document->text;
  bool closed = false;
  while (!closed && *(at += strspn(at, spaces)) == '"') {
    struct rvp_json_member member = {.key.start = at + 1};
    at = skip_string(at);
    member.key.end = at - 1;
    at += strspn(at, spaces);
    if (*at != ':') break;
    member.value.start = ++at;
    member.value.end = at = skip_value(at);
    if (*at != ',' && *at != '}') break;
    closed = *at++ == '}';
    if (!RVP_APPEND(document->members, document->member_count, &member))
      return rvp_fail_memory(error);
  }
  at += strspn(at, spaces);
  bool at_end = at == document->text + size;
  if (closed && at_end) return true;
  if (at_end) return rvp_fail(error, "damaged profile: the file is cut short");
  if (*at == '}' && !document->member_count) return true;
  size_t line = 1;
  for (const char *seen = document->text; seen < at; seen++) line += *seen == '\n';
  return rvp_fail(error, "damaged profile: invalid JSON near line %zu", line);
}

bool rvp_json_read(struct rvp_json_document *document, FILE *stream, struct rvp_error *error) {
  *document = (struct rvp_json_document){0};
  /* Looking at the start first spares reading a huge trace that was given by mistake. */
  int first;
  do first = fgetc(stream);
  while (first > 0 &&
         strchr(" \t\r\n\xef\xbb\xbf", first)); /* White space and a byte order mark. */
  size_t capacity = 0;
  ssize_t size = first == '{' ? getdelim(&document->text, &capacity, '\0', stream) : -1;
  if (ferror(stream)) return rvp_fail(error, "cannot read: %s", strerror(errno));
  if (first == EOF) return rvp_fail(error, "damaged profile: the file is empty");
  if (first != '{')
    return rvp_fail(error, "not a profile: give an output folder or its profile.json");
  if (size >= 0) return locate_members(document, (size_t)size, error);
  return feof(stream) ? rvp_fail(error, "damaged profile: the file is cut short")
                      : rvp_fail_memory(error);
}

void rvp_json_free(struct rvp_json_document *document) {
  free(document->text);
  free(document->members);
}

struct rvp_json_span rvp_json_find(const struct rvp_json_document *document, const char *key) {
  size_t length = strlen(key);
  for (uint32_t i = 0; i < document->member_count; i++) {
    struct rvp_json_span name = document->members[i].key;
    if ((size_t)(name.end - name.start) == length && memcmp(name.start, key, length) == 0)
      return document->members[i].value;
  }
  return (struct rvp_json_span){0};
}

/* Parses the value that `span` starts with, and moves past it and any white space. */
static cJSON *parse_next(struct rvp_json_span *span) {
  const char *end;
  cJSON *item =
      cJSON_ParseWithLengthOpts(span->start, (size_t)(span->end - span->start), &end, false);
  if (item) span->start = end + strspn(end, spaces);
  return item;
}

cJSON *rvp_json_parse(struct rvp_json_span span) {
  cJSON *item = span.start ? parse_next(&span) : NULL;
  if (span.start == span.end) return item;
  cJSON_Delete(item);
  return NULL;
}

int rvp_json_next_row(struct rvp_json_span *rest, bool first, cJSON **row) {
  if (!rest->start) return -1;
  const char *mark = rest->start + strspn(rest->start, spaces);
  if (mark >= rest->end) return -1;
  const char *next = mark + 1 + strspn(mark + 1, spaces);
  if (first && *mark == '[' && *next == ']')
    return next + 1 + strspn(next + 1, spaces) == rest->end ? 0 : -1;
  if (!first && *mark == ']') return next == rest->end ? 0 : -1;
  if (*mark != (first ? '[' : ',')) return -1;
  rest->start = next;
  *row = parse_next(rest);
  return *row ? 1 : -1;
}
