#include "image/variables.h"

#include <stdlib.h>
#include <string.h>

#include "image/layout.h"

static bool is_variable(Elf *elf, const GElf_Sym *symbol) {
  GElf_Shdr section;
  unsigned type = GELF_ST_TYPE(symbol->st_info);
  if (!symbol->st_size || symbol->st_shndx == SHN_UNDEF) return false;
  return type == STT_OBJECT || (type == STT_NOTYPE && symbol->st_shndx < SHN_LORESERVE &&
                                gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
                                !rvp_elf_is_executable(&section));
}

static const char *section_name(Elf *elf, const GElf_Sym *symbol) {
  GElf_Shdr section;
  size_t names;
  const char *name = symbol->st_shndx < SHN_LORESERVE && elf_getshdrstrndx(elf, &names) == 0 &&
                             gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section)
                         ? elf_strptr(elf, names, section.sh_name)
                         : NULL;
  return name ? name : "";
}

bool rvp_elf_variables_read(struct rvp_elf_variables *variables, Elf *elf) {
  struct rvp_elf_symbols table;
  if (!rvp_elf_read_symbols(elf, &table)) return false;
  if (!table.symbols) return true;
  GElf_Sym symbol;
  const char *file = NULL; /* A file's symbol comes before its local ones. */
  for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
    if (GELF_ST_TYPE(symbol.st_info) == STT_FILE)
      file = elf_strptr(elf, table.names, symbol.st_name);
    if (!is_variable(elf, &symbol)) continue;
    bool is_static = file && GELF_ST_BIND(symbol.st_info) == STB_LOCAL;
    struct rvp_variable variable = {elf_strptr(elf, table.names, symbol.st_name), symbol.st_value,
                                    symbol.st_size, is_static ? basename(file) : "",
                                    section_name(elf, &symbol)};
    if (variable.name && *variable.name &&
        (!rvp_ranges_add(&variables->ranges, variable.address, variable.address + variable.size,
                         variables->count) ||
         !RVP_APPEND(variables->items, variables->count, &variable)))
      return false;
  }
  return rvp_ranges_flatten(&variables->ranges);
}

void rvp_elf_variables_free(struct rvp_elf_variables *variables) {
  free(variables->items);
  free(variables->ranges.items);
}

static uint32_t variables_before(const struct rvp_image *image, uint32_t module) {
  uint32_t count = 0;
  while (module--) count += image->modules[module].variables.count;
  return count;
}

uint32_t rvp_image_variable_count(const struct rvp_image *image) {
  return variables_before(image, image->module_count);
}

const struct rvp_variable *rvp_image_variable_at(const struct rvp_image *image, uint32_t index) {
  const struct rvp_module *module = image->modules;
  for (; index >= module->variables.count; module++) index -= module->variables.count;
  return &module->variables.items[index];
}

/* One ELF's variable at a linked address, or RVP_NONE. The reach stops at its neighbours. */
static uint32_t find_variable(const struct rvp_ranges *ranges, uint64_t address,
                              struct rvp_reach *reach) {
  uint32_t low = 0, high = ranges->count;
  while (low < high) {
    uint32_t middle = low + (high - low) / 2;
    const struct rvp_range *range = &ranges->items[middle];
    if (rvp_reach_stop_at(reach, address, range->start, range->end - range->start))
      return range->owner;
    if (address < range->start)
      high = middle;
    else
      low = middle + 1;
  }
  return RVP_NONE;
}

static void place_by(const struct rvp_image *image, const struct rvp_mapping *mapping,
                     uint64_t address, struct rvp_data_place *place) {
  const struct rvp_elf_variables *variables = &image->modules[mapping->module].variables;
  if (place->variable != RVP_NONE || address > mapping->mask) return;
  uint32_t index =
      find_variable(&variables->ranges, rvp_linked_address(mapping, address), &place->reach);
  if (index == RVP_NONE) return;
  place->variable = variables_before(image, mapping->module) + index;
  place->file = mapping->module;
  place->start = (variables->items[index].address + mapping->offset) & mapping->mask;
}

struct rvp_data_place rvp_image_data_place(const struct rvp_image *image, uint64_t address) {
  struct rvp_data_place place = {RVP_NONE, RVP_NONE, 0, {UINT64_MAX, UINT64_MAX}};
  for (uint32_t i = 0; i < image->mapping_count; i++)
    place_by(image, &image->mappings[i], address, &place);
  return place;
}

void rvp_image_data_place_in(const struct rvp_image *image, uint32_t file, uint64_t shift,
                             uint64_t address, struct rvp_data_place *place) {
  struct rvp_mapping mapping = image->modules[file].home;
  mapping.offset -= shift;
  place_by(image, &mapping, address, place);
}

struct rvp_variable rvp_image_variable(const struct rvp_image *image, uint64_t address) {
  struct rvp_data_place place = rvp_image_data_place(image, address);
  if (place.variable == RVP_NONE) return (struct rvp_variable){0};
  struct rvp_variable variable = *rvp_image_variable_at(image, place.variable);
  variable.address = place.start;
  return variable;
}

/* A linker script may put literals into a writable section. They have no symbol, as a
 * buffer has. */
const char *rvp_image_constant_string(const struct rvp_image *image, uint64_t address) {
  for (uint32_t i = 0; i < image->mapping_count; i++) {
    const struct rvp_elf_file *file = &image->modules[image->mappings[i].module].file;
    GElf_Shdr section;
    for (size_t index = 0; rvp_elf_next_section(file->elf, &index, &section);) {
      uint64_t offset = rvp_linked_address(&image->mappings[i], address) - section.sh_addr;
      if (!(section.sh_flags & SHF_ALLOC) || section.sh_type != SHT_PROGBITS ||
          offset >= section.sh_size)
        continue;
      const char *text = (const char *)file->bytes + section.sh_offset + offset;
      bool may_change = section.sh_flags & SHF_WRITE && !rvp_elf_is_executable(&section) &&
                        rvp_image_variable(image, address).name;
      return !may_change && memchr(text, '\0', section.sh_size - offset) ? text : NULL;
    }
  }
  return NULL;
}
