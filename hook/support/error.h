/* The one line that says why something failed. */
#pragma once
#include <stdbool.h>

struct rvp_error {
  char text[1024]; /* Names the file and the cause; no program name, no newline. */
};

void rvp_error_set(struct rvp_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#define RVP_OUT_OF_MEMORY "out of memory"

/* Both are false, for `return rvp_fail(...)`. */
#define rvp_fail(error, ...) (rvp_error_set(error, __VA_ARGS__), false)
#define rvp_fail_memory(error) rvp_fail(error, RVP_OUT_OF_MEMORY)
