/* Chooses among the names that one address has. */
#pragma once
#include "image/labels.h"

/* The one that people most likely wrote in their calls. `labels` are sorted by name. Only the
 * symbol table decides, so that a function has one name with and without debug information. */
const struct rvp_elf_label *rvp_preferred_label(const struct rvp_elf_label *labels, uint32_t count);
