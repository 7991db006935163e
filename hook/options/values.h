/* The kinds of value that options take. Each parser is false if the text is not of its kind. */
#pragma once
#include "options/options.h"

/* "5000", "0x1000", "1e9", "10M" (k, M and G are powers of ten). */
bool rvp_parse_count(const char *text, uint64_t *count);

/* A count, with "cycles" or "instructions" after it, or any start of those words. */
bool rvp_parse_moment(const char *text, struct rvp_moment *moment);

/* "100MHz", "32.768kHz", "1e8". */
bool rvp_parse_frequency(const char *text, uint64_t *hertz);

/* "60", "60s", "0.5s", "200ms", "5m", "1h"; 0 or "off". */
bool rvp_parse_duration(const char *text, uint64_t *milliseconds);

/* NULL, as for a bare flag, is on. */
bool rvp_parse_switch(const char *text, bool *on);
