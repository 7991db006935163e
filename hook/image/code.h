/* The instructions of one ELF, at their linked addresses. */
#pragma once
#include "image/labels.h"
#include "image/ranges.h"

struct rvp_elf_code_block {
  uint64_t address, size;
  const uint8_t *bytes; /* In the ELF. NULL if it lacks them, as a separate debug file does. */
};

/* Zeroed, it is empty. */
struct rvp_elf_code {
  struct rvp_elf_code_block *blocks;
  uint32_t count;
  struct rvp_ranges ranges; /* Their owners are blocks. */
};

/* Code is each executable section, and each function in another section, such as one that is copied
 * to RAM with .data. Without sections, it is each executable segment. False without memory; free
 * the code even then. */
bool rvp_elf_code_read(struct rvp_elf_code *code, const struct rvp_elf_file *file,
                       const struct rvp_elf_labels *labels);
void rvp_elf_code_free(struct rvp_elf_code *code);

static inline bool rvp_elf_code_holds(const struct rvp_elf_code *code, uint64_t address) {
  return rvp_ranges_find(&code->ranges, address) != RVP_NONE;
}

/* The instruction at an address: 16 bits if compressed, 0 if there is none. */
uint32_t rvp_elf_code_word(const struct rvp_elf_code *code, uint64_t address);

/* Whether any block has this instruction at the address, even one that another hides. */
bool rvp_elf_code_has_word(const struct rvp_elf_code *code, uint64_t address, uint32_t word);
