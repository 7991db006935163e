/* The samples of a pprof file: a cost for each stack of locations. */
#pragma once
#include "export/collapse.h"
#include "export/protobuf.h"
#include "profile/profile.h"

/* Location ids, from 1: the profile's locations, then one for each function, for where only that is
 * known, then one for each hart. */
static inline uint32_t rvp_pprof_function_location(const struct rvp_profile *profile,
                                                   uint32_t function) {
  return 1 + profile->location_count + function;
}

static inline uint32_t rvp_pprof_hart_location(const struct rvp_profile *profile, uint32_t hart) {
  return rvp_pprof_function_location(profile, profile->function_count) + hart;
}

struct rvp_pprof_extent {
  uint64_t size; /* Of the samples, unpacked. */
  bool has_collapsed;
};

/* Writes the samples, or only measures them if `out` is NULL. False without memory. */
bool rvp_pprof_samples(const struct rvp_profile *profile, enum rvp_collapse how,
                       struct rvp_protobuf *out, struct rvp_pprof_extent *extent);
