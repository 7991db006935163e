#include "profile/data.h"

#include <stdlib.h>
#include <string.h>

#include "profile/rows.h"
#include "support/order.h"

const char *const rvp_data_kind_names[RVP_DATA_KINDS] = {"variable", "stack", "page", "unplaced"};

enum rvp_data_kind rvp_data_kind_of(const struct rvp_datum *datum) {
  enum rvp_data_kind kind = RVP_VARIABLE;
  while (kind < RVP_DATA_KINDS && strcmp(datum->kind, rvp_data_kind_names[kind]) != 0) kind++;
  return kind;
}

static int by_traffic(const struct rvp_traffic *first, const struct rvp_traffic *second) {
  int order = rvp_compare(rvp_traffic_accesses(second), rvp_traffic_accesses(first));
  return order ? order : rvp_compare(second->instructions, first->instructions);
}

int rvp_busiest_first(const void *a, const void *b) {
  const struct rvp_datum *first = a, *second = b;
  int order = by_traffic(&first->traffic, &second->traffic);
  return order ? order : rvp_compare_rows(RVP_DATA, a, b);
}

bool rvp_data_sums_hold(const struct rvp_profile *profile) {
  struct rvp_traffic data = {0}, accesses = {0};
  for (uint32_t i = 0; i < profile->datum_count; i++)
    rvp_traffic_add(&data, &profile->data[i].traffic);
  for (uint32_t i = 0; i < profile->access_count; i++)
    rvp_traffic_add(&accesses, &profile->accesses[i].traffic);
  return memcmp(&data, &accesses, sizeof data) == 0;
}

static int by_datum(uint32_t a, uint32_t b, const void *context) {
  const struct rvp_datum *data = context;
  return rvp_busiest_first(&data[a], &data[b]);
}

bool rvp_data_refigure(struct rvp_profile *profile) {
  uint32_t count = profile->datum_count, kept = 0;
  for (uint32_t i = 0; i < count; i++) profile->data[i].traffic = (struct rvp_traffic){0};
  for (uint32_t i = 0; i < profile->access_count; i++)
    rvp_traffic_add(&profile->data[profile->accesses[i].datum].traffic,
                    &profile->accesses[i].traffic);
  uint32_t *order = rvp_order(count, by_datum, profile->data), *numbers = rvp_indices(count);
  struct rvp_datum *sorted = calloc((size_t)count + 1, sizeof *sorted);
  bool ok = order && numbers && sorted;
  for (uint32_t i = 0; ok && i < count; i++) {
    numbers[order[i]] = rvp_traffic_is_empty(&profile->data[order[i]].traffic) ? RVP_NONE : kept;
    if (numbers[order[i]] != RVP_NONE) sorted[kept++] = profile->data[order[i]];
  }
  if (ok) {
    if (kept) memcpy(profile->data, sorted, kept * sizeof *sorted);
    profile->datum_count = kept;
    rvp_renumber(profile, RVP_DATA, numbers);
  }
  free(order);
  free(numbers);
  free(sorted);
  return ok;
}

static int by_use(const void *a, const void *b) {
  const struct rvp_data_use *first = a, *second = b;
  int order = by_traffic(&first->traffic, &second->traffic);
  return order ? order
               : rvp_compare(rvp_pair(first->datum, first->function),
                             rvp_pair(second->datum, second->function));
}

struct rvp_data_use *rvp_data_uses(const struct rvp_profile *profile, uint32_t *count) {
  struct rvp_data_use *uses = calloc((size_t)profile->access_count + 1, sizeof *uses);
  struct rvp_map found = {0};
  *count = 0;
  for (uint32_t i = 0; uses && i < profile->access_count; i++) {
    const struct rvp_data_access *access = &profile->accesses[i];
    uint32_t function =
        access->context == RVP_NONE ? RVP_NONE : profile->contexts[access->context].function;
    uint32_t *slot = rvp_map_slot(&found, access->datum, function);
    if (!slot) {
      free(uses);
      uses = NULL;
      break;
    }
    if (*slot == RVP_NONE)
      uses[ *slot = (*count)++] = (struct rvp_data_use){access->datum, function, {0}};
    rvp_traffic_add(&uses[*slot].traffic, &access->traffic);
  }
  rvp_map_free(&found);
  if (uses) qsort(uses, *count, sizeof *uses, by_use);
  return uses;
}
