/* The integer registers as traces name them, and which one an instruction writes. */
#pragma once
#include "readers/reader.h"

/* "x2", "x 2" or "sp". */
bool rvp_take_register(struct rvp_text *text, uint64_t *number);

enum { RVP_ANY_REGISTER = 32 };

/* The integer register that a word writes, or 0. RVP_ANY_REGISTER if the word cannot tell, as for
 * a custom instruction. Traces also show reads, f registers and stale numbers in a write's place.
 */
unsigned rvp_destination(uint32_t word, unsigned xlen);
