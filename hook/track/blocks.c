#include "track/blocks.h"

#include "count/tree.h"
#include "track/inspect.h"
#include "track/retire.h"
#include "track/tracker.h"
#include "track/translate.h"

static struct rvp_run *run_at(const struct rvp_tracker *tracker, uint32_t index) {
  return (struct rvp_run *)tracker->runs.rows + index;
}

uint32_t rvp_word_of_bytes(const uint8_t *bytes, uint32_t *length) {
  uint32_t word = bytes[0] | (uint32_t)bytes[1] << 8;
  if (!rvp_is_compressed(word)) word |= (uint32_t)bytes[2] << 16 | (uint32_t)bytes[3] << 24;
  *length = rvp_instruction_length(word);
  return word;
}

static void settle(struct rvp_tracker *tracker, struct rvp_run *run) {
  struct rvp_site *first = rvp_table_row(&tracker->counters.sites, run->first), *site = first;
  struct rvp_code spare;
  for (uint32_t offset = 0, length; run->count && offset < run->length; offset += length) {
    struct rvprof_record record = {.pc = first->pc + offset};
    record.insn = rvp_word_of_bytes((const uint8_t *)run->bytes + offset, &length);
    if (site->pc != record.pc || site->reported != record.insn)
      site = rvp_tree_site(&tracker->counters, first->node,
                           rvp_code_find(&tracker->codes, &record, NULL, &spare));
    site->cost[RVP_INSTRUCTIONS] += run->count;
    site = site->next;
  }
  run->count = 0;
}

void rvp_blocks_open(struct rvp_tracker *tracker) { run_at(tracker, 0)->bytes[0] = 1; }

void rvp_blocks_settle(struct rvp_tracker *tracker) {
  for (uint32_t index = 1; index < tracker->runs.count; index++)
    settle(tracker, run_at(tracker, index));
}

/* Whether the run is what these bytes begin with. */
static RVP_ALWAYS_INLINE bool run_matches(const struct rvp_run *run, const void *code) {
  uint64_t bytes[2];
  memcpy(bytes, code, sizeof bytes);
  return (bytes[0] & run->masks[0]) == run->bytes[0] && (bytes[1] & run->masks[1]) == run->bytes[1];
}

/* Whether counting is all that the instruction needs, in a block that says where it leads. */
static bool fits_in_a_run(const struct rvp_codes *codes, const struct rvp_code *code,
                          const struct rvprof_record *record) {
  const struct rvp_instruction *instruction = &code->instruction;
  enum rvp_effect effect = instruction->effect;
  if (record->rd == RVP_SP && !rvp_steps_sp_by_constant(instruction)) return false;
  return instruction->length <= 4 && instruction->class != RVP_CLASS_SYSTEM &&
         instruction->class != RVP_CLASS_OTHER && effect != RVP_EFFECT_BELOW_SP &&
         !code->is_reset && !code->watches && !instruction->may_be_plain && code->reported &&
         !rvp_code_calls_kernel(codes, code);
}

/* Keeps a run that is complete, unless its first site has one of the same code. */
static void keep(struct rvp_tracker *tracker, struct rvp_run *draft) {
  if (!draft->length) return;
  struct rvp_site *site = rvp_table_row(&tracker->counters.sites, draft->first);
  struct rvp_run *kept = run_at(tracker, site->run);
  bool is_known = site->run && (run_matches(draft, kept->bytes) || run_matches(kept, draft->bytes));
  if (!site->run && tracker->runs.count < tracker->runs.limit)
    site->run = tracker->runs.count++ & (UINT32_MAX >> 2);
  if (site->run && !is_known) {
    settle(tracker, run_at(tracker, site->run));
    *run_at(tracker, site->run) = *draft;
  }
  *draft = (struct rvp_run){0};
}

/* Adds the instruction that has just retired to the draft, or starts the next draft with it. */
static void extend(struct rvp_tracker *tracker, struct rvp_run *draft,
                   const struct rvprof_block *block, const struct rvprof_record *record) {
  const uint8_t *bytes = (const uint8_t *)block->code + (record->pc - block->pc);
  struct rvp_site *site = tracker->hart->counts.site;
  const struct rvp_code *code = rvp_latest_code(tracker, tracker->hart);
  bool fits = site != tracker->counters.no_site && fits_in_a_run(&tracker->codes, code, record) &&
              !tracker->has_no_shortcuts;
  int16_t sp_step = (int16_t)(record->rd == RVP_SP ? code->instruction.immediate : 0);
  if (draft->length) {
    const struct rvp_code *last = rvp_code_at(&tracker->codes, draft->last->code);
    bool follows = last->instruction.flow == RVP_FLOW_NEXT && last->function == code->function &&
                   draft->last->node == site->node && !code->is_entry;
    if (!fits || !follows || (sp_step && draft->sp_step) ||
        draft->length + code->instruction.length > RVP_RUN_BYTES)
      keep(tracker, draft);
  }
  if (!fits) return;
  if (!draft->length) draft->first = rvp_table_index(&tracker->counters.sites, site);
  memcpy((uint8_t *)draft->bytes + draft->length, bytes, code->instruction.length);
  memset((uint8_t *)draft->masks + draft->length, 0xff, code->instruction.length);
  draft->length += code->instruction.length;
  draft->instructions++;
  if (sp_step) draft->sp_step = sp_step;
  draft->sp_mask = block->xlen == 32 ? UINT32_MAX : UINT64_MAX;
  draft->last = site;
}

static uint64_t register_after(const struct rvprof_block *block, unsigned reg) {
  return rvp_block_wrap(block, block->x[reg]);
}

uint64_t rvp_operand_of_last(const struct rvprof_block *block, const struct rvp_instruction *last) {
  if (last->rs1 != last->rd) return register_after(block, last->rs1);
  if (!(block->flags & RVPROF_HAS_OPERAND)) return RVP_UNKNOWN;
  return rvp_block_wrap(block, block->operand);
}

/* Gives a record its register write, as far as the registers at the block's end tell it. */
static void add_write(struct rvp_tracker *tracker, const struct rvprof_block *block,
                      struct rvprof_record *record, bool is_last) {
  struct rvp_isa isa = {.xlen = block->xlen, .zcmp = tracker->codes.has_zcm};
  struct rvp_instruction instruction = rvp_decode(record->insn, isa);
  struct rvp_tracked_hart *known = rvp_tracker_find_hart(tracker, block->hart);
  struct rvp_hart_state *hart = known ? &known->state : NULL;
  uint64_t sp = hart ? hart->x[RVP_SP] : RVP_UNKNOWN;
  record->rd = instruction.micro_operations && instruction.immediate ? RVP_SP : instruction.rd;
  bool shows_sp = is_last && block->x[RVP_SP] != RVP_UNKNOWN;
  if (shows_sp && sp != RVP_UNKNOWN && sp != register_after(block, RVP_SP)) record->rd = RVP_SP;
  record->rd_value = register_after(block, record->rd % RVP_REGISTERS);
  if (record->rd == RVP_SP && !shows_sp) {
    record->rd_value = rvp_block_wrap(block, sp + (uint64_t)(int64_t)instruction.immediate);
    if (sp == RVP_UNKNOWN || !rvp_steps_sp_by_constant(&instruction))
      record->flags |= RVPROF_RD_UNKNOWN;
  }
  bool writes_csr = instruction.effect == RVP_EFFECT_SET_TVEC ||
                    instruction.effect == RVP_EFFECT_SET_EPC ||
                    instruction.effect == RVP_EFFECT_SET_SATP ||
                    (instruction.effect == RVP_EFFECT_STATUS && instruction.rs1 &&
                     !(instruction.condition & RVP_CSR_IMMEDIATE));
  if (hart && writes_csr && instruction.rs1 < RVP_REGISTERS && instruction.rs1 != RVP_SP)
    hart->x[instruction.rs1] = is_last ? rvp_operand_of_last(block, &instruction) : RVP_UNKNOWN;
  if (!is_last && rvp_has_side_effect(&instruction) && instruction.class == RVP_CLASS_SYSTEM)
    record->flags |= RVPROF_RD_UNKNOWN;
}

/* Asks about the block's first strange word, if it has one. Its records are then not
 * asked about. */
static bool raises_question(struct rvp_tracker *tracker, const struct rvprof_block *block) {
  const struct rvp_site *site =
      tracker->hart ? tracker->hart->counts.site : tracker->counters.no_site;
  for (uint32_t offset = 0, length; offset < block->length; offset += length) {
    uint32_t word = rvp_word_of_bytes((const uint8_t *)block->code + offset, &length);
    /* A word that has a site is known, and the site is cheaper to look at than its code. */
    site = site->next->pc == block->pc + offset ? site->next : site->link->target.site;
    if (site->pc == block->pc + offset && site->reported == word) continue;
    uint32_t flags = block->flags & (offset + length < block->length ? RVP_AT_HOME : UINT32_MAX);
    if (rvp_translate_is_strange(tracker, block->pc + offset, word, flags))
      return rvp_translate_ask(tracker, block->pc + offset, flags);
  }
  return false;
}

/* Retires a block as records, and learns its runs. */
__attribute__((noinline)) static enum rvprof_status expand(struct rvp_tracker *tracker,
                                                           const struct rvprof_block *block) {
  if (raises_question(tracker, block))
    return rvp_is_held_by_caller(tracker, block->flags) ? RVPROF_OK
                                                        : rvp_lookahead_hold_block(tracker, block);
  tracker->lookahead.has_asked_code = true;
  struct rvp_run draft = {0};
  enum rvprof_status status = RVPROF_OK;
  struct rvp_tracked_hart *known = rvp_tracker_find_hart(tracker, block->hart);
  if (known) known->has_stale_registers = false;
  tracker->usual_record = tracker->usual_block;
  for (uint32_t offset = 0, length; offset < block->length; offset += length) {
    const uint8_t *bytes = (const uint8_t *)block->code + offset;
    struct rvprof_record record = {sizeof record, rvp_word_of_bytes(bytes, &length), block->hart,
                                   .pc = block->pc + offset, .cause = block->cause};
    bool is_last = offset + length >= block->length;
    record.flags =
        block->flags & ((offset ? 0 : RVPROF_INTR | RVPROF_HAS_CAUSE | RVPROF_AFTER_GAP) |
                        (is_last ? RVPROF_TRAP : 0));
    if (tracker->codes.spaces.translates) record.flags |= RVP_AT_HOME;
    if (block->x && !(record.flags & RVPROF_TRAP)) add_write(tracker, block, &record, is_last);
    uint32_t evictions = tracker->eviction.count;
    status = rvp_retire(tracker, &record);
    if (tracker->eviction.count != evictions) draft = (struct rvp_run){0};
    if (status != RVPROF_OK) continue; /* Each refused instruction is counted as such. */
    tracker->hart->state.next_pc = RVP_UNKNOWN;
    if (!(record.flags & (RVPROF_TRAP | RVPROF_RD_UNKNOWN)))
      extend(tracker, &draft, block, &record);
    else
      keep(tracker, &draft);
  }
  keep(tracker, &draft);
  tracker->lookahead.has_asked_code = false;
  tracker->usual_block = tracker->usual_record;
  tracker->usual_record = RVP_UNKNOWN;
  if (status != RVPROF_OK || !block->length) return status;
  struct rvp_hart_state *hart = &tracker->hart->state;
  for (unsigned reg = 1; block->x && reg < RVP_REGISTERS; reg++)
    if (reg != RVP_SP) hart->x[reg] = register_after(block, reg);
  hart->next_pc = block->flags & RVPROF_TRAP ? RVP_UNKNOWN : block->next_pc;
  tracker->hart->has_stale_registers = true;
  tracker->hart->registers_read_at = tracker->retired;
  return RVPROF_OK;
}

/* The run, if the block begins with it and it can be counted whole now; else NULL. */
static RVP_ALWAYS_INLINE struct rvp_run *whole_run(const struct rvp_tracker *tracker,
                                                   const struct rvp_tracked_hart *hart,
                                                   struct rvp_run *run,
                                                   const struct rvprof_block *block) {
  if (RVP_UNLIKELY(run->length > block->length || !run_matches(run, block->code) ||
                   tracker->retired + run->instructions > tracker->next_check))
    return NULL;
  return run->sp_step && RVP_UNLIKELY(!rvp_registers_can_step(&hart->state)) ? NULL : run;
}

static enum rvprof_status retire_rest(struct rvp_tracker *tracker, struct rvprof_block *block,
                                      uint32_t done) {
  block->pc += done;
  block->length -= done;
  block->code = (const uint8_t *)block->code + done;
  tracker->hart->state.next_pc = RVP_UNKNOWN;
  return rvp_retire_block(tracker, block);
}

/* Out of line, so that the usual block needs no stack frame. */
__attribute__((noinline)) static enum rvprof_status
grow_and_go_on(struct rvp_tracker *tracker, struct rvprof_block *block, const struct rvp_run *run) {
  rvp_registers_grow_stack(&tracker->rules, &tracker->hart->state, -run->sp_step);
  return retire_rest(tracker, block, run->length);
}

static RVP_ALWAYS_INLINE enum rvprof_status count(struct rvp_tracker *tracker,
                                                  struct rvp_tracked_hart *hart,
                                                  struct rvp_run *run, struct rvprof_block *block) {
  bool has_rest = run->length != block->length;
  run->count++;
  tracker->retired += run->instructions;
  hart->counts.site = run->last;
  hart->state.next_pc = block->next_pc;
  if (!run->sp_step)
    return RVP_UNLIKELY(has_rest) ? retire_rest(tracker, block, run->length) : RVPROF_OK;
  hart->state.x[RVP_SP] = (hart->state.x[RVP_SP] + (uint64_t)(int64_t)run->sp_step) & run->sp_mask;
  if (RVP_UNLIKELY(has_rest)) return grow_and_go_on(tracker, block, run);
  return rvp_registers_grow_stack(&tracker->rules, &hart->state, -run->sp_step);
}

/* Out of line, so that the moves before it have every register. */
__attribute__((noinline)) static enum rvprof_status count_after_moves(struct rvp_tracker *tracker,
                                                                      struct rvprof_block *block,
                                                                      struct rvp_tracked_hart *hart,
                                                                      struct rvp_run *run) {
  return count(tracker, hart, run, block);
}

/* A site gets its run after the way to it is learnt, so a destination may still lack that. */
__attribute__((noinline)) static enum rvprof_status
note_run(struct rvp_tracker *tracker, struct rvprof_block *block, struct rvp_destination *to) {
  struct rvp_run *run = run_at(tracker, to->site->run);
  if (to->run == run) return expand(tracker, block);
  to->run = run;
  return rvp_retire_block(tracker, block);
}

static RVP_ALWAYS_INLINE enum rvprof_status
by_guard(struct rvp_tracker *tracker, struct rvprof_block *block, struct rvp_tracked_hart *hart,
         const struct rvp_link *link, enum rvp_transfer transfer, bool has_history,
         bool is_simple) {
  struct rvp_mover on = rvp_mover_of(tracker, hart, has_history);
  const struct rvp_destination *to = rvp_shortcut_guard(on, link, transfer, is_simple, block->pc);
  if (RVP_UNLIKELY(!to)) return expand(tracker, block);
  struct rvp_run *run = whole_run(tracker, hart, to->run, block);
  if (RVP_UNLIKELY(!run)) return note_run(tracker, block, (struct rvp_destination *)to);
  to->passes->count++;
  rvp_shortcut_take(on, link, transfer, is_simple);
  return count_after_moves(tracker, block, hart, run);
}

__attribute__((noinline)) static enum rvprof_status by_any_link(struct rvp_tracker *tracker,
                                                                struct rvprof_block *block,
                                                                struct rvp_tracked_hart *hart,
                                                                const struct rvp_link *link) {
  bool has_history = link->way >= RVP_TRANSFERS;
  return by_guard(tracker, block, hart, link, link->way - (has_history ? RVP_TRANSFERS : 0),
                  has_history, false);
}

static RVP_ALWAYS_INLINE enum rvprof_status
by_link(struct rvp_tracker *tracker, struct rvprof_block *block, struct rvp_tracked_hart *hart,
        const struct rvp_link *link, enum rvp_transfer transfer, bool has_history) {
  if (RVP_UNLIKELY(!rvp_shortcut_is_simple(rvp_mover_of(tracker, hart, false), link, transfer)))
    return by_any_link(tracker, block, hart, link);
  return by_guard(tracker, block, hart, link, transfer, has_history, true);
}

/* Out of line, so that a block which goes by a link saves no registers for this. */
__attribute__((noinline)) static enum rvprof_status by_next(struct rvp_tracker *tracker,
                                                            struct rvprof_block *block,
                                                            struct rvp_tracked_hart *hart,
                                                            const struct rvp_site *next) {
  struct rvp_run *run = whole_run(tracker, hart, run_at(tracker, next->run), block);
  return run ? count(tracker, hart, run, block) : expand(tracker, block);
}

RVP_EACH_TRANSFER(RVP_BY_LINK, by_link,
                  (struct rvp_tracker * tracker, struct rvprof_block *block,
                   struct rvp_tracked_hart *hart, const struct rvp_link *link),
                  tracker, block, hart, link)
static enum rvprof_status (*const by_way[])(struct rvp_tracker *, struct rvprof_block *,
                                            struct rvp_tracked_hart *, const struct rvp_link *) = {
    RVP_EACH_TRANSFER(RVP_BY_LINK_ROW, by_link)};

/* Out of line, so that the usual block needs no stack frame. */
__attribute__((noinline)) static enum rvprof_status retire_unusual(struct rvp_tracker *tracker,
                                                                   struct rvprof_block *block) {
  bool is_at_home = block->flags & RVP_AT_HOME;
  if (tracker->codes.spaces.translates && !is_at_home) return rvp_take_block(tracker, block);
  if (!tracker->inspection.is_due || tracker->inspection.block) return expand(tracker, block);
  enum rvprof_status status = rvp_inspect_block(tracker, block);
  return rvp_lookahead_holds(&tracker->lookahead) && !is_at_home
             ? rvp_lookahead_hold_block(tracker, block)
             : status;
}

enum rvprof_status rvp_retire_block(struct rvp_tracker *tracker, struct rvprof_block *block) {
  if (RVP_UNLIKELY(rvp_hart_and_flags((const char *)block + offsetof(struct rvprof_block, hart)) !=
                   tracker->usual_block))
    return retire_unusual(tracker, block);
  struct rvp_tracked_hart *hart = tracker->hart;
  const struct rvp_site *latest = hart->counts.site;
  if (latest->next->pc != block->pc)
    return by_way[latest->link->way](tracker, block, hart, latest->link);
  return by_next(tracker, block, hart, latest->next);
}
