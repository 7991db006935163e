/* Where an unsized label ends in a stripped ELF. The next function has no symbol there, so the
 * next label may lie many functions away. */
#pragma once
#include "image/code.h"

/* Ends each at the first jump or return that no branch before it passes, and 512 bytes on
 * at most. */
void rvp_stripped_bound_labels(struct rvp_elf_labels *labels, const struct rvp_elf_code *code,
                               struct rvp_isa isa);
