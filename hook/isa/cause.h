/* The standard causes of traps, as the privileged specification numbers them in mcause. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

/* `code` is without the interrupt bit. NULL if it is reserved, or the platform's own. */
const char *rvp_cause_name(bool is_interrupt, uint64_t code);
