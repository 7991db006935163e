#include "profile/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static struct rvp_number with_unit(struct rvp_number number, const char *unit) {
  size_t used = strlen(number.text);
  (void)snprintf(number.text + used, sizeof number.text - used, "%s", unit);
  return number;
}

char *rvp_put_decimal(char *text, uint64_t number) {
  for (uint64_t rest = number; rest >= 10; rest /= 10) text++;
  char *digit = text;
  do *digit-- = (char)('0' + number % 10);
  while (number /= 10);
  return text + 1;
}

struct rvp_number rvp_format_real(double value, unsigned decimals) {
  double magnitude = value < 0 ? -value : value;
  struct rvp_number number;
  if (!(magnitude < 0x1p63)) { /* No fraction is left, so no decimal point is printed. */
    (void)snprintf(number.text, sizeof number.text, "%.0f", value);
    return number;
  }
  uint64_t scale = 1, whole = (uint64_t)magnitude;
  for (unsigned i = 0; i < decimals; i++) scale *= 10;
  uint64_t halves = (uint64_t)((magnitude - (double)whole) * (double)scale * 2);
  uint64_t fraction = (halves + 1) / 2;
  (void)snprintf(number.text, sizeof number.text, "%s%" PRIu64 "%s%.*" PRIu64,
                 value < 0 && (whole || fraction) ? "-" : "", whole + fraction / scale,
                 decimals ? "." : "", (int)decimals, fraction % scale);
  return number;
}

struct rvp_number rvp_format_percent(uint64_t part, uint64_t whole) {
  return with_unit(rvp_format_real(whole ? 100 * (double)part / (double)whole : 0, 1), "%");
}

struct rvp_number rvp_format_ratio(uint64_t dividend, uint64_t divisor) {
  if (!divisor) return (struct rvp_number){"-"};
  return rvp_format_real((double)dividend / (double)divisor, 2);
}

struct rvp_number rvp_format_time(uint64_t cycles, uint64_t clock_hz) {
  static const char *const units[] = {" ns", " us", " ms", " s"};
  double time = (double)cycles * 1e9 / (double)clock_hz;
  unsigned unit = 0;
  for (; time >= 999.5 && unit < 3; unit++) time /= 1000;
  return with_unit(rvp_format_real(time, time < 9.995 ? 2 : time < 99.95 ? 1 : 0), units[unit]);
}
