#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>

void rvp_error_set(struct rvp_error *error, const char *format, ...) {
  struct rvp_error next; /* An argument may be the previous text. */
  va_list arguments;
  va_start(arguments, format);
  (void)vsnprintf(next.text, sizeof next.text, format, arguments);
  va_end(arguments);
  *error = next;
}
