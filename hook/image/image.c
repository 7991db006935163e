#include "image/layout.h"

uint32_t rvp_image_symbol_count(const struct rvp_image *image) { return image->symbol_count; }

const struct rvp_elf_function *rvp_image_function(const struct rvp_image *image, uint32_t symbol) {
  const struct rvp_module *module = image->modules;
  for (uint32_t count = image->module_count; count > 1; count -= count / 2)
    if (module[count / 2].description.first_symbol <= symbol) module += count / 2;
  return &module->functions.items[symbol - module->description.first_symbol];
}

const struct rvp_symbol *rvp_image_symbol(const struct rvp_image *image, uint32_t symbol) {
  return &rvp_image_function(image, symbol)->symbol;
}

uint32_t rvp_image_file_count(const struct rvp_image *image) { return image->module_count; }

const struct rvp_image_file *rvp_image_file(const struct rvp_image *image, uint32_t file) {
  return &image->modules[file].description;
}

uint32_t rvp_image_word(const struct rvp_image *image, uint32_t file, uint64_t address) {
  return rvp_elf_code_word(&image->modules[file].code, address);
}

uint64_t rvp_image_home(const struct rvp_image *image, uint32_t file, uint64_t address) {
  const struct rvp_mapping *home = &image->modules[file].home;
  return (address + home->offset) & home->mask;
}

bool rvp_image_is_contested(const struct rvp_image *image, uint64_t pc) {
  uint32_t holders = 0;
  for (uint32_t i = 0; image->has_overlaps && i < image->mapping_count; i++)
    holders += rvp_elf_code_holds(&image->modules[image->mappings[i].module].code,
                                  rvp_linked_address(&image->mappings[i], pc));
  return holders > 1;
}

bool rvp_image_has_overlaps(const struct rvp_image *image) { return image->has_overlaps; }

bool rvp_image_has_linux_calls(const struct rvp_image *image) { return image->has_linux_calls; }

/* An ELF may name functions whose code it lacks. It gets those only if no other has the code. */
const struct rvp_mapping *rvp_image_mapping(const struct rvp_image *image, uint64_t pc) {
  if (rvp_file_of_tag(pc) < image->module_count) return &image->modules[rvp_file_of_tag(pc)].home;
  const struct rvp_mapping *naming = NULL;
  for (uint32_t i = 0; i < image->mapping_count; i++) {
    const struct rvp_mapping *mapping = &image->mappings[i];
    const struct rvp_module *module = &image->modules[mapping->module];
    uint64_t address = rvp_linked_address(mapping, pc);
    if (pc > mapping->mask) continue;
    if (rvp_elf_code_holds(&module->code, address)) return mapping;
    if (!naming && rvp_ranges_find(&module->functions.ranges, address) != RVP_NONE)
      naming = mapping;
  }
  return naming;
}

static bool is_entry_point(const struct rvp_image *image, const struct rvp_mapping *mapping,
                           uint64_t pc) {
  const struct rvp_image_file *file = rvp_image_file(image, mapping->module);
  return ((file->entry + mapping->offset) & mapping->mask) == pc && !file->is_library;
}

static struct rvp_place place_outside(const struct rvp_image *image, uint64_t pc) {
  struct rvp_place place = {.symbol = RVP_NONE, .file = RVP_NONE, .inner_label = RVP_NONE};
  if (image->modules) place.isa = image->modules[0].file.isa;
  for (uint32_t i = 0; i < image->mapping_count; i++)
    place.is_reset |= is_entry_point(image, &image->mappings[i], pc);
  return place;
}

struct rvp_place rvp_image_place(const struct rvp_image *image, uint64_t pc) {
  const struct rvp_mapping *mapping = rvp_image_mapping(image, pc);
  if (!mapping) return place_outside(image, pc);

  const struct rvp_module *module = &image->modules[mapping->module];
  const struct rvp_elf_functions *functions = &module->functions;
  uint64_t address = rvp_linked_address(mapping, pc);
  struct rvp_place place = {.symbol = RVP_NONE,
                            .is_reset = is_entry_point(image, mapping, pc),
                            .file = mapping->module,
                            .word = rvp_elf_code_word(&module->code, address),
                            .isa = module->file.isa,
                            .inner_label = RVP_NONE};
  uint32_t label = rvp_ranges_find(&functions->ranges, address);
  if (label != RVP_NONE) {
    uint32_t function = functions->owners[label];
    place.symbol = module->description.first_symbol + function;
    place.is_entry = address == functions->items[function].symbol.address;
    place.symbol_end = pc + (functions->labels.items[label].end - address);
    place.is_sized = functions->labels.items[label].is_sized;
    uint32_t inner = rvp_ranges_find(&functions->inner_ranges, address);
    if (inner != RVP_NONE && functions->items[inner].host == label) {
      place.inner_label = module->description.first_symbol + inner;
      place.is_at_inner_label = address == functions->items[inner].symbol.address;
    }
  }
  return place;
}

bool rvp_image_has_word(const struct rvp_image *image, uint64_t pc, uint32_t word) {
  for (uint32_t i = 0; i < image->mapping_count; i++) {
    const struct rvp_mapping *mapping = &image->mappings[i];
    if (rvp_elf_code_has_word(&image->modules[mapping->module].code,
                              rvp_linked_address(mapping, pc), word))
      return true;
  }
  return false;
}
