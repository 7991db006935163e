#include "profile/json_lists.h"

#include <inttypes.h>
#include <string.h>

#include "profile/breakdown.h"
#include "profile/lookup.h"
#include "profile/number.h"
#include "profile/rows.h"

static char *put_reference(char *at, uint32_t index) {
  at = index == RVP_NONE ? stpcpy(at, "null") : rvp_put_decimal(at, index);
  *at++ = ',';
  return at;
}

static char *put_field(const struct rvp_json_lists *lists, char *at,
                       const struct rvp_stored_field *field, uint64_t number) {
  if (field->type == RVP_AS_INDEX)
    return put_reference(at, field->target == RVP_FUNCTIONS
                                 ? rvp_look_up(lists->function_ids, (uint32_t)number)
                                 : (uint32_t)number);
  if (field->type == RVP_AS_CHOICE)
    return stpcpy(stpcpy(stpcpy(at, "\""), field->choices[number]), "\",");
  if (field->type == RVP_AS_ADDRESS) return at + sprintf(at, "\"0x%" PRIx64 "\",", number);
  if (!rvp_field_is_known(lists->profile, field)) return stpcpy(at, "null,");
  return stpcpy(rvp_put_decimal(at, number), ",");
}

void rvp_json_write_arrays(const struct rvp_json_lists *lists, enum rvp_section_id id) {
  enum { LONGEST_ROW = 512 };
  (void)fprintf(lists->stream, ",\n\"%s\":[", rvp_sections[id].name);
  for (uint32_t i = 0; i < *rvp_row_count(lists->profile, id); i++) {
    const void *row = rvp_row_at(lists->profile, id, i);
    char text[LONGEST_ROW], *at = stpcpy(text, i ? ",\n[" : "\n[");
    for (const struct rvp_stored_field *field = rvp_sections[id].fields; field->size; field++)
      at = put_field(lists, at, field, rvp_number_at(row, field));
    at[-1] = ']';
    (void)fwrite(text, 1, (size_t)(at - text), lists->stream);
  }
  (void)fputc(']', lists->stream);
}

static char *put_sample(char *at, const struct rvp_profile *profile, uint32_t sample) {
  uint32_t location = profile->sample_locations[sample];
  at = location == RVP_NONE ? stpcpy(at, "-") : rvp_put_decimal(at, location);
  for (uint32_t metric = 0; metric < profile->metric_count; metric++) {
    if (!rvp_has_metric(profile, metric)) continue;
    *at++ = ' ';
    at = rvp_put_decimal(at, rvp_sample_cost(profile, sample)[metric]);
  }
  return at;
}

static void write_contexts(const struct rvp_json_lists *lists) {
  /* The margin holds any one sample, with the end of its row and the start of the next. */
  enum { BATCH = 4096, MARGIN = 512 };
  const struct rvp_profile *profile = lists->profile;
  char text[BATCH + MARGIN], *at = stpcpy(text, ",\n\"contexts\":[");
  for (uint32_t index = 0; index < profile->context_count; index++) {
    const struct rvp_context *context = &profile->contexts[index];
    at = put_reference(stpcpy(at, index ? ",\n[" : "\n["), context->parent);
    at = put_reference(at, lists->function_ids[context->function]);
    at = put_reference(put_reference(at, context->call_site), context->hart);
    at = stpcpy(rvp_put_decimal(at, context->calls), ",\"");
    for (uint32_t i = 0;; i++) {
      if (at - text >= BATCH) {
        (void)fwrite(text, 1, (size_t)(at - text), lists->stream);
        at = text;
      }
      if (i == context->sample_count) break;
      if (i) *at++ = ',';
      at = put_sample(at, profile, context->first_sample + i);
    }
    at = stpcpy(at, "\"]");
  }
  *at++ = ']';
  (void)fwrite(text, 1, (size_t)(at - text), lists->stream);
}

/* Apart from the contexts, since scripts count on the length of those rows. */
static void write_task_roots(const struct rvp_json_lists *lists) {
  const struct rvp_profile *profile = lists->profile;
  if (!profile->task_instance_count) return;
  const char *separator = "";
  (void)fputs(",\n\"task_roots\":[", lists->stream);
  for (uint32_t index = 0; index < profile->context_count; index++) {
    uint32_t task = profile->contexts[index].task;
    if (task == RVP_NONE) continue;
    (void)fprintf(lists->stream, "%s\n[%" PRIu32 ",%" PRIu32 "]", separator, index, task);
    separator = ",";
  }
  (void)fputc(']', lists->stream);
}

static void write_modes(const struct rvp_json_lists *lists) {
  const struct rvp_profile *profile = lists->profile;
  if (!rvp_has_modes(profile)) return;
  (void)fputs(",\n\"context_modes\":\"", lists->stream);
  for (uint32_t i = 0; i < profile->context_count; i++)
    (void)fputc_unlocked(rvp_privilege_letters[profile->contexts[i].mode], lists->stream);
  (void)fputc('"', lists->stream);
}

void rvp_json_write_history(const struct rvp_json_lists *lists) {
  const struct rvp_profile *profile = lists->profile;
  for (uint32_t index = 0; index < profile->event_count; index++) {
    const struct rvp_history_event *event = &profile->history[index];
    char row[160], *at = stpcpy(row, index ? ",\n[" : ",\n\"history\":[\n[");
    at = stpcpy(rvp_put_decimal(at, event->moment), ",\"");
    at = stpcpy(stpcpy(at, rvp_event_names[event->kind]), "\",");
    at = put_reference(put_reference(at, lists->function_ids[event->function]), event->task);
    at = rvp_put_decimal(put_reference(at, event->hart), event->lane);
    (void)stpcpy(at, index + 1 < profile->event_count ? "]" : "]]");
    (void)fputs(row, lists->stream);
  }
}

void rvp_json_write_tree(const struct rvp_json_lists *lists) {
  write_contexts(lists);
  write_task_roots(lists);
  write_modes(lists);
}
