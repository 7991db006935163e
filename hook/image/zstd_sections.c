#include "image/zstd_sections.h"

#include <errno.h>
#include <stdlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Older versions of elf.h lack the first. A header that claims more than the ratio is damaged, and
 * must not take the memory that the profile needs. */
enum { COMPRESSED_BY_ZSTD = 2, HIGHEST_RATIO = 8192 };

static bool unpack(struct rvp_zstd_sections *sections, Elf *elf, Elf_Scn *section,
                   GElf_Shdr *header) {
  GElf_Chdr compression;
  errno = 0;
  Elf_Data *data = gelf_getchdr(section, &compression) ? elf_getdata(section, NULL) : NULL;
  if (!data) return errno != ENOMEM;
  if (compression.ch_type != COMPRESSED_BY_ZSTD || !compression.ch_size) return true;
  if (compression.ch_size / HIGHEST_RATIO > data->d_size) return sections->is_damaged = true;

  void *bytes = malloc(compression.ch_size);
  if (!bytes) return false;
  size_t start = gelf_fsize(elf, ELF_T_CHDR, 1, EV_CURRENT);
  size_t size = ZSTD_decompress(bytes, compression.ch_size, (char *)data->d_buf + start,
                                data->d_size - start);
  if (size != compression.ch_size && ZSTD_getErrorCode(size) != ZSTD_error_memory_allocation) {
    free(bytes);
    return sections->is_damaged = true;
  }
  if (size != compression.ch_size || !RVP_APPEND(sections->buffers, sections->count, &bytes)) {
    free(bytes);
    return false;
  }
  data->d_buf = bytes;
  data->d_size = size;
  data->d_type = ELF_T_BYTE;
  header->sh_flags &= ~(GElf_Xword)SHF_COMPRESSED;
  sections->is_damaged |= !gelf_update_shdr(section, header);
  return true;
}

bool rvp_zstd_sections_unpack(struct rvp_zstd_sections *sections, Elf *elf) {
  GElf_Shdr header;
  for (size_t i = 0; rvp_elf_next_section(elf, &i, &header);)
    if (header.sh_type == SHT_PROGBITS && (header.sh_flags & SHF_COMPRESSED) &&
        !unpack(sections, elf, elf_getscn(elf, i), &header))
      return false;
  return true;
}

void rvp_zstd_sections_free(struct rvp_zstd_sections *sections) {
  for (uint32_t i = 0; i < sections->count; i++) free(sections->buffers[i]);
  free(sections->buffers);
}
