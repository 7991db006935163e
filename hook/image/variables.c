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

bool rvp_elf_variables_read(struct rvp_elf_variables *variables, Elf *elf) {
  struct rvp_elf_symbols table;
  if (!rvp_elf_read_symbols(elf, &table)) return false;
  if (!table.symbols) return true;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(table.symbols, i, &symbol); i++) {
    if (!is_variable(elf, &symbol)) continue;
    struct rvp_variable variable = {elf_strptr(elf, table.names, symbol.st_name), symbol.st_value,
                                    symbol.st_size};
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

struct rvp_variable rvp_image_variable(const struct rvp_image *image, uint64_t address) {
  for (uint32_t i = 0; i < image->mapping_count; i++) {
    const struct rvp_mapping *mapping = &image->mappings[i];
    const struct rvp_elf_variables *variables = &image->modules[mapping->module].variables;
    uint32_t index = rvp_ranges_find(&variables->ranges, rvp_linked_address(mapping, address));
    if (index == RVP_NONE || address > mapping->mask) continue;
    struct rvp_variable variable = variables->items[index];
    variable.address = (variable.address + mapping->offset) & mapping->mask;
    return variable;
  }
  return (struct rvp_variable){0};
}

/* A linker script may put literals into a writable section. They have no symbol, as a buffer has.
 */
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
