#include "cli/mnemonics.h"

#include <stdlib.h>

#include "cli/disassembly.h"
#include "profile/rows.h"

struct builder {
  struct rvp_profile *profile;
  struct rvp_instruction_text *instructions;
  struct rvp_map functions; /* By name. */
  uint32_t *twins; /* For each location, the one that ends in its mnemonic; 0 until made. */
  const char *undecoded, *empty;
};

static uint32_t function_for(struct builder *builder, const char *name) {
  struct rvp_profile *profile = builder->profile;
  struct rvp_function function = {name, name, builder->empty, .elf = RVP_NONE, .kind = RVP_PSEUDO};
  uint32_t *slot = rvp_map_slot(&builder->functions, (uintptr_t)name, 0);
  if (slot && *slot == RVP_NONE &&
      RVP_APPEND(profile->functions, profile->function_count, &function))
    *slot = profile->function_count - 1;
  return slot ? *slot : RVP_NONE;
}

/* The original location stays for call sites, or each callee would stand under a jump's mnemonic.
 */
static bool add_twin(struct builder *builder, uint32_t original) {
  struct rvp_profile *profile = builder->profile;
  const char *mnemonic = builder->instructions[original].mnemonic;
  struct rvp_location twin = profile->locations[original];
  struct rvp_line line = {builder->empty, 0,
                          function_for(builder, mnemonic ? mnemonic : builder->undecoded),
                          twin.line};
  twin.line = profile->line_count;
  builder->twins[original] = profile->location_count;
  return line.function != RVP_NONE && RVP_APPEND(profile->lines, profile->line_count, &line) &&
         RVP_APPEND(profile->locations, profile->location_count, &twin);
}

static bool move_samples(struct builder *builder) {
  struct rvp_profile *profile = builder->profile;
  for (uint32_t i = 0; i < profile->sample_count; i++) {
    uint32_t *location = &profile->sample_locations[i];
    if (*location == RVP_NONE) continue;
    const struct rvp_line *line = &profile->lines[profile->locations[*location].line];
    if (line->outer != RVP_NONE && profile->functions[line->function].kind == RVP_PSEUDO)
      continue; /* The profile was saved with mnemonics. */
    if (!builder->twins[*location] && !add_twin(builder, *location)) return false;
    *location = builder->twins[*location];
    const struct rvp_location *twin = &profile->locations[*location];
    struct rvp_function *mnemonic = &profile->functions[profile->lines[twin->line].function];
    const uint64_t *cost = rvp_sample_cost(profile, i);
    rvp_cost_add(mnemonic->self, cost, profile->metric_count);
    rvp_cost_add(mnemonic->total, cost, profile->metric_count);
    mnemonic->mix[twin->instruction_class] += cost[RVP_INSTRUCTIONS];
  }
  return true;
}

/* What else belongs to a location goes where its samples went. */
static void move_rows(const struct builder *builder) {
  for (enum rvp_section_id id = RVP_CONTEXTS + 1; id < RVP_SECTION_COUNT; id++) {
    const struct rvp_stored_field *field = rvp_sections[id].fields;
    for (uint32_t i = 0; field->target == RVP_LOCATIONS && i < *rvp_row_count(builder->profile, id);
         i++) {
      void *row = rvp_row_at(builder->profile, id, i);
      uint64_t location = rvp_number_at(row, field);
      if (location != RVP_NONE && builder->twins[location])
        rvp_set_number(row, field, builder->twins[location]);
    }
  }
}

bool rvp_add_mnemonics(struct rvp_profile *profile, const char *program, struct rvp_error *error) {
  struct builder builder = {profile, .instructions = rvp_disassemble(profile, program, error)};
  if (!builder.instructions) return false;
  builder.twins = calloc(profile->location_count + 1, sizeof *builder.twins);
  builder.undecoded = rvp_profile_text(profile, "[undecoded]");
  builder.empty = rvp_profile_text(profile, "");
  bool ok = builder.twins && builder.undecoded && builder.empty && move_samples(&builder);
  if (ok) move_rows(&builder);
  rvp_map_free(&builder.functions);
  free(builder.twins);
  free(builder.instructions);
  return ok || rvp_fail_memory(error);
}
