/* Unpacks the debug sections that are compressed with zstd, which libdw before 0.189 cannot. */
#pragma once
#include "image/elf_file.h"
#include "support/array.h"

/* Zeroed, it is empty. Free it only after the ELF's last use. */
struct rvp_zstd_sections {
  void **buffers;
  uint32_t count;
  bool is_damaged; /* A section could not be unpacked. */
};

/* Makes each such section of `elf` read as if it were not compressed. False without memory, and
 * then it can be called again. */
bool rvp_zstd_sections_unpack(struct rvp_zstd_sections *sections, Elf *elf);
void rvp_zstd_sections_free(struct rvp_zstd_sections *sections);
