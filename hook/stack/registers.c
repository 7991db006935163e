#include "stack/registers.h"

#include "stack/status.h"
#include "stack/vectors.h"

/* How far alignment may take an alloca below the address that was computed for it. */
enum { ALLOCA_ALIGNMENT = 4096 };

void rvp_registers_forget(struct rvp_hart_state *hart) {
  hart->overwritten_base = hart->next_pc = RVP_UNKNOWN;
  for (size_t reg = 0; reg < RVP_LENGTH(hart->x); reg++) hart->x[reg] = RVP_UNKNOWN;
  for (size_t level = 0; level < RVP_LEVELS; level++) hart->epc[level] = RVP_UNKNOWN;
}

void rvp_registers_forget_epc(struct rvp_hart_state *hart) {
  for (size_t level = 0; level < RVP_LEVELS; level++) hart->epc[level] = RVP_UNKNOWN;
  hart->has_written_epc = false;
}

void rvp_registers_forget_all_but_sp(struct rvp_hart_state *hart) {
  for (size_t reg = 0; reg < RVP_REGISTERS; reg++)
    if (reg != RVP_SP) hart->x[reg] = RVP_UNKNOWN;
}

bool rvp_registers_are_reported(const struct rvp_hart_state *hart) {
  for (size_t reg = 1; reg < RVP_REGISTERS; reg++)
    if (hart->x[reg] != RVP_UNKNOWN) return true;
  return false;
}

static void grow(struct rvp_rules *rules, int64_t bytes) {
  rvp_registers_grow_stack(rules, rules->hart, (int32_t)bytes);
}

/* An instruction may write several registers, and a record has room for one. It gives sp if that
 * is among them. */
static void forget_unseen_writes(struct rvp_hart_state *hart,
                                 const struct rvp_instruction *instruction) {
  uint32_t registers = RVP_RULE("unseen writes") ? instruction->may_write & ~(1U << RVP_SP) : 0;
  for (; registers; registers &= registers - 1) hart->x[__builtin_ctz(registers)] = RVP_UNKNOWN;
}

/* Whether what is next added to sp may be part of its new value: in `la sp`, a long `li sp`, or
 * start-up code. */
static bool may_load_on(const struct rvp_hart_state *hart, const struct rvp_instruction *load) {
  return load->effect == RVP_EFFECT_UPPER || hart->top->kind == RVP_FRAME_ROOT ||
         (load->class == RVP_CLASS_INTEGER && load->rs1 == RVP_SP);
}

/* sp points into another stack. For a handler, that may be the one that it interrupted again. */
static void change_stack(struct rvp_hart_state *hart, uint64_t before) {
  struct rvp_stack *stack = hart->stack;
  bool was_away = rvp_is_on_handler_stack(stack);
  stack->segment++;
  if (!stack->traps) return;
  stack->back_segment = stack->task_segment;
  if (!was_away) {
    stack->left_sp = before;
    stack->left_used = stack->used;
  }
  if (stack->left_sp == hart->x[RVP_SP] && stack->left_sp != RVP_UNKNOWN) {
    stack->back_segment = stack->segment;
    stack->used = stack->left_used;
  }
  struct rvp_frame *trap = &stack->frames[rvp_innermost_trap(stack)];
  int64_t deepest = 0;
  for (const struct rvp_frame *frame = trap; frame <= hart->top; frame++)
    if (frame->deepest > deepest) deepest = frame->deepest;
  bool is_back = trap->sp != RVP_UNKNOWN &&
                 rvp_sp_growth(trap->sp, hart->x[RVP_SP]) == stack->used - trap->used;
  if (is_back && deepest <= trap->deepest_shared)
    trap->deepest_shared = INT64_MAX;
  else if (trap->deepest_shared == INT64_MAX)
    trap->deepest_shared = deepest;
}

/* sp is copied from elsewhere, or was unknown. It is the same stack after an alloca, and when a
 * function restores sp from its frame pointer. */
static void load_sp(struct rvp_rules *rules, const struct rvp_code *code, uint64_t before) {
  struct rvp_hart_state *hart = rules->hart;
  struct rvp_stack *stack = hart->stack;
  uint64_t sp = hart->x[RVP_SP];
  rules->has_sp |= sp != RVP_UNKNOWN;
  if (code->steps_sp && stack->is_loading_sp) {
    /* Start-up code may go on to add each hart's offset, and anyone the stack's size. */
    stack->is_loading_sp = !stack->has_low_half || sp >= before;
    stack->has_low_half = hart->top->kind != RVP_FRAME_ROOT;
    if (!stack->is_loading_sp) grow(rules, rvp_sp_growth(before, sp));
  } else if (code->steps_sp) {
    grow(rules, -code->instruction.immediate);
  } else if (before != RVP_UNKNOWN && sp != RVP_UNKNOWN &&
             code->instruction.effect != RVP_EFFECT_UPPER &&
             (hart->below_sp - sp < ALLOCA_ALIGNMENT ||
              (stack->segment == hart->top->segment && hart->top->sp != RVP_UNKNOWN &&
               before <= sp && sp <= hart->top->sp))) {
    grow(rules, rvp_sp_growth(before, sp));
  } else {
    change_stack(hart, before);
    stack->has_low_half = false;
    stack->is_loading_sp = may_load_on(hart, &code->instruction);
  }
  hart->below_sp = RVP_UNKNOWN;
}

static void write_sp(struct rvp_rules *rules, const struct rvp_code *code, uint64_t sp) {
  struct rvp_hart_state *hart = rules->hart;
  uint64_t before = hart->x[RVP_SP];
  hart->x[RVP_SP] = sp;
  if (code->steps_sp && before != RVP_UNKNOWN && sp != RVP_UNKNOWN && !hart->stack->is_loading_sp)
    grow(rules, rvp_sp_growth(before, sp));
  else
    load_sp(rules, code, before);
}

/* A CLIC keeps other fields above the code. */
static void read_cause(struct rvp_rules *rules, const struct rvp_code *code, uint64_t value) {
  enum { CODE = 0xfff };
  uint32_t trap = rvp_innermost_trap(rules->hart->stack);
  if (trap == RVP_NONE || !rules->hart->stack->frames[trap].awaits_cause || value == RVP_UNKNOWN)
    return;
  rules->hart->stack->frames[trap].awaits_cause = false;
  rvp_report_cause(rules, trap, value >> 63 || (code->xlen != 64 && value >> 31), value & CODE);
}

/* A process's code is found by its words, so without those all code stays in the global space. */
static void set_satp(struct rvp_rules *rules, const struct rvp_code *code, uint64_t satp) {
  struct rvp_hart_state *hart = rules->hart;
  hart->root = satp == RVP_UNKNOWN || !code->reported ? 0 : rvp_root_of(satp, code->xlen);
  if (!hart->root) return;
  hart->spaces->translates = hart->spaces->is_paged = true;
  rvp_status_note_lower_modes(rules);
}

static void apply_effect(struct rvp_rules *rules, const struct rvp_code *code,
                         const struct rvprof_record *record) {
  struct rvp_hart_state *hart = rules->hart;
  const struct rvp_instruction *instruction = &code->instruction;
  uint64_t operand = rvp_register(hart, instruction->rs1);
  uint64_t result = record->rd % RVP_REGISTERS && !(record->flags & RVPROF_RD_UNKNOWN)
                        ? record->rd_value
                        : RVP_UNKNOWN;
  if (instruction->flow == RVP_FLOW_TRAP_RETURN) {
    rvp_status_return(rules, instruction->level);
    hart->spaces->window.size = 0;
    hart->is_homecoming = rvp_user_root(hart);
    hart->homecoming.kind = RVP_UNFORESEEN;
  }
  switch (instruction->effect) {
  case RVP_EFFECT_STATUS: rvp_status_access(rules, instruction, result); break;
  case RVP_EFFECT_READ_CAUSE: read_cause(rules, code, result); break;
  case RVP_EFFECT_BELOW_SP: hart->below_sp = record->rd ? record->rd_value : RVP_UNKNOWN; break;
  case RVP_EFFECT_PUSH:
  case RVP_EFFECT_POP:
    forget_unseen_writes(hart, instruction);
    /* Where no record of a Zcmp instruction gives sp, its encoding does. */
    if (record->rd != RVP_SP && hart->x[RVP_SP] != RVP_UNKNOWN && !instruction->may_be_plain &&
        !hart->micro_operations && !hart->restarts)
      write_sp(rules, code,
               rvp_code_wrap(code, hart->x[RVP_SP] + (uint64_t)(int64_t)instruction->immediate));
    break;
  case RVP_EFFECT_PAIR:
    if (record->rd) forget_unseen_writes(hart, instruction);
    break;
  case RVP_EFFECT_CUSTOM: forget_unseen_writes(hart, instruction); break;
  case RVP_EFFECT_SET_TVEC:
    hart->status.is_assumed &= instruction->level != RVP_MACHINE;
    rvp_vectors_set(rules, hart, instruction->level,
                    operand == RVP_UNKNOWN ? rvp_untagged(code->target) : operand);
    break;
  case RVP_EFFECT_FENCE_I:
    rvp_space_note_new_code(hart->spaces->global, rvp_image_has_overlaps(rules->image));
    hart->spaces->window.size = 0;
    break;
  case RVP_EFFECT_SET_SATP: set_satp(rules, code, operand); break;
  case RVP_EFFECT_SET_EPC:
    hart->epc[instruction->level] = operand == RVP_UNKNOWN ? operand : operand & ~(uint64_t)1;
    hart->has_written_epc = true;
    break;
  default: hart->overwritten_base = operand;
  }
}

void rvp_registers_apply(struct rvp_rules *rules, const struct rvp_code *code,
                         const struct rvprof_record *record) {
  if (RVP_UNLIKELY(code->has_effect)) apply_effect(rules, code, record);
  uint64_t rd = record->rd % RVP_REGISTERS;
  uint64_t value = record->flags & RVPROF_RD_UNKNOWN ? RVP_UNKNOWN : record->rd_value;
  if (rd == RVP_SP)
    write_sp(rules, code, value);
  else
    rules->hart->x[rd] = value;
}
