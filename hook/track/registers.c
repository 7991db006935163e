#include "track/registers.h"

#include "track/code.h"
#include "track/vectors.h"

/* How far alignment may take an alloca below the address that was computed for it. */
enum { ALLOCA_ALIGNMENT = 4096 };

void rvp_registers_forget(struct rvp_hart_state *hart) {
  for (size_t reg = 0; reg < RVP_LENGTH(hart->x); reg++) hart->x[reg] = RVP_UNKNOWN;
  for (size_t level = 0; level < RVP_LEVELS; level++) hart->epc[level] = RVP_UNKNOWN;
}

bool rvp_registers_are_reported(const struct rvp_hart_state *hart) {
  for (size_t reg = 1; reg < RVP_REGISTERS; reg++)
    if (hart->x[reg] != RVP_UNKNOWN) return true;
  return false;
}

enum rvprof_status rvp_registers_note_peak(struct rvp_tracker *tracker) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_stack *stack = hart->stack;
  if (stack->traps && stack->segment != stack->task_segment)
    return RVPROF_OK; /* A handler's own. */
  stack->peak = stack->used;
  if (stack->peak > hart->peak_stack) hart->peak_stack = stack->peak;
  if (stack->task != RVP_NONE && stack->peak > tracker->functions[stack->task].task_peak)
    tracker->functions[stack->task].task_peak = stack->peak;
  return RVPROF_OK;
}

static void grow(struct rvp_tracker *tracker, int64_t bytes) {
  rvp_registers_grow_stack(tracker, tracker->hart, (int32_t)bytes);
}

/* A Zcmp instruction writes several registers, and a record has room for one. */
static void forget_popped(struct rvp_hart_state *hart) {
  enum { S0 = 8, A1 = 11, S2 = 18, S11 = 27 };
  hart->x[RVP_RA] = RVP_UNKNOWN;
  for (size_t reg = S0; reg <= A1; reg++) hart->x[reg] = RVP_UNKNOWN;
  for (size_t reg = S2; reg <= S11; reg++) hart->x[reg] = RVP_UNKNOWN;
}

/* Whether what is next added to sp may be part of its new value: in `la sp`, a long `li sp`, or
 * start-up code. */
static bool may_load_on(const struct rvp_hart_state *hart, const struct rvp_instruction *load) {
  return load->effect == RVP_EFFECT_UPPER || hart->top->kind == RVP_FRAME_ROOT ||
         (load->class == RVP_CLASS_INTEGER && load->rs1 == RVP_SP);
}

/* sp is copied from elsewhere, or was unknown. It is the same stack after an alloca, and when a
 * function restores sp from its frame pointer. */
static void load_sp(struct rvp_tracker *tracker, const struct rvp_code *code, uint64_t before) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_stack *stack = hart->stack;
  uint64_t sp = hart->x[RVP_SP];
  tracker->has_sp |= sp != RVP_UNKNOWN;
  if (code->moves_sp && stack->is_loading_sp) {
    /* Start-up code may go on to add each hart's offset. */
    stack->is_loading_sp = hart->top->kind == RVP_FRAME_ROOT;
  } else if (code->moves_sp) {
    grow(tracker, -code->instruction.immediate);
  } else if (before != RVP_UNKNOWN && code->instruction.effect != RVP_EFFECT_UPPER &&
             (hart->below_sp - sp < ALLOCA_ALIGNMENT ||
              (stack->segment == hart->top->segment && hart->top->sp != RVP_UNKNOWN &&
               before <= sp && sp <= hart->top->sp))) {
    grow(tracker, rvp_sp_growth(before, sp));
  } else {
    stack->segment++;
    stack->is_loading_sp = may_load_on(hart, &code->instruction);
  }
  hart->below_sp = RVP_UNKNOWN;
}

void rvp_registers_write_sp(struct rvp_tracker *tracker, const struct rvp_code *code, uint64_t sp) {
  struct rvp_hart_state *hart = tracker->hart;
  uint64_t before = hart->x[RVP_SP];
  hart->x[RVP_SP] = sp;
  if (code->instruction.effect == RVP_EFFECT_POP) forget_popped(hart);
  if (code->moves_sp && before != RVP_UNKNOWN && sp != RVP_UNKNOWN && !hart->stack->is_loading_sp)
    grow(tracker, rvp_sp_growth(before, sp));
  else
    load_sp(tracker, code, before);
}

/* Where a Zcmp instruction's record does not give sp, its encoding does. */
static void apply_push_or_pop(struct rvp_tracker *tracker, const struct rvp_code *code) {
  struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_instruction *instruction = &code->instruction;
  if (instruction->effect == RVP_EFFECT_POP) forget_popped(hart);
  uint64_t sp = hart->x[RVP_SP];
  if (instruction->may_be_plain || sp == RVP_UNKNOWN) return;
  rvp_registers_write_sp(tracker, code,
                         rvp_code_wrap(code, sp + (uint64_t)(int64_t)instruction->immediate));
}

static void apply_effect(struct rvp_tracker *tracker, const struct rvp_code *code,
                         const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_instruction *instruction = &code->instruction;
  uint64_t operand = rvp_register(hart, instruction->rs1);
  switch (instruction->effect) {
  case RVP_EFFECT_BELOW_SP: hart->below_sp = record->rd ? record->rd_value : RVP_UNKNOWN; break;
  case RVP_EFFECT_PUSH:
  case RVP_EFFECT_POP:
    if (record->rd != RVP_SP) apply_push_or_pop(tracker, code);
    break;
  case RVP_EFFECT_SET_TVEC:
    rvp_vectors_set(tracker, instruction->level, operand == RVP_UNKNOWN ? code->target : operand);
    break;
  case RVP_EFFECT_SET_EPC:
    hart->epc[instruction->level] = operand == RVP_UNKNOWN ? operand : operand & ~(uint64_t)1;
    hart->wrote_epc = true;
    break;
  default: hart->overwritten_base = operand;
  }
}

void rvp_registers_apply(struct rvp_tracker *tracker, const struct rvp_code *code,
                         const struct rvprof_record *record) {
  if (RVP_UNLIKELY(code->needs_slow_path)) apply_effect(tracker, code, record);
  uint64_t rd = record->rd % RVP_REGISTERS;
  uint64_t value = record->flags & RVPROF_RD_UNKNOWN ? RVP_UNKNOWN : record->rd_value;
  if (rd == RVP_SP)
    rvp_registers_write_sp(tracker, code, value);
  else
    tracker->hart->x[rd] = value;
}
