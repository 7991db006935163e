/* What the tracker notes of a record that the rules have followed, besides its cost. */
#pragma once
#include "track/state.h"

/* Acts on an address that the region or a kernel's table names. */
void rvp_note_watches(struct rvp_tracker *tracker, const struct rvp_code *to);

/* Counts the way by which the latest instruction was reached from `from`, which may be NULL. Gives
 * the passes that its cycles belong to, or NULL if the table of arcs is full. */
struct rvp_passes *rvp_note_arc(struct rvp_tracker *tracker, const struct rvp_code *from,
                                bool was_counting, bool is_return, bool has_trapped);

/* The latest instruction retired in the same cycle as the one before. */
void rvp_note_shared_cycle(struct rvp_tracker *tracker);

/* Tells the counters if a trap or a reset has masked interrupts, before its first instruction. */
void rvp_note_masking_by_trap(struct rvp_tracker *tracker);

/* Tells them if the instruction that has just retired has masked or unmasked them. */
void rvp_note_masking(struct rvp_tracker *tracker);

/* `from` was followed by the entry `to`, which may be that of the function a kernel thread
 * is for. */
void rvp_note_thread_function(struct rvp_tracker *tracker, const struct rvp_code *from,
                              const struct rvp_code *to);
