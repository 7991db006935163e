/* Reads typed fields from the rows of profile.json. The first failure sticks, and after it every
 * read gives a harmless value, so that a row can be read straight through and checked once. */
#pragma once
#include "profile/json_document.h"
#include "profile/profile.h"

struct rvp_json_reader {
  struct rvp_profile *profile;
  struct rvp_error *error;
  bool failed;
  const char *list; /* Being read, or NULL; with `row`, for the message. */
  uint32_t row;
};

/* A value, which is NULL if it is missing, and what to call it in a message. */
struct rvp_field {
  const cJSON *item;
  const char *name;
};

struct rvp_field rvp_field_of(const cJSON *object, const char *key);
struct rvp_field rvp_field_at(const cJSON *array, int position, const char *name);

/* Both return `holds`, and fail the reader if it is false. */
bool rvp_read_check(struct rvp_json_reader *reader, bool holds, const char *name,
                    const char *complaint);
bool rvp_read_had_memory(struct rvp_json_reader *reader, bool holds);

uint64_t rvp_read_count(struct rvp_json_reader *reader, struct rvp_field field);
uint32_t rvp_read_count32(struct rvp_json_reader *reader, struct rvp_field field);

/* A count if `known`; otherwise null, which gives 0. */
uint64_t rvp_read_count_if(struct rvp_json_reader *reader, bool known, struct rvp_field field);

/* Below `limit`. */
uint32_t rvp_read_index(struct rvp_json_reader *reader, struct rvp_field field, uint32_t limit);

uint64_t rvp_read_hexadecimal(struct rvp_json_reader *reader, struct rvp_field field);

/* The profile's copy. */
const char *rvp_read_text(struct rvp_json_reader *reader, struct rvp_field field);

/* The position of its text among `names`. */
unsigned rvp_read_choice(struct rvp_json_reader *reader, struct rvp_field field,
                         const char *const *names, unsigned count);

/* An object with a count for each metric. */
void rvp_read_cost(struct rvp_json_reader *reader, struct rvp_field field, uint64_t *cost);

/* A function's `aliases` and `standing`. Both may be missing. */
void rvp_read_aliases(struct rvp_json_reader *reader, const cJSON *list,
                      struct rvp_function *function);
void rvp_read_standing(struct rvp_json_reader *reader, const cJSON *object,
                       struct rvp_standing *standing);

/* Steps through a packed string, "1 2,3 4". `*rest` starts as NULL. Gives the next group of `count`
 * numbers, the first of which may be "-", for UINT64_MAX. False at the end, or on failure. */
bool rvp_read_group(struct rvp_json_reader *reader, struct rvp_field field, const char **rest,
                    uint64_t *numbers, unsigned count);
