#include "rvfi/wiring.h"

enum {
  MOST_FLAGGED = 8,    /* Traps do not nest deeper without an instruction between them. */
  MOST_AT_ONE_PC = 32, /* The longest Zcmp instruction takes half as many steps. */
  MOST_LATE = 64       /* In instructions. */
};

/* A vector that faults for ever, and a handler that is a bare mret, stay at one pc. */
static bool grows_too_long(struct rvp_flagged_row *row, const struct rvp_wiring_step *step,
                           uint32_t flag) {
  if (!(step->flags & flag)) {
    row->length = 0;
    return false;
  }
  bool continues = row->last_pc == step->from->pc && step->to->pc != step->from->pc;
  row->length = continues ? row->length + 1 : 1;
  row->last_pc = step->to->pc;
  return row->length > MOST_FLAGGED;
}

static bool has_fixed_target(const struct rvp_instruction *instruction) {
  enum rvp_flow flow = instruction->flow;
  return flow == RVP_FLOW_BRANCH ||
         ((flow == RVP_FLOW_JUMP || flow == RVP_FLOW_CALL) && instruction->base == RVP_BASE_PC &&
          !instruction->may_be_plain);
}

/* Whether the word alone shows that an instruction does not lead to `pc`. */
static bool cannot_lead_to(const struct rvp_code *code, uint64_t pc) {
  if (pc == rvp_code_next(code) || code->is_micro_operation ||
      rvp_is_zcm_or_float_store(code->word))
    return false;
  return code->instruction.flow == RVP_FLOW_NEXT ||
         (has_fixed_target(&code->instruction) && pc != code->target);
}

static void check_repeat(struct rvp_wiring *wiring, const struct rvp_wiring_step *step,
                         struct rvp_doubts *doubts) {
  const struct rvp_code *from = step->from;
  bool is_same = from->reported == step->to->reported;
  bool is_impossible = cannot_lead_to(from, from->pc);
  if (!is_same || (!wiring->has_moved && (is_impossible || !from->word)))
    rvp_doubt_if(doubts, RVP_DOUBT_PC_STUCK, ++wiring->at_one_pc == MOST_AT_ONE_PC);
  else
    rvp_doubt_if(doubts, RVP_DOUBT_VALID_HELD, is_impossible && !wiring->has_custom);
}

/* The first thing to go wrong in a wrong order is that an instruction is passed over. So it is at
 * an interrupt, but then a trap return leads back to it. */
static void check_order(struct rvp_wiring *wiring, const struct rvp_wiring_step *step,
                        struct rvp_doubts *doubts) {
  const struct rvp_code *from = step->from;
  uint64_t pc = step->to->pc;
  bool is_surprise = cannot_lead_to(from, pc);
  bool returns = from->instruction.flow == RVP_FLOW_RETURN;
  if (!is_surprise && !returns) return;
  for (struct rvp_skip *skip = wiring->skips; skip < wiring->skips + RVP_WIRING_SKIPS; skip++) {
    if (skip->pc == pc && step->retired < skip->deadline &&
        (is_surprise || skip->landing == from->pc)) {
      rvp_doubt_if(doubts, RVP_DOUBT_OUT_OF_ORDER, true);
      skip->deadline = 0;
      return;
    }
  }
  enum rvp_flow flow = from->instruction.flow;
  if (!is_surprise || (flow == RVP_FLOW_NEXT && pc < from->pc)) return; /* As in a hardware loop. */
  /* Of a branch's two ways, it is the one that the run has landed just behind. */
  bool falls_through =
      flow == RVP_FLOW_NEXT || (flow == RVP_FLOW_BRANCH && pc - from->pc < pc - from->target);
  wiring->skips[wiring->skip_count++ % RVP_WIRING_SKIPS] = (struct rvp_skip){
      falls_through ? rvp_code_next(from) : from->target, pc, step->retired + MOST_LATE};
}

void rvp_wiring_check(struct rvp_wiring *wiring, const struct rvp_wiring_step *step,
                      struct rvp_doubts *doubts) {
  if (!step->from) return;
  wiring->has_custom |= step->from->instruction.flow == RVP_FLOW_CUSTOM;
  rvp_doubt_if(doubts, RVP_DOUBT_TRAP_STUCK, grows_too_long(&wiring->traps, step, RVPROF_TRAP));
  rvp_doubt_if(doubts, RVP_DOUBT_INTR_STUCK, grows_too_long(&wiring->handlers, step, RVPROF_INTR));
  bool is_plain = !step->is_broken && !(step->flags & (RVPROF_TRAP | RVPROF_INTR));
  if (step->to->pc == step->from->pc) {
    if (is_plain) check_repeat(wiring, step, doubts);
    return;
  }
  wiring->has_moved = true;
  wiring->at_one_pc = 0;
  if (is_plain) check_order(wiring, step, doubts);
}
