/* Numbers as text. The simulator around the library may have set a locale with a decimal comma, so
 * nothing here goes through printf's %f. */
#pragma once
#include <stdint.h>

/* Returned by value, so that `rvp_format_time(...).text` can be an argument of printf. */
struct rvp_number {
  char text[40];
};

/* Writes up to 20 digits and no terminator, and returns their end. By hand, since printf would take
 * most of the time of a save. */
char *rvp_put_decimal(char *text, uint64_t number);

/* Rounded to 0 to 9 decimals: "12.50". */
struct rvp_number rvp_format_real(double value, unsigned decimals);

/* "12.5%"; "0.0%" of nothing. */
struct rvp_number rvp_format_percent(uint64_t part, uint64_t whole);

/* Two decimals, as for IPC; "-" if the divisor is 0. */
struct rvp_number rvp_format_ratio(uint64_t dividend, uint64_t divisor);

/* In ns, us, ms or s, with at least three significant digits: "1.25 ms". `clock_hz` is not 0. */
struct rvp_number rvp_format_time(uint64_t cycles, uint64_t clock_hz);
