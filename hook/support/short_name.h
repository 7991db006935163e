/* A demangled C++ function name, as people write it. */
#pragma once

/* Without its return type, template arguments, parameters, qualifiers and ABI tags:
 * "void dsp::Fir<int, 8>::run<float>(float*) const" becomes "dsp::Fir::run". A name that has no
 * parameter list, or whose brackets do not pair, is copied as it is. The caller frees the result.
 * NULL without memory. */
char *rvp_short_name(const char *name);
