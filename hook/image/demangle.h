#pragma once

/* A C++ or Rust symbol as the source spells it; any other symbol unchanged. The caller frees the
 * result. NULL without memory. */
char *rvp_demangle(const char *symbol);
