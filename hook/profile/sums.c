#include "profile/sums.h"

#include <string.h>

#include "profile/data.h"

struct sum {
  uint64_t cost[RVP_MAX_METRICS];
  bool overflowed;
};

static void add(struct sum *sum, const uint64_t *cost, uint32_t metric_count) {
  for (uint32_t i = 0; i < metric_count; i++)
    sum->overflowed |= __builtin_add_overflow(sum->cost[i], cost[i], &sum->cost[i]);
}

static bool is_total(const struct sum *sum, const struct rvp_profile *profile) {
  return !sum->overflowed &&
         memcmp(sum->cost, profile->totals, profile->metric_count * sizeof *sum->cost) == 0;
}

const char *rvp_find_wrong_sum(const struct rvp_profile *profile) {
  struct sum functions = {0}, harts = {0}, samples = {0};
  for (uint32_t i = 0; i < profile->function_count; i++)
    if (profile->functions[i].kind == RVP_OUT_OF_LINE)
      add(&functions, profile->functions[i].self, profile->metric_count);
  for (uint32_t i = 0; i < profile->hart_count; i++)
    add(&harts, profile->harts[i].cost, profile->metric_count);
  for (uint32_t i = 0; i < profile->sample_count; i++)
    add(&samples, rvp_sample_cost(profile, i), profile->metric_count);
  if (!is_total(&functions, profile)) return "the functions' self costs";
  if (!is_total(&harts, profile)) return "the harts' costs";
  if (!rvp_data_sums_hold(profile)) return "the data's accesses";
  return is_total(&samples, profile) ? NULL : "the contexts' samples";
}
