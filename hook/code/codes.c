#include "code/codes.h"

#include "code/scan.h"

/* Codes are handed out as constant, so that only this file changes them. */
static struct rvp_code *editable(const struct rvp_code *code) { return (struct rvp_code *)code; }

/* Neighbours get neighbouring buckets, which share the host's cache lines. */
static uint32_t hash_of(uint64_t pc) { return rvp_hash(pc / 256, 0) + (uint32_t)(pc % 256 / 2); }

const struct rvp_code *rvp_code_starting(const struct rvp_codes *codes, uint64_t pc) {
  RVP_EACH_CANDIDATE(index, &codes->table, hash_of(pc)) {
    if (rvp_code_at(codes, index)->pc == pc) return rvp_code_at(codes, index);
  }
  return NULL;
}

static const struct rvp_code *known_code(const struct rvp_codes *codes, uint64_t pc,
                                         uint32_t reported) {
  RVP_EACH_CANDIDATE(index, &codes->table, hash_of(pc)) {
    const struct rvp_code *code = rvp_code_at(codes, index);
    if (code->pc == pc && code->reported == reported) return code;
  }
  return NULL;
}

bool rvp_code_is_strange(const struct rvp_codes *codes, uint64_t pc, uint32_t reported) {
  if (!reported || known_code(codes, pc, reported)) return false;
  struct rvp_place place = rvp_image_place(codes->image, pc);
  uint32_t word = rvp_is_compressed(reported) ? reported & 0xffff : reported;
  return place.file == RVP_NONE ||
         (place.word && rvp_agreement_of(word, place.word, place.isa) == RVP_OTHER_WORD);
}

const struct rvp_code *rvp_code_before(const struct rvp_codes *codes, uint64_t pc) {
  for (unsigned length = 2; length <= 4; length += 2) {
    const struct rvp_code *code = rvp_code_starting(codes, pc - length);
    if (code && rvp_code_next(code) == pc) return code;
  }
  return NULL;
}

/* What `before`, if it is an auipc or lui, leaves in the code's rs1, plus the code's immediate. */
static uint64_t upper_before(const struct rvp_code *before, const struct rvp_code *code) {
  if (!before) return RVP_UNKNOWN;
  const struct rvp_instruction *upper = &before->instruction;
  if (upper->effect != RVP_EFFECT_UPPER || upper->rd != code->instruction.rs1 || !upper->rd)
    return RVP_UNKNOWN;
  uint64_t base = upper->base == RVP_BASE_PC ? rvp_untagged(before->pc) : 0;
  return rvp_code_nearby(
      code, base + (uint64_t)((int64_t)upper->immediate + code->instruction.immediate));
}

/* The operand of `la REG, vector; csrw mtvec, REG`, for sources that report no registers. */
static uint64_t constant_operand(const struct rvp_codes *codes, const struct rvp_code *before,
                                 const struct rvp_code *code) {
  bool adds = before && before->instruction.effect == RVP_EFFECT_ADD &&
              before->instruction.rd == code->instruction.rs1;
  return adds ? upper_before(rvp_code_before(codes, before->pc), before)
              : upper_before(before, code);
}

static void find_target(const struct rvp_codes *codes, const struct rvp_code *before,
                        struct rvp_code *code) {
  struct rvp_instruction *instruction = &code->instruction;
  bool jumps = instruction->class == RVP_CLASS_JUMP || instruction->flow == RVP_FLOW_BRANCH ||
               instruction->may_branch;
  code->target = RVP_UNKNOWN;
  if (instruction->effect == RVP_EFFECT_SET_TVEC)
    code->target = constant_operand(codes, before, code);
  if (jumps && instruction->base == RVP_BASE_PC) {
    code->target =
        rvp_code_nearby(code, rvp_untagged(code->pc) + (uint64_t)(int64_t)instruction->immediate);
    if (instruction->flow == RVP_FLOW_CALL && instruction->immediate <= 0 &&
        RVP_RULE("linking loop") && rvp_image_place(codes->image, code->target).is_entry &&
        rvp_scan_is_loop(codes->image, code->target, code->pc))
      instruction->flow = RVP_FLOW_JUMP;
  }
  if (jumps && instruction->base == RVP_BASE_RS1) {
    code->target = upper_before(before, code);
    code->is_paired = code->target != RVP_UNKNOWN;
    if (!code->is_paired) return;
    code->target &= ~(uint64_t)1;
    if (instruction->flow != RVP_FLOW_CALL) instruction->flow = RVP_FLOW_JUMP;
  }
}

/* An ELF's attributes may be missing or incomplete. A float store writes no integer register, is
 * never reported as other instructions, and has no pop to match it. */
static bool shows_zcm(const struct rvp_codes *codes, const struct rvprof_record *record,
                      uint32_t word, uint32_t held) {
  enum { OPCODE = 0x7f, FLOAT_STORE = 0x27 };
  if (!rvp_is_compressed(word))
    return rvp_is_zcm_or_float_store(held) && (word & OPCODE) != FLOAT_STORE &&
           rvp_decode(word, (struct rvp_isa){0}).rs1 == RVP_SP;
  return rvp_is_zcm_or_float_store(word) &&
         (record->rd % RVP_REGISTERS || rvp_scan_has_pop(codes->image, record->pc, word));
}

/* Some cores report a compressed instruction as the 32-bit one that it expands to, and a Zcmp or
 * Zcmt instruction as its micro-operations. Then the ELF has the true word and length. */
static void adopt_compressed(const struct rvp_codes *codes, struct rvp_code *code,
                             const struct rvp_place *place) {
  if (!place->word || !rvp_is_compressed(place->word) || rvp_is_compressed(code->word) ||
      rvp_elf_match_verdict(&codes->matches[place->file]) == RVP_ELF_WRONG)
    return;
  struct rvp_instruction held = rvp_decode(place->word, place->isa);
  code->is_micro_operation = held.base == RVP_BASE_MEMORY || held.micro_operations;
  if (!code->is_micro_operation &&
      (held.class != code->instruction.class || held.flow != code->instruction.flow))
    return;
  code->word = place->word;
  code->instruction.length = held.length;
  code->instruction.class = held.class;
}

static void compare_with_elf(struct rvp_codes *codes, const struct rvp_code *code,
                             const struct rvp_place *place) {
  const struct rvp_code *earlier = rvp_code_starting(codes, code->pc);
  struct rvp_sighting sighting = {code->pc, code->word, earlier && earlier->word != code->word,
                                  codes->has_fenced};
  if (place->file != RVP_NONE) {
    struct rvp_elf_match *match = &codes->matches[place->file];
    rvp_elf_match_add(match, codes->image, place, sighting);
    match->is_global |= !codes->spaces.translates || !codes->spaces.window_root;
    match->is_in_process |= codes->spaces.translates && codes->spaces.window_root &&
                            codes->spaces.window.file == place->file;
    if (match->run) codes->latest_to_differ = match;
  } else if (codes->latest_to_differ && !rvp_is_homeless(code->pc)) {
    codes->latest_to_differ->strayed++;
  }
  codes->has_named_code |= place->symbol != RVP_NONE;
  codes->has_fenced |= code->instruction.effect == RVP_EFFECT_FENCE_I;
}

/* The end of `mv REG, sp; sub REG, REG, size; mv sp, REG`, which is clang's alloca at -O0. */
static bool ends_alloca(const struct rvp_codes *codes, const struct rvp_code *code) {
  enum { LONGEST = 16 };
  if (code->instruction.effect != RVP_EFFECT_ADD || code->instruction.rd != RVP_SP) return false;
  for (const struct rvp_code *step = rvp_code_before(codes, code->pc);
       step && step->instruction.class == RVP_CLASS_INTEGER && code->pc - step->pc <= LONGEST;
       step = rvp_code_before(codes, step->pc))
    if (step->instruction.effect == RVP_EFFECT_ADD &&
        step->instruction.rd == code->instruction.rs1 && step->instruction.rs1 == RVP_SP)
      return true;
  return false;
}

static void classify(struct rvp_code *code) {
  const struct rvp_instruction *instruction = &code->instruction;
  bool overwrites_base = instruction->base == RVP_BASE_RS1 &&
                         instruction->class == RVP_CLASS_JUMP &&
                         instruction->rd == instruction->rs1 && code->target == RVP_UNKNOWN;
  code->has_effect = overwrites_base || rvp_has_side_effect(instruction);
}

static bool is_kernel_call(const struct rvp_codes *codes, const struct rvp_place *place) {
  return place->is_entry && codes->facts[place->symbol].kernel_call;
}

static uint8_t watches_at(const struct rvp_codes *codes, uint64_t pc,
                          const struct rvp_place *place) {
  unsigned watches = is_kernel_call(codes, place) ? RVP_CALLS_KERNEL : 0;
  for (uint32_t i = 0; i < codes->watched_count; i++)
    if (codes->watched[i].pc == rvp_untagged(pc)) watches |= codes->watched[i].watch;
  return (uint8_t)watches;
}

const struct rvp_code *rvp_code_find(struct rvp_codes *codes, const struct rvprof_record *record,
                                     const struct rvp_code *latest, struct rvp_code *spare) {
  uint64_t pc = record->pc;
  uint32_t reported = record->insn;
  const struct rvp_code *known = known_code(codes, pc, reported);
  if (known) return known;

  struct rvp_place place = rvp_image_place(codes->image, pc);
  uint32_t word = !reported                     ? place.word
                  : rvp_is_compressed(reported) ? reported & 0xffff
                                                : reported;
  codes->has_zcm = codes->has_zcm ||
                   (RVP_RULE("Zcmp by evidence") && shows_zcm(codes, record, word, place.word));
  if (codes->has_zcm) place.isa.zcmp = place.isa.zcmt = true;
  *spare = (struct rvp_code){.pc = pc,
                             .reported = reported,
                             .word = word,
                             .function = place.symbol,
                             .label = place.is_at_inner_label ? place.inner_label : RVP_NONE,
                             .index = RVP_NONE,
                             .instruction = rvp_decode(word, place.isa),
                             .xlen = (uint8_t)place.isa.xlen,
                             .is_entry = place.is_entry,
                             .is_reset = place.is_reset,
                             .is_outside = place.file == RVP_NONE,
                             .watches = watches_at(codes, pc, &place)};
  find_target(codes, latest && rvp_code_next(latest) == pc ? latest : rvp_code_before(codes, pc),
              spare);
  adopt_compressed(codes, spare, &place);
  /* The word of an instruction that trapped may be anything. */
  if (!(record->flags & RVPROF_TRAP)) compare_with_elf(codes, spare, &place);
  classify(spare);
  spare->steps_sp = rvp_steps_sp(&spare->instruction) || ends_alloca(codes, spare);

  struct rvp_code *code = rvp_table_add(&codes->table, hash_of(pc));
  if (!code) return spare;
  spare->row = code->row;
  *code = *spare;
  code->index = codes->table.count - 1;
  return code;
}

void rvp_code_learn_micro_operation(struct rvp_codes *codes, const struct rvp_code *code) {
  codes->has_changed |= code->instruction.length != 2 && code->index != RVP_NONE;
  editable(code)->instruction.length = 2;
  editable(code)->is_micro_operation |= !rvp_is_compressed(code->word) && code->reported;
}

static void unpair(struct rvp_code *code) {
  if (!code->is_paired) return;
  code->is_paired = false;
  code->target = RVP_UNKNOWN;
  unsigned base = code->instruction.rs1;
  if (code->instruction.flow == RVP_FLOW_JUMP)
    code->instruction.flow = base == RVP_RA || base == RVP_T0 ? RVP_FLOW_RETURN : RVP_FLOW_INDIRECT;
  classify(code);
}

void rvp_code_learn_unpaired(struct rvp_codes *codes, const struct rvp_code *code) {
  unpair(editable(code));
  RVP_EACH_CANDIDATE(index, &codes->table, hash_of(code->pc)) {
    if (rvp_code_at(codes, index)->pc == code->pc) unpair(editable(rvp_code_at(codes, index)));
  }
  codes->has_changed |= code->index != RVP_NONE;
}

bool rvp_code_learn_zcm_jump(struct rvp_codes *codes, const struct rvp_code *code) {
  if (!rvp_is_zcm_or_float_store(code->word) || code->is_micro_operation) return false;
  struct rvp_instruction jump = rvp_decode(code->word, (struct rvp_isa){0});
  if (jump.flow == RVP_FLOW_NEXT) return false;
  codes->has_changed |= code->index != RVP_NONE;
  editable(code)->instruction = jump;
  return true;
}

void rvp_code_learn_inward_call(const struct rvp_code *code) {
  editable(code)->calls_inward = true;
}

void rvp_code_learn_no_reset(const struct rvp_code *code) { editable(code)->is_reset = false; }

bool rvp_code_is_scheduler(const struct rvp_codes *codes, const struct rvp_code *code) {
  if (!code->is_scanned)
    editable(code)->is_scheduler = rvp_scan_is_scheduler(codes->image, code->pc);
  editable(code)->is_scanned = true;
  return code->is_scheduler && code->function != RVP_NONE;
}

static enum rvp_numbering numbering_at(const struct rvp_codes *codes, const struct rvp_code *code,
                                       unsigned reg) {
  static const enum rvp_numbering numberings[] = {[RVP_UNTOUCHED] = RVP_NUMBERED_BY_CALLER,
                                                  [RVP_WRITTEN] = RVP_NUMBERED,
                                                  [RVP_CLOBBERED] = RVP_UNNUMBERED};
  if (!code->numbering)
    editable(code)->numbering = (uint8_t)numberings[rvp_scan_register(codes->image, code->pc, reg)];
  return code->numbering;
}

bool rvp_code_is_numbered(const struct rvp_codes *codes, const struct rvp_code *ecall,
                          const struct rvp_code *call, unsigned reg) {
  enum rvp_numbering own = numbering_at(codes, ecall, reg);
  return own == RVP_NUMBERED ||
         (own == RVP_NUMBERED_BY_CALLER && call && numbering_at(codes, call, reg) == RVP_NUMBERED);
}

bool rvp_code_calls_kernel(const struct rvp_codes *codes, const struct rvp_code *code) {
  if (code->target == RVP_UNKNOWN || code->instruction.class != RVP_CLASS_JUMP) return false;
  struct rvp_place place = rvp_image_place(codes->image, code->target);
  return is_kernel_call(codes, &place);
}
