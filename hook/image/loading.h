/* What an ELF says about how it is loaded, and by what. */
#pragma once
#include "image/labels.h"

struct rvp_loading {
  bool is_position_independent;
  bool is_library;      /* It is shared code, and no program. The dynamic loader is one. */
  bool has_linux_calls; /* It is Linux or pk, or a program for either. */
};

struct rvp_loading rvp_loading_of(const struct rvp_elf_file *file,
                                  const struct rvp_elf_labels *labels);
