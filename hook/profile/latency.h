/* The distribution of call latencies, in cycles if the profile has them and else in instructions.
 */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* Values below 64 have a bucket each. Above, each doubling has 32, so that a bucket's middle is
 * within 1.6% of any value in it. The last bucket takes all from 2^44 up. */
enum {
  RVP_LATENCY_ROW_BITS = 5,
  RVP_LATENCY_ROW = 1 << RVP_LATENCY_ROW_BITS,
  RVP_LATENCY_ROWS = 40,
  RVP_LATENCY_BUCKETS = RVP_LATENCY_ROWS * RVP_LATENCY_ROW
};

/* A moment of one run, as --from takes it. A merge knows none. */
struct rvp_stamp {
  bool is_known;
  uint64_t moment;
};

/* A run's first record may begin before its cycle 0. */
static inline struct rvp_stamp rvp_stamp_of(uint64_t moment) {
  struct rvp_stamp stamp = {true, moment > INT64_MAX ? 0 : moment};
  return stamp;
}

struct rvp_latency_bucket {
  uint32_t index;
  uint64_t count;
};

struct rvp_latency {
  uint64_t count, sum, min, max;      /* Of completed calls. All 0 if there were none. */
  struct rvp_stamp max_at;            /* When the longest began. */
  struct rvp_latency_bucket *buckets; /* Those in use, ascending. Owned. */
  uint32_t bucket_count;
};

static inline uint32_t rvp_latency_bucket(uint64_t value) {
  unsigned shift = 63 - RVP_LATENCY_ROW_BITS - (unsigned)__builtin_clzll(value | RVP_LATENCY_ROW);
  uint32_t bucket = shift * RVP_LATENCY_ROW + (uint32_t)(value >> shift);
  return bucket < RVP_LATENCY_BUCKETS ? bucket : RVP_LATENCY_BUCKETS - 1;
}

/* The least value that falls in a bucket. */
uint64_t rvp_latency_bucket_start(uint32_t bucket);

/* By nearest rank, for `percent` from 1 to 100; 0 without completed calls. */
uint64_t rvp_latency_percentile(const struct rvp_latency *latency, unsigned percent);

/* False without memory. */
bool rvp_latency_merge(struct rvp_latency *sum, const struct rvp_latency *input);
