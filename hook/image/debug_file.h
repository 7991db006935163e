/* Finds the file that an ELF's symbols and DWARF were moved to, on this machine only. */
#pragma once
#include "image/elf_file.h"
#include "image/source.h"

/* Looks by build id, then by .gnu_debuglink, unless `file` has both symbols and DWARF. If there is
 * none that fits, `debug` stays zeroed, and `gaps` says why where `file` names one. False
 * without memory. Close `debug` either way. */
bool rvp_debug_file_open(struct rvp_elf_file *debug, const struct rvp_elf_file *file,
                         struct rvp_source_gaps *gaps);
