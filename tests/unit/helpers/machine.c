#include "helpers/machine.h"

#include <stdio.h>
#include <string.h>

enum step {
  PLAIN,
  ADD_TO_SP,
  LOAD_CONSTANT,
  DECIDE, /* t2 = whether to run the next few instructions, which call. */
  SKIP,
  JUMP,
  CALL,
  TAIL_CALL,
  RETURN,
  SYSTEM_CALL,
  CHOOSE_FRAME, /* In f23: sp = that of an outer call, or of another task. */
  CHOOSE_TASK,  /* In the handler. */
  RESTORE,
  LOAD_EPC,
  SWITCH_RETURN,
  TRAP_RETURN
};

enum { ECALL_NUMBER = 11, HANDLER_FRAME = 64, STACKS = 0x4000000, STACK_SIZE = 0x100000 };

uint32_t machine_random(uint64_t *seed, uint32_t limit) {
  *seed = *seed * 6364136223846793005 + 1442695040888963407;
  return (uint32_t)((*seed >> 32) * limit >> 32);
}

static uint32_t pick(struct machine *machine, uint32_t limit) {
  return machine_random(&machine->seed, limit);
}

const char *machine_name(uint32_t function) {
  static char name[16];
  (void)snprintf(name, sizeof name, "f%u", function);
  return function == MACHINE_INTERRUPT ? "[trap]" : function == MACHINE_ECALL ? "[ecall 11]" : name;
}

static void emit(struct machine *machine, enum step step, uint32_t word, uint32_t operand) {
  uint32_t index = (machine->pc - TOY_BASE) / 4;
  machine->words[index] = word;
  machine->steps[index] = (uint8_t)step;
  machine->operands[index] = operand;
  machine->pc += 4;
}

static void emit_jump(struct machine *machine, enum step step, uint32_t callee, bool is_indirect) {
  uint32_t link = step == CALL ? RA : ZERO, target = toy_entry(callee);
  emit(machine, DECIDE, load(T2), callee == MACHINE_SWITCH ? 8 : 2);
  emit(machine, SKIP, skip_if_zero(T2, 12), 12);
  emit(machine, LOAD_CONSTANT, load(T1), target);
  emit(machine, step, is_indirect ? jalr(link, T1) : jal(link, machine->pc, target), callee);
}

static void emit_body(struct machine *machine, uint32_t function) {
  for (uint32_t left = 5 + pick(machine, 6); left; left--) {
    uint32_t choice = pick(machine, 12);
    uint32_t callee = MACHINE_TASKS + pick(machine, MACHINE_HANDLER - MACHINE_TASKS);
    if (choice < 7) {
      emit_jump(machine, CALL, callee, choice < 2);
    } else if (choice == 7 || (choice == 8 && function < MACHINE_TASKS)) {
      emit_jump(machine, CALL, MACHINE_SWITCH, false);
    } else if (choice == 8 && function != MACHINE_HANDLER) {
      emit(machine, DECIDE, load(T2), 8);
      emit(machine, SKIP, skip_if_zero(T2, 12), 12);
      emit(machine, LOAD_CONSTANT, addi(A7, ZERO, ECALL_NUMBER), ECALL_NUMBER);
      emit(machine, SYSTEM_CALL, ECALL, 0);
    } else {
      emit(machine, PLAIN, NOP, 0);
    }
  }
}

static void emit_add_to_sp(struct machine *machine, int32_t bytes) {
  emit(machine, ADD_TO_SP, addi(SP, SP, bytes), (uint32_t)bytes);
}

static void emit_function(struct machine *machine, uint32_t function) {
  int32_t frame =
      function == MACHINE_HANDLER ? HANDLER_FRAME : 16 * (1 + (int32_t)pick(machine, 4));
  machine->pc = toy_entry(function);
  if (function == 0) {
    emit(machine, LOAD_CONSTANT, load(SP), STACKS);
    emit(machine, LOAD_CONSTANT, load(T1), toy_entry(MACHINE_HANDLER));
    emit(machine, PLAIN, csrw_mtvec(T1), 0);
  }
  emit_add_to_sp(machine, -frame);
  uint32_t body = machine->pc;
  emit_body(machine, function);
  if (function < MACHINE_TASKS) {
    emit(machine, JUMP, jal(ZERO, machine->pc, body), body);
  } else if (function == MACHINE_HANDLER) {
    emit(machine, CHOOSE_TASK, load(SP), 0);
    emit(machine, LOAD_EPC, load(T1), 0);
    if (pick(machine, 2)) emit(machine, PLAIN, csrw_mepc(T1), 0);
    static const uint32_t saved[] = {RA, T1, T2, A7};
    for (size_t i = 0; i < RVP_LENGTH(saved); i++) emit(machine, RESTORE, load(saved[i]), 0);
    emit_add_to_sp(machine, frame);
    emit(machine, TRAP_RETURN, MRET, 0);
  } else {
    emit(machine, RETURN, load(RA), 0);
    emit_add_to_sp(machine, frame);
    uint32_t later = MACHINE_HANDLER - function - 1;
    if (later) emit_jump(machine, TAIL_CALL, function + 1 + pick(machine, later), pick(machine, 2));
    emit(machine, RETURN, RET, 0);
  }
}

static uint32_t path_start(const struct machine_task *task) {
  uint32_t index = task->depth - 1;
  while (index && task->frames[index].function != MACHINE_INTERRUPT) index--;
  return index;
}

static struct machine_frame *push(struct machine *machine, uint32_t function, uint32_t resume_pc) {
  struct machine_task *task = machine->task;
  struct machine_frame *frame = &task->frames[task->depth++];
  *frame =
      (struct machine_frame){.function = function, .resume_pc = resume_pc, .start = task->clock};
  memcpy(frame->x, machine->x, sizeof frame->x);
  uint32_t first = path_start(task);
  while (task->frames[first].function != function) first++;
  machine->figures[function].calls++;
  machine->figures[function].primitive_calls += first == task->depth - 1;
  if (function < MACHINE_FUNCTIONS) machine->pc = toy_entry(function);
  return frame;
}

static void pop_to(struct machine *machine, uint32_t depth, bool completes) {
  struct machine_task *task = machine->task;
  while (task->depth > depth) {
    const struct machine_frame *frame = &task->frames[--task->depth];
    machine->figures[frame->function].completed += completes;
    if (completes) machine->figures[frame->function].latency_sum += task->clock - frame->start;
    if (frame->function == MACHINE_INTERRUPT) task->clock = frame->start;
  }
}

void machine_generate(struct machine *machine) {
  for (uint32_t function = 0; function < MACHINE_SWITCH; function++)
    emit_function(machine, function);
  machine->pc = toy_entry(MACHINE_SWITCH);
  emit(machine, CHOOSE_FRAME, load(SP), 0);
  emit(machine, LOAD_EPC, load(RA), 0);
  emit(machine, SWITCH_RETURN, RET, 0);
  machine->task = &machine->tasks[0];
  machine->task->state = TASK_RUNNING;
  machine->next_task = machine->task;
  machine->pending = SWITCH_RETURN;
}

static uint32_t chain_start(const struct machine_task *task) {
  uint32_t index = task->depth - 1;
  while (task->frames[index].is_tail) index--;
  return index;
}

static void tail_call(struct machine *machine, uint32_t callee, bool is_indirect) {
  struct machine_task *task = machine->task;
  uint32_t start = chain_start(task), resume_pc = task->frames[start].resume_pc;
  uint32_t kept = machine->nests_tail_calls ? task->depth : start;
  for (uint32_t index = start + 1; is_indirect && index < kept; index++)
    if (task->frames[index].is_indirect) kept = index;
  pop_to(machine, kept, true);
  struct machine_frame *frame = push(machine, callee, resume_pc);
  frame->is_tail = machine->nests_tail_calls;
  frame->is_indirect = is_indirect;
}

/* Picks where a switch goes: to a task in `state` or a new one, else back to this one. */
static uint32_t choose(struct machine *machine, unsigned state, uint32_t own_depth) {
  struct machine_task *task = &machine->tasks[pick(machine, MACHINE_TASKS)];
  uint32_t number = (uint32_t)(task - machine->tasks);
  if (task->state != TASK_NEW && task->state != state) task = machine->task;
  machine->next_task = task;
  machine->next_depth = task == machine->task ? own_depth : task->depth - (state == TASK_IN_SWITCH);
  machine->next_frame = task->state == TASK_NEW
                            ? (struct machine_frame){.function = number,
                                                     .x[SP] = STACKS + number * STACK_SIZE,
                                                     .resume_pc = toy_entry(number)}
                            : task->frames[machine->next_depth];
  return machine->next_frame.x[SP];
}

/* A longjmp leaves a few calls, but no trap. */
static uint32_t longjmp_depth(struct machine *machine) {
  const struct machine_task *task = machine->task;
  uint32_t depth = task->depth - 1;
  for (uint32_t index = depth, left = pick(machine, 4); left && --index; left--) {
    if (task->frames[index].function >= MACHINE_HANDLER) break;
    if (!task->frames[index].is_tail) depth = index;
  }
  return depth;
}

static void complete_switch(struct machine *machine, bool by_trap_return) {
  struct machine_task *task = machine->task, *next = machine->next_task;
  if (by_trap_return) pop_to(machine, task->depth - 2, true);
  bool is_new = next->state == TASK_NEW || !next->depth;
  task->state = by_trap_return ? TASK_PREEMPTED : TASK_IN_SWITCH;
  next->state = TASK_RUNNING;
  machine->task = next;
  machine->next_task = NULL;
  machine->pc = machine->next_frame.resume_pc;
  if (is_new)
    push(machine, machine->next_frame.function, 0);
  else
    pop_to(machine, machine->next_depth, machine->next_depth + 1 == next->depth);
}

static void enter_trap(struct machine *machine, uint32_t cause, uint32_t resume_pc) {
  push(machine, cause, resume_pc);
  push(machine, MACHINE_HANDLER, 0);
  machine->enters_handler = true;
}

/* What the previous instruction does to the stack counts only once the next one comes. */
static void apply_pending(struct machine *machine) {
  uint32_t index = (machine->pc - TOY_BASE) / 4, operand = machine->operands[index];
  struct machine_task *task = machine->task;
  switch (machine->pending) {
  case SKIP: machine->pc += machine->x[T2] ? 4 : operand; break;
  case JUMP: machine->pc = operand; break;
  case CALL: push(machine, operand, machine->pc + 4); break;
  case TAIL_CALL: tail_call(machine, operand, machine->words[index] == jalr(ZERO, T1)); break;
  case RETURN:
    machine->pc = machine->x[RA];
    pop_to(machine, chain_start(task), true);
    break;
  case SYSTEM_CALL: enter_trap(machine, MACHINE_ECALL, machine->pc + 4); break;
  case SWITCH_RETURN: complete_switch(machine, false); break;
  case TRAP_RETURN: complete_switch(machine, true); break;
  default: machine->pc += 4;
  }
}

static bool may_interrupt(const struct machine *machine) {
  const struct machine_task *task = machine->task;
  uint32_t top = task->frames[task->depth - 1].function;
  bool at_ecall = machine->steps[(machine->pc - TOY_BASE) / 4] == SYSTEM_CALL;
  bool is_masked = top >= MACHINE_HANDLER || machine->pc - TOY_BASE < 12;
  /* A commit log cannot tell an interrupt just before an ecall from the ecall. And a task whose
   * first instruction has not run is known only from mepc. */
  return !is_masked && task->depth < machine->call_depth && (machine->reports_traps || !at_ecall) &&
         machine->pc != toy_entry(task->frames[0].function);
}

static uint32_t result_of(struct machine *machine, uint32_t index) {
  const struct machine_task *task = machine->task;
  uint32_t operand = machine->operands[index];
  switch (machine->steps[index]) {
  case ADD_TO_SP: return machine->x[SP] + operand;
  case DECIDE: return task->depth < machine->call_depth && pick(machine, operand) == 0;
  case CALL: return machine->pc + 4;
  case RETURN: return task->frames[task->depth - 1].resume_pc;
  case CHOOSE_FRAME: return choose(machine, TASK_IN_SWITCH, longjmp_depth(machine));
  case CHOOSE_TASK: return choose(machine, TASK_PREEMPTED, task->depth - 2) - HANDLER_FRAME;
  case RESTORE: return machine->next_frame.x[machine->words[index] >> 7 & 31];
  case LOAD_EPC: return machine->next_frame.resume_pc;
  default: return operand;
  }
}

static void charge(struct machine *machine, uint32_t cycles, bool is_instruction) {
  struct machine_task *task = machine->task;
  bool seen[MACHINE_NAMES] = {false};
  machine->cycle += cycles;
  task->clock += cycles;
  machine->depth = task->depth;
  for (uint32_t index = 0; index < task->depth; index++)
    machine->stack[index] = task->frames[index].function;
  for (uint32_t index = path_start(task); index < task->depth; index++)
    seen[machine->stack[index]] = true;
  for (uint32_t function = 0; function < MACHINE_NAMES; function++)
    machine->figures[function].total_cycles += seen[function] ? cycles : 0;
  machine->figures[machine->stack[task->depth - 1]].self_cycles += cycles;
  machine->figures[machine->stack[task->depth - 1]].self_instructions += is_instruction;
}

struct rvprof_record machine_step(struct machine *machine) {
  machine->enters_handler = false;
  apply_pending(machine);
  if (may_interrupt(machine) && pick(machine, 150) == 0)
    enter_trap(machine, MACHINE_INTERRUPT, machine->pc);
  uint32_t index = (machine->pc - TOY_BASE) / 4, word = machine->words[index];
  enum step step = machine->steps[index];
  machine->pending = (uint8_t)(step == RETURN && word != RET ? PLAIN : step);
  if (step == SYSTEM_CALL && !machine->reports_traps) return machine_step(machine);

  struct rvprof_record record = {
      .size = sizeof record, .insn = word, .flags = RVPROF_HAS_CYCLE, .pc = machine->pc};
  if (step == SYSTEM_CALL) record.flags |= RVPROF_TRAP;
  if (machine->enters_handler && machine->reports_traps) record.flags |= RVPROF_INTR;
  record.rd = step == SKIP ? ZERO : word >> 7 & 31;
  if (record.rd) record.rd_value = machine->x[record.rd] = result_of(machine, index);
  charge(machine, machine->cycle ? pick(machine, 4) : 1, step != SYSTEM_CALL);
  record.cycle = machine->cycle;
  return record;
}
