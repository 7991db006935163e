/* The addresses at which traps are known to enter. */
#pragma once
#include "track/state.h"

/* Takes the value written to mtvec or stvec, which may be RVP_UNKNOWN. */
void rvp_vectors_set(struct rvp_tracker *tracker, enum rvp_level level, uint64_t tvec);

void rvp_vectors_learn(struct rvp_tracker *tracker, uint64_t pc);
bool rvp_vectors_hold(const struct rvp_tracker *tracker, uint64_t pc);

/* Whether this is a slot of a vector table other than its first, which only interrupts reach. */
bool rvp_vectors_only_interrupts(const struct rvp_tracker *tracker, const struct rvp_code *code);

/* Whether the ELF suggests a vector here: a table of jumps, or a function with a trap return. */
bool rvp_vectors_suspect(const struct rvp_tracker *tracker, const struct rvp_code *code);
