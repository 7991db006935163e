/* Which integer registers an instruction needs before it can run. */
#pragma once
#include "isa/decode.h"

/* A bit for each. `instruction` is what rvp_decode made of the word. Of a custom instruction, all
 * that its fields name; of a vector instruction, none. */
uint32_t rvp_registers_read(uint32_t word, const struct rvp_instruction *instruction,
                            unsigned xlen);
