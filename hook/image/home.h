/* Home addresses. rvprof knows each instruction by one address, wherever it runs: its home.
 *
 * An ELF's home is where it was linked, plus any @OFFSET. If that is taken by an earlier ELF, or
 * the ELF comes from a sysroot, a tag of its own is added. A process's code that no ELF holds gets
 * one more tag. Tags lie among the addresses that no RISC-V hart can fetch from. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

enum { RVP_MOST_FILES = 4096 };

/* A linked address must fit in this many bits, with its sign, to take a tag. */
enum { RVP_TAG_SHIFT = 48, RVP_FIRST_TAG = 0x5a00 };

/* Has room for the 57 bits of any virtual address below it. */
#define RVP_HOMELESS (UINT64_C(0x58) << 56)

static inline bool rvp_is_homeless(uint64_t home) { return home >> 57 == RVP_HOMELESS >> 57; }

static inline uint64_t rvp_tag_of_file(uint32_t file) {
  return (uint64_t)(RVP_FIRST_TAG + file) << RVP_TAG_SHIFT;
}

/* The index of the file whose tag an address has, if that is below RVP_MOST_FILES. */
static inline uint32_t rvp_file_of_tag(uint64_t home) {
  return (uint32_t)((home + (UINT64_C(1) << (RVP_TAG_SHIFT - 1))) >> RVP_TAG_SHIFT) - RVP_FIRST_TAG;
}

/* 0 if it has none. */
static inline uint64_t rvp_tag_of(uint64_t home) {
  uint32_t file = rvp_file_of_tag(home);
  return file < RVP_MOST_FILES ? rvp_tag_of_file(file) : rvp_is_homeless(home) ? RVP_HOMELESS : 0;
}

/* The address as a profile shows it. */
static inline uint64_t rvp_untagged(uint64_t home) { return home - rvp_tag_of(home); }
