#pragma once

/* A C++ or Rust symbol as the source spells it; any other symbol unchanged. The caller frees the
 * result. NULL without memory. */
char *rvp_demangle(const char *symbol);

/* The same without parameters, return type or a clone's suffix: "geo::Box::area". */
char *rvp_demangle_bare(const char *symbol);
