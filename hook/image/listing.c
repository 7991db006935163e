#include "image/listing.h"

#include <stdlib.h>

#include "image/layout.h"
#include "image/listing_lines.h"
#include "isa/decode.h"
#include "support/order.h"

enum content { CODE, DATA };

/* An assembler marks the start of data among instructions with $d, and of instructions with $x. */
static bool read_mapping_symbols(struct rvp_ranges *contents, const struct rvp_module *module) {
  Elf *elf =
      rvp_elf_has_symbols(module->debug_file.elf) ? module->debug_file.elf : module->file.elf;
  struct rvp_elf_symbols table;
  if (!rvp_elf_read_symbols(elf, &table)) return false;
  GElf_Sym symbol;
  GElf_Shdr section;
  for (int i = 0; table.symbols && gelf_getsym(table.symbols, i, &symbol); i++) {
    const char *name = elf_strptr(elf, table.names, symbol.st_name);
    if (!name || name[0] != '$' || (name[1] != 'd' && name[1] != 'x') ||
        !gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &section) ||
        !(section.sh_flags & SHF_ALLOC))
      continue;
    if (!rvp_ranges_add(contents, symbol.st_value, section.sh_addr + section.sh_size,
                        name[1] == 'd' ? DATA : CODE))
      return false;
  }
  return rvp_ranges_flatten(contents);
}

static bool list_range(struct rvp_listing *listing, const struct rvp_module *module,
                       const struct rvp_range *range, const struct rvp_ranges *contents) {
  struct rvp_listed_instruction listed = {.address = range->start,
                                          .symbol = module->functions.owners[range->owner],
                                          .copy = RVP_NONE,
                                          .file = ""};
  /* An object file without marks may follow one that ended with data. */
  bool is_marked = !module->functions.labels.items[range->owner].is_sized ||
                   rvp_ranges_find(contents, range->start) != DATA;
  while (listed.address - range->start < range->end - range->start &&
         rvp_elf_code_holds(&module->code, listed.address)) {
    listed.word = rvp_elf_code_word(&module->code, listed.address);
    bool is_data = is_marked && rvp_ranges_find(contents, listed.address) == DATA;
    if (!is_data && listed.word &&
        !RVP_APPEND(listing->instructions, listing->instruction_count, &listed))
      return false;
    listed.address += is_data ? 2 : rvp_instruction_length(listed.word);
  }
  return true;
}

bool rvp_listing_read(struct rvp_listing *listing, struct rvp_image *image) {
  struct rvp_module *module = &image->modules[0];
  const struct rvp_ranges *functions = &module->functions.ranges;
  struct rvp_ranges contents = {0};
  bool ok = read_mapping_symbols(&contents, module);
  for (uint32_t i = 0; ok && i < functions->count; i++)
    ok = list_range(listing, module, &functions->items[i], &contents);
  free(contents.items);
  return ok && rvp_source_with_units(image, 0, rvp_listing_add_lines, listing);
}

void rvp_listing_free(struct rvp_listing *listing) {
  free(listing->instructions);
  free(listing->statements);
  free(listing->copies);
  *listing = (struct rvp_listing){0};
}

static int by_address(const void *address, const void *instruction) {
  return rvp_compare(*(const uint64_t *)address,
                     ((const struct rvp_listed_instruction *)instruction)->address);
}

uint32_t rvp_listing_find(const struct rvp_listing *listing, uint64_t address) {
  if (!listing->instruction_count) return RVP_NONE;
  const struct rvp_listed_instruction *found = bsearch(
      &address, listing->instructions, listing->instruction_count, sizeof *found, by_address);
  return found ? (uint32_t)(found - listing->instructions) : RVP_NONE;
}

bool rvp_listing_target(const struct rvp_listing *listing, uint32_t instruction, struct rvp_isa isa,
                        uint64_t *target) {
  const struct rvp_listed_instruction *listed = &listing->instructions[instruction];
  struct rvp_instruction jump = rvp_decode(listed->word, isa);
  if (jump.class != RVP_CLASS_JUMP && jump.flow != RVP_FLOW_BRANCH) return false;
  if (jump.flow == RVP_FLOW_BRANCH || jump.base == RVP_BASE_PC) {
    *target = listed->address;
  } else {
    if (jump.base != RVP_BASE_RS1 || !instruction) return false;
    struct rvp_instruction upper = rvp_decode(listed[-1].word, isa);
    if (upper.effect != RVP_EFFECT_UPPER || upper.rd != jump.rs1) return false;
    *target = (upper.base == RVP_BASE_PC ? listed[-1].address : 0) + (uint64_t)upper.immediate;
  }
  *target += (uint64_t)jump.immediate;
  if (isa.xlen == 32) *target &= UINT32_MAX;
  return true;
}
