#include "profile/timing_changes.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/order.h"

static bool add(struct rvp_timing_changes *changes, const char *subject, const char *field,
                struct rvp_value old, struct rvp_value new) {
  if (!old.known || !new.known || rvp_value_number(old) == rvp_value_number(new)) return true;
  struct rvp_timing_change change = {.values = {old, new}};
  if (asprintf(&change.name, "%s%s%s", subject, *subject ? ":" : "", field) < 0) return false;
  if (RVP_APPEND(changes->items, changes->count, &change)) return true;
  free(change.name);
  return false;
}

static bool add_timings(struct rvp_timing_changes *changes,
                        const struct rvp_comparison *comparison) {
  struct rvp_timings old, new = {0};
  bool ok = rvp_timings_build(&old, comparison->profiles[RVP_OLD]) &&
            rvp_timings_build(&new, comparison->profiles[RVP_NEW]);
  for (uint32_t i = 0; ok && i < *new.first_of_aspect; i++) {
    const struct rvp_timing *now = &new.items[i];
    const struct rvp_timing *before = rvp_timings_find(&old, now->subject, now->field);
    if (before && now->is_headline)
      ok = add(changes, now->subject, now->field, before->value, now->value);
  }
  rvp_timings_free(&old);
  rvp_timings_free(&new);
  return ok;
}

/* Otherwise its elapsed time says no more than its cost does. */
static bool was_held_up(const struct rvp_function *function) {
  return function->max_elapsed > function->latency.max;
}

static bool add_functions(struct rvp_timing_changes *changes,
                          const struct rvp_comparison *comparison) {
  static const char *const fields[] = {"max_interrupts_off", "max_elapsed"};
  struct rvp_columns old, new = {0};
  bool ok = rvp_columns_build(&old, comparison->profiles[RVP_OLD]) &&
            rvp_columns_build(&new, comparison->profiles[RVP_NEW]);
  for (size_t field = 0; ok && field < RVP_LENGTH(fields); field++) {
    uint32_t old_column = rvp_columns_find(&old, fields[field]),
             new_column = rvp_columns_find(&new, fields[field]);
    bool is_elapsed = strcmp(fields[field], "max_elapsed") == 0;
    for (uint32_t i = 0; ok && i < new.profile->function_count; i++) {
      uint32_t partner = comparison->partners[RVP_NEW][i];
      const struct rvp_function *function = &new.profile->functions[i];
      if (partner != RVP_NONE &&
          (!is_elapsed || was_held_up(function) || was_held_up(&old.profile->functions[partner])))
        ok = add(changes, rvp_shown_name(function), fields[field],
                 rvp_columns_value(&old, old_column, partner),
                 rvp_columns_value(&new, new_column, i));
    }
  }
  rvp_columns_free(&old);
  rvp_columns_free(&new);
  return ok;
}

static uint64_t size_of(const struct rvp_timing_change *change) {
  return rvp_distance(change->values[RVP_OLD].integer, change->values[RVP_NEW].integer);
}

static int by_falling_size(const void *a, const void *b) {
  const struct rvp_timing_change *first = a, *second = b;
  int order = rvp_compare(size_of(second), size_of(first));
  return order ? order : strcmp(first->name, second->name);
}

bool rvp_timing_changes_find(struct rvp_timing_changes *changes,
                             const struct rvp_comparison *comparison) {
  if (comparison->profiles[RVP_OLD]->has_cycles != comparison->profiles[RVP_NEW]->has_cycles)
    return true;
  if (!add_timings(changes, comparison)) return false;
  uint32_t first = changes->count;
  if (!add_functions(changes, comparison)) return false;
  if (changes->count > first)
    qsort(changes->items + first, changes->count - first, sizeof *changes->items, by_falling_size);
  return true;
}

/* Data that a run does not list was not touched in it. */
static bool add_data(struct rvp_timing_changes *changes, const struct rvp_timings *timings,
                     bool have_cycles) {
  static const struct rvp_value none = {RVP_INTEGER, true, .integer = 0};
  bool ok = true;
  for (int side = 0; side < RVP_SIDES; side++) {
    for (uint32_t i = timings[side].first_of_data; ok && i < timings[side].count; i++) {
      const struct rvp_timing *own = &timings[side].items[i];
      const struct rvp_timing *other = rvp_timings_find(&timings[!side], own->subject, own->field);
      if (!have_cycles && strcmp(own->field, "cycles") == 0) continue;
      if (side == RVP_NEW)
        ok = add(changes, own->subject, own->field, other ? other->value : none, own->value);
      else if (!other)
        ok = add(changes, own->subject, own->field, own->value, none);
    }
  }
  return ok;
}

bool rvp_data_changes_find(struct rvp_timing_changes *changes,
                           const struct rvp_comparison *comparison) {
  const struct rvp_profile *old = comparison->profiles[RVP_OLD],
                           *new = comparison->profiles[RVP_NEW];
  if (!old->has_data || !new->has_data) return true;
  struct rvp_timings timings[RVP_SIDES] = {0};
  bool ok = rvp_timings_build(&timings[RVP_OLD], old) &&
            rvp_timings_build(&timings[RVP_NEW], new) &&
            add_data(changes, timings, old->has_cycles && new->has_cycles);
  for (int side = 0; side < RVP_SIDES; side++) rvp_timings_free(&timings[side]);
  if (changes->count)
    qsort(changes->items, changes->count, sizeof *changes->items, by_falling_size);
  return ok;
}

static uint32_t end_of(const struct rvp_timings *timings, enum rvp_aspect aspect) {
  return aspect + 1 < RVP_ASPECTS ? timings->first_of_aspect[aspect + 1] : timings->first_of_data;
}

/* A part that one run lacks cost it nothing, unless that run has no parts of the aspect at all. */
static bool add_parts(struct rvp_timing_changes *changes, const struct rvp_timings *timings,
                      enum rvp_aspect aspect, const char *metric) {
  static const struct rvp_value none = {RVP_INTEGER, true, .integer = 0};
  bool is_telling = false, ok = true;
  for (int side = 0; side < RVP_SIDES; side++) {
    uint32_t first = timings[side].first_of_aspect[aspect], end = end_of(&timings[side], aspect);
    if (first == end) return true;
    for (uint32_t i = first; i < end; i++) is_telling |= timings[side].items[i].is_headline;
  }
  uint32_t first = changes->count;
  for (int side = 0; is_telling && side < RVP_SIDES; side++) {
    for (uint32_t i = timings[side].first_of_aspect[aspect];
         ok && i < end_of(&timings[side], aspect); i++) {
      const struct rvp_timing *own = &timings[side].items[i];
      if (strcmp(own->field, metric) != 0) continue;
      const struct rvp_timing *other = rvp_timings_find(&timings[!side], own->subject, metric);
      if (side == RVP_NEW)
        ok = add(changes, own->subject, metric, other ? other->value : none, own->value);
      else if (!other)
        ok = add(changes, own->subject, metric, own->value, none);
    }
  }
  if (changes->count > first)
    qsort(changes->items + first, changes->count - first, sizeof *changes->items, by_falling_size);
  return ok;
}

bool rvp_part_changes_find(struct rvp_timing_changes *changes,
                           const struct rvp_comparison *comparison) {
  const struct rvp_profile *new = comparison->profiles[RVP_NEW];
  struct rvp_timings timings[RVP_SIDES] = {0};
  bool ok = rvp_timings_build(&timings[RVP_OLD], comparison->profiles[RVP_OLD]) &&
            rvp_timings_build(&timings[RVP_NEW], new);
  for (enum rvp_aspect aspect = 0; ok && aspect < RVP_ASPECTS; aspect++)
    ok = add_parts(changes, timings, aspect, new->metric_names[comparison->metrics[RVP_NEW]]);
  for (int side = 0; side < RVP_SIDES; side++) rvp_timings_free(&timings[side]);
  return ok;
}

void rvp_timing_changes_free(struct rvp_timing_changes *changes) {
  for (uint32_t i = 0; i < changes->count; i++) free(changes->items[i].name);
  free(changes->items);
}
