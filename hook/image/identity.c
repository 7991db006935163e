#include "image/identity.h"

#include <string.h>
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

bool rvp_image_is_by_clang(const struct rvp_image *image, uint32_t file) {
  static const char mark[] = "clang version";
  const struct rvp_elf_file *elf = &image->modules[file].file;
  size_t names;
  if (elf_getshdrstrndx(elf->elf, &names) != 0) return false;
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(elf->elf, &i, &section);) {
    const char *name = elf_strptr(elf->elf, names, section.sh_name);
    if (name && strcmp(name, ".comment") == 0 && section.sh_type == SHT_PROGBITS && section.sh_size)
      return memmem(elf->bytes + section.sh_offset, section.sh_size, mark, strlen(mark));
  }
  return false;
}
