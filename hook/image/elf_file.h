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

/* A debug file may list segments whose bytes it does not hold. */
enum rvp_elf_role { RVP_ELF_PROGRAM, RVP_ELF_DEBUG_FILE };

/* Close the file even if this fails. */
bool rvp_elf_file_open(struct rvp_elf_file *file, const char *path, enum rvp_elf_role role,
                       struct rvp_error *error);
void rvp_elf_file_close(struct rvp_elf_file *file);

/* Both step through the file's headers. `*index` starts at 0. False after the last. */
bool rvp_elf_next_section(Elf *elf, size_t *index, GElf_Shdr *section);
bool rvp_elf_next_segment(Elf *elf, size_t *index, GElf_Phdr *segment);

/* The section .debug_NAME, or its older compressed form .zdebug_NAME, or NULL. */
Elf_Scn *rvp_elf_debug_section(Elf *elf, const char *name);

/* A full symbol table, and not only the dynamic one that `strip` leaves. */
bool rvp_elf_has_symbols(Elf *elf);

/* The full symbol table, else the dynamic one. `symbols` is NULL if neither can be read. */
struct rvp_elf_symbols {
  Elf_Data *symbols;
  size_t names; /* The section for elf_strptr. */
};

/* False without memory. */
bool rvp_elf_read_symbols(Elf *elf, struct rvp_elf_symbols *table);

static inline bool rvp_elf_has_dwarf(Elf *elf) { return rvp_elf_debug_section(elf, "info"); }

static inline bool rvp_elf_is_executable(const GElf_Shdr *section) {
  return (section->sh_flags & SHF_ALLOC) && (section->sh_flags & SHF_EXECINSTR);
}
