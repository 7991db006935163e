#include "stack/status.h"

enum { SIE = 1 << 1, MIE = 1 << 3, PIE_SHIFT = 4, SPP_SHIFT = 8, MPP_SHIFT = 11 };
enum {
  MPP = 3 << MPP_SHIFT,
  SUPERVISOR_BITS = SIE | SIE << PIE_SHIFT | 1 << SPP_SHIFT,
  MACHINE_BITS = MIE | MIE << PIE_SHIFT | MPP
};

/* Each level has a bit that enables interrupts, a copy of it from before the trap, and the mode
 * that the trap came from. */
static const struct {
  uint16_t enable, previous_mode;
  uint8_t shift, mode;
} levels[] = {[RVP_MACHINE] = {MIE, MPP, MPP_SHIFT, RVP_MACHINE_MODE},
              [RVP_SUPERVISOR] = {SIE, 1 << SPP_SHIFT, SPP_SHIFT, RVP_SUPERVISOR_MODE}};

static void assign(struct rvp_status *status, unsigned mask, uint64_t bits, unsigned unknown) {
  status->bits = (uint16_t)((status->bits & ~mask) | (bits & mask));
  status->unknown = (uint16_t)((status->unknown & ~mask) | (unknown & mask));
}

/* Only the running mode's own bit counts: a kernel cannot mask its firmware's interrupts. */
static void find_masking(struct rvp_status *status) {
  unsigned enable = status->mode == RVP_MACHINE_MODE ? MIE
                    : status->mode == RVP_USER_MODE  ? 0
                                                     : SIE;
  status->masking = status->unknown & enable            ? RVP_MASKING_UNKNOWN
                    : (status->bits & enable) == enable ? RVP_UNMASKED
                                                        : RVP_MASKED;
}

/* Rather than wrong modes, the profile then has none. */
static void lose_mode_if(struct rvp_rules *rules, bool holds) {
  rules->has_lost_mode |= holds;
  rules->has_lower_modes &= !holds;
}

/* A reset leaves MPP to the core. Spike's and Ibex's is user mode. */
void rvp_status_reset(struct rvp_hart_state *hart) {
  hart->status =
      (struct rvp_status){.mode = RVP_MACHINE_MODE, .before_trap.mode = RVP_MACHINE_MODE};
}

void rvp_status_note_interrupt(struct rvp_hart_state *hart) {
  struct rvp_status *status = &hart->status;
  if (!status->has_been_accessed) {
    assign(status, MIE, MIE, 0);
    find_masking(status);
  }
  status->is_in_nmi = status->mode == RVP_MACHINE_MODE && status->masking == RVP_MASKED;
}

void rvp_status_enter_trap(struct rvp_rules *rules, enum rvp_level level) {
  struct rvp_status *status = &rules->hart->status;
  unsigned enable = levels[level].enable;
  lose_mode_if(rules, status->is_assumed);
  status->masking_at_trap = status->masking;
  status->before_trap.bits = status->bits;
  status->before_trap.unknown = status->unknown;
  status->before_trap.mode = status->mode;
  status->is_mpp_from_trap = level == RVP_MACHINE;
  assign(status, enable << PIE_SHIFT, (uint64_t)status->bits << PIE_SHIFT,
         (unsigned)status->unknown << PIE_SHIFT);
  assign(status, enable | levels[level].previous_mode,
         (uint64_t)status->mode << levels[level].shift, 0);
  status->mode = levels[level].mode;
  find_masking(status);
}

static void restore(struct rvp_status *status, unsigned mask) {
  assign(status, mask, status->before_trap.bits, status->before_trap.unknown);
}

/* What was taken for an M-mode trap has left mstatus as it found it. */
static void undo_trap(struct rvp_status *status) {
  restore(status, MACHINE_BITS);
  status->mode = status->before_trap.mode;
  find_masking(status);
}

/* Only an NMI or debug mode comes before an M-mode handler. Before an S-mode one, a handler that
 * has read mstatus has shown what that trap did, and one that passes it on has done that itself. */
void rvp_status_reach_vector(struct rvp_rules *rules, enum rvp_level level) {
  struct rvp_status *status = &rules->hart->status;
  if (level == RVP_MACHINE) undo_trap(status);
  status->masking_at_trap = status->masking;
  if (level == RVP_MACHINE || status->is_mpp_from_trap) rvp_status_enter_trap(rules, level);
  status->mode = levels[level].mode;
  find_masking(status);
}

static void return_by_status(struct rvp_rules *rules, enum rvp_level level) {
  struct rvp_status *status = &rules->hart->status;
  unsigned enable = levels[level].enable, previous_mode = levels[level].previous_mode;
  /* Where stvec is not known, an S-mode trap is taken for an M-mode one. */
  lose_mode_if(rules, level == RVP_SUPERVISOR && status->mode == RVP_MACHINE_MODE &&
                          status->is_mpp_from_trap);
  lose_mode_if(rules, status->unknown & previous_mode);
  if (!(status->unknown & previous_mode) && (!status->lacks_mpp || rules->has_lower_modes))
    status->mode = (uint8_t)((status->bits & previous_mode) >> levels[level].shift);
  assign(status, enable, status->bits >> PIE_SHIFT, status->unknown >> PIE_SHIFT);
  assign(status, enable << PIE_SHIFT | previous_mode, enable << PIE_SHIFT, 0);
  /* An NMI may strike a handler, so Ibex keeps that handler's bits aside. */
  if (status->is_in_nmi) restore(status, MIE << PIE_SHIFT | MPP);
}

void rvp_status_return(struct rvp_rules *rules, enum rvp_level level) {
  struct rvp_status *status = &rules->hart->status;
  if (level == RVP_OTHER_LEVEL) {
    undo_trap(status); /* Debug mode. */
  } else {
    lose_mode_if(rules, status->is_assumed);
    if (level == RVP_SUPERVISOR) rvp_status_note_lower_modes(rules);
    return_by_status(rules, level);
  }
  status->is_in_nmi = false;
  find_masking(status);
}

/* A core with only machine mode ignores what is written to MPP, and SERV's even reads as user mode.
 * So a lower mode there proves something only where a trap was thought to come from one. */
static void read_mpp(struct rvp_rules *rules, uint64_t old) {
  struct rvp_status *status = &rules->hart->status;
  if ((old & MPP) == MPP || status->unknown & MPP) return;
  status->lacks_mpp |= (status->bits & MPP) == MPP;
  if (status->before_trap.mode != RVP_MACHINE_MODE && !status->lacks_mpp)
    rvp_status_note_lower_modes(rules);
}

void rvp_status_access(struct rvp_rules *rules, const struct rvp_instruction *instruction,
                       uint64_t old) {
  struct rvp_status *status = &rules->hart->status;
  bool is_machine = instruction->level == RVP_MACHINE;
  unsigned reached = SUPERVISOR_BITS | (is_machine ? MACHINE_BITS : 0);
  /* It has retired, so the mode allows it, whatever a core with fewer modes made of MPP. */
  if (is_machine || status->mode == RVP_USER_MODE) status->mode = levels[instruction->level].mode;
  status->has_been_accessed = true;
  status->is_assumed &= !is_machine;
  lose_mode_if(rules, status->is_assumed);
  if (!is_machine) rvp_status_note_lower_modes(rules);
  if (old != RVP_UNKNOWN && is_machine) read_mpp(rules, old);
  if (old != RVP_UNKNOWN) assign(status, reached, old, 0);

  uint64_t operand = instruction->condition & RVP_CSR_IMMEDIATE
                         ? instruction->rs1
                         : rvp_register(rules->hart, instruction->rs1);
  unsigned operation = instruction->condition % RVP_CSR_IMMEDIATE;
  rules->has_unseen_masking |= operand == RVP_UNKNOWN;
  if (is_machine && (old != RVP_UNKNOWN || operation == RVP_CSR_WRITE || operand & MPP))
    status->is_mpp_from_trap = false;
  if (operand == RVP_UNKNOWN)
    assign(status, reached, 0, reached);
  else if (operation == RVP_CSR_WRITE)
    assign(status, reached, operand, 0);
  else
    assign(status, reached & (unsigned)operand, operation == RVP_CSR_SET ? reached : 0, 0);
  find_masking(status);
}
