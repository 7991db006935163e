#include "profile/profile.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "profile/view.h"
#include "support/printable.h"

const char *const rvp_event_names[RVP_EVENT_KINDS] = {
    [RVP_EVENT_START] = "start",         [RVP_EVENT_FIND] = "find",
    [RVP_EVENT_LOSS] = "loss",           [RVP_EVENT_CALL] = "call",
    [RVP_EVENT_TAIL_CALL] = "tail_call", [RVP_EVENT_TRAP] = "trap",
    [RVP_EVENT_RETURN] = "return",       [RVP_EVENT_TRAP_RETURN] = "trap_return",
    [RVP_EVENT_UNWIND] = "unwind",       [RVP_EVENT_LEAVE] = "leave",
    [RVP_EVENT_SWITCH] = "switch"};

const char *const rvp_ending_names[RVP_ENDING_COUNT] = {"",       "finished", "limit",
                                                        "signal", "snapshot", "failed"};

struct rvp_profile *rvp_profile_new(void) {
  struct rvp_profile *profile = calloc(1, sizeof *profile);
  if (!profile) return NULL;
  profile->runs = 1;
  profile->metric_count = RVP_FIRST_COUNTER;
  profile->metric_names[RVP_INSTRUCTIONS] = rvp_profile_text(profile, "instructions");
  profile->metric_names[RVP_CYCLES] = rvp_profile_text(profile, "cycles");
  if (profile->metric_names[RVP_INSTRUCTIONS] && profile->metric_names[RVP_CYCLES]) return profile;
  rvp_profile_free(profile);
  return NULL;
}

static void free_one(struct rvp_profile *profile) {
  if (!profile) return;
  for (uint32_t i = 0; i < profile->alias_list_count; i++) free(profile->alias_lists[i]);
  free(profile->alias_lists);
  for (enum rvp_section_id id = 0; id < RVP_SECTION_COUNT; id++) {
    for (uint32_t i = 0; i < *rvp_row_count(profile, id); i++)
      rvp_release_row(id, rvp_row_at(profile, id, i));
    free(rvp_row_at(profile, id, 0));
  }
  for (uint32_t i = 0; i < profile->text_count; i++) free(profile->texts[i]);
  free(profile->texts);
  free(profile->sample_locations);
  free(profile->sample_cost_rows);
  free(profile->costs);
  if (profile->view) rvp_view_free(profile->view);
  free(profile->view);
  rvp_map_free(&profile->text_index);
  free(profile);
}

void rvp_profile_free(struct rvp_profile *profile) {
  if (profile) free_one(profile->unjoined);
  free_one(profile);
}

uint64_t rvp_hash_text(const char *text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (; *text; text++) hash = (hash ^ (unsigned char)*text) * 0x100000001b3;
  return hash;
}

const char *rvp_profile_text(struct rvp_profile *profile, const char *text) {
  char *copy = rvp_printable(text);
  if (!copy) return NULL;
  uint64_t hash = rvp_hash_text(copy), collisions = 0;
  uint32_t *slot;
  do {
    slot = rvp_map_slot(&profile->text_index, hash, collisions++);
  } while (slot && *slot != RVP_NONE && strcmp(profile->texts[*slot], copy) != 0);
  if (slot && *slot == RVP_NONE && RVP_APPEND(profile->texts, profile->text_count, &copy)) {
    *slot = profile->text_count - 1;
    return copy;
  }
  free(copy);
  return slot && *slot != RVP_NONE ? profile->texts[*slot] : NULL;
}

/* RVP_NONE without memory. */
static uint32_t share_cost_row(struct rvp_profile *profile, const uint64_t *cost) {
  uint32_t hash = rvp_hash(cost[RVP_INSTRUCTIONS], cost[RVP_CYCLES]);
  uint32_t *row = &profile->recent_cost_rows[hash % RVP_LENGTH(profile->recent_cost_rows)];
  if (*row < profile->cost_row_count &&
      rvp_costs_equal(rvp_cost_row(profile, *row), cost, profile->metric_count))
    return *row;
  if (!rvp_array_append(&profile->costs, &profile->cost_row_count, cost,
                        profile->metric_count * sizeof *cost))
    return RVP_NONE;
  return *row = profile->cost_row_count - 1;
}

bool rvp_profile_add_sample(struct rvp_profile *profile, uint32_t location, const uint64_t *cost) {
  uint32_t count = profile->sample_count, row = share_cost_row(profile, cost);
  if (row == RVP_NONE || !RVP_APPEND(profile->sample_cost_rows, count, &row) ||
      !RVP_APPEND(profile->sample_locations, profile->sample_count, &location))
    return false;
  struct rvp_context *context = &profile->contexts[profile->context_count - 1];
  if (context->sample_count++ == 0) context->first_sample = count - 1;
  return true;
}

bool rvp_profile_warn(struct rvp_profile *profile, struct rvp_doubt doubt, const char *format,
                      ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length < 0) return false;
  doubt.code = rvp_profile_text(profile, doubt.code);
  struct rvp_warning warning = {rvp_profile_text(profile, text), doubt};
  free(text);
  return warning.text && doubt.code &&
         RVP_APPEND(profile->warnings, profile->warning_count, &warning);
}
