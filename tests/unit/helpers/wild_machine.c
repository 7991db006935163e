#include "helpers/wild_machine.h"

#include <string.h>

#include "helpers/machine.h"

enum { LENGTH = 24, STACKS = 0x400000, HANDLER = WILD_FUNCTIONS - 1, A0 = 10, T3 = 28 };
enum { CSRRW = 0x1073, SATP = 0x180, MSTATUS = 0x300, CLONE = 220, RT_SIGRETURN = 139 };
enum {
  LOAD = 0x03,
  CUSTOM = 0x0b,
  ADDI = 0x13,
  AUIPC = 0x17,
  BRANCH = 0x63,
  JALR = 0x67,
  JAL = 0x6f
};
enum { ILLEGAL_INSTRUCTION = 2, TIMER = 7, MACHINE_ECALL_CAUSE = 11, RETIRQ = 0x0400000b };

#define SCHEDULER (toy_entry(HANDLER) + 4 * (LENGTH - 1))

uint32_t wild_pick(struct wild_machine *machine, uint32_t limit) {
  struct wild_choices *choices = &machine->choices;
  if (!choices->count) return machine_random(&choices->seed, limit);
  choices->count--;
  return *choices->bytes++ % limit;
}

/* Mostly an entry. Any of them but the first, which would be a reset too often. */
static uint32_t some_place(struct wild_machine *machine) {
  uint32_t entry =
      toy_entry(wild_pick(machine, 60) ? 1 + wild_pick(machine, HANDLER - machine->is_paged) : 0);
  return wild_pick(machine, 6) ? entry : entry + 4 * wild_pick(machine, LENGTH);
}

static uint32_t some_word(struct wild_machine *machine, uint32_t pc) {
  static const uint32_t usual[] = {NOP, NOP, NOP, RET, RET, ECALL, MRET, WFI};
  uint32_t link = wild_pick(machine, 6) ? RA : T0;
  switch (wild_pick(machine, 20)) {
  case 0:
  case 1:
  case 2: return jal(link, pc, some_place(machine));
  case 3: return jal(ZERO, pc, some_place(machine));
  case 4: return jalr(wild_pick(machine, 2) ? link : ZERO, wild_pick(machine, 4) ? T1 : link);
  case 5: return load(T1);
  case 6: return load(wild_pick(machine, 4) ? RA : SP);
  case 7: return addi(SP, SP, wild_pick(machine, 2) ? 16 : -16);
  case 8: return wild_pick(machine, 2) ? csrw_mepc(T1) : load(A7);
  case 9: return wild_pick(machine, 2) ? i_type(AUIPC, T1, ZERO, 0) : addi(A0, SP, -32);
  case 10:
    return machine->is_faithful    ? addi(SP, A0, 0)
           : wild_pick(machine, 2) ? RETIRQ
                                   : i_type(CUSTOM, T1, T1, 0);
  case 11:
  case 12: return load(T2);
  case 13:
  case 14:
  case 15: return skip_if_zero(T2, 8 + 4 * wild_pick(machine, 4));
  default: return usual[wild_pick(machine, RVP_LENGTH(usual))];
  }
}

void wild_generate(struct wild_machine *machine) {
  machine->is_faithful = wild_pick(machine, 2);
  machine->has_cycles = !machine->is_faithful && wild_pick(machine, 3);
  machine->has_registers = machine->is_faithful || wild_pick(machine, 4);
  machine->marks_traps = machine->is_faithful || wild_pick(machine, 2);
  machine->is_paged = machine->is_faithful && !wild_pick(machine, 3);
  machine->is_linux = machine->is_paged && wild_pick(machine, 2);
  machine->hart_count = 1 + !wild_pick(machine, 4);
  for (uint32_t function = 0; function < WILD_FUNCTIONS; function++) {
    uint32_t *words = &machine->words[(size_t)function * TOY_WORDS];
    for (uint32_t i = 0; i < LENGTH; i++)
      words[i] = some_word(machine, toy_entry(function) + 4 * i);
    for (uint32_t i = LENGTH; i < TOY_WORDS; i++) words[i] = function == HANDLER ? MRET : RET;
    /* Many functions keep the convention at their ends, so that calls return often enough. */
    if (wild_pick(machine, 4)) words[0] = addi(SP, SP, -16);
    words[LENGTH] = load(RA);
    words[LENGTH + 1] = function == HANDLER             ? csrw_mepc(RA)
                        : words[0] == addi(SP, SP, -16) ? addi(SP, SP, 16)
                                                        : NOP;
  }
  if (!wild_pick(machine, 3)) { /* The handler soon goes on to change tasks. */
    uint32_t *words = &machine->words[(size_t)HANDLER * TOY_WORDS], at = wild_pick(machine, 3);
    words[at] = jal(ZERO, toy_entry(HANDLER) + 4 * at, SCHEDULER);
    words[LENGTH - 1] = load(SP);
  }
  if (machine->is_paged) { /* The handler picks a page table, and soon returns to user mode. */
    const uint32_t words[] = {load(T3),
                              i_type(CSRRW, ZERO, T3, SATP),
                              i_type(CSRRW, ZERO, ZERO, MSTATUS),
                              load(RA),
                              csrw_mepc(RA),
                              wild_pick(machine, 2) ? load(SP) : NOP,
                              MRET};
    memcpy(&machine->words[(size_t)HANDLER * TOY_WORDS + wild_pick(machine, 3)], words,
           sizeof words);
  }
  const uint32_t start[] = {load(SP), load(RA),        load(T0), load(T2),
                            load(A7), addi(A0, SP, 0), load(T1), csrw_mtvec(T1)};
  for (size_t i = 0; i < RVP_LENGTH(start); i++) machine->words[i] = start[i];
  for (uint32_t i = 0; i < WILD_HARTS; i++) machine->harts[i] = (struct wild_hart){.pc = TOY_BASE};
}

/* Parks what the handler would return to, and has it return to another task or a new one. */
static void change_tasks(struct wild_machine *machine, struct wild_hart *hart) {
  struct wild_caller *running = &hart->callers[(hart->depth - 1) % WILD_REMEMBERED];
  uint32_t task = wild_pick(machine, RVP_LENGTH(machine->parked));
  struct wild_caller next = machine->parked[task];
  if (!next.ra) next = (struct wild_caller){some_place(machine), STACKS + 0x10000 * (task + 1)};
  machine->parked[task] = *running;
  *running = next;
}

static uint32_t loaded(struct wild_machine *machine, struct wild_hart *hart, uint32_t rd) {
  if (rd == SP && hart->pc == SCHEDULER) change_tasks(machine, hart);
  const struct wild_caller *caller =
      &hart->callers[(hart->depth - 1 - !wild_pick(machine, 8)) % WILD_REMEMBERED];
  bool is_sane = wild_pick(machine, 8) && caller->ra;
  switch (rd) {
  case SP: return is_sane ? caller->sp : STACKS + 0x1000 * wild_pick(machine, 4);
  case RA: return is_sane ? caller->ra : some_place(machine);
  case T2: return wild_pick(machine, 2);
  case A7: return (uint32_t[]){0, CLONE, RT_SIGRETURN}[wild_pick(machine, 3)];
  case T3:
    return wild_pick(machine, 4) && hart->x[T3]
               ? (uint32_t)hart->x[T3]
               : 1U << 31 | machine->running << 2 | wild_pick(machine, 3);
  default: return hart->pc < TOY_BASE + 32 ? toy_entry(HANDLER) : some_place(machine);
  }
}

static void remember(struct wild_hart *hart, uint32_t return_address) {
  hart->callers[hart->depth++ % WILD_REMEMBERED] =
      (struct wild_caller){return_address, (uint32_t)hart->x[SP]};
}

static void trap(struct wild_hart *hart, uint32_t cause, uint32_t return_address) {
  remember(hart, hart->mepc = return_address);
  hart->pc = hart->mtvec;
  hart->cause = cause;
  hart->has_written_epc = false;
  hart->enters_handler = true;
  hart->returns_to_user = hart->is_user;
  hart->is_user = false;
}

static uint32_t jal_target(uint32_t pc, uint32_t word) {
  uint32_t offset = (word >> 21 & 0x3ff) << 1 | (word >> 20 & 1) << 11 | (word & 0xff000);
  return pc + offset - (word >> 31 << 20);
}

/* Returns where the instruction leads, and sets the record's write. */
static uint32_t execute(struct wild_machine *machine, struct wild_hart *hart,
                        struct rvprof_record *record) {
  uint32_t word = record->insn, pc = hart->pc, rs1 = (uint32_t)hart->x[word >> 15 & 31],
           next = pc + 4;
  record->rd = word >> 7 & 31;
  record->rd_value = next;
  switch (word & 0x7f) {
  case LOAD: record->rd_value = loaded(machine, hart, (uint32_t)record->rd); return next;
  case ADDI: record->rd_value = rs1 + (uint32_t)((int32_t)word >> 20); return next;
  case AUIPC: record->rd_value = pc; return next;
  case BRANCH: record->rd = 0; return rs1 ? next : pc + (word >> 7 & 31);
  case JAL:
  case JALR:
    if (record->rd) remember(hart, next);
    hart->depth -= word == RET;
    return (word & 0x7f) == JAL ? jal_target(pc, word) : rs1;
  default: break;
  }
  record->rd = 0;
  if (word == csrw_mtvec(T1)) hart->mtvec = rs1;
  if (word == csrw_mepc(T1) || word == csrw_mepc(RA)) {
    hart->mepc = rs1;
    hart->has_written_epc = true;
  }
  hart->returns_to_user |= word == i_type(CSRRW, ZERO, ZERO, MSTATUS);
  if (word != MRET && word != RETIRQ) return next;
  hart->is_user = hart->returns_to_user;
  hart->depth--;
  hart->has_written_epc = false;
  return hart->mepc;
}

struct rvprof_record wild_step(struct wild_machine *machine) {
  struct wild_hart *hart = &machine->harts[machine->running];
  struct rvprof_record record = {sizeof record, machine->words[(hart->pc - TOY_BASE) / 4],
                                 machine->running, .pc = hart->pc};
  if (machine->has_cycles) record.flags = RVPROF_HAS_CYCLE;
  record.cycle = hart->cycle += 1 + wild_pick(machine, 3);
  if (hart->enters_handler && machine->marks_traps) record.flags |= RVPROF_INTR | RVPROF_HAS_CAUSE;
  record.cause = hart->cause == TIMER ? TIMER | UINT64_C(1) << 63 : hart->cause;
  hart->enters_handler = false;
  /* Only mepc tells a source of records where an mret leads. */
  bool is_privileged = (record.insn & 0x707f) == CSRRW || record.insn == MRET;
  if (record.insn == ECALL || (hart->is_user && is_privileged) ||
      (record.insn == MRET && !hart->has_written_epc && (machine->is_faithful || !hart->mepc)) ||
      (record.insn == RETIRQ && !hart->mepc)) {
    record.flags |= RVPROF_TRAP;
    trap(hart, record.insn == ECALL ? MACHINE_ECALL_CAUSE : ILLEGAL_INSTRUCTION, hart->pc + 4);
    return record;
  }
  hart->pc = execute(machine, hart, &record);
  if (record.rd) hart->x[record.rd] = record.rd_value;
  if (!machine->has_registers) record.rd = 0;
  return record;
}

bool wild_disturb(struct wild_machine *machine) {
  struct wild_hart *hart = &machine->harts[machine->running];
  uint32_t choice = wild_pick(machine, 128);
  if (choice == 1 && hart->mtvec && !hart->enters_handler) trap(hart, TIMER, hart->pc);
  if (choice == 2) machine->running = wild_pick(machine, machine->hart_count);
  return choice == 1 || choice == 2;
}
