#include "track/code.h"

struct rvp_instruction rvp_code_peek(const struct rvp_tracker *tracker, uint64_t pc) {
  struct rvp_place place = rvp_image_place(tracker->image, pc);
  return rvp_decode(place.word, place.isa);
}

/* The instruction that ran at an address, or else the ELF's. */
static struct rvp_instruction instruction_at(const struct rvp_tracker *tracker, uint64_t pc) {
  RVP_EACH_CANDIDATE(index, &tracker->codes, rvp_hash(pc, 0)) {
    const struct rvp_code *code = rvp_code_at(tracker, index);
    if (code->pc == pc) return code->instruction;
  }
  return rvp_code_peek(tracker, pc);
}

/* What an auipc or lui just before `pc` leaves in `reg`, plus `offset`; else RVP_UNKNOWN. */
static uint64_t upper_before(const struct rvp_tracker *tracker, const struct rvp_code *code,
                             uint64_t pc, unsigned reg, int32_t offset) {
  struct rvp_instruction upper = instruction_at(tracker, pc - 4);
  if (upper.effect != RVP_EFFECT_UPPER || upper.rd != reg || !reg) return RVP_UNKNOWN;
  uint64_t base = upper.base == RVP_BASE_PC ? pc - 4 : 0;
  return rvp_code_wrap(code, base + (uint64_t)((int64_t)upper.immediate + offset));
}

/* The operand of `la REG, vector; csrw mtvec, REG`, for sources that report no registers. */
static uint64_t constant_operand(const struct rvp_tracker *tracker, const struct rvp_code *code) {
  unsigned reg = code->instruction.rs1;
  for (unsigned length = 4; length >= 2; length -= 2) {
    struct rvp_instruction add = instruction_at(tracker, code->pc - length);
    if (add.length == length && add.effect == RVP_EFFECT_ADD && add.rd == reg)
      return upper_before(tracker, code, code->pc - length, add.rs1, add.immediate);
  }
  return upper_before(tracker, code, code->pc, reg, 0);
}

static void find_target(const struct rvp_tracker *tracker, struct rvp_code *code) {
  struct rvp_instruction *instruction = &code->instruction;
  bool jumps = instruction->flow >= RVP_FLOW_BRANCH && instruction->flow <= RVP_FLOW_RETURN;
  code->target = RVP_UNKNOWN;
  if (instruction->effect == RVP_EFFECT_SET_TVEC) code->target = constant_operand(tracker, code);
  if (jumps && instruction->base == RVP_BASE_PC)
    code->target = rvp_code_wrap(code, code->pc + (uint64_t)(int64_t)instruction->immediate);
  if (jumps && instruction->base == RVP_BASE_RS1) {
    code->target = upper_before(tracker, code, code->pc, instruction->rs1, instruction->immediate);
    if (code->target == RVP_UNKNOWN) return;
    code->target &= ~(uint64_t)1;
    if (instruction->flow != RVP_FLOW_CALL) instruction->flow = RVP_FLOW_JUMP;
  }
}

/* Some cores report a compressed instruction as the 32-bit one that it expands to, and a Zcmp or
 * Zcmt instruction as its micro-operations. Then the ELF has the true word and length. */
static bool adopt_compressed(const struct rvp_tracker *tracker, struct rvp_code *code,
                             const struct rvp_place *place) {
  if (!rvp_is_compressed(place->word) || rvp_is_compressed(code->word) ||
      tracker->doubts.mismatched_codes)
    return false;
  struct rvp_instruction held = rvp_decode(place->word, place->isa);
  bool is_sequence = held.base == RVP_BASE_MEMORY || held.effect == RVP_EFFECT_PUSH ||
                     held.effect == RVP_EFFECT_POP;
  if (!is_sequence &&
      (held.class != code->instruction.class || held.flow != code->instruction.flow))
    return false;
  code->word = place->word;
  code->instruction.length = held.length;
  code->instruction.class = held.class;
  return true;
}

static void compare_with_elf(struct rvp_tracker *tracker, struct rvp_code *code,
                             const struct rvp_place *place, bool trusted) {
  struct rvp_doubts *doubts = &tracker->doubts;
  doubts->codes_in_elf += place->file != RVP_NONE || place->symbol != RVP_NONE;
  if (!place->word || code->word == place->word || adopt_compressed(tracker, code, place)) return;
  if (trusted && doubts->mismatched_codes++ == 0) {
    doubts->first_mismatch_pc = code->pc;
    doubts->first_mismatch_word = code->word;
  }
}

/* The end of `mv REG, sp; sub REG, REG, size; mv sp, REG`, which is clang's alloca at -O0. */
static bool ends_alloca(const struct rvp_tracker *tracker, const struct rvp_code *code) {
  enum { LONGEST = 16 };
  if (code->instruction.effect != RVP_EFFECT_ADD || code->instruction.rd != RVP_SP) return false;
  for (uint64_t pc = code->pc - 2; code->pc - pc <= LONGEST; pc -= 2) {
    struct rvp_instruction step = instruction_at(tracker, pc);
    if (step.effect != RVP_EFFECT_ADD || step.rd != code->instruction.rs1 || step.rs1 != RVP_SP)
      continue;
    while (pc < code->pc && step.class == RVP_CLASS_INTEGER)
      step = instruction_at(tracker, pc += step.length);
    return pc == code->pc;
  }
  return false;
}

static void classify(const struct rvp_tracker *tracker, struct rvp_code *code) {
  const struct rvp_instruction *instruction = &code->instruction;
  enum rvp_effect effect = instruction->effect;
  bool overwrites_base = instruction->base == RVP_BASE_RS1 &&
                         instruction->class == RVP_CLASS_JUMP &&
                         instruction->rd == instruction->rs1 && code->target == RVP_UNKNOWN;
  code->needs_slow_path = overwrites_base || code->is_reset || effect >= RVP_EFFECT_BELOW_SP;
  code->moves_sp = (effect == RVP_EFFECT_ADD && instruction->rs1 == RVP_SP) ||
                   effect == RVP_EFFECT_MOVE_SP || effect == RVP_EFFECT_PUSH ||
                   effect == RVP_EFFECT_POP || ends_alloca(tracker, code);
}

const struct rvp_code *rvp_code_find(struct rvp_tracker *tracker, uint64_t pc, uint32_t reported,
                                     bool trusted, struct rvp_code *spare) {
  uint32_t hash = rvp_hash(pc, 0);
  RVP_EACH_CANDIDATE(index, &tracker->codes, hash) {
    const struct rvp_code *code = rvp_code_at(tracker, index);
    if (code->pc == pc && code->reported == reported) return code;
  }

  struct rvp_place place = rvp_image_place(tracker->image, pc);
  uint32_t word = rvp_is_compressed(reported) ? reported & 0xffff : reported;
  *spare = (struct rvp_code){.pc = pc,
                             .reported = reported,
                             .word = reported ? word : place.word,
                             .function = place.symbol,
                             .index = RVP_NONE,
                             .xlen = (uint8_t)place.isa.xlen,
                             .is_entry = place.is_entry,
                             .is_reset = place.is_reset};
  spare->instruction = rvp_decode(spare->word, place.isa);
  compare_with_elf(tracker, spare, &place, trusted);
  find_target(tracker, spare);
  classify(tracker, spare);

  struct rvp_code *code = rvp_table_add(&tracker->codes, hash);
  if (!code) return spare;
  spare->row = code->row;
  *code = *spare;
  code->index = tracker->codes.count - 1;
  return code;
}

uint32_t rvp_unnamed_at(const struct rvp_tracker *tracker, uint64_t pc) {
  RVP_EACH_CANDIDATE(index, &tracker->unnamed, rvp_hash(pc, 0)) {
    const struct rvp_address *unnamed = rvp_table_row(&tracker->unnamed, index);
    if (unnamed->address == pc) return rvp_bracketed(tracker, RVP_BRACKETED_COUNT) + index;
  }
  return RVP_NONE;
}

uint32_t rvp_code_open_function(struct rvp_tracker *tracker, const struct rvp_code *code) {
  uint32_t function =
      code->function != RVP_NONE ? code->function : rvp_unnamed_at(tracker, code->pc);
  if (function != RVP_NONE) return function;
  struct rvp_address *unnamed = rvp_table_add(&tracker->unnamed, rvp_hash(code->pc, 0));
  if (!unnamed) {
    tracker->doubts.unnamed_refused++;
    return rvp_bracketed(tracker, RVP_UNKNOWN_FRAME);
  }
  unnamed->address = code->pc;
  return rvp_function_count(tracker) - 1;
}
