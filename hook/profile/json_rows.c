#include "profile/json_rows.h"

#include "profile/rows.h"

struct rvp_stamp rvp_read_stamp(struct rvp_json_reader *reader, struct rvp_field field) {
  bool is_known = field.item && !cJSON_IsNull(field.item);
  return (struct rvp_stamp){is_known, is_known ? rvp_read_count(reader, field) : 0};
}

static void read_latency(struct rvp_json_reader *reader, const cJSON *row,
                         struct rvp_latency *latency) {
  latency->count = rvp_read_count(reader, rvp_field_of(row, "completed_calls"));
  latency->sum = rvp_read_count(reader, rvp_field_of(row, "latency_sum"));
  latency->min = rvp_read_count_if(reader, latency->count, rvp_field_of(row, "min_latency"));
  latency->max = rvp_read_count_if(reader, latency->count, rvp_field_of(row, "max_latency"));
  (void)rvp_read_check(reader, latency->min <= latency->max, "min_latency", "exceeds max_latency");
  latency->max_at = rvp_read_stamp(reader, rvp_field_of(row, "max_latency_at"));
  struct rvp_field packed = rvp_field_of(row, "latency_buckets");
  uint64_t group[2], unseen = latency->count;
  uint32_t least = 0;
  for (const char *rest = NULL; rvp_read_group(reader, packed, &rest, group, 2);) {
    struct rvp_latency_bucket bucket = {rvp_latency_bucket(group[0]), group[1]};
    bool valid = bucket.index >= least && rvp_latency_bucket_start(bucket.index) == group[0];
    (void)rvp_read_check(reader, valid, packed.name, "are not rising starts of buckets");
    (void)rvp_read_check(reader, bucket.count <= unseen, packed.name, "exceed completed_calls");
    (void)RVP_KEEP(reader, latency->buckets, latency->bucket_count, &bucket);
    least = bucket.index + 1;
    unseen -= bucket.count;
  }
  (void)rvp_read_check(reader, !unseen, packed.name, "do not sum to completed_calls");
}

static void read_field(struct rvp_json_reader *reader, const cJSON *object, enum rvp_section_id id,
                       const struct rvp_stored_field *field, void *row) {
  const char *name =
      field->type == RVP_AS_INDEX && field->target == RVP_FUNCTIONS ? "function" : field->name;
  struct rvp_field given =
      field->place ? rvp_field_at(object, field->place - 1, name) : rvp_field_of(object, name);
  uint32_t targets = *rvp_row_count(reader->profile, field->target) - (field->target == id);
  bool is_none = field->presence == RVP_IF_SET
                     ? !given.item
                     : field->presence == RVP_OR_NONE && cJSON_IsNull(given.item);
  void *at = rvp_member_at(row, field->offset);
  uint64_t number = 0;
  switch (field->type) {
  case RVP_AS_COUNT:
    number = rvp_read_count_if(reader, rvp_field_is_known(reader->profile, field), given);
    break;
  case RVP_AS_ADDRESS:
    if (is_none && field->presence == RVP_IF_SET) break;
    number = is_none ? RVP_NO_ADDRESS : rvp_read_hexadecimal(reader, given);
    break;
  case RVP_AS_INDEX: number = is_none ? RVP_NONE : rvp_read_index(reader, given, targets); break;
  case RVP_AS_CHOICE:
    number = rvp_read_choice(reader, given, field->choices, field->choice_count);
    break;
  case RVP_AS_FLAG:
    number = cJSON_IsTrue(given.item) != 0;
    (void)rvp_read_check(reader, field->presence == RVP_IF_SET || cJSON_IsBool(given.item),
                         given.name, "is not true or false");
    break;
  case RVP_AS_TEXT:
  case RVP_AS_PATH:
    *(const char **)at =
        is_none ? rvp_profile_text(reader->profile, "") : rvp_read_text(reader, given);
    (void)rvp_read_had_memory(reader, *(const char **)at);
    return;
  case RVP_AS_COST: rvp_read_cost(reader, given, at); return;
  case RVP_AS_STAMP: *(struct rvp_stamp *)at = rvp_read_stamp(reader, given); return;
  case RVP_AS_LATENCY: read_latency(reader, object, at); return;
  case RVP_AS_STACK:
    (void)rvp_read_check(reader, cJSON_IsArray(given.item), given.name, "is not a list");
    cJSON_ArrayForEach(object, given.item) {
      uint32_t index = rvp_read_index(reader, rvp_field_of(object, "function"), targets);
      (void)RVP_KEEP(reader, *(uint32_t **)at,
                     *(uint32_t *)rvp_member_at(row, field->length_offset), &index);
    }
    return;
  }
  rvp_set_number(row, field, number);
  (void)rvp_read_check(reader, rvp_number_at(row, field) == number, given.name, "is too large");
}

void *rvp_read_row(struct rvp_json_reader *reader, enum rvp_section_id id, uint32_t index,
                   const cJSON *object) {
  const struct rvp_section *section = &rvp_sections[id];
  if (index == *rvp_row_count(reader->profile, id) &&
      !rvp_read_had_memory(reader, rvp_append_row(reader->profile, id)))
    return NULL;
  char *row = rvp_row_at(reader->profile, id, index);
  const char *last_key = NULL;
  for (const struct rvp_stored_field *field = section->fields; field->size; field++) {
    if (field->name) read_field(reader, object, id, field, row);
    if (field->merge == RVP_KEY) last_key = field->name;
  }
  bool rises =
      !section->is_sorted || !index || rvp_compare_rows(id, row - section->row_size, row) < 0;
  (void)rvp_read_check(reader, rises, last_key, "is out of sequence");
  if (section->check) section->check(reader, row);
  return reader->failed ? NULL : row;
}
