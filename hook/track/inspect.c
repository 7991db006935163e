#include "track/inspect.h"

#include "count/data.h"
#include "count/in_flight.h"
#include "track/blocks.h"
#include "track/retire.h"
#include "track/tracker.h"
#include "track/translate.h"

/* A block that is being retired record by record. */
struct rvp_inspected_block {
  const struct rvprof_block *block;
  uint32_t written_until[RVP_REGISTERS]; /* The end of the last instruction that may write each. */
  uint64_t x[RVP_REGISTERS];             /* Before the next record, as far as the block tells. */
};

/* What retiring a record overwrites. */
struct before {
  uint64_t sp, rd_value;
  uint64_t time;               /* Its hart's, or RVP_UNKNOWN. */
  const struct rvp_site *site; /* Or NULL. */
  uint64_t retired;
};

static void open_fast_paths(struct rvp_tracker *tracker) {
  tracker->usual_record = tracker->inspection.usual_record;
  tracker->usual_block = tracker->inspection.usual_block;
  tracker->inspection.is_due = false;
}

static void close_fast_paths(struct rvp_tracker *tracker) {
  tracker->inspection.usual_record = tracker->usual_record;
  tracker->inspection.usual_block = tracker->usual_block;
  tracker->inspection.is_due = true;
  const struct rvp_hart_state *hart = tracker->hart ? &tracker->hart->state : NULL;
  if (tracker->codes.spaces.is_paged && tracker->inspection.data && hart && hart->stack)
    rvp_data_enter(tracker->inspection.data,
                   hart->root ? rvp_space_of(hart->spaces, hart->root) : NULL);
  tracker->usual_record = tracker->usual_block = RVP_UNKNOWN;
}

/* The running task has reached down to `lowest`, if sp is still in its own stack. */
static void note_stack(struct rvp_tracker *tracker, uint64_t lowest) {
  const struct rvp_hart_state *hart = &tracker->hart->state;
  const struct rvp_stack *stack = hart->stack;
  if (rvp_data_stack_holds(tracker->inspection.data, tracker->hart->counts.stack->task, lowest) ||
      !rvp_registers_can_step(hart) || rvp_is_on_handler_stack(stack))
    return;
  uint64_t top = hart->x[RVP_SP] + (uint64_t)stack->used;
  if (lowest < top) rvp_data_note_stack(tracker->inspection.data, lowest, top);
}

/* A bit for each register that an instruction may write. */
static uint32_t written_by(uint32_t word, const struct rvp_instruction *instruction) {
  /* Some of these two classes write an integer register, although the decoder names none. */
  bool may_write_rd =
      instruction->class == RVP_CLASS_FLOAT || instruction->class == RVP_CLASS_VECTOR;
  unsigned rd = may_write_rd ? word >> 7 & 31 : instruction->rd;
  return (1U << rd | instruction->may_write | (instruction->micro_operations ? 1U << RVP_SP : 0)) &
         ~1U;
}

/* What a register holds at an offset, if nothing writes it from there on. */
static uint64_t final_value(const struct rvp_inspected_block *inspected, unsigned reg,
                            uint64_t offset) {
  const struct rvprof_block *block = inspected->block;
  return block->x && inspected->written_until[reg] <= offset ? rvp_block_wrap(block, block->x[reg])
                                                             : RVP_UNKNOWN;
}

/* An address is often made just before its use, in a register that is soon written again. */
static void step_through(struct rvp_inspected_block *inspected, const struct rvp_spaces *spaces,
                         const struct rvp_code *code) {
  const struct rvp_instruction *instruction = &code->instruction;
  uint64_t source = RVP_UNKNOWN, offset = rvp_code_next(code) - inspected->block->pc;
  if (instruction->effect == RVP_EFFECT_UPPER)
    source = instruction->base == RVP_BASE_PC ? rvp_latest_address(spaces, code->pc) : 0;
  if (instruction->effect == RVP_EFFECT_ADD) source = inspected->x[instruction->rs1];
  for (uint32_t written = written_by(code->word, instruction); written; written &= written - 1) {
    unsigned reg = (unsigned)__builtin_ctz(written);
    inspected->x[reg] =
        source == RVP_UNKNOWN
            ? final_value(inspected, reg, offset)
            : rvp_block_wrap(inspected->block, source + (uint64_t)(int64_t)instruction->immediate);
  }
}

/* What the base register held before the block's last instruction. */
static uint64_t base_at_end(const struct rvp_hart_state *hart, const struct rvprof_block *block,
                            const struct rvp_instruction *last, unsigned base) {
  uint64_t sp = hart->x[RVP_SP];
  if (!base || !block->x) return base ? RVP_UNKNOWN : 0;
  if (last->micro_operations)
    return sp == RVP_UNKNOWN ? sp : sp - (uint64_t)(int64_t)last->immediate;
  if (!rvp_may_overwrite(last, base)) return rvp_block_wrap(block, block->x[base]);
  return block->flags & RVPROF_HAS_OPERAND ? rvp_block_wrap(block, block->operand) : RVP_UNKNOWN;
}

/* What the base register held before the latest record. */
static uint64_t base_of(const struct rvp_tracker *tracker, const struct rvprof_record *record,
                        const struct rvp_code *code, unsigned base, const struct before *before) {
  const struct rvp_hart_state *hart = &tracker->hart->state;
  const struct rvp_inspected_block *inspected = tracker->inspection.block;
  if (base == RVP_SP && before->sp != RVP_UNKNOWN) return before->sp;
  if (!base) return 0;
  if (!inspected) return base == record->rd % RVP_REGISTERS ? before->rd_value : hart->x[base];
  const struct rvprof_block *block = inspected->block;
  bool is_last = rvp_code_next(code) - block->pc >= block->length;
  return is_last && inspected->x[base] == RVP_UNKNOWN
             ? base_at_end(hart, block, &code->instruction, base)
             : inspected->x[base];
}

/* What the latest record was charged. A sleep before it is the wfi's. */
static uint64_t cycles_of(const struct rvp_tracker *tracker, const struct before *before) {
  if (before->time == RVP_UNKNOWN) return 1;
  int64_t cycles = (int64_t)(rvp_hart_time(tracker) - before->time);
  bool has_slept =
      cycles > 1 && before->site->code != RVP_NONE &&
      rvp_code_at(&tracker->codes, before->site->code)->instruction.flow == RVP_FLOW_WFI;
  return has_slept || cycles < 0 ? 1 : (uint64_t)cycles;
}

/* `result` is what the instruction wrote to its rd, or 0. A record that is no new instruction is a
 * later micro-operation, or one that starts again after an interrupt. */
static void count_access(struct rvp_tracker *tracker, const struct rvp_code *code,
                         const struct rvp_access *access, uint64_t base, uint64_t result,
                         uint64_t cycles, bool is_new) {
  struct rvp_traffic traffic = {access->loads, access->stores, is_new, cycles};
  if (access->is_conditional && result) traffic.stores = 0;
  /* Each step of this Zcmp instruction has had the word of the whole. */
  if (!is_new && code->instruction.micro_operations) traffic.loads = traffic.stores = 0;
  /* A push stores before it moves sp. */
  if (access->base == RVP_SP && access->offset < 0 && base != RVP_UNKNOWN)
    note_stack(tracker, base + (uint64_t)(int64_t)access->offset);
  rvp_data_count(tracker->inspection.data, code, access, base, &traffic);
}

static struct before look_at(const struct rvp_tracker *tracker, const struct rvp_tracked_hart *hart,
                             const struct rvprof_record *record) {
  return (struct before){hart->state.x[RVP_SP], hart->state.x[record->rd % RVP_REGISTERS],
                         hart->time_offset + hart->cycle, hart->counts.site, tracker->retired};
}

static struct before look_before(const struct rvp_tracker *tracker,
                                 const struct rvprof_record *record) {
  const struct rvp_tracked_hart *hart = tracker->hart;
  if (hart && hart->state.id != record->hart) hart = rvp_tracker_find_hart(tracker, record->hart);
  if (!hart) return (struct before){RVP_UNKNOWN, RVP_UNKNOWN, RVP_UNKNOWN, NULL, tracker->retired};
  struct before before = look_at(tracker, hart, record);
  if (record->flags & RVPROF_AFTER_GAP) before.sp = before.rd_value = RVP_UNKNOWN;
  if (hart->has_stale_registers) before.rd_value = RVP_UNKNOWN;
  return before;
}

static void look_after(struct rvp_tracker *tracker, const struct rvprof_record *record,
                       const struct before *before) {
  const struct rvp_tracked_hart *hart = tracker->hart;
  if (hart->state.x[RVP_SP] != before->sp) note_stack(tracker, hart->state.x[RVP_SP]);
  if (record->flags & (RVPROF_TRAP | RVPROF_DAMAGED) ||
      rvp_data_memo(tracker->inspection.data, hart->counts.site)->is_inert)
    return;
  const struct rvp_code *code = rvp_latest_code(tracker, hart);
  struct rvp_access access = rvp_data_access_of(tracker->inspection.data, code);
  if (!access.addressing) return;
  bool has_result = record->rd % RVP_REGISTERS && !(record->flags & RVPROF_RD_UNKNOWN);
  count_access(tracker, code, &access, base_of(tracker, record, code, access.base, before),
               has_result ? record->rd_value : 0, cycles_of(tracker, before),
               tracker->retired != before->retired);
}

/* An instruction claims its events with its first record, even if that traps. */
static void claim_events(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  const struct rvp_code *code = rvp_latest_code(tracker, tracker->hart);
  if (tracker->inspection.in_flight && code && !tracker->hart->state.micro_operations &&
      !(record->flags & RVPROF_DAMAGED))
    rvp_in_flight_retire(tracker->inspection.in_flight, record->hart,
                         rvp_latest_address(&tracker->codes.spaces, code->pc),
                         code->instruction.length, record->cycle);
}

/* The record has raised a question, and is not counted yet. */
static enum rvprof_status hold(struct rvp_tracker *tracker, const struct rvprof_record *record,
                               enum rvprof_status status) {
  return record->flags & RVP_AT_HOME ? status : rvp_lookahead_hold_record(tracker, record);
}

__attribute__((noinline)) static enum rvprof_status
inspect_any(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct before before = look_before(tracker, record);
  open_fast_paths(tracker);
  enum rvprof_status status = rvp_retire(tracker, record);
  close_fast_paths(tracker);
  if (rvp_lookahead_holds(&tracker->lookahead)) return hold(tracker, record, status);
  if (status != RVPROF_OK) return status;
  if (tracker->inspection.data) look_after(tracker, record, &before);
  if (tracker->inspection.has_events) claim_events(tracker, record);
  if (tracker->inspection.block)
    step_through(tracker->inspection.block, &tracker->codes.spaces,
                 rvp_latest_code(tracker, tracker->hart));
  return status;
}

static void count_again(const struct rvp_site_memo *memo, uint64_t cycles) {
  rvp_traffic_add(memo->traffic,
                  &(struct rvp_traffic){memo->access.loads, memo->access.stores, 1, cycles});
}

/* A usual record, to which the latest site does not fall through. Most of these touch nothing. */
__attribute__((noinline)) static enum rvprof_status inspect_jump(struct rvp_tracker *tracker,
                                                                 const struct rvprof_record *record,
                                                                 struct rvp_tracked_hart *hart) {
  struct before before = look_at(tracker, hart, record);
  const struct rvp_link *link = hart->counts.site->link;
  tracker->inspection.is_due = false;
  enum rvprof_status status = link->follow(tracker, record, hart, link);
  tracker->inspection.is_due = true;
  /* The slow path may have opened the fast one. */
  if (RVP_UNLIKELY(tracker->usual_record != RVP_UNKNOWN)) close_fast_paths(tracker);
  if (rvp_lookahead_holds(&tracker->lookahead)) return hold(tracker, record, status);
  const struct rvp_site_memo *memo = rvp_data_memo(tracker->inspection.data, hart->counts.site);
  bool has_moved_sp = hart->state.x[RVP_SP] != before.sp;
  if (status != RVPROF_OK || (memo->is_inert && !has_moved_sp)) return status;
  uint64_t base = memo->access.base == record->rd % RVP_REGISTERS
                      ? before.rd_value
                      : hart->state.x[memo->access.base];
  if (!has_moved_sp && tracker->retired != before.retired &&
      rvp_data_memo_holds(tracker->inspection.data, memo, base, hart->counts.stack->task))
    count_again(memo, cycles_of(tracker, &before));
  else
    look_after(tracker, record, &before);
  return status;
}

/* A usual record at `next` that may load, store or write sp. Most do as they did last time. */
__attribute__((noinline)) static enum rvprof_status
inspect_repeat(struct rvp_tracker *tracker, const struct rvprof_record *record,
               struct rvp_tracked_hart *hart, struct rvp_site *next,
               const struct rvp_site_memo *memo) {
  const struct rvp_data_table *table = tracker->inspection.data;
  uint32_t task = hart->counts.stack->task;
  if (record->rd == RVP_SP) {
    if (!memo->is_inert || !rvp_data_stack_holds(table, task, record->rd_value))
      return inspect_any(tracker, record);
  } else {
    if (!rvp_data_memo_holds(table, memo, hart->state.x[memo->access.base], task))
      return inspect_any(tracker, record);
    count_again(memo, record->cycle - hart->cycle);
  }
  return rvp_retire_at(tracker, hart, next, record, false);
}

/* Whether nothing is due at this record. In a block, the hart's registers are not to be trusted. */
static bool is_usual_time(const struct rvp_tracker *tracker, const struct rvprof_record *record) {
  uint64_t latest = tracker->hart->cycle;
  if (record->cycle > latest) return record->cycle <= tracker->deadline;
  return !tracker->reports_cycles && record->cycle == latest &&
         tracker->retired != tracker->next_check && !tracker->inspection.block;
}

/* This is rvp_retire, with a look at the site that comes next. */
enum rvprof_status rvp_inspect_record(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record) {
  struct rvp_tracked_hart *hart = tracker->hart;
  if (rvp_hart_and_flags((const char *)record + offsetof(struct rvprof_record, hart)) !=
          tracker->inspection.usual_record ||
      !is_usual_time(tracker, record) || tracker->inspection.has_events)
    return inspect_any(tracker, record);
  struct rvp_site *next = hart->counts.site->next;
  if (next->pc != record->pc || next->reported != record->insn)
    return inspect_jump(tracker, record, hart);
  const struct rvp_site_memo *memo = rvp_data_memo(tracker->inspection.data, next);
  if (!memo->is_inert || record->rd == RVP_SP)
    return inspect_repeat(tracker, record, hart, next, memo);
  return rvp_retire_at(tracker, hart, next, record, false);
}

/* Where the first instruction that may load or store ends, or UINT32_MAX. */
static uint32_t end_of_first_access(const struct rvprof_block *block) {
  for (uint32_t offset = 0; offset < block->length;) {
    uint32_t length, word = rvp_word_of_bytes((const uint8_t *)block->code + offset, &length);
    offset += length;
    if (rvp_may_access(word)) return offset;
  }
  return UINT32_MAX;
}

__attribute__((noinline)) static enum rvprof_status inspect_each(struct rvp_tracker *tracker,
                                                                 struct rvprof_block *block) {
  struct rvp_inspected_block inspected = {.block = block};
  struct rvp_isa isa = {.xlen = block->xlen, .zcmp = tracker->codes.has_zcm};
  for (uint32_t offset = 0; offset < block->length;) {
    uint32_t length, word = rvp_word_of_bytes((const uint8_t *)block->code + offset, &length);
    struct rvp_instruction instruction = rvp_decode(word, isa);
    offset += length;
    for (uint32_t written = written_by(word, &instruction); written; written &= written - 1)
      inspected.written_until[__builtin_ctz(written)] = offset;
  }
  for (unsigned reg = 1; reg < RVP_REGISTERS; reg++)
    inspected.x[reg] = final_value(&inspected, reg, 0);
  struct rvp_inspection *inspection = &tracker->inspection;
  inspection->block = &inspected;
  inspection->usual_record = RVP_UNKNOWN;
  enum rvprof_status status = rvp_retire_block(tracker, block);
  inspection->block = NULL;
  inspection->usual_block = inspection->usual_record;
  inspection->usual_record = RVP_UNKNOWN;
  return status;
}

enum rvprof_status rvp_inspect_block(struct rvp_tracker *tracker, struct rvprof_block *block) {
  uint32_t end = end_of_first_access(block), flags = block->flags;
  if (tracker->inspection.has_events || end < block->length) return inspect_each(tracker, block);
  /* A load's operand is wanted only here, and any flag would close the fast path. */
  if (end == block->length) block->flags &= ~(uint32_t)RVPROF_HAS_OPERAND;
  open_fast_paths(tracker);
  enum rvprof_status status = rvp_retire_block(tracker, block);
  close_fast_paths(tracker);
  block->flags = flags;
  if (status != RVPROF_OK || !block->length || rvp_lookahead_holds(&tracker->lookahead))
    return status;
  const struct rvp_hart_state *hart = &tracker->hart->state;
  note_stack(tracker, hart->x[RVP_SP]);
  if (flags & RVPROF_TRAP || end == UINT32_MAX) return RVPROF_OK;
  const struct rvp_code *code = rvp_latest_code(tracker, tracker->hart);
  struct rvp_access access = rvp_data_access_of(tracker->inspection.data, code);
  unsigned rd = code->instruction.rd;
  if (access.addressing)
    count_access(tracker, code, &access, base_at_end(hart, block, &code->instruction, access.base),
                 rd && block->x ? rvp_block_wrap(block, block->x[rd]) : 0, 0, true);
  return RVPROF_OK;
}

void rvp_inspect_expect_events(struct rvp_tracker *tracker) {
  if (tracker->inspection.has_events) return;
  tracker->inspection.has_events = tracker->inspection.is_due = true;
  rvp_leave_fast_path(tracker);
}

static void raise_event(struct rvp_tracker *tracker,
                        const struct rvp_deferred_arguments *arguments) {
  const uint64_t *items = arguments->items;
  uint32_t hart = (uint32_t)(items[0] >> 32), in_flight = (uint32_t)items[0];
  uint64_t amount = items[2], pc = items[3], cycle = items[4];
  struct rvp_raised_event event = {pc, amount, in_flight, RVP_FIRST_COUNTER + (uint32_t)items[1]};
  struct rvp_hart_in_flight *waiting = rvp_in_flight_hart(tracker->inspection.in_flight, hart);
  struct rvp_tracked_hart *known = rvp_tracker_find_hart(tracker, hart);
  if (waiting && known) waiting->counts = &known->counts;
  if (waiting && amount) rvp_in_flight_raise(tracker->inspection.in_flight, waiting, event, cycle);
}

void rvp_inspect_event(struct rvp_tracker *tracker, uint32_t hart, unsigned counter,
                       uint64_t amount, uint64_t pc, uint32_t in_flight, uint64_t cycle) {
  if (!tracker->options || counter >= tracker->options->counters.count) return;
  rvp_inspect_expect_events(tracker);
  rvp_lookahead_call(tracker, raise_event,
                     &(struct rvp_deferred_arguments){
                         {(uint64_t)hart << 32 | in_flight, counter, amount, pc, cycle}});
}
