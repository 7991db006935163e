#include "stack/tasks.h"

void rvp_tasks_start(struct rvp_rules *rules, const struct rvp_code *entry) {
  rvp_push(rules,
           (struct rvp_opening){RVP_FRAME_ROOT, RVP_EVENT_START,
                                rvp_function_reached(rules->codes, entry), .call_site = RVP_NONE});
}

void rvp_tasks_start_unknown(struct rvp_rules *rules, const struct rvp_code *code, bool is_lost) {
  struct rvp_opening opening = {RVP_FRAME_ROOT, RVP_EVENT_FIND,
                                rvp_bracketed(rules->codes, RVP_UNKNOWN_FRAME),
                                .call_site = RVP_NONE};
  if (code->function != RVP_NONE) {
    rvp_push(rules, opening);
    opening.function = code->function;
  }
  if (is_lost) opening.event = RVP_EVENT_LOSS;
  rvp_push(rules, opening);
  rules->hart->stack->is_lost = is_lost;
  rvp_doubt_if(rules->doubts, RVP_DOUBT_STACK_LOST, is_lost);
}

void rvp_tasks_clear(struct rvp_rules *rules) {
  rvp_end_task(rules, rules->hart->stack);
  rvp_switch_task(rules, NULL);
}

static struct rvp_stack **bucket_of(const struct rvp_rules *rules, uint64_t sp) {
  return &rules->parked_by_sp[rvp_hash(sp, 0) & rules->bucket_mask];
}

static void add_parked(struct rvp_rules *rules, struct rvp_stack *stack) {
  struct rvp_stack **bucket = bucket_of(rules, stack->wait_sp);
  stack->same_bucket = *bucket;
  stack->older = rules->newest_parked;
  stack->newer = NULL;
  *(stack->older ? &stack->older->newer : &rules->oldest_parked) = stack;
  *bucket = rules->newest_parked = stack;
  rules->parked_count++;
}

static struct rvp_stack *unpark(struct rvp_rules *rules, struct rvp_stack *stack) {
  struct rvp_stack **slot = bucket_of(rules, stack->wait_sp);
  while (*slot != stack) slot = &(*slot)->same_bucket;
  *slot = stack->same_bucket;
  *(stack->older ? &stack->older->newer : &rules->oldest_parked) = stack->newer;
  *(stack->newer ? &stack->newer->older : &rules->newest_parked) = stack->older;
  rules->parked_count--;
  return stack;
}

/* A stack that is left by a trap return, or by a handler with no call open, waits where the trap
 * struck. Any other waits where its top call was made. */
static void choose_wait(struct rvp_rules *rules, struct rvp_stack *stack, bool by_trap_return) {
  uint32_t call = rvp_chain_start(rules->hart);
  bool is_in_handler = stack->frames[call].kind == RVP_FRAME_HANDLER;
  uint32_t trap = by_trap_return || is_in_handler ? rvp_innermost_trap(stack) : RVP_NONE;
  stack->wait_depth = trap == RVP_NONE ? call : trap;
  const struct rvp_frame *frame = &stack->frames[stack->wait_depth];
  stack->wait_sp = frame->kind == RVP_FRAME_ROOT ? RVP_UNKNOWN : frame->sp;
  stack->wait_root = !by_trap_return    ? rvp_user_root(rules->hart)
                     : trap == RVP_NONE ? 0
                                        : frame->root;
  stack->may_share_sp = trap != RVP_NONE && trap > 0 && frame->segment != frame[-1].segment;
  if (!by_trap_return || trap == RVP_NONE || call != trap + 1) return;
  /* A handler that made the trap return itself is over, whenever its task resumes. */
  rvp_return_to(rules, trap, RVP_COMPLETED);
  stack->used = frame->used; /* The hart's sp is already the next task's. */
}

/* Real tasks leave by a call or a trap, and can be resumed. One whose entry function jumps away, or
 * ends in an ecall, is start-up code if it does so once, and else a routine on a stack of
 * its own. */
static void doubt_exit(struct rvp_rules *rules, const struct rvp_stack *stack,
                       bool by_trap_return) {
  enum { FEW_EXITS = 2 };
  const struct rvp_frame *frame = &stack->frames[stack->wait_depth];
  bool ends_in_ecall =
      stack->wait_depth == 1 && rvp_is_ecall(rules->codes, frame->function) &&
      frame[-1].function < rules->codes->symbol_count &&
      rvp_image_place(rules->image, frame->return_address + 4).symbol != frame[-1].function;
  if (stack->entry != RVP_NONE && !stack->wait_root &&
      (stack->wait_sp == RVP_UNKNOWN ? !by_trap_return : ends_in_ecall))
    rvp_doubt_if(rules->doubts, RVP_DOUBT_TASK_RESTARTS,
                 ++rules->codes->facts[stack->entry].task_exits > FEW_EXITS + rules->hart_count);
}

/* Parks the hart's stack, or ends it if nothing could resume it. */
static void park(struct rvp_rules *rules, bool by_trap_return) {
  struct rvp_stack *stack = rules->hart->stack;
  choose_wait(rules, stack, by_trap_return);
  uint64_t sp = stack->wait_sp;
  /* Such code only unpacks a task's first frame, and has none of its own to come back to. */
  bool is_stub = by_trap_return && stack->frames->sp != RVP_UNKNOWN && stack->used <= 0;
  if (sp == RVP_UNKNOWN && (stack->entry == RVP_NONE || !rules->has_sp || is_stub ||
                            rules->codes->facts[stack->entry].is_scheduler)) {
    rvp_end_task(rules, stack);
    return;
  }
  doubt_exit(rules, stack, by_trap_return);
  /* Two tasks cannot wait at one sp, so the earlier one was deleted. Without paging, each hart may
   * have a memory of its own at that address. */
  struct rvp_stack *deleted = NULL;
  for (struct rvp_stack *other = *bucket_of(rules, sp); other && sp != RVP_UNKNOWN;
       other = other->same_bucket)
    if (other->wait_sp == sp && other->wait_root == stack->wait_root &&
        (rules->hart->root || (other->hart == stack->hart && !other->may_share_sp)))
      deleted = other;
  bool is_full = !deleted && rules->parked_count == rules->max_parked;
  rvp_doubt_if(rules->doubts, RVP_DOUBT_TASKS_FULL, is_full);
  if (deleted || is_full)
    rvp_end_task(rules, unpark(rules, is_full ? rules->oldest_parked : deleted));
  add_parked(rules, stack);
}

void rvp_tasks_switch_to_new(struct rvp_rules *rules, bool by_trap_return) {
  if (!rules->hart->stack->depth) return;
  park(rules, by_trap_return);
  rvp_switch_task(rules, NULL);
}

bool rvp_tasks_wait(const struct rvp_rules *rules, uint64_t root, uint64_t sp) {
  const struct rvp_stack *stack = *bucket_of(rules, sp);
  while (stack && (stack->wait_sp != sp || stack->wait_root != root)) stack = stack->same_bucket;
  return stack;
}

void rvp_tasks_end_space(struct rvp_rules *rules, uint64_t root) {
  for (struct rvp_stack *stack = rules->oldest_parked, *next; stack; stack = next) {
    next = stack->newer;
    if (stack->wait_root == root) rvp_end_task(rules, unpark(rules, stack));
  }
}

static uint32_t waits_here(const struct rvp_rules *rules, const struct rvp_stack *stack,
                           const struct rvp_code *to) {
  uint32_t depth = stack->wait_depth;
  if (stack->wait_sp != rules->hart->x[RVP_SP] || stack->wait_sp == RVP_UNKNOWN) return RVP_NONE;
  const struct rvp_frame *frame = &stack->frames[depth];
  bool was_between_functions = depth == stack->depth
                                   ? stack->pending.has_jump
                                   : frame->kind == RVP_FRAME_TRAP && frame->pending.has_jump;
  bool fits = !to || !depth || was_between_functions || to->pc == frame->return_address ||
              rvp_lands_in(rules, to, frame[-1].function);
  return fits ? depth : RVP_NONE;
}

enum rvp_closing rvp_closing_at(const struct rvp_stack *stack, uint32_t depth, uint64_t pc) {
  if (depth == stack->depth) return RVP_COMPLETED;
  for (uint32_t index = depth + 1; index < stack->depth; index++)
    if (stack->frames[index].kind == RVP_FRAME_CALL) return RVP_ABANDONED;
  /* A call whose line was lost from a log has no return address, but it does return. */
  const struct rvp_frame *frame = &stack->frames[depth];
  bool returns = frame->kind == RVP_FRAME_TRAP || rvp_may_equal(frame->return_address, pc);
  return returns ? RVP_COMPLETED : RVP_ABANDONED;
}

bool rvp_tasks_resume(struct rvp_rules *rules, rvp_stack_fit *fit, const struct rvp_code *to,
                      bool by_trap_return) {
  struct rvp_stack *chosen = NULL,
                   *stack = fit ? rules->newest_parked : *bucket_of(rules, rules->hart->x[RVP_SP]);
  uint32_t depth = RVP_NONE;
  for (; stack && !(chosen && chosen->hart == rules->hart);
       stack = fit ? stack->older : stack->same_bucket) {
    uint32_t kept =
        (!chosen || stack->hart == rules->hart) && stack->wait_root == rvp_user_root(rules->hart)
            ? (fit ? fit : waits_here)(rules, stack, to)
            : RVP_NONE;
    if (kept == RVP_NONE) continue;
    chosen = stack;
    depth = kept;
  }
  if (!chosen) return false;
  unpark(rules, chosen);
  park(rules, by_trap_return);
  rvp_switch_task(rules, chosen);
  bool goes_on = !to || depth == chosen->wait_depth;
  rvp_return_to(rules, depth, goes_on ? RVP_COMPLETED : rvp_closing_at(chosen, depth, to->pc));
  return true;
}

void rvp_tasks_find_lender(struct rvp_rules *rules) {
  const struct rvp_hart_state *hart = rules->hart;
  struct rvp_stack *stack = hart->stack;
  uint64_t sp = hart->x[RVP_SP];
  stack->lender = 0;
  if (!stack->depth || stack->segment == hart->top->segment) return;
  uint32_t running = hart->top->function;
  for (const struct rvp_stack *next = rules->newest_parked; next; next = next->older) {
    if (next->wait_depth == next->depth || next->frames[next->wait_depth].kind != RVP_FRAME_CALL ||
        next->wait_root != rvp_user_root(hart))
      continue;
    const struct rvp_frame *call = &next->frames[next->depth - 1];
    if ((call->function == running || rules->codes->facts[running].is_scheduler) &&
        rvp_frame_has_reached(call, sp)) {
      stack->lender = next->lane.task;
      stack->lender_offset = call->used + rvp_sp_growth(call->sp, sp) - stack->used;
      stack->peak = 0; /* So that each step down is reported. */
      return;
    }
  }
}
