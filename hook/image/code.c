#include "image/code.h"

#include <stdlib.h>

/* Makes the addresses from `start` to `end`, as far as `block` has them, code. */
static bool add_code(struct rvp_elf_code *code, struct rvp_elf_code_block block, uint64_t start,
                     uint64_t end) {
  uint64_t block_end = block.address + block.size;
  return rvp_ranges_add(&code->ranges, start, end < block_end ? end : block_end, code->count) &&
         RVP_APPEND(code->blocks, code->count, &block);
}

static struct rvp_elf_code_block section_block(const struct rvp_elf_file *file,
                                               const GElf_Shdr *section) {
  bool has_bytes = section->sh_type != SHT_NOBITS && section->sh_size;
  return (struct rvp_elf_code_block){section->sh_addr, section->sh_size,
                                     has_bytes ? file->bytes + section->sh_offset : NULL};
}

static bool add_sections(struct rvp_elf_code *code, const struct rvp_elf_file *file,
                         const struct rvp_elf_labels *labels) {
  GElf_Shdr section;
  for (size_t i = 0; rvp_elf_next_section(file->elf, &i, &section);)
    if (rvp_elf_is_executable(&section) &&
        !add_code(code, section_block(file, &section), section.sh_addr, UINT64_MAX))
      return false;
  for (uint32_t i = 0; i < labels->count; i++) {
    const struct rvp_elf_label *label = &labels->items[i];
    if (label->section < SHN_LORESERVE &&
        gelf_getshdr(elf_getscn(file->elf, label->section), &section) &&
        !rvp_elf_is_executable(&section) &&
        !add_code(code, section_block(file, &section), label->address, label->end))
      return false;
  }
  return true;
}

static bool add_segments(struct rvp_elf_code *code, const struct rvp_elf_file *file) {
  GElf_Phdr segment;
  for (size_t i = 0; rvp_elf_next_segment(file->elf, &i, &segment);) {
    if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !segment.p_filesz) continue;
    struct rvp_elf_code_block block = {segment.p_vaddr, segment.p_filesz,
                                       file->bytes + segment.p_offset};
    if (!add_code(code, block, block.address, UINT64_MAX)) return false;
  }
  return true;
}

bool rvp_elf_code_read(struct rvp_elf_code *code, const struct rvp_elf_file *file,
                       const struct rvp_elf_labels *labels) {
  return add_sections(code, file, labels) && (code->count || add_segments(code, file)) &&
         rvp_ranges_flatten(&code->ranges);
}

void rvp_elf_code_free(struct rvp_elf_code *code) {
  free(code->blocks);
  free(code->ranges.items);
}

static uint32_t block_word(const struct rvp_elf_code_block *block, uint64_t address) {
  uint64_t offset = address - block->address, left = block->size - offset;
  if (!block->bytes || offset > block->size || left < 2) return 0;
  const uint8_t *bytes = block->bytes + offset;
  uint32_t low = bytes[0] | (uint32_t)bytes[1] << 8;
  if ((low & 3) != 3) return low;
  return left < 4 ? 0 : low | (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

uint32_t rvp_elf_code_word(const struct rvp_elf_code *code, uint64_t address) {
  uint32_t index = rvp_ranges_find(&code->ranges, address);
  return index == RVP_NONE ? 0 : block_word(&code->blocks[index], address);
}

bool rvp_elf_code_has_word(const struct rvp_elf_code *code, uint64_t address, uint32_t word) {
  for (uint32_t i = 0; i < code->count; i++)
    if (block_word(&code->blocks[i], address) == word) return true;
  return false;
}
