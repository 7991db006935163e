/* What a profile knows of the data that was loaded and stored, if the run had --data. */
#pragma once
#include "profile/profile.h"

enum rvp_data_kind { RVP_VARIABLE, RVP_TASK_STACK, RVP_PAGE, RVP_UNPLACED, RVP_DATA_KINDS };

/* As in profile.json. */
extern const char *const rvp_data_kind_names[RVP_DATA_KINDS];

/* RVP_DATA_KINDS if its text is none of them. */
enum rvp_data_kind rvp_data_kind_of(const struct rvp_datum *datum);

/* The order of `data`, for qsort: most loads and stores first. */
int rvp_busiest_first(const void *a, const void *b);

/* Whether the sums of `data` are those of `accesses`. */
bool rvp_data_sums_hold(const struct rvp_profile *profile);

/* Makes each datum's traffic the sum of its accesses, drops the data that have none, and sorts the
 * rest. False without memory. */
bool rvp_data_refigure(struct rvp_profile *profile);

/* All that one function did to one datum. */
struct rvp_data_use {
  uint32_t datum;
  uint32_t function; /* Never an inlined one. RVP_NONE if the tables were full. */
  struct rvp_traffic traffic;
};

/* Busiest first. The caller frees them. NULL without memory. */
struct rvp_data_use *rvp_data_uses(const struct rvp_profile *profile, uint32_t *count);

static inline uint64_t rvp_traffic_accesses(const struct rvp_traffic *traffic) {
  return traffic->loads + traffic->stores;
}

static inline bool rvp_traffic_is_empty(const struct rvp_traffic *traffic) {
  return !(traffic->loads | traffic->stores | traffic->instructions | traffic->cycles);
}

static inline void rvp_traffic_add(struct rvp_traffic *sum, const struct rvp_traffic *traffic) {
  sum->loads += traffic->loads;
  sum->stores += traffic->stores;
  sum->instructions += traffic->instructions;
  sum->cycles += traffic->cycles;
}
