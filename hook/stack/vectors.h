/* The addresses at which traps are known to enter. */
#pragma once
#include "stack/state.h"

enum { RVP_LEARNT_VECTORS = 512 };

/* An address at which traps have entered. */
struct rvp_vector {
  struct rvp_row row;
  uint64_t pc;
  uint64_t odd_traps; /* Those that nothing but a surprising pc speaks for. */
  bool has_returned;
};

/* Takes the value written to mtvec or stvec, which may be RVP_UNKNOWN. */
void rvp_vectors_set(const struct rvp_rules *rules, struct rvp_hart_state *hart,
                     enum rvp_level level, uint64_t tvec);

/* The level whose vector, or a slot of whose table, is at this run-time address; or RVP_LEVELS. */
enum rvp_level rvp_vectors_level_at(const struct rvp_hart_state *hart, uint64_t address);

/* A trap has entered here. `is_reported` if the source or an ecall says that there was one. */
void rvp_vectors_learn(struct rvp_rules *rules, const struct rvp_code *code, bool is_reported);

/* A trap that entered here has ended in a trap return, so it was no mistake. */
void rvp_vectors_note_return(struct rvp_rules *rules, uint64_t pc);

/* Counts the traps into places that look like no handler, and from which none has returned. */
void rvp_vectors_settle(struct rvp_rules *rules);

/* Whether mtvec or stvec points here, or to a table with a slot here. */
bool rvp_vectors_of_level(const struct rvp_hart_state *hart, enum rvp_level level, uint64_t pc);

bool rvp_vectors_hold(const struct rvp_rules *rules, uint64_t pc);

/* Whether this is a slot of a vector table other than its first, which only interrupts reach. */
bool rvp_vectors_only_interrupts(const struct rvp_rules *rules, const struct rvp_code *code);

/* Which slot that is, and so the interrupt's cause. */
unsigned rvp_vectors_slot(const struct rvp_hart_state *hart, uint64_t pc);

/* Whether the ELF suggests a vector here: a table of jumps, or a function with a trap return. */
bool rvp_vectors_suspect(const struct rvp_rules *rules, const struct rvp_code *code);
