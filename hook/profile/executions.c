#include "profile/executions.h"

#include <stdlib.h>
#include <string.h>

#include "isa/decode.h"
#include "profile/locations.h"
#include "profile/lookup.h"

uint32_t rvp_location_elf(const struct rvp_profile *profile, uint32_t location) {
  uint32_t line = rvp_outermost_line(profile, profile->locations[location].line);
  return profile->functions[profile->lines[line].function].elf;
}

/* Most sources do not retire an ecall or an ebreak, which then shows only as the site of its trap.
 * `rows` has one for each location. */
static void count_traps(const struct rvp_profile *profile, struct rvp_execution *rows) {
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    if (context->call_site == RVP_NONE || profile->functions[context->function].kind != RVP_PSEUDO)
      continue;
    enum rvp_flow flow =
        rvp_decode(profile->locations[context->call_site].word, (struct rvp_isa){0}).flow;
    if (flow == RVP_FLOW_ECALL || flow == RVP_FLOW_EBREAK)
      rows[context->call_site].executed += context->calls;
  }
}

static struct rvp_execution *implied(const struct rvp_profile *profile, uint32_t *count) {
  uint64_t *costs = rvp_location_costs(profile);
  struct rvp_outcomes *outcomes = rvp_location_outcomes(profile);
  struct rvp_execution *rows =
      costs && outcomes ? calloc((size_t)profile->location_count + 1, sizeof *rows) : NULL;
  if (rows) count_traps(profile, rows);
  for (uint32_t i = 0; rows && i < profile->location_count; i++) {
    uint64_t retired = costs[(size_t)i * profile->metric_count + RVP_INSTRUCTIONS];
    struct rvp_execution row = {rvp_location_elf(profile, i), i,
                                retired ? retired : rows[i].executed,
                                outcomes[i].branch ? outcomes[i].branch->taken : 0};
    if (row.elf != RVP_NONE && row.executed) rows[(*count)++] = row;
  }
  free(costs);
  free(outcomes);
  return rows;
}

struct rvp_execution *rvp_executions(const struct rvp_profile *profile, uint32_t *count) {
  *count = 0;
  if (rvp_implies_executions(profile)) return implied(profile, count);
  *count = profile->execution_count;
  struct rvp_execution *rows = calloc((size_t)*count + 1, sizeof *rows);
  if (rows && *count) memcpy(rows, profile->executions, *count * sizeof *rows);
  return rows;
}
