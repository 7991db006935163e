#include "stack/processes.h"

#include <string.h>

#include "isa/syscalls.h"
#include "stack/registers.h"
#include "stack/tasks.h"
#include "stack/traps.h"
#include "stack/vectors.h"

enum { ECALL_LENGTH = 4 };

static uint32_t syscall_frame(const struct rvp_rules *rules, uint32_t number) {
  return rvp_bracketed(rules->codes, RVP_SYSCALL_FRAME + number);
}

static bool is_signal(const struct rvp_rules *rules, const struct rvp_frame *frame) {
  return frame->function == rvp_bracketed(rules->codes, RVP_SIGNAL_FRAME);
}

/* The innermost frame of a trap out of a process, or RVP_NONE. */
static uint32_t process_trap(const struct rvp_stack *stack) {
  for (uint32_t index = stack->traps ? stack->depth : 0; index-- > 0;)
    if (stack->frames[index].kind == RVP_FRAME_TRAP && stack->frames[index].root) return index;
  return RVP_NONE;
}

/* A child first runs long after its parent's call may have returned, so the frames are kept. Other
 * kernels than Linux may give fork any number. */
void rvp_processes_note_trap(struct rvp_rules *rules) {
  const struct rvp_hart_state *hart = rules->hart;
  const struct rvp_frame *trap = hart->top;
  bool may_fork = rvp_image_has_linux_calls(rules->image)
                      ? trap->function == syscall_frame(rules, RVP_SYS_CLONE) ||
                            trap->function == syscall_frame(rules, RVP_SYS_CLONE3)
                      : rvp_is_ecall(rules->codes, trap->function);
  if (!may_fork || trap->return_address == RVP_UNKNOWN || hart->stack->depth < 2) return;
  struct rvp_forks *forks = rules->forks;
  uint64_t pc = rvp_space_address(rvp_space_of(hart->spaces, trap->root), trap->return_address) +
                ECALL_LENGTH;
  struct rvp_fork *fork = forks->items;
  for (struct rvp_fork *each = forks->items; each < forks->items + RVP_FORKS; each++) {
    bool is_same = each->root == trap->root && each->pc == pc &&
                   each->stack.frames[each->stack.depth - 1].sp == trap->sp;
    if (is_same || each->turn < fork->turn) fork = each;
    if (is_same) break;
  }
  *fork = (struct rvp_fork){++forks->turn, trap->root, pc, *hart->stack};
  fork->stack.frames =
      &forks->frames[(size_t)(fork - forks->items) * (rules->max_depth + RVP_SPARE_FRAMES)];
  memcpy(fork->stack.frames, hart->stack->frames, hart->stack->depth * sizeof *trap);
}

/* A child returns from its parent's call with its parent's sp. A thread has a new one, and stays in
 * the same space. The latest call that fits is taken. */
static struct rvp_homecoming find_fork(const struct rvp_forks *forks,
                                       const struct rvp_hart_state *hart, uint64_t pc) {
  struct rvp_homecoming found = {RVP_UNFORESEEN, RVP_NONE};
  for (uint32_t i = 0; i < RVP_FORKS; i++) {
    const struct rvp_fork *fork = &forks->items[i];
    if (!fork->turn || fork->pc != pc ||
        (found.kind && fork->turn < forks->items[found.index].turn))
      continue;
    if (fork->stack.frames[fork->stack.depth - 1].sp == hart->x[RVP_SP])
      found = (struct rvp_homecoming){RVP_TO_CHILD, i};
    else if (fork->root == hart->root)
      found = (struct rvp_homecoming){RVP_TO_THREAD, i};
  }
  return found;
}

static bool is_program_entry(const struct rvp_rules *rules, uint64_t pc) {
  for (uint32_t i = 0; i < rvp_image_file_count(rules->image); i++) {
    const struct rvp_image_file *file = rvp_image_file(rules->image, i);
    if (file->entry == pc && !file->is_position_independent) return true;
  }
  return false;
}

/* A kernel may give a process's page table and stack to the next, as soon as it has called exit. */
static bool returns_to(const struct rvp_rules *rules, const struct rvp_hart_state *hart,
                       const struct rvp_frame *trap, uint64_t pc) {
  return trap->kind == RVP_FRAME_TRAP && trap->root == hart->root &&
         rvp_may_equal(trap->sp, hart->x[RVP_SP]) &&
         (!rvp_is_ecall(rules->codes, trap->function) ||
          rvp_home(hart, pc) - trap->return_address <= ECALL_LENGTH ||
          !is_program_entry(rules, pc));
}

static struct rvp_homecoming homecoming_at(const struct rvp_rules *rules,
                                           const struct rvp_hart_state *hart, uint64_t pc) {
  const struct rvp_stack *stack = hart->stack;
  uint32_t trap = process_trap(stack);
  for (uint32_t index = trap + 1; index-- > 0;)
    if (returns_to(rules, hart, &stack->frames[index], pc))
      return (struct rvp_homecoming){RVP_TO_OWN_TRAP, index};
  if (rvp_tasks_wait(rules, hart->root, hart->x[RVP_SP]) && !is_program_entry(rules, pc))
    return (struct rvp_homecoming){RVP_TO_PARKED, RVP_NONE};
  struct rvp_homecoming fork = find_fork(rules->forks, hart, pc);
  if (fork.kind) return fork;
  if (trap == RVP_NONE || stack->frames[trap].root != hart->root || is_program_entry(rules, pc))
    return (struct rvp_homecoming){RVP_TO_PROGRAM, RVP_NONE};
  return rvp_image_has_linux_calls(rules->image) ? (struct rvp_homecoming){RVP_TO_SIGNAL, trap}
                                                 : (struct rvp_homecoming){RVP_TO_THREAD, RVP_NONE};
}

void rvp_processes_foresee(const struct rvp_rules *rules, struct rvp_hart_state *hart,
                           uint64_t pc) {
  hart->homecoming = homecoming_at(rules, hart, pc);
  hart->spaces->window.size = 0;
  struct rvp_space *space = rvp_space_of(hart->spaces, hart->root);
  if (hart->homecoming.kind == RVP_TO_PROGRAM) rvp_space_clear(space);
  if (hart->homecoming.kind != RVP_TO_CHILD) return;
  const struct rvp_space *parent =
      rvp_space_of(hart->spaces, rules->forks->items[hart->homecoming.index].root);
  if (parent != space) *space = *parent;
  space->root = hart->root;
}

void rvp_processes_report(struct rvp_rules *rules, enum rvp_birth birth, uint32_t parent,
                          const struct rvp_code *to) {
  rvp_report_birth(rules,
                   (struct rvp_newborn){birth, parent, rvp_function_reached(rules->codes, to),
                                        rvp_image_place(rules->image, to->pc).file});
}

/* Gives the hart an empty stack for a new thread. A kernel that has a stack for each thread has
 * only been setting this one up. One that has a single stack may come back to the process that it
 * left. */
static void leave_kernel(struct rvp_rules *rules, bool is_new_space) {
  uint32_t trap = process_trap(rules->hart->stack);
  if (trap == RVP_NONE || rvp_image_has_linux_calls(rules->image)) {
    if (trap != RVP_NONE) rvp_pop_to(rules, trap, RVP_COMPLETED);
    rvp_tasks_clear(rules);
  } else {
    rvp_tasks_switch_to_new(rules, true);
  }
  if (is_new_space) rvp_tasks_end_space(rules, rules->hart->root);
}

static void start_program(struct rvp_rules *rules, const struct rvp_code *to) {
  leave_kernel(rules, true);
  rvp_processes_report(rules, RVP_BY_EXEC, RVP_NONE, to);
  if (to->function == RVP_NONE || to->is_entry || to->is_reset)
    rvp_tasks_start(rules, to);
  else
    rvp_tasks_start_unknown(rules, to, true);
}

/* It may begin in the middle of the function that made it, so that counts as no call. */
static void start_thread(struct rvp_rules *rules, const struct rvp_fork *fork,
                         const struct rvp_code *to) {
  uint32_t parent = fork ? fork->stack.thread : rules->hart->stack->thread;
  leave_kernel(rules, false);
  rvp_processes_report(rules, RVP_BY_CLONE, parent, to);
  rvp_push(rules, (struct rvp_opening){RVP_FRAME_ROOT, RVP_EVENT_FIND, rules->hart->stack->entry,
                                       .call_site = RVP_NONE});
}

static void start_child(struct rvp_rules *rules, const struct rvp_fork *fork,
                        const struct rvp_code *to) {
  leave_kernel(rules, fork->root != rules->hart->root);
  const struct rvp_frame *first = fork->stack.frames, *call = first + fork->stack.depth - 1;
  struct rvp_stack *stack = rules->hart->stack;
  rvp_report_birth(
      rules, (struct rvp_newborn){RVP_BY_FORK, fork->stack.thread, first->function, RVP_NONE});
  for (const struct rvp_frame *model = first; model < call; model++) {
    struct rvp_frame *frame =
        rvp_push(rules, (struct rvp_opening){model->kind, RVP_EVENT_FIND, model->function,
                                             .call_site = model->call_site});
    bool is_shown = frame->is_shown;
    *frame = *model;
    frame->is_shown = is_shown;
    frame->link = NULL;
    if (frame->kind == RVP_FRAME_TRAP) frame->root = rules->hart->root;
  }
  stack->folded = fork->stack.folded;
  stack->is_lost = fork->stack.is_lost;
  stack->used = call->used;
  stack->segment = stack->task_segment = call->segment;
  rvp_calls_resume(rules, to);
}

/* The trap that delivers it is over, and the signal takes its place. If that trap was the end of an
 * earlier signal, so is that signal. */
static void enter_signal_handler(struct rvp_rules *rules, uint32_t trap,
                                 const struct rvp_code *to) {
  struct rvp_stack *stack = rules->hart->stack;
  if (stack->frames[trap].function == syscall_frame(rules, RVP_SYS_RT_SIGRETURN))
    for (uint32_t index = trap; index-- > 0 && !is_signal(rules, &stack->frames[trap]);)
      if (is_signal(rules, &stack->frames[index])) trap = index;
  const struct rvp_frame struck = stack->frames[trap];
  rvp_pop_to(rules, trap, RVP_COMPLETED);
  stack->used = struck.used;
  struct rvp_frame *frame =
      rvp_push(rules, (struct rvp_opening){RVP_FRAME_TRAP, RVP_EVENT_TRAP,
                                           rvp_bracketed(rules->codes, RVP_SIGNAL_FRAME),
                                           .call_site = struck.call_site});
  frame->return_address = struck.return_address;
  frame->sp = struck.sp;
  frame->segment = struck.segment;
  frame->root = struck.root;
  frame->pending = struck.pending;
  frame->level = RVP_OTHER_LEVEL;
  rvp_traps_push_handler(rules, to);
}

bool rvp_processes_leave_signal_handler(struct rvp_rules *rules, const struct rvp_code *to) {
  const struct rvp_frame *handler = rvp_chain_first(rules->hart);
  if (handler->kind != RVP_FRAME_HANDLER || !is_signal(rules, handler - 1) ||
      handler->sp != rules->hart->x[RVP_SP])
    return false;
  rvp_return_to(rules, rvp_chain_start(rules->hart), RVP_COMPLETED);
  rvp_push(rules,
           (struct rvp_opening){RVP_FRAME_HANDLER, RVP_EVENT_TAIL_CALL,
                                rvp_function_reached(rules->codes, to), .call_site = RVP_NONE});
  return true;
}

static void come_home(struct rvp_rules *rules, const struct rvp_code *to) {
  struct rvp_hart_state *hart = rules->hart;
  uint32_t index = hart->homecoming.index, trap = rvp_innermost_trap(hart->stack);
  hart->is_homecoming = false;
  rvp_registers_forget_epc(hart);
  if (trap != RVP_NONE) rvp_vectors_note_return(rules, hart->stack->frames[trap].vector);
  /* One call may have made many children, whose own calls must not push it out. */
  if (hart->homecoming.kind == RVP_TO_CHILD) rules->forks->items[index].turn = ++rules->forks->turn;
  switch (hart->homecoming.kind) {
  case RVP_TO_OWN_TRAP:
    rvp_return_to(rules, index, RVP_COMPLETED);
    rvp_traps_carry_on(rules, to);
    break;
  case RVP_TO_PARKED:
    rvp_tasks_resume(rules, NULL, NULL, true);
    rvp_traps_carry_on(rules, to);
    break;
  case RVP_TO_SIGNAL: enter_signal_handler(rules, index, to); break;
  case RVP_TO_CHILD: start_child(rules, &rules->forks->items[index], to); break;
  case RVP_TO_THREAD:
    start_thread(rules, index == RVP_NONE ? NULL : &rules->forks->items[index], to);
    break;
  default: start_program(rules, to);
  }
  hart->homecoming.kind = RVP_UNFORESEEN;
}

enum rvp_transfer rvp_processes_reach(struct rvp_rules *rules, const struct rvp_code *from,
                                      const struct rvp_code *to) {
  if (from->instruction.flow == RVP_FLOW_TRAP_RETURN) {
    come_home(rules, to);
    return RVP_TRANSFER_OTHER;
  }
  bool is_handed_over = to->is_reset && rvp_image_place(rules->image, from->pc).file !=
                                            rvp_image_place(rules->image, to->pc).file;
  if (!is_handed_over) return rvp_calls_transfer(rules, from, to);
  uint32_t thread = rules->hart->stack->thread;
  rvp_tasks_clear(rules);
  rvp_processes_report(rules, RVP_BY_LOADER, thread, to);
  rvp_tasks_start(rules, to);
  return RVP_TRANSFER_OTHER;
}
