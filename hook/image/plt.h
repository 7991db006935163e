/* Names the stubs through which a program calls its shared libraries, as objdump does. */
#pragma once
#include "image/labels.h"

/* Appends a label NAME@plt for each. False without memory. */
bool rvp_plt_add_labels(struct rvp_elf_labels *labels, Elf *elf);
