/* The text of a profile's instructions, from the words that it stores. */
#pragma once
#include "profile/profile.h"
#include "support/error.h"

struct rvp_instruction_text {
  const char *mnemonic; /* NULL if the word is not known, or objdump cannot decode it. */
  const char *operands; /* Without the target of a direct jump or branch. */
  bool has_target;
  int32_t offset; /* From the instruction to its target. */
};

/* Gives an instruction for each location, in an array for the caller to free; NULL on failure.
 * An objdump runs at most twice for each ELF, and the texts belong to the profile. `program` is
 * NULL for those on PATH. */
struct rvp_instruction_text *rvp_disassemble(struct rvp_profile *profile, const char *program,
                                             struct rvp_error *error);
