#include "stack/status.h"

enum { SIE = 1 << 1, MIE = 1 << 3, PIE_SHIFT = 4, SPP_SHIFT = 8, MPP_SHIFT = 11 };
enum {
  SUPERVISOR_BITS = SIE | SIE << PIE_SHIFT | 1 << SPP_SHIFT,
  MACHINE_BITS = MIE | MIE << PIE_SHIFT | 3 << MPP_SHIFT
};

/* Each level has a bit that enables interrupts, a copy of it from before the trap, and the mode
 * that the trap came from. */
static const struct {
  uint16_t enable, previous_mode;
  uint8_t shift, mode;
} levels[] = {[RVP_MACHINE] = {MIE, 3 << MPP_SHIFT, MPP_SHIFT, RVP_MACHINE_MODE},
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

void rvp_status_reset(struct rvp_hart_state *hart) {
  hart->status =
      (struct rvp_status){.bits = RVP_MACHINE_MODE << MPP_SHIFT, .mode = RVP_MACHINE_MODE};
}

void rvp_status_note_interrupt(struct rvp_hart_state *hart) {
  if (hart->status.has_been_accessed) return;
  assign(&hart->status, MIE, MIE, 0);
  find_masking(&hart->status);
}

void rvp_status_enter_trap(struct rvp_hart_state *hart, enum rvp_level level) {
  struct rvp_status *status = &hart->status;
  unsigned enable = levels[level].enable;
  status->masking_at_trap = status->masking;
  status->has_trapped_from_below = status->mode != RVP_MACHINE_MODE;
  assign(status, enable << PIE_SHIFT, (uint64_t)status->bits << PIE_SHIFT,
         (unsigned)status->unknown << PIE_SHIFT);
  assign(status, enable | levels[level].previous_mode,
         (uint64_t)status->mode << levels[level].shift, 0);
  status->mode = levels[level].mode;
  find_masking(status);
}

void rvp_status_return(struct rvp_hart_state *hart, enum rvp_level level) {
  struct rvp_status *status = &hart->status;
  if (level == RVP_OTHER_LEVEL) level = RVP_MACHINE; /* Its entry was taken for an M-mode trap. */
  unsigned enable = levels[level].enable, previous_mode = levels[level].previous_mode;
  if (!(status->unknown & previous_mode))
    status->mode = (uint8_t)((status->bits & previous_mode) >> levels[level].shift);
  assign(status, enable, status->bits >> PIE_SHIFT, status->unknown >> PIE_SHIFT);
  assign(status, enable << PIE_SHIFT, enable << PIE_SHIFT, 0);
  find_masking(status);
}

void rvp_status_access(struct rvp_rules *rules, const struct rvp_instruction *instruction,
                       uint64_t old) {
  struct rvp_status *status = &rules->hart->status;
  bool is_machine = instruction->level == RVP_MACHINE;
  unsigned reached = SUPERVISOR_BITS | (is_machine ? MACHINE_BITS : 0);
  /* It has retired, so the mode allows it, whatever a core with fewer modes made of MPP. */
  if (is_machine || status->mode == RVP_USER_MODE) status->mode = levels[instruction->level].mode;
  status->has_been_accessed = true;
  if (old != RVP_UNKNOWN) assign(status, reached, old, 0);
  /* A core with only machine mode ignores what is written to MPP. */
  bool came_from_below = old != RVP_UNKNOWN && status->has_trapped_from_below &&
                         (old >> MPP_SHIFT & 3) != RVP_MACHINE_MODE;
  rules->has_lower_modes |= !is_machine || came_from_below;

  uint64_t operand = instruction->condition & RVP_CSR_IMMEDIATE
                         ? instruction->rs1
                         : rvp_register(rules->hart, instruction->rs1);
  unsigned operation = instruction->condition % RVP_CSR_IMMEDIATE;
  rules->has_unseen_masking |= operand == RVP_UNKNOWN;
  if (operand == RVP_UNKNOWN)
    assign(status, reached, 0, reached);
  else if (operation == RVP_CSR_WRITE)
    assign(status, reached, operand, 0);
  else
    assign(status, reached & (unsigned)operand, operation == RVP_CSR_SET ? reached : 0, 0);
  find_masking(status);
}
