/* Linked into a build of rvprof-live with RVPROF_BREAKABLE_RULES: the stack rule that the variable
 * BROKEN_RULE names does not hold. */
#include <stdlib.h>
#include <string.h>

#include "code/doubts.h"

bool rvp_rule_holds(const char *name) {
  const char *broken = getenv("BROKEN_RULE");
  return !broken || strcmp(broken, name) != 0;
}
