#include "code/scan.h"

enum { LONGEST_SCAN = 4096 };

struct scan {
  const struct rvp_image *image;
  uint64_t pc, end;
  uint32_t word;
  struct rvp_instruction at;
  bool has_upper; /* The instruction before it is an auipc or lui. */
};

static struct scan scan_from(const struct rvp_image *image, uint64_t pc) {
  struct rvp_place place = rvp_image_place(image, pc);
  bool ends_sooner = place.symbol != RVP_NONE && place.symbol_end - pc < LONGEST_SCAN;
  return (struct scan){
      .image = image, .pc = pc, .end = ends_sooner ? place.symbol_end : pc + LONGEST_SCAN};
}

/* Moves to the first or next instruction. False at the end, and where the ELF has no code. */
static bool advance(struct scan *scan) {
  scan->pc += scan->at.length;
  struct rvp_place place = rvp_image_place(scan->image, scan->pc);
  scan->has_upper = scan->at.effect == RVP_EFFECT_UPPER;
  scan->word = place.word;
  scan->at = rvp_decode(place.word, place.isa);
  return scan->pc < scan->end && place.word;
}

/* The target of a direct jump or branch that does not link; else UINT64_MAX. */
static uint64_t jump_target(const struct scan *scan) {
  bool jumps = scan->at.flow == RVP_FLOW_BRANCH ||
               (scan->at.flow == RVP_FLOW_JUMP && scan->at.base == RVP_BASE_PC);
  return jumps ? scan->pc + (uint64_t)(int64_t)scan->at.immediate : UINT64_MAX;
}

static bool loads_sp(const struct rvp_instruction *instruction) {
  return instruction->rd == RVP_SP && instruction->flow == RVP_FLOW_NEXT &&
         !rvp_steps_sp(instruction);
}

/* The same, unless it starts an `la sp`. That may turn out to be a load from memory. */
static bool takes_saved_sp(const struct rvp_instruction *instruction) {
  return loads_sp(instruction) && instruction->effect != RVP_EFFECT_UPPER &&
         !(instruction->effect == RVP_EFFECT_ADD && instruction->rs1 == RVP_GP);
}

/* Notes and returns the low 32 bits of the constant that the instruction computes, or 0. */
static uint32_t follow_constants(const struct scan *scan, uint32_t constants[RVP_REGISTERS]) {
  const struct rvp_instruction *at = &scan->at;
  uint32_t value = 0;
  if (at->effect == RVP_EFFECT_UPPER)
    value = (at->base == RVP_BASE_PC ? (uint32_t)scan->pc : 0) + (uint32_t)at->immediate;
  else if (at->effect == RVP_EFFECT_ADD)
    value = constants[at->rs1] + (uint32_t)at->immediate;
  if (at->rd) constants[at->rd] = value;
  return value;
}

struct rvp_instruction rvp_scan_peek(const struct rvp_image *image, uint64_t pc) {
  struct rvp_place place = rvp_image_place(image, pc);
  return rvp_decode(place.word, place.isa);
}

uint64_t rvp_scan_function_start(const struct rvp_image *image, uint64_t pc) {
  struct rvp_place place = rvp_image_place(image, pc);
  if (place.symbol == RVP_NONE) return pc;
  uint64_t start = place.symbol_end - rvp_image_symbol(image, place.symbol)->size;
  return rvp_image_place(image, start).is_entry ? start : pc;
}

/* A halfword that cannot begin a 32-bit instruction ends one instruction or another. Those between
 * it and `pc` all could begin one, so they pair up. */
bool rvp_scan_is_boundary(const struct rvp_image *image, uint64_t pc) {
  for (uint64_t halfwords = 0; halfwords < LONGEST_SCAN / 2; halfwords++)
    if (rvp_is_compressed(rvp_image_place(image, pc - 2 * halfwords - 2).word))
      return halfwords % 2 == 0;
  return false;
}

enum rvp_manner rvp_scan_manner(const struct rvp_image *image, uint64_t pc) {
  for (struct scan scan = scan_from(image, pc); advance(&scan);) {
    if (scan.at.flow == RVP_FLOW_RETURN || scan.at.flow == RVP_FLOW_TRAP_RETURN) return RVP_RETURNS;
    /* An epilogue may restore sp from the frame pointer, and a handler swap it with a CSR. */
    bool restores = scan.at.effect == RVP_EFFECT_ADD && scan.at.rs1 == RVP_FP;
    if (loads_sp(&scan.at) && !restores && scan.at.class != RVP_CLASS_SYSTEM) return RVP_LOADS_SP;
  }
  return RVP_DOES_NEITHER;
}

bool rvp_scan_has_trap_return(const struct rvp_image *image, uint64_t pc) {
  for (struct scan scan = scan_from(image, pc);
       advance(&scan) && scan.at.effect != RVP_EFFECT_SET_TVEC;)
    if (scan.at.flow == RVP_FLOW_TRAP_RETURN) return true;
  return false;
}

bool rvp_scan_has_pop(const struct rvp_image *image, uint64_t pc, uint32_t word) {
  for (struct scan scan = scan_from(image, pc); advance(&scan);)
    if (rvp_zcmp_undoes(word, scan.word)) return true;
  return false;
}

/* Whether the instruction may help to keep a return address, as a function that recurses must. */
static bool may_save_link(const struct scan *scan) {
  const struct rvp_instruction *at = &scan->at;
  return at->rd == RVP_SP || rvp_is_zcm_or_float_store(scan->word) ||
         (at->flow == RVP_FLOW_CALL && at->rd == RVP_T0) ||
         (at->class == RVP_CLASS_STORE && at->rs2 == RVP_RA);
}

bool rvp_scan_is_loop(const struct rvp_image *image, uint64_t head, uint64_t jump) {
  for (struct scan scan = scan_from(image, head); advance(&scan) && scan.pc <= jump;) {
    if (scan.pc == jump) return true;
    enum rvp_flow flow = scan.at.flow;
    bool leaves = flow == RVP_FLOW_RETURN || flow == RVP_FLOW_INDIRECT ||
                  flow == RVP_FLOW_TRAP_RETURN ||
                  (flow == RVP_FLOW_JUMP && jump_target(&scan) - head > jump + 4 - head);
    if (leaves || may_save_link(&scan)) return false;
  }
  return false;
}

/* Start-up code writes mstatus too, but other bits. */
static bool may_enable(const struct rvp_instruction *at, const uint32_t constants[RVP_REGISTERS]) {
  enum { SIE_AND_MIE = 0xa };
  if (!rvp_may_enable_interrupts(at)) return false;
  uint32_t bits = at->condition & RVP_CSR_IMMEDIATE ? at->rs1 : constants[at->rs1];
  return !bits || bits & SIE_AND_MIE;
}

bool rvp_scan_is_scheduler(const struct rvp_image *image, uint64_t pc) {
  uint32_t constants[RVP_REGISTERS] = {0};
  bool has_enabled = false, has_waited = false;
  for (struct scan scan = scan_from(image, pc); advance(&scan);) {
    enum rvp_flow flow = scan.at.flow;
    uint64_t target = jump_target(&scan);
    if (has_waited && takes_saved_sp(&scan.at)) return true;
    if (has_waited && flow == RVP_FLOW_JUMP && target - pc >= scan.end - pc)
      return rvp_scan_manner(image, target) == RVP_LOADS_SP;
    /* A handler's exit also writes mstatus and may load sp, but first says where it will go. */
    if (!has_waited && scan.at.effect == RVP_EFFECT_SET_EPC) return false;
    if (flow == RVP_FLOW_RETURN || flow == RVP_FLOW_TRAP_RETURN ||
        (scan.at.rd == RVP_SP && scan.at.immediate < 0 && !loads_sp(&scan.at) && !scan.has_upper))
      return false;
    has_enabled |= may_enable(&scan.at, constants);
    (void)follow_constants(&scan, constants);
    has_waited |= has_enabled && (target - pc <= scan.pc - pc ||
                                  (flow == RVP_FLOW_CALL && scan.at.base == RVP_BASE_PC));
  }
  return false;
}

bool rvp_scan_takes_saved_sp(const struct rvp_image *image, uint64_t pc) {
  for (struct scan scan = scan_from(image, pc); advance(&scan);)
    if (takes_saved_sp(&scan.at)) return true;
  return false;
}

bool rvp_scan_has_constant(const struct rvp_image *image, uint64_t pc, uint64_t address) {
  uint32_t constants[RVP_REGISTERS] = {0};
  for (struct scan scan = scan_from(image, pc); advance(&scan);) {
    uint32_t value = follow_constants(&scan, constants);
    if (value && value == (uint32_t)address) return true;
  }
  return false;
}

/* Sets `*exit` to the target of the code's last instruction, if that is a direct jump or call. */
static bool has_final_ecall(const struct rvp_image *image, uint64_t pc, uint64_t *exit) {
  uint64_t ecall = 0;
  for (struct scan scan = scan_from(image, pc); advance(&scan);) {
    if (scan.at.flow == RVP_FLOW_ECALL) ecall = scan.pc;
    if (ecall && jump_target(&scan) - pc <= ecall - pc) ecall = 0;
    bool is_direct = scan.at.class == RVP_CLASS_JUMP && scan.at.base == RVP_BASE_PC;
    *exit = is_direct ? scan.pc + (uint64_t)(int64_t)scan.at.immediate : pc;
  }
  return ecall;
}

bool rvp_scan_ends_in_ecall(const struct rvp_image *image, uint64_t pc) {
  uint64_t exit = pc;
  return has_final_ecall(image, pc, &exit) ||
         (exit != pc && rvp_image_place(image, exit).is_entry &&
          has_final_ecall(image, exit, &exit));
}

enum rvp_register_fate rvp_scan_register(const struct rvp_image *image, uint64_t pc, unsigned reg) {
  uint64_t start = rvp_scan_function_start(image, pc);
  if (!rvp_image_place(image, start).is_entry || pc - start >= LONGEST_SCAN) return RVP_WRITTEN;
  enum rvp_register_fate fate = RVP_UNTOUCHED;
  for (struct scan scan = scan_from(image, start); advance(&scan) && scan.pc < pc;) {
    const struct rvp_instruction *at = &scan.at;
    if (at->rd == reg)
      fate = RVP_WRITTEN;
    else if ((at->flow == RVP_FLOW_CALL && at->rd == RVP_RA) ||
             (at->class == RVP_CLASS_STORE && at->rs2 == reg && !rvp_is_compressed(scan.word)))
      fate = RVP_CLOBBERED;
  }
  return fate;
}
