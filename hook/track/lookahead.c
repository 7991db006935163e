#include "track/lookahead.h"

#include <string.h>

#include "stack/vectors.h"
#include "track/blocks.h"
#include "track/tracker.h"
#include "track/translate.h"

struct held {
  enum { RECORD, BLOCK, CALL } kind;
  uint32_t size;
  uint64_t root; /* Its hart's page table. */
  union {
    struct rvprof_record record;
    struct {
      struct rvprof_block block;
      uint32_t length;    /* The block's own shrinks as its first part is counted. */
      uint32_t registers; /* A bit for each that has changed. Bit 0 says that it has any. */
    };
    struct {
      rvp_deferred_call *call;
      struct rvp_deferred_arguments arguments;
    };
  };
  uint64_t rest[]; /* A block's changed registers, and then its code. */
};

enum {
  LARGEST_ENTRY = sizeof(struct held) + sizeof(uint64_t[RVP_REGISTERS]) + 4 * RVPROF_LONGEST_BLOCK,
  /* Past so many bytes of entries, a question is answered with what there is. A process gets longer
   * if that is too little, since its first page fault may wait for other harts. */
  USUAL_WAIT = 2 << 20,
  LONGEST_WAIT = 32 << 20,
  CAPACITY = 2 * LONGEST_WAIT,
  LONGEST_WAIT_FOR_A_CAUSE = 4096
};

void rvp_lookahead_open(struct rvp_lookahead *lookahead, struct rvp_arena *arena) {
  *lookahead = (struct rvp_lookahead){.entries = rvp_reserve(arena, CAPACITY + LARGEST_ENTRY, 1),
                                      .search = rvp_reserve(arena, 1, sizeof *lookahead->search)};
}

static struct held *entry_at(const struct rvp_lookahead *lookahead, size_t offset) {
  void *entry = &lookahead->entries[offset];
  return entry;
}

static uint8_t *code_of(struct held *entry) {
  return (uint8_t *)&entry->rest[__builtin_popcount(entry->registers & ~1U)] + entry->length -
         entry->block.length;
}

static void ask(struct rvp_tracker *tracker) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  lookahead->scanned = lookahead->head;
  if (lookahead->head == lookahead->tail) {
    lookahead->holds++;
    lookahead->retired = tracker->retired;
  }
  tracker->codes.spaces.translates = true;
  tracker->open_counters = 0;
  tracker->shares_cycle = false;
  rvp_leave_fast_path(tracker);
}

void rvp_lookahead_ask_code(struct rvp_tracker *tracker, struct rvp_space *space, uint64_t pc) {
  const struct rvp_code *latest = tracker->hart ? rvp_latest_code(tracker, tracker->hart) : NULL;
  tracker->lookahead.question = RVP_WHICH_CODE;
  rvp_search_begin(tracker->lookahead.search, tracker->codes.image, tracker->codes.matches, space,
                   pc, !space->root && latest && !latest->is_outside);
  ask(tracker);
}

void rvp_lookahead_ask_cause(struct rvp_tracker *tracker, uint32_t hart, enum rvp_level level) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  lookahead->question = RVP_WHICH_CAUSE;
  lookahead->has_asked_cause = true;
  lookahead->hart = hart;
  lookahead->level = level;
  lookahead->waited = 0;
  ask(tracker);
}

static struct rvp_instruction decode_if_system(uint32_t word) {
  enum { OPCODE = 0x7f, SYSTEM = 0x73 };
  return (word & OPCODE) == SYSTEM ? rvp_decode(word, (struct rvp_isa){0})
                                   : (struct rvp_instruction){0};
}

/* The handler's own read of its cause answers it, and its return shows that there is none. */
static bool answers_cause(struct rvp_tracker *tracker, const struct held *entry) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  const struct rvprof_record *record = &entry->record;
  if (entry->kind != RECORD || record->hart != lookahead->hart) return entry->kind == BLOCK;
  struct rvp_instruction instruction = decode_if_system(record->insn);
  if (++lookahead->waited > LONGEST_WAIT_FOR_A_CAUSE) return true;
  if (instruction.level != lookahead->level) return false;
  if (instruction.effect != RVP_EFFECT_READ_CAUSE) return instruction.flow == RVP_FLOW_TRAP_RETURN;
  lookahead->has_cause = record->rd && !(record->flags & RVPROF_RD_UNKNOWN);
  lookahead->cause =
      (record->rd_value & INT32_MAX) | (record->rd_value >> 31 ? UINT64_C(1) << 63 : 0);
  return true;
}

static bool answers_code(struct rvp_search *search, struct held *entry) {
  if (entry->kind == CALL || (search->space->root && entry->root != search->space->root))
    return false;
  if (entry->kind == RECORD && !(entry->record.flags & (RVPROF_TRAP | RVPROF_DAMAGED)))
    rvp_search_add(search, entry->record.pc, entry->record.insn);
  const struct rvprof_block *block = &entry->block;
  for (uint32_t offset = 0, length; entry->kind == BLOCK && offset < block->length;
       offset += length) {
    uint32_t word = rvp_word_of_bytes(code_of(entry) + offset, &length);
    if (offset + length < block->length || !(block->flags & RVPROF_TRAP))
      rvp_search_add(search, block->pc + offset, word);
  }
  return rvp_search_conclude(search, RVP_PATIENT);
}

/* False if the open question needs more records. */
static bool answer(struct rvp_tracker *tracker, bool is_final) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  bool is_about_code = lookahead->question == RVP_WHICH_CODE, is_answered = false;
  while (!is_answered && lookahead->scanned < lookahead->tail) {
    struct held *entry = entry_at(lookahead, lookahead->scanned);
    lookahead->scanned += entry->size;
    is_answered =
        is_about_code ? answers_code(lookahead->search, entry) : answers_cause(tracker, entry);
  }
  size_t waited = lookahead->tail - lookahead->head;
  if (!is_answered && !is_final && waited < USUAL_WAIT) return false;
  if (is_about_code && !is_answered) {
    bool may_wait = !is_final && lookahead->search->space->root && waited < LONGEST_WAIT;
    if (!rvp_search_conclude(lookahead->search, may_wait ? RVP_HURRIED : RVP_FINAL)) return false;
  }
  const struct held *first = entry_at(lookahead, lookahead->head);
  if (is_about_code)
    rvp_translate_take_answer(
        tracker, first->kind == RECORD ? first->record.hart : first->block.hart, lookahead->search);
  lookahead->question = RVP_NO_QUESTION;
  return true;
}

static void release(struct rvp_tracker *tracker, struct held *entry) {
  if (entry->kind == CALL) entry->call(tracker, &entry->arguments);
  if (entry->kind == RECORD) (void)rvp_translate_record(tracker, &entry->record);
  if (entry->kind != BLOCK) return;
  uint64_t *x = tracker->lookahead.head_x;
  for (unsigned reg = 1, changed = 0; reg < RVP_REGISTERS; reg++)
    if (entry->registers >> reg & 1) x[reg] = entry->rest[changed++];
  entry->block.x = entry->registers ? x : NULL;
  entry->block.code = code_of(entry);
  (void)rvp_translate_block(tracker, &entry->block);
}

static void drain(struct rvp_tracker *tracker, bool is_final) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  while (lookahead->head < lookahead->tail) {
    if (rvp_lookahead_holds(lookahead) && !answer(tracker, is_final)) return;
    struct held *entry = entry_at(lookahead, lookahead->head);
    release(tracker, entry);
    if (!rvp_lookahead_holds(lookahead)) lookahead->head += entry->size;
  }
  struct rvp_spaces *spaces = &tracker->codes.spaces;
  lookahead->head = lookahead->tail = 0;
  spaces->translates =
      spaces->is_paged || spaces->global->count || rvp_image_has_overlaps(tracker->codes.image);
  if (!spaces->translates) rvp_leave_fast_path(tracker);
}

void rvp_lookahead_flush(struct rvp_tracker *tracker) {
  if (rvp_lookahead_holds(&tracker->lookahead)) drain(tracker, true);
}

/* Takes in the entry that was written at the tail. */
static enum rvprof_status append(struct rvp_tracker *tracker, uint32_t instructions) {
  struct rvp_lookahead *lookahead = &tracker->lookahead;
  uint64_t limit = tracker->options->max_instructions;
  lookahead->tail += entry_at(lookahead, lookahead->tail)->size;
  lookahead->retired += instructions;
  drain(tracker, limit && lookahead->retired >= limit);
  if (lookahead->head && lookahead->head >= lookahead->tail - lookahead->head) {
    memmove(lookahead->entries, entry_at(lookahead, lookahead->head),
            lookahead->tail - lookahead->head);
    lookahead->tail -= lookahead->head;
    lookahead->scanned -= lookahead->head;
    lookahead->head = 0;
  }
  return RVPROF_OK;
}

/* NULL for a hart that has had no record counted. */
static struct rvp_hart_ahead *hart_ahead(struct rvp_tracker *tracker, uint32_t id) {
  struct rvp_tracked_hart *hart = rvp_tracker_find_hart(tracker, id);
  if (hart && hart->ahead.hold != tracker->lookahead.holds) {
    memcpy(hart->ahead.x, hart->state.x, sizeof hart->ahead.x);
    hart->ahead.root = hart->state.root;
    hart->ahead.hold = tracker->lookahead.holds;
  }
  return hart ? &hart->ahead : NULL;
}

static void set_satp(struct rvp_hart_ahead *hart, uint64_t satp, unsigned xlen) {
  hart->root = satp == RVP_UNKNOWN ? 0 : rvp_root_of(xlen == 32 ? (uint32_t)satp : satp, xlen);
}

enum rvprof_status rvp_lookahead_hold_record(struct rvp_tracker *tracker,
                                             const struct rvprof_record *record) {
  struct rvp_hart_ahead *hart = hart_ahead(tracker, record->hart);
  struct held *entry = entry_at(&tracker->lookahead, tracker->lookahead.tail);
  *entry = (struct held){RECORD, sizeof *entry, hart ? hart->root : 0,
                         .record = rvp_whole_record(record)};
  if (hart && !(record->flags & (RVPROF_TRAP | RVPROF_DAMAGED))) {
    struct rvp_instruction instruction = decode_if_system(record->insn);
    if (instruction.effect == RVP_EFFECT_SET_SATP)
      set_satp(hart, instruction.rs1 ? hart->x[instruction.rs1] : 0, 0);
    hart->x[record->rd % RVP_REGISTERS] = record->rd_value;
  }
  return append(tracker, !(record->flags & RVPROF_TRAP));
}

enum rvprof_status rvp_lookahead_hold_block(struct rvp_tracker *tracker,
                                            const struct rvprof_block *block) {
  struct rvp_hart_ahead *hart = hart_ahead(tracker, block->hart);
  struct held *entry = entry_at(&tracker->lookahead, tracker->lookahead.tail);
  *entry = (struct held){BLOCK, .root = hart ? hart->root : 0, .block = *block,
                         .length = block->length, .registers = block->x != NULL};
  uint64_t *x = tracker->lookahead.tail_x;
  for (unsigned reg = 1, changed = 0; block->x && reg < RVP_REGISTERS; reg++) {
    if (block->x[reg] == x[reg]) continue;
    entry->rest[changed++] = x[reg] = block->x[reg];
    entry->registers |= 1U << reg;
  }
  uint8_t *code = code_of(entry);
  memcpy(code, block->code, block->length);
  entry->size = (uint32_t)(code + block->length + 7 - (uint8_t *)entry) / 8 * 8;

  uint32_t instructions = 0, last = 0;
  for (uint32_t offset = 0, length; offset < block->length; offset += length, instructions++)
    last = rvp_word_of_bytes((const uint8_t *)block->code + offset, &length);
  struct rvp_instruction instruction = decode_if_system(last);
  if (hart && block->x && instruction.effect == RVP_EFFECT_SET_SATP &&
      !(block->flags & RVPROF_TRAP))
    set_satp(hart, instruction.rs1 ? rvp_operand_of_last(block, &instruction) : 0, block->xlen);
  return append(tracker, instructions - (instructions && block->flags & RVPROF_TRAP));
}

void rvp_lookahead_call(struct rvp_tracker *tracker, rvp_deferred_call *call,
                        const struct rvp_deferred_arguments *arguments) {
  if (!rvp_lookahead_holds(&tracker->lookahead)) {
    call(tracker, arguments);
    return;
  }
  struct held *entry = entry_at(&tracker->lookahead, tracker->lookahead.tail);
  *entry = (struct held){CALL, sizeof *entry, .call = call, .arguments = *arguments};
  (void)append(tracker, 0);
}
