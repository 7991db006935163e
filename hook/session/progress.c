#include "session/progress.h"

#include <inttypes.h>

#include "profile/number.h"
#include "support/array.h"

enum { BAR_LENGTH = 16 };

static void print_scaled(double amount, FILE *stream) {
  static const char *const units[] = {"", " k", " M", " G", " T"};
  size_t unit = 0;
  for (; amount >= 1000 && unit + 1 < RVP_LENGTH(units); unit++) amount /= 1000;
  (void)fprintf(stream, "%s%s", rvp_format_real(amount, unit ? 1 : 0).text, units[unit]);
}

static void print_bar(double done, double seconds, FILE *stream) {
  (void)fputc('[', stream);
  int filled = (int)(done * (double)BAR_LENGTH);
  for (int i = 0; i < BAR_LENGTH; i++) (void)fputc(i < filled ? '#' : '.', stream);
  uint64_t left = (uint64_t)(seconds * (1 - done) / done + 0.5);
  (void)fprintf(stream, "] %2d%%, %" PRIu64 ":%02" PRIu64 " left, ", (int)(done * 100), left / 60,
                left % 60);
}

void rvp_print_pace(const struct rvp_pace *pace, FILE *stream) {
  if (pace->fraction_done > 0 && pace->fraction_done <= 1)
    print_bar(pace->fraction_done, pace->seconds, stream);
  print_scaled((double)pace->instructions, stream);
  (void)fputs(" instructions, ", stream);
  print_scaled(pace->per_second, stream);
  (void)fprintf(stream, "/s, in %s\n", pace->function);
}
