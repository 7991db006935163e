#include "profile/latency.h"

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
