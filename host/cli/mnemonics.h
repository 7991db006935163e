#pragma once
#include "profile/profile.h"
#include "support/error.h"

/* Puts each instruction's mnemonic below its line, as a pseudo-function. The figures of the other
 * functions do not change. `program` is as in objdump.h. */
bool rvp_add_mnemonics(struct rvp_profile *profile, const char *program, struct rvp_error *error);
