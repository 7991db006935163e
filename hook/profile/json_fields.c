#include "profile/json_fields.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "profile/aliases.h"
#include "profile/lookup.h"

struct rvp_field rvp_field_of(const cJSON *object, const char *key) {
  return (struct rvp_field){cJSON_GetObjectItemCaseSensitive(object, key), key};
}

struct rvp_field rvp_field_at(const cJSON *array, int position, const char *name) {
  return (struct rvp_field){cJSON_IsArray(array) ? cJSON_GetArrayItem(array, position) : NULL,
                            name};
}

bool rvp_read_check(struct rvp_json_reader *reader, bool holds, const char *name,
                    const char *complaint) {
  if (holds || reader->failed) return holds;
  reader->failed = true;
  if (!reader->list) return rvp_fail(reader->error, "damaged profile: %s %s", name, complaint);
  return rvp_fail(reader->error, "damaged profile: %s[%" PRIu32 "]: %s %s", reader->list,
                  reader->row, name, complaint);
}

bool rvp_read_had_memory(struct rvp_json_reader *reader, bool holds) {
  if (holds || reader->failed) return holds;
  reader->failed = true;
  return rvp_fail_memory(reader->error);
}

static bool check_field(struct rvp_json_reader *reader, bool holds, struct rvp_field field,
                        const char *complaint) {
  (void)rvp_read_check(reader, holds, field.name, field.item ? complaint : "is missing");
  return holds;
}

uint64_t rvp_read_count(struct rvp_json_reader *reader, struct rvp_field field) {
  uint64_t value = 0;
  return check_field(reader, rvp_json_integer(field.item, &value), field, "is not a count") ? value
                                                                                            : 0;
}

uint32_t rvp_read_count32(struct rvp_json_reader *reader, struct rvp_field field) {
  uint64_t value = rvp_read_count(reader, field);
  return check_field(reader, value <= UINT32_MAX, field, "is too large") ? (uint32_t)value : 0;
}

uint64_t rvp_read_count_if(struct rvp_json_reader *reader, bool known, struct rvp_field field) {
  if (known) return rvp_read_count(reader, field);
  (void)check_field(reader, cJSON_IsNull(field.item), field, "should be null");
  return 0;
}

uint32_t rvp_read_index(struct rvp_json_reader *reader, struct rvp_field field, uint32_t limit) {
  uint64_t value = rvp_read_count(reader, field);
  return check_field(reader, value < limit, field, "is out of range") ? (uint32_t)value : 0;
}

static const char *string_of(struct rvp_json_reader *reader, struct rvp_field field) {
  const char *text = cJSON_GetStringValue(field.item);
  return check_field(reader, text, field, "is not text") ? text : "";
}

uint64_t rvp_read_hexadecimal(struct rvp_json_reader *reader, struct rvp_field field) {
  const char *text = string_of(reader, field);
  size_t digits = strncmp(text, "0x", 2) == 0 ? strspn(text + 2, "0123456789abcdefABCDEF") : 0;
  bool valid = digits && digits <= 16 && !text[2 + digits];
  return check_field(reader, valid, field, "is not hexadecimal") ? strtoull(text, NULL, 16) : 0;
}

const char *rvp_read_text(struct rvp_json_reader *reader, struct rvp_field field) {
  const char *text = rvp_profile_text(reader->profile, string_of(reader, field));
  (void)rvp_read_had_memory(reader, text);
  return text ? text : "";
}

unsigned rvp_read_choice(struct rvp_json_reader *reader, struct rvp_field field,
                         const char *const *names, unsigned count) {
  const char *text = string_of(reader, field);
  for (unsigned i = 0; i < count; i++)
    if (strcmp(text, names[i]) == 0) return i;
  (void)check_field(reader, false, field, "is not a known one");
  return 0;
}

void rvp_read_cost(struct rvp_json_reader *reader, struct rvp_field field, uint64_t *cost) {
  const struct rvp_profile *profile = reader->profile;
  (void)check_field(reader, cJSON_IsObject(field.item), field, "is not an object");
  for (uint32_t i = 0; i < profile->metric_count; i++)
    cost[i] = rvp_read_count_if(reader, rvp_has_metric(profile, i),
                                rvp_field_of(field.item, profile->metric_names[i]));
}

void rvp_read_aliases(struct rvp_json_reader *reader, const cJSON *list,
                      struct rvp_function *function) {
  if (!list || !rvp_read_check(reader, cJSON_IsArray(list), "aliases", "is not a list")) return;
  const char **names = NULL;
  uint32_t count = 0;
  const cJSON *item;
  cJSON_ArrayForEach(item, list) {
    const char *name = rvp_read_text(reader, (struct rvp_field){item, "an alias"});
    (void)rvp_read_had_memory(reader, RVP_APPEND(names, count, &name));
  }
  (void)rvp_read_had_memory(reader, rvp_aliases_add(reader->profile, function, names, count));
  free(names);
}

void rvp_read_standing(struct rvp_json_reader *reader, const cJSON *object,
                       struct rvp_standing *standing) {
  if (!object) return;
  standing->count = rvp_read_count32(reader, rvp_field_of(object, "count"));
  standing->position = rvp_read_index(reader, rvp_field_of(object, "position"), standing->count);
  standing->path_parts = rvp_read_count32(reader, rvp_field_of(object, "path_parts"));
}

/* Returns the number's end, or NULL. By hand, since strtoull also takes signs and spaces. */
static const char *unpack_number(const char *text, uint64_t *number) {
  const char *at = text;
  for (*number = 0; *at >= '0' && *at <= '9'; at++)
    if (__builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, *at - '0', number))
      return NULL;
  return at == text ? NULL : at;
}

bool rvp_read_group(struct rvp_json_reader *reader, struct rvp_field field, const char **rest,
                    uint64_t *numbers, unsigned count) {
  const char *at = *rest ? *rest : string_of(reader, field);
  if (reader->failed || !*at) return false;
  if (*rest) at++; /* The comma. */
  numbers[0] = UINT64_MAX;
  at = *at == '-' ? at + 1 : unpack_number(at, &numbers[0]);
  for (unsigned i = 1; at && i < count; i++)
    at = *at == ' ' ? unpack_number(at + 1, &numbers[i]) : NULL;
  *rest = at;
  return check_field(reader, at && (!*at || *at == ','), field, "is malformed");
}
