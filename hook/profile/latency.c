#include "profile/latency.h"

#include <stdlib.h>

#include "support/array.h"

uint64_t rvp_latency_bucket_start(uint32_t bucket) {
  uint32_t row = bucket / RVP_LATENCY_ROW;
  if (row == 0) return bucket;
  return (uint64_t)(RVP_LATENCY_ROW + bucket % RVP_LATENCY_ROW) << (row - 1);
}

uint64_t rvp_latency_percentile(const struct rvp_latency *latency, unsigned percent) {
  uint64_t rank = (latency->count * percent + 99) / 100, seen = 0;
  for (uint32_t i = 0; i < latency->bucket_count && rank < latency->count; i++) {
    seen += latency->buckets[i].count;
    if (seen < rank) continue;
    uint32_t bucket = latency->buckets[i].index;
    uint64_t middle = (rvp_latency_bucket_start(bucket) + rvp_latency_bucket_start(bucket + 1)) / 2;
    return middle < latency->min ? latency->min : middle > latency->max ? latency->max : middle;
  }
  return latency->max;
}

bool rvp_latency_merge(struct rvp_latency *sum, const struct rvp_latency *input) {
  if (!input->count) return true;
  struct rvp_latency_bucket *buckets =
      calloc((size_t)sum->bucket_count + input->bucket_count + 1, sizeof *buckets);
  if (!buckets) return false;
  uint32_t count = 0;
  for (uint32_t a = 0, b = 0; a < sum->bucket_count || b < input->bucket_count; count++) {
    uint32_t in_sum = a < sum->bucket_count ? sum->buckets[a].index : RVP_NONE;
    uint32_t in_input = b < input->bucket_count ? input->buckets[b].index : RVP_NONE;
    buckets[count].index = in_sum < in_input ? in_sum : in_input;
    if (in_sum <= in_input) buckets[count].count += sum->buckets[a++].count;
    if (in_input <= in_sum) buckets[count].count += input->buckets[b++].count;
  }
  free(sum->buckets);
  sum->buckets = buckets;
  sum->bucket_count = count;
  if (!sum->count || input->min < sum->min) sum->min = input->min;
  if (input->max > sum->max) sum->max = input->max;
  sum->count += input->count;
  sum->sum += input->sum;
  return true;
}
