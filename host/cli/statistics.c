#include "cli/statistics.h"

#include <math.h>
#include <stdlib.h>

static int ascending(const void *left, const void *right) {
  long double a = *(const long double *)left, b = *(const long double *)right;
  return (a > b) - (a < b);
}

static long double sort_for_median(long double *values, uint32_t count) {
  qsort(values, count, sizeof *values, ascending);
  return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static long double drift(long double *values, uint32_t count) {
  uint32_t half = count / 2;
  if (!half) return NAN;
  long double first = sort_for_median(values, half);
  long double second = sort_for_median(values + count - half, half);
  return first == 0 ? NAN : (second - first) / first;
}

struct rvp_statistics rvp_statistics(long double *values, uint32_t count) {
  struct rvp_statistics result;
  result.of[RVP_DRIFT] = drift(values, count); /* First, while the halves are still apart. */
  result.of[RVP_MEDIAN] = sort_for_median(values, count);
  result.of[RVP_MINIMUM] = values[0];
  result.of[RVP_MAXIMUM] = values[count - 1];

  long double above_least = 0, squares = 0;
  for (uint32_t i = 0; i < count; i++) above_least += values[i] - values[0];
  long double mean = result.of[RVP_MEAN] = values[0] + above_least / count;
  for (uint32_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);
  result.of[RVP_RELATIVE_STANDARD_ERROR] =
      count < 2 || mean == 0 ? NAN : sqrtl(squares / (count - 1) / count) / mean;
  return result;
}
