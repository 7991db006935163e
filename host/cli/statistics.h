/* How one figure varies over repeated runs. */
#pragma once
#include <stdint.h>

/* In the order of the reports' columns, whose keys and headings are listed to match. */
enum rvp_statistic {
  RVP_MEDIAN,
  RVP_MEAN,
  RVP_MINIMUM,
  RVP_MAXIMUM,
  RVP_RELATIVE_STANDARD_ERROR, /* The sample's standard deviation / sqrt(count) / mean. */
  RVP_DRIFT, /* The second half's median / the first's - 1. An odd middle run is in neither. */
  RVP_STATISTIC_COUNT
};

/* NAN where a statistic is not defined. A long double holds any count exactly. */
struct rvp_statistics {
  long double of[RVP_STATISTIC_COUNT];
};

/* `values` are at least one, in the order of the runs. It sorts them. */
struct rvp_statistics rvp_statistics(long double *values, uint32_t count);
