/* The .riscv.attributes section, which names the extensions that a program was built for. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "isa/isa.h"

/* Adds what the section's architecture string says to `isa`. Damage only ends the reading. */
void rvp_attributes_read(const uint8_t *bytes, size_t size, struct rvp_isa *isa);
