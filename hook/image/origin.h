#pragma once
#include "image/source.h"

/* Whose code a function is. The first rule that fits decides:
 *  1. Compiler runtime: millicode, outlined code, the unwinder and arithmetic helpers, by name, and
 *     anything whose source is in libgcc, compiler-rt or Rust's compiler-builtins.
 *  2. Where DWARF gives a source `path`: library if that is in a C, C++ or Rust standard library.
 *  3. Where it gives none (""): library if the name starts with two underscores, is in C++'s or
 *     Rust's standard namespaces, or is that of a common C library function.
 *  4. User. */
enum rvp_origin rvp_origin_of(const char *symbol, const char *path);
