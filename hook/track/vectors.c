#include "track/vectors.h"

#include "track/code.h"

enum { MODE_BITS = 3, VECTORED = 1, SLOT = 4, MAX_SLOTS = 64, TABLE_ALIGNMENT = 64 };

static bool is_jump_slot(const struct rvp_tracker *tracker, uint64_t pc) {
  struct rvp_instruction slot = rvp_code_peek(tracker, pc);
  return slot.flow == RVP_FLOW_JUMP && slot.length == SLOT;
}

void rvp_vectors_set(struct rvp_tracker *tracker, enum rvp_level level, uint64_t tvec) {
  if (tvec == RVP_UNKNOWN) return;
  uint64_t base = tvec & ~(uint64_t)MODE_BITS, end = base + SLOT;
  struct rvp_place place = rvp_image_place(tracker->image, base);
  if ((tvec & MODE_BITS) == VECTORED && place.symbol != RVP_NONE)
    end = place.symbol_end - base < MAX_SLOTS * SLOT ? place.symbol_end : base + MAX_SLOTS * SLOT;
  tracker->hart->vector[level] = base;
  tracker->hart->vector_end[level] = end;
}

static bool is_learnt(const struct rvp_tracker *tracker, uint64_t pc) {
  RVP_EACH_CANDIDATE(index, &tracker->vectors, rvp_hash(pc, 0)) {
    const struct rvp_address *vector = rvp_table_row(&tracker->vectors, index);
    if (vector->address == pc) return true;
  }
  return false;
}

/* A vector that no longer fits is still found wherever it is a surprise. */
void rvp_vectors_learn(struct rvp_tracker *tracker, uint64_t pc) {
  if (is_learnt(tracker, pc)) return;
  struct rvp_address *vector = rvp_table_add(&tracker->vectors, rvp_hash(pc, 0));
  if (vector) vector->address = pc;
}

/* The slot that `pc` is of a table that a CSR points to, or -1. */
static int slot_of(const struct rvp_hart_state *hart, uint64_t pc) {
  int slot = -1;
  for (size_t level = 0; level < RVP_LEVELS && slot != 0; level++)
    if (hart->vector[level] <= pc && pc < hart->vector_end[level] && pc % SLOT == 0)
      slot = (int)((pc - hart->vector[level]) / SLOT);
  return slot;
}

bool rvp_vectors_hold(const struct rvp_tracker *tracker, uint64_t pc) {
  return slot_of(tracker->hart, pc) >= 0 || is_learnt(tracker, pc);
}

/* A core such as Ibex is vectored whatever mtvec's mode says, and from reset. */
bool rvp_vectors_only_interrupts(const struct rvp_tracker *tracker, const struct rvp_code *code) {
  int slot = slot_of(tracker->hart, code->pc);
  if (slot >= 0) return slot > 0;
  if (code->is_entry || !is_jump_slot(tracker, code->pc)) return false;
  const struct rvp_hart_state *hart = tracker->hart;
  bool follows_mtvec =
      hart->vector_end[RVP_MACHINE] && code->pc - hart->vector[RVP_MACHINE] < MAX_SLOTS * SLOT;
  return follows_mtvec || (code->pc % TABLE_ALIGNMENT && is_jump_slot(tracker, code->pc - SLOT));
}

bool rvp_vectors_suspect(const struct rvp_tracker *tracker, const struct rvp_code *code) {
  enum { LONGEST_HANDLER = 2048 };
  if (is_jump_slot(tracker, code->pc) && is_jump_slot(tracker, code->pc + SLOT)) return true;
  if (!code->is_entry) return false;
  uint64_t end = rvp_image_place(tracker->image, code->pc).symbol_end;
  for (uint64_t pc = code->pc; pc < end && pc - code->pc < LONGEST_HANDLER;) {
    struct rvp_instruction instruction = rvp_code_peek(tracker, pc);
    if (instruction.flow == RVP_FLOW_TRAP_RETURN) return true;
    pc += instruction.length;
  }
  return false;
}
