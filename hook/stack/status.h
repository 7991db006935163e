/* Follows the privilege mode, and whether interrupts are masked, by the instructions that change
 * them. A read of mstatus corrects the copy. */
#pragma once
#include "stack/state.h"

void rvp_status_reset(struct rvp_hart_state *hart);

/* A trap enters at this level. */
void rvp_status_enter_trap(struct rvp_rules *rules, enum rvp_level level);

/* An M-mode handler has returned to the vector of another trap, which enters at this level. */
void rvp_status_reach_vector(struct rvp_rules *rules, enum rvp_level level);

/* An interrupt has certainly come. So they were enabled, unless the firmware's use of mstatus says
 * that it was an NMI. A core may have no mstatus at all. */
void rvp_status_note_interrupt(struct rvp_hart_state *hart);

void rvp_status_return(struct rvp_rules *rules, enum rvp_level level);

/* Something has shown that the core has more than machine mode. */
static inline void rvp_status_note_lower_modes(struct rvp_rules *rules) {
  rules->has_lower_modes = !rules->has_lost_mode;
}

/* An instruction on mstatus or sstatus has retired, and read `old`, which may be RVP_UNKNOWN. */
void rvp_status_access(struct rvp_rules *rules, const struct rvp_instruction *instruction,
                       uint64_t old);
