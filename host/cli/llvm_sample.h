/* The text profile that `clang -fprofile-sample-use` reads. Unlike the library's formats it needs
 * the ELF, for the discriminators and the lines that never ran. */
#pragma once
#include "export/export.h"

rvp_exporter rvp_export_llvm_sample;
