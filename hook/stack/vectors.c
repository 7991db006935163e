#include "stack/vectors.h"

#include "code/scan.h"

enum { MODE_BITS = 3, VECTORED = 1, SLOT = 4, MAX_SLOTS = 64, TABLE_ALIGNMENT = 64 };

static bool is_jump_slot(const struct rvp_rules *rules, uint64_t pc) {
  struct rvp_instruction slot = rvp_scan_peek(rules->image, pc);
  return slot.flow == RVP_FLOW_JUMP && slot.length == SLOT;
}

void rvp_vectors_set(const struct rvp_rules *rules, struct rvp_hart_state *hart,
                     enum rvp_level level, uint64_t tvec) {
  if (tvec == RVP_UNKNOWN) return;
  uint64_t address = tvec & ~(uint64_t)MODE_BITS;
  uint64_t base = address + rvp_space_find(hart->spaces->global, address).shift, end = base + SLOT;
  struct rvp_place place = rvp_image_place(rules->image, base);
  if ((tvec & MODE_BITS) == VECTORED && place.symbol != RVP_NONE)
    end = place.symbol_end - base < MAX_SLOTS * SLOT ? place.symbol_end : base + MAX_SLOTS * SLOT;
  hart->tvec[level] = tvec;
  hart->vector[level] = base;
  hart->vector_end[level] = end;
}

enum rvp_level rvp_vectors_level_at(const struct rvp_hart_state *hart, uint64_t address) {
  enum rvp_level level = RVP_MACHINE;
  while (level < RVP_LEVELS &&
         (address % SLOT || address - (hart->tvec[level] & ~(uint64_t)MODE_BITS) >=
                                hart->vector_end[level] - hart->vector[level]))
    level++;
  return level;
}

static struct rvp_vector *learnt(const struct rvp_rules *rules, uint64_t pc) {
  RVP_EACH_CANDIDATE(index, &rules->vectors, rvp_hash(pc, 0)) {
    struct rvp_vector *vector = rvp_table_row(&rules->vectors, index);
    if (vector->pc == pc) return vector;
  }
  return NULL;
}

/* The slot that `pc` is of a table that a CSR points to, or -1. */
static int slot_of(const struct rvp_hart_state *hart, uint64_t pc) {
  int slot = -1;
  for (size_t level = 0; level < RVP_LEVELS && slot != 0; level++)
    if (rvp_vectors_of_level(hart, (enum rvp_level)level, pc))
      slot = (int)((pc - hart->vector[level]) / SLOT);
  return slot;
}

/* A vector that no longer fits is still found wherever it is a surprise. */
void rvp_vectors_learn(struct rvp_rules *rules, const struct rvp_code *code, bool is_reported) {
  struct rvp_vector *vector = learnt(rules, code->pc);
  if (!vector) vector = rvp_table_add(&rules->vectors, rvp_hash(code->pc, 0));
  if (!vector) return;
  vector->pc = code->pc;
  bool is_plausible = is_reported || slot_of(rules->hart, code->pc) >= 0 ||
                      (code->is_entry && !code->is_reset) || code->label != RVP_NONE ||
                      (code->pc % SLOT == 0 &&
                       (code->instruction.flow == RVP_FLOW_JUMP || code->function == RVP_NONE));
  /* Code that traps to a later place in itself may have no handler at all. */
  bool is_own = !code->is_entry && code->label == RVP_NONE &&
                rvp_code_stays_in(rules->codes, code, rules->hart->top->function) &&
                code->instruction.flow != RVP_FLOW_JUMP;
  vector->odd_traps += !is_plausible || (is_own && !is_reported);
}

void rvp_vectors_note_return(struct rvp_rules *rules, uint64_t pc) {
  struct rvp_vector *vector = learnt(rules, pc);
  if (vector) vector->has_returned = true;
}

void rvp_vectors_settle(struct rvp_rules *rules) {
  struct rvp_tally *tally = &rules->doubts->tallies[RVP_DOUBT_ODD_TRAP];
  tally->count = 0;
  for (uint32_t i = 0; i < rules->vectors.count; i++) {
    const struct rvp_vector *vector = rvp_table_row(&rules->vectors, i);
    if (!tally->count) tally->first_pc = rvp_untagged(vector->pc);
    if (!vector->has_returned) tally->count += vector->odd_traps;
  }
}

bool rvp_vectors_of_level(const struct rvp_hart_state *hart, enum rvp_level level, uint64_t pc) {
  return hart->vector[level] <= pc && pc < hart->vector_end[level] && pc % SLOT == 0;
}

bool rvp_vectors_hold(const struct rvp_rules *rules, uint64_t pc) {
  return slot_of(rules->hart, pc) >= 0 || learnt(rules, pc);
}

/* A core such as Ibex is vectored whatever mtvec's mode says, and from reset. */
bool rvp_vectors_only_interrupts(const struct rvp_rules *rules, const struct rvp_code *code) {
  int slot = slot_of(rules->hart, code->pc);
  if (slot >= 0) return slot > 0;
  if (code->is_entry || !is_jump_slot(rules, code->pc)) return false;
  const struct rvp_hart_state *hart = rules->hart;
  bool follows_mtvec =
      hart->vector_end[RVP_MACHINE] && code->pc - hart->vector[RVP_MACHINE] < MAX_SLOTS * SLOT;
  return follows_mtvec ||
         (code->pc % TABLE_ALIGNMENT && rvp_scan_is_boundary(rules->image, code->pc - SLOT) &&
          is_jump_slot(rules, code->pc - SLOT));
}

unsigned rvp_vectors_slot(const struct rvp_hart_state *hart, uint64_t pc) {
  enum { USUAL_SLOTS = 32 }; /* A table that no CSR was seen to point to is aligned to its size. */
  int slot = slot_of(hart, pc);
  uint64_t from_mtvec = (pc - hart->vector[RVP_MACHINE]) / SLOT;
  if (slot >= 0) return (unsigned)slot;
  return (unsigned)(hart->vector_end[RVP_MACHINE] && from_mtvec < MAX_SLOTS
                        ? from_mtvec
                        : pc / SLOT % USUAL_SLOTS);
}

bool rvp_vectors_suspect(const struct rvp_rules *rules, const struct rvp_code *code) {
  if (is_jump_slot(rules, code->pc) && is_jump_slot(rules, code->pc + SLOT)) return true;
  return code->is_entry && rvp_scan_has_trap_return(rules->image, code->pc);
}
