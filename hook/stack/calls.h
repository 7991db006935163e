/* Calls, returns and tail calls: what an instruction does to the stack when it reaches `to`. The
 * inline functions are the conditions that the rules and their shortcuts share. */
#pragma once
#include "stack/moves.h"

/* What the rules made of one instruction following another. All but the first can have
 * a shortcut. */
enum rvp_transfer {
  RVP_TRANSFER_OTHER,
  RVP_TRANSFER_STAY,       /* The two instructions alone show that no move is needed. */
  RVP_TRANSFER_LOCAL_JUMP, /* No move, unless the target is ever called or returned to. */
  RVP_TRANSFER_CALL,
  RVP_TRANSFER_RETURN,
  RVP_TRANSFER_TAIL_CALL,
  RVP_TRANSFER_REENTRY /* A tail call to a function that is already in the top chain. */
};

enum rvp_transfer rvp_calls_transfer(struct rvp_rules *rules, const struct rvp_code *from,
                                     const struct rvp_code *to);

/* `from` is NULL for a call that was not seen. */
enum rvp_transfer rvp_calls_call(struct rvp_rules *rules, const struct rvp_code *from,
                                 const struct rvp_code *to);

enum rvp_transfer rvp_calls_tail_call(struct rvp_rules *rules, uint32_t call_site,
                                      const struct rvp_code *to, bool is_indirect);

/* Carries on at `to` after frames were popped. In another function, that is a tail call. */
void rvp_calls_resume(struct rvp_rules *rules, const struct rvp_code *to);

/* Whether `pc` and the hart's sp are those of the top call's return. */
static inline bool rvp_calls_is_return(const struct rvp_hart_state *hart, uint64_t pc) {
  const struct rvp_frame *top = hart->top;
  return top->return_address == pc &&
         (rvp_may_equal(hart->x[RVP_SP], top->sp) || top->is_millicode);
}

/* Code that resets sp and starts over never returns from its calls, nor does a loop made of `jal`.
 * So an open call from the same place, and with the same sp, is over. NULL if there is none. */
static inline const struct rvp_frame *rvp_calls_overwritten(const struct rvp_hart_state *hart,
                                                            uint64_t return_address) {
  uint64_t sp = hart->x[RVP_SP];
  bool has_loaded_sp = hart->stack->segment != hart->top->segment;
  for (const struct rvp_frame *frame = hart->top; frame->sp == sp || has_loaded_sp; frame--) {
    if (frame == hart->stack->frames || frame->kind == RVP_FRAME_HANDLER || sp == RVP_UNKNOWN)
      break;
    if (frame->kind == RVP_FRAME_CALL && frame->sp == sp && frame->return_address == return_address)
      return frame;
  }
  return NULL;
}

/* Whether the top chain has loaded another sp than it began with. */
static inline bool rvp_calls_has_other_sp(const struct rvp_hart_state *hart) {
  return hart->stack->segment != hart->top->segment &&
         !rvp_may_equal(hart->x[RVP_SP], hart->top->sp);
}

/* Whether a called function has. If it then jumps to an entry, that starts a task. */
static inline bool rvp_calls_left_stack(const struct rvp_hart_state *hart) {
  return rvp_calls_has_other_sp(hart) && rvp_chain_first(hart)->kind == RVP_FRAME_CALL &&
         RVP_RULE("jump to a new stack");
}

/* The frame that a further indirect tail call replaces, or NULL. */
static inline const struct rvp_frame *rvp_calls_indirect_tail(const struct rvp_hart_state *hart) {
  for (const struct rvp_frame *frame = hart->top; frame->kind == RVP_FRAME_TAIL; frame--)
    if (frame->is_indirect) return frame;
  return NULL;
}

/* Makes a frame that was just pushed return as `model` would have. */
static inline void rvp_calls_share_return(struct rvp_frame *frame, const struct rvp_frame *model) {
  frame->tail_sp = frame->sp;
  frame->is_millicode = model->is_millicode;
  frame->return_address = model->return_address;
  frame->link = model->link;
  frame->sp = model->sp;
  frame->used = model->used;
  frame->segment = model->segment;
}
