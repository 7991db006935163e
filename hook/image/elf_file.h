/* One RISC-V executable, checked and held in memory. */
#pragma once
#include <gelf.h>

#include "isa/isa.h"
#include "support/error.h"

struct rvp_elf_file {
  char *path;
  char *build_id; /* Hex, or "". */
  uint8_t *bytes; /* The whole file. Every section and loaded segment lies inside it. */
  size_t size;
  Elf *elf;
  uint64_t entry;
  struct rvp_isa isa;
};

/* Close the file even if this fails. */
bool rvp_elf_file_open(struct rvp_elf_file *file, const char *path, struct rvp_error *error);
void rvp_elf_file_close(struct rvp_elf_file *file);

/* Both step through the file's headers. `*index` starts at 0. False after the last. */
bool rvp_elf_next_section(Elf *elf, size_t *index, GElf_Shdr *section);
bool rvp_elf_next_segment(Elf *elf, size_t *index, GElf_Phdr *segment);

static inline bool rvp_elf_is_executable(const GElf_Shdr *section) {
  return (section->sh_flags & SHF_ALLOC) && (section->sh_flags & SHF_EXECINSTR);
}
