#include "rvfi/port.h"

#include <string.h>

#include "isa/decode.h"

/* Whether a pc is where a record leads, if no further trap comes between. */
enum reach { CANNOT, MAY, DOES };

static struct rvp_instruction decode(const struct rvprof_record *record) {
  if (!record->insn) return (struct rvp_instruction){.flow = RVP_FLOW_OPAQUE, .length = 4};
  return rvp_decode(record->insn, (struct rvp_isa){0});
}

static bool is_system_call(const struct rvp_instruction *instruction) {
  return instruction->flow == RVP_FLOW_ECALL || instruction->flow == RVP_FLOW_EBREAK;
}

/* Some cores report an ecall without rvfi_trap. */
static bool traps(const struct rvprof_record *record) {
  struct rvp_instruction instruction = decode(record);
  return record->flags & RVPROF_TRAP || is_system_call(&instruction);
}

static enum reach reach(const struct rvprof_record *from, uint64_t pc) {
  struct rvp_instruction instruction = decode(from);
  bool is_next = pc == from->pc + instruction.length;
  if (traps(from)) return pc % 4 == 0 && !is_next ? MAY : CANNOT; /* Vectors are aligned. */
  bool is_target = pc == from->pc + (uint64_t)(int64_t)instruction.immediate;
  switch (instruction.flow) {
  case RVP_FLOW_NEXT:
  case RVP_FLOW_WFI: return is_next ? DOES : CANNOT;
  case RVP_FLOW_BRANCH: return is_next || is_target ? DOES : CANNOT;
  case RVP_FLOW_OPAQUE: return is_next || pc == from->pc + 2 ? DOES : MAY;
  case RVP_FLOW_CUSTOM: return is_next ? DOES : MAY;
  default: break;
  }
  if (is_next && instruction.may_be_plain) return DOES;
  bool is_jump = instruction.flow == RVP_FLOW_JUMP || instruction.flow == RVP_FLOW_CALL;
  if (!is_jump || instruction.base != RVP_BASE_PC) return MAY;
  return is_target ? DOES : CANNOT;
}

/* Whether the held samples were faults. `next` is the record that came after them, or NULL. */
static bool were_faults(struct rvp_rvfi_port *port, const struct rvprof_record *next) {
  const struct rvprof_record *last = &port->held[port->held_count - 1];
  if (next && (reach(&port->latest, next->pc) == DOES || next->pc == port->held[0].pc ||
               next->pc == last->pc || next->cycle == last->cycle)) {
    port->is_noisy = true; /* The hart carried on, or the trap was early for this record. */
    return false;
  }
  if (!port->is_noisy) return !port->is_gap_noise;
  /* Only a trap that nothing else accounts for is worth believing such a port. */
  port->held_count = 1;
  return next && !(next->flags & RVPROF_INTR) && !port->is_gap_noise &&
         reach(&port->latest, port->held[0].pc) == DOES;
}

static size_t release(struct rvp_rvfi_port *port, const struct rvprof_record *next,
                      struct rvprof_record *records) {
  size_t count = port->held_count && were_faults(port, next) ? port->held_count : 0;
  memcpy(records, port->held, count * sizeof *records);
  if (count) {
    port->latest = records[count - 1];
    port->latest_was_valid = false;
  }
  port->held_count = 0;
  port->is_gap_noise = false;
  return count;
}

/* Ibex and PicoRV32 leave rvfi_trap high after its record. A cycle takes at most one trap, though
 * CVA6 has shown it on both channels. */
static bool repeats_trap(const struct rvp_rvfi_port *port, const struct rvprof_record *sample) {
  if (port->held_count || !port->latest_was_valid) {
    uint64_t cycles = sample->cycle - port->trap_cycle;
    if (cycles == 0 || (cycles == 1 && sample->pc == port->trap_pc)) return true;
  }
  return port->latest_was_valid && traps(&port->latest) &&
         (sample->pc == port->latest.pc || sample->cycle == port->latest.cycle);
}

/* A hart whose vector faults never retires again. Any other long row of faults is noise. */
static bool holds_fault_loop(const struct rvp_rvfi_port *port) {
  uint64_t vector = port->held[RVP_RVFI_MOST_HELD - 1].pc;
  for (size_t i = RVP_RVFI_MOST_HELD / 2; i < RVP_RVFI_MOST_HELD; i++)
    if (port->held[i].pc != vector) return false;
  return reach(&port->latest, vector) != DOES;
}

static bool can_fault_at(const struct rvp_rvfi_port *port, uint64_t pc) {
  if (port->held_count) return pc % 4 == 0;
  bool is_stale = port->latest_was_valid && pc == port->latest.pc;
  return pc % 2 == 0 && !is_stale && reach(&port->latest, pc) != CANNOT;
}

static size_t hold(struct rvp_rvfi_port *port, const struct rvprof_record *sample,
                   struct rvprof_record *records) {
  /* Before the first record, the core may be in reset. */
  if (!port->latest.size || port->is_gap_noise || repeats_trap(port, sample)) return 0;
  bool is_possible = can_fault_at(port, sample->pc);
  if (is_possible) port->held[port->held_count++] = *sample;
  bool is_full = port->held_count == RVP_RVFI_MOST_HELD;
  if (is_full && holds_fault_loop(port)) return release(port, NULL, records);
  port->is_gap_noise = is_full || !is_possible;
  return 0;
}

size_t rvp_rvfi_sample(struct rvp_rvfi_port *port, const struct rvprof_record *sample, bool valid,
                       struct rvprof_record records[RVP_RVFI_MOST_RECORDS]) {
  bool trap = sample->flags & RVPROF_TRAP;
  size_t count = 0;
  if (valid) {
    /* Noise that was not even held still shows what kind of port this is. */
    if (port->is_gap_noise && reach(&port->latest, sample->pc) == DOES) port->is_noisy = true;
    count = release(port, sample, records);
    records[count++] = port->latest = *sample;
    port->latest_was_valid = true;
    /* CVA6 raises both signals only for an ecall. */
    struct rvp_instruction instruction = decode(sample);
    if (trap && sample->insn && !is_system_call(&instruction)) port->is_noisy = true;
  } else if (trap) {
    count = hold(port, sample, records);
  }
  if (trap) {
    port->trap_cycle = sample->cycle;
    port->trap_pc = sample->pc;
  }
  return count;
}

size_t rvp_rvfi_flush(struct rvp_rvfi_port *port,
                      struct rvprof_record records[RVP_RVFI_MOST_RECORDS]) {
  return release(port, NULL, records);
}
