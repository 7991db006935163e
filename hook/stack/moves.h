/* The four moves: push, pop, switch task and end task. They are the only code that changes which
 * frames a stack has. Each tells the counters, and appends to the history. */
#pragma once
#include "count/threads.h"
#include "stack/state.h"

struct rvp_opening {
  enum rvp_frame_kind kind;
  enum rvp_event_kind event;
  uint32_t function, call_site;
  bool replaces; /* It takes the place of the frame that was just popped. */
};

enum rvp_closing { RVP_COMPLETED, RVP_ABANDONED };

/* Returns the new frame, whose return address is unknown until the caller sets it. Below a
 * handler's first frame, the trap frame must name that handler. */
struct rvp_frame *rvp_push(struct rvp_rules *rules, struct rvp_opening opening);

/* Pops the hart's stack down to `depth` frames. */
void rvp_pop_to(struct rvp_rules *rules, uint32_t depth, enum rvp_closing closing);

/* The hart turns to `stack`, or to an empty one if that is NULL. Its old one must be parked or
 * ended. */
void rvp_switch_task(struct rvp_rules *rules, struct rvp_stack *stack);

/* Closes all of a stack's frames, and frees it. It must not be parked. */
void rvp_end_task(struct rvp_rules *rules, struct rvp_stack *stack);

/* rvp_pop_to, where sp has gone back to the place that those frames were called from. */
void rvp_return_to(struct rvp_rules *rules, uint32_t depth, enum rvp_closing closing);

/* If the top frame stands for many, pops to the next of them, which is one of `function`. */
bool rvp_pop_folded(struct rvp_rules *rules, uint32_t function);

/* The rest tell the counters what the rules have found, and move nothing. */

/* The hart's empty stack is to be that of a process's thread. */
void rvp_report_birth(struct rvp_rules *rules, struct rvp_newborn newborn);

/* The trap whose frame has this index has this cause. */
void rvp_report_cause(struct rvp_rules *rules, uint32_t trap, bool is_interrupt, uint64_t code);

/* The hart's stack is deeper than ever. It returns RVPROF_OK, so that the fast path can end
 * in it. */
enum rvprof_status rvp_report_peak(struct rvp_rules *rules);

void rvp_report_open_frames(struct rvp_rules *rules, const struct rvp_stack *stack);
