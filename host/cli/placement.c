#include "cli/placement.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "image/demangle.h"
#include "image/identity.h"
#include "image/source.h"
#include "image/variables.h"
#include "isa/decode.h"
#include "profile/causes.h"
#include "profile/data.h"
#include "profile/lookup.h"

/* Any other character of ASCII could mean something in a linker script. */
static bool is_plain(const char *symbol) {
  for (const unsigned char *letter = (const unsigned char *)symbol; *letter; letter++)
    if (isascii(*letter) && !isalnum(*letter) && !strchr("_.$", *letter)) return false;
  return true;
}

/* RVP_NONE without memory. */
static uint32_t find_item(struct rvp_placement *placement, const char *symbol, bool is_variable) {
  struct rvp_placeable item = {rvp_profile_text(placement->texts, symbol),
                               .is_variable = is_variable, .is_fixed = !is_plain(symbol)};
  uint32_t *slot = rvp_map_slot(&placement->index, (uintptr_t)item.symbol, is_variable);
  if (!item.symbol || !slot) return RVP_NONE;
  if (*slot != RVP_NONE) return *slot;
  char *name = rvp_demangle_bare(symbol);
  item.name = name ? rvp_profile_text(placement->texts, name) : NULL;
  free(name);
  if (!item.name || !RVP_APPEND(placement->items, placement->count, &item)) return RVP_NONE;
  return *slot = placement->count - 1;
}

/* -ffunction-sections does nothing for assembly, and the compiler's runtime is built without it. */
static bool add_function(struct rvp_placement *placement, const struct rvp_counted_elf *elf,
                         uint32_t index, struct rvp_placeable *item) {
  const struct rvp_symbol *symbol = rvp_image_symbol(elf->image, index);
  struct rvp_place place = rvp_image_place(elf->image, symbol->address);
  struct rvp_declaration declaration;
  if (!rvp_source_declaration(elf->image, index, &declaration)) return false;
  item->size = (rvp_placement_words(item->size) * RVP_PLACEMENT_WORD) + symbol->size;
  item->is_fixed |= place.is_reset || !place.is_sized || declaration.origin == RVP_ORIGIN_RUNTIME ||
                    fnmatch("*.[sS]", declaration.file, 0) == 0;
  item->lacks_source |= !*declaration.file;
  for (uint32_t i = 0; i < declaration.alias_count; i++) {
    const char *alias = rvp_profile_text(placement->texts, declaration.aliases[i]);
    if (!alias || (is_plain(alias) && !RVP_APPEND(item->aliases, item->alias_count, &alias)))
      return false;
  }
  return true;
}

/* The linker reaches a variable near gp, or near address 0, in one instruction in place of two. It
 * also compresses lui where it can. Gives how many bytes may come back if the variable moves. */
static unsigned data_growth(uint32_t word, struct rvp_isa isa) {
  enum { GP = 3 };
  struct rvp_instruction decoded = rvp_decode(word, isa);
  if (rvp_is_compressed(word)) return decoded.effect == RVP_EFFECT_UPPER ? 2 : 0;
  bool accesses = decoded.class == RVP_CLASS_LOAD || decoded.class == RVP_CLASS_STORE;
  unsigned base = word >> 15 & (RVP_REGISTERS - 1);
  return (base == GP && (accesses || decoded.effect == RVP_EFFECT_ADD)) || (!base && accesses) ? 4
                                                                                               : 0;
}

/* A fast memory may lie too far off for jal, and each call then takes auipc and jalr. */
static bool add_growth(struct rvp_placement *placement, const struct rvp_counted_elf *elf,
                       const uint32_t *items, uint32_t instruction) {
  enum { LONG_CALL = 8 };
  const struct rvp_listed_instruction *listed = &elf->listing.instructions[instruction];
  const struct rvp_symbol *symbol = rvp_image_symbol(elf->image, listed->symbol);
  struct rvp_placeable *item = &placement->items[items[listed->symbol]];
  struct rvp_instruction decoded = rvp_decode(listed->word, elf->isa);
  if (listed->address - symbol->address >= symbol->size) item->size += decoded.length; /* .cold */
  if (placement->moves_variables) item->size += data_growth(listed->word, elf->isa);
  uint64_t target;
  if (decoded.class != RVP_CLASS_JUMP || decoded.base != RVP_BASE_PC ||
      !rvp_listing_target(&elf->listing, instruction, elf->isa, &target))
    return true;
  uint32_t callee = rvp_image_place(elf->image, target).symbol;
  if (callee == listed->symbol) return true;
  item->size += LONG_CALL - decoded.length;
  struct rvp_short_call call = {items[listed->symbol], rvp_look_up(items, callee)};
  return call.to == RVP_NONE || RVP_APPEND(placement->calls, placement->call_count, &call);
}

static bool add_functions(struct rvp_placement *placement, const struct rvp_counted_elf *elf,
                          bool is_new) {
  uint32_t count = rvp_image_symbol_count(elf->image), *items = rvp_indices(count);
  bool ok = items;
  for (uint32_t i = 0; ok && i < count; i++) {
    const struct rvp_symbol *symbol = rvp_image_symbol(elf->image, i);
    if (symbol->is_inner) continue;
    items[i] = find_item(placement, symbol->name, false);
    ok = items[i] != RVP_NONE &&
         (!is_new || add_function(placement, elf, i, &placement->items[items[i]]));
  }
  const struct rvp_profile *profile = placement->profile;
  for (uint32_t i = 0; ok && i < elf->listing.instruction_count; i++) {
    ok = !is_new || add_growth(placement, elf, items, i);
    if (!elf->counts[i].executed) continue;
    uint32_t line = rvp_outermost_line(profile, profile->locations[elf->counts[i].location].line);
    placement->of_functions[profile->lines[line].function] =
        items[elf->listing.instructions[i].symbol];
  }
  free(items);
  return ok;
}

/* The input sections are lost in linking. A variable that has one of the user's choosing, such as
 * .tohost or .noinit, shows by its output section. */
static bool has_usual_section(const struct rvp_variable *variable) {
  static const char *const parts[] = {"data", "bss", "text", "fast"};
  for (size_t i = 0; i < RVP_LENGTH(parts); i++)
    if (strstr(variable->section, parts[i])) return true;
  return false;
}

static bool add_variables(struct rvp_placement *placement, const struct rvp_counted_elf *elf) {
  uint64_t word = elf->isa.xlen / 8; /* GCC aligns every array to that. */
  for (uint32_t i = 0, count = rvp_image_variable_count(elf->image); i < count; i++) {
    const struct rvp_variable *variable = rvp_image_variable_at(elf->image, i);
    uint32_t index = find_item(placement, variable->name, true);
    if (index == RVP_NONE) return false;
    struct rvp_placeable *item = &placement->items[index];
    uint64_t size = (variable->size + word - 1) & ~(word - 1), both = size | variable->address;
    item->size += size;
    if ((both & -both) > item->alignment) item->alignment = both & -both;
    item->is_fixed |= !has_usual_section(variable);
  }
  return true;
}

/* A merge may name one ELF by several paths. */
static bool add_elf(const struct rvp_counted_elf *elf, void *context, struct rvp_error *error) {
  struct rvp_placement *placement = context;
  bool is_new = !placement->count;
  uint32_t checksum = rvp_image_checksum(elf->image, 0);
  if (!is_new && checksum != placement->checksum)
    return rvp_fail(error, "several ELFs ran; give the one to link again with --elf");
  placement->checksum = checksum;
  placement->is_by_clang = rvp_image_is_by_clang(elf->image, 0);
  return ((!placement->moves_functions || add_functions(placement, elf, is_new)) &&
          (!placement->moves_variables || !is_new || add_variables(placement, elf))) ||
         rvp_fail_memory(error);
}

static void add_demand(struct rvp_placement *placement, bool is_variable, uint32_t item,
                       const uint64_t *demand) {
  rvp_cost_add(placement->whole[is_variable], demand, RVP_DEMAND_KINDS);
  if (item != RVP_NONE) rvp_cost_add(placement->items[item].demand, demand, RVP_DEMAND_KINDS);
}

static bool add_fetches(struct rvp_placement *placement) {
  const struct rvp_profile *profile = placement->profile;
  struct rvp_causes causes;
  bool ok = rvp_causes_build(&causes, profile);
  for (uint32_t i = 0; ok && i < profile->function_count; i++) {
    const uint64_t *cycles = causes.functions[i].cycles;
    if (profile->functions[i].kind == RVP_OUT_OF_LINE)
      add_demand(placement, false, placement->of_functions[i],
                 (uint64_t[]){profile->functions[i].self[RVP_INSTRUCTIONS],
                              cycles[RVP_ON_BRANCH] + cycles[RVP_ON_JUMP] + cycles[RVP_ON_OTHER]});
  }
  free(causes.functions);
  return ok;
}

static bool add_accesses(struct rvp_placement *placement) {
  const struct rvp_profile *profile = placement->profile;
  for (uint32_t i = 0; i < profile->datum_count; i++) {
    const struct rvp_traffic *traffic = &profile->data[i].traffic;
    const char *symbol = rvp_profile_text(placement->texts, profile->data[i].symbol);
    if (!symbol) return false;
    uint64_t accesses = rvp_traffic_accesses(traffic);
    bool has_stalled = accesses && traffic->cycles > traffic->instructions;
    add_demand(placement, true, rvp_map_get(&placement->index, (uintptr_t)symbol, true),
               (uint64_t[]){accesses, has_stalled ? traffic->cycles - traffic->instructions : 0});
  }
  return true;
}

bool rvp_placement_read(struct rvp_placement *placement, struct rvp_given_elfs *given,
                        struct rvp_error *error) {
  const struct rvp_profile *profile = placement->profile;
  placement->texts = rvp_profile_new();
  placement->of_functions = rvp_indices(profile->function_count);
  if (!placement->texts || !placement->of_functions) return rvp_fail_memory(error);
  for (uint32_t i = 0; i < profile->function_count; i++) placement->of_functions[i] = RVP_NONE;
  if (!rvp_visit_elfs(profile, given, add_elf, placement, error) ||
      !rvp_given_elfs_conclude(given, error))
    return false;
  if (given->left_out && profile->runs > 1)
    (void)rvp_complain(RVP_EXIT_DONE,
                       "warning: the merge has joined their functions and variables with this "
                       "ELF's, so the figures include them; merge only this ELF's runs");
  return (add_fetches(placement) && add_accesses(placement)) || rvp_fail_memory(error);
}

void rvp_placement_free(struct rvp_placement *placement) {
  for (uint32_t i = 0; i < placement->count; i++) free(placement->items[i].aliases);
  free(placement->items);
  free(placement->calls);
  free(placement->chosen);
  free(placement->of_functions);
  rvp_map_free(&placement->index);
  rvp_profile_free(placement->texts);
}
