#include "image/identity.h"

#include <zlib.h>

#include "image/layout.h"

uint32_t rvp_image_checksum(const struct rvp_image *image, uint32_t file) {
  const struct rvp_elf_file *elf = &image->modules[file].file;
  uLong checksum = 0;
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(elf->elf, &i, &section);)
    if (rvp_elf_is_executable(&section) && section.sh_type != SHT_NOBITS && section.sh_size)
      checksum = crc32_z(checksum, elf->bytes + section.sh_offset, section.sh_size);
  return (uint32_t)checksum;
}

uint64_t rvp_image_offset(const struct rvp_image *image, uint32_t file) {
  for (uint32_t i = 0; i < image->mapping_count; i++) {
    const struct rvp_mapping *mapping = &image->mappings[i];
    if (mapping->module == file && mapping->offset) return mapping->offset & mapping->mask;
  }
  return 0;
}
