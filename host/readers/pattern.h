/* Matches the start of a line with a pattern, as scanf would. It never goes back on a choice.
 *
 * %c  The cycle.
 * %t  A time, with any fraction and unit.
 * %h  The hart.
 * %n  A name that holds the hart.
 * %p  The pc. With a width, as in %8p, a hexadecimal field has exactly so many digits.
 * %i  The instruction word.
 * %k  A cause, in hexadecimal.
 * %r  The register written. %s is the same, if that is sp.
 * %v  The value written.
 * %d  Any decimal number. %x is any hexadecimal one, and %w any word.
 * %T  Matches nothing, and marks a trap. %I marks a handler's start.
 * %$  The line's end.
 * %|  A bar, and so on for other signs.
 *
 * A blank matches blanks or the line's end, and ~ any blanks or none. {A|B|} is the first of these
 * that matches. A star skips words until the rest, up to | or }, matches.
 *
 * Any other character stands for itself. */
#pragma once
#include "readers/reader.h"

struct rvp_match {
  struct rvprof_record record; /* An unknown value has RVPROF_RD_UNKNOWN. */
  uint64_t hart, time;
  struct rvp_text name;
  bool has_time, has_register, has_value;
};

/* Fills `match` if it returns true. */
bool rvp_match_line(const char *pattern, struct rvp_text line, struct rvp_match *match);
