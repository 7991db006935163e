#include "track/translate.h"

#include "stack/processes.h"
#include "stack/vectors.h"
#include "track/blocks.h"
#include "track/retire.h"
#include "track/tracker.h"

/* Code that no ELF has would be searched for at every new instruction. So a page is tried again
 * only where it is jumped into, and only so often. */
static bool is_worth_a_search(const struct rvp_codes *codes, struct rvp_space *space,
                              uint64_t address, uint64_t home) {
  enum { MOST_FAILURES = 16 };
  uint32_t failures = *rvp_space_failures(space, address);
  return rvp_image_file_count(codes->image) &&
         (!failures || (failures < MOST_FAILURES && !rvp_code_before(codes, home)));
}

bool rvp_translate_is_strange(const struct rvp_tracker *tracker, uint64_t pc, uint32_t word,
                              uint32_t flags) {
  if (tracker->lookahead.has_asked_code || flags & RVPROF_DAMAGED) return false;
  /* The word of one that trapped may be anything, as when a library's first page is not
   * there yet. */
  return flags & RVPROF_TRAP ? rvp_is_homeless(pc) && !rvp_code_starting(&tracker->codes, pc)
                             : rvp_code_is_strange(&tracker->codes, pc, word);
}

bool rvp_translate_ask(struct rvp_tracker *tracker, uint64_t pc, uint32_t flags) {
  struct rvp_spaces *spaces = &tracker->codes.spaces;
  uint64_t address = flags & RVP_AT_HOME ? pc - spaces->window.shift : pc;
  struct rvp_space *space = rvp_space_of(spaces, flags & RVP_AT_HOME ? spaces->window_root : 0);
  if (!is_worth_a_search(&tracker->codes, space, address, pc)) return false;
  tracker->lookahead.has_asked_code = true;
  rvp_lookahead_ask_code(tracker, space, address);
  return true;
}

/* A simulator's boot ROM may lie where programs are linked. With one ELF, it is more likely that
 * that ELF is the wrong one. */
static bool is_boot_rom(const struct rvp_tracker *tracker, const struct rvp_search *search) {
  const struct rvp_image *image = tracker->codes.image;
  return !tracker->retired && !search->space->count && search->holder != RVP_NONE &&
         rvp_image_file_count(image) > 1 && !rvp_image_place(image, search->pc).is_reset;
}

/* If an address has changed hands in mid-flow, the instructions before it were counted
 * as others'. */
static void doubt_late_answer(struct rvp_tracker *tracker, uint32_t id,
                              const struct rvp_search *search) {
  struct rvp_tracked_hart *hart = rvp_tracker_find_hart(tracker, id);
  const struct rvp_code *from = hart ? rvp_latest_code(tracker, hart) : NULL;
  if (!from || rvp_space_find(search->space, search->pc).shift == search->earlier_shift) return;
  uint64_t before = search->pc + search->earlier_shift;
  bool is_jump = from->instruction.class == RVP_CLASS_JUMP;
  bool runs_on =
      !is_jump && from->instruction.class != RVP_CLASS_SYSTEM && before == rvp_code_next(from);
  if (!runs_on && before != from->target) return;
  /* Firmware may call an overlay directly, but a process leaves a file only through a register. */
  if (!is_jump || search->space->root)
    rvp_tally_add(&tracker->doubts.tallies[RVP_DOUBT_FOUND_LATE], search->pc);
  if (is_jump)
    hart->state.next_pc = search->pc;
  else
    hart->state.is_after_gap = true;
}

void rvp_translate_take_answer(struct rvp_tracker *tracker, uint32_t id,
                               const struct rvp_search *search) {
  if (is_boot_rom(tracker, search))
    rvp_space_bind(search->space,
                   (struct rvp_binding){search->pc - search->pc % RVP_PAGE_SIZE, RVP_PAGE_SIZE,
                                        RVP_HOMELESS, .file = RVP_NONE});
  doubt_late_answer(tracker, id, search);
  if (search->is_tied) rvp_tally_add(&tracker->doubts.tallies[RVP_DOUBT_FOUND_TWICE], search->pc);
  tracker->codes.spaces.window.size = 0;
  for (uint32_t i = 0; !search->space->root && i < tracker->harts.count; i++) {
    struct rvp_hart_state *hart =
        &((struct rvp_tracked_hart *)rvp_table_row(&tracker->harts, i))->state;
    for (enum rvp_level level = RVP_MACHINE; level < RVP_LEVELS; level++)
      if (hart->vector_end[level]) rvp_vectors_set(&tracker->rules, hart, level, hart->tvec[level]);
  }
}

/* A trap may come before the first instruction that a trap return leads to, as a page fault does at
 * a program's start. The rules need that instruction's code all the same. False if it is
 * asked for. */
static bool prepare_homecoming(struct rvp_tracker *tracker, struct rvp_tracked_hart *tracked,
                               uint64_t arrived_at) {
  struct rvp_hart_state *hart = &tracked->state;
  uint64_t pc = hart->next_pc;
  if (pc == RVP_UNKNOWN) pc = hart->epc[rvp_latest_code(tracker, tracked)->instruction.level];
  if (pc == RVP_UNKNOWN) pc = arrived_at;
  hart->is_homecoming = false;
  if (pc == RVP_UNKNOWN) return true;
  rvp_processes_foresee(&tracker->rules, hart, pc);
  struct rvp_space *space = rvp_space_of(hart->spaces, hart->root);
  uint64_t home = rvp_home(hart, pc);
  bool is_new =
      hart->homecoming.kind == RVP_TO_PROGRAM || !rvp_code_starting(&tracker->codes, home);
  if (!rvp_is_homeless(home) || !is_new || !is_worth_a_search(&tracker->codes, space, pc, home))
    return true;
  rvp_lookahead_ask_code(tracker, space, pc);
  return false;
}

/* ELFs that share addresses may begin with the same words, as may functions that are copied to one
 * buffer in turn. So this cannot wait for a strange word. */
static bool asks_for_overlay(struct rvp_tracker *tracker, uint64_t pc) {
  struct rvp_spaces *spaces = &tracker->codes.spaces;
  if (tracker->lookahead.has_asked_code) return false;
  if (spaces->window.is_stale && spaces->window.start == pc)
    rvp_space_unbind(spaces->global, spaces->window);
  else if (spaces->window.file != RVP_NONE || spaces->window.shift ||
           !rvp_image_is_contested(tracker->codes.image, pc) ||
           !is_worth_a_search(&tracker->codes, spaces->global, pc, pc))
    return false;
  tracker->lookahead.has_asked_code = true;
  rvp_lookahead_ask_code(tracker, spaces->global, pc);
  return true;
}

/* Makes the window that of a hart's next instruction, which is a block's if `record` is NULL. False
 * if a question comes first. */
__attribute__((noinline)) static bool move_window(struct rvp_tracker *tracker, uint32_t id,
                                                  uint64_t pc, uint32_t flags,
                                                  const struct rvprof_record *record) {
  struct rvp_spaces *spaces = &tracker->codes.spaces;
  struct rvp_tracked_hart *hart = rvp_tracker_find_hart(tracker, id);
  enum rvp_level level = hart ? rvp_vectors_level_at(&hart->state, pc) : RVP_LEVELS;
  /* A process may have code of its own at the address of a vector that is physical. */
  if (level != RVP_LEVELS && rvp_user_root(&hart->state) &&
      rvp_space_find(rvp_space_of(spaces, hart->state.root), pc).file != RVP_NONE)
    level = RVP_LEVELS;
  bool is_vector = flags & RVPROF_INTR || level != RVP_LEVELS;
  if (hart && hart->state.is_homecoming &&
      !prepare_homecoming(tracker, hart, is_vector || flags & RVPROF_DAMAGED ? RVP_UNKNOWN : pc))
    return false;
  /* A log does not say whether this is an interrupt or a page fault, which stand in
   * other places. */
  if (record && level != RVP_LEVELS && !(flags & RVPROF_INTR) && spaces->is_paged &&
      !tracker->lookahead.has_asked_cause) {
    rvp_lookahead_ask_cause(tracker, id, level);
    return false;
  }
  uint64_t root = hart && !is_vector ? rvp_user_root(&hart->state) : 0;
  if (root == spaces->window_root && rvp_binding_holds(&spaces->window, pc)) return true;
  spaces->window = rvp_space_find(rvp_space_of(spaces, root), pc);
  spaces->window_root = root;
  return root || (record && !record->insn) || !asks_for_overlay(tracker, pc);
}

static void forget_answers(struct rvp_lookahead *lookahead) {
  if (!rvp_lookahead_holds(lookahead))
    lookahead->has_asked_code = lookahead->has_asked_cause = lookahead->has_cause = false;
}

enum rvprof_status rvp_translate_record(struct rvp_tracker *tracker,
                                        const struct rvprof_record *record) {
  if (!move_window(tracker, record->hart, record->pc, record->flags, record)) return RVPROF_OK;
  struct rvprof_record at_home = rvp_whole_record(record);
  at_home.pc += tracker->codes.spaces.window.shift;
  at_home.flags |= RVP_AT_HOME;
  if (tracker->lookahead.has_cause) rvp_leave_fast_path(tracker);
  enum rvprof_status status = rvp_retire(tracker, &at_home);
  forget_answers(&tracker->lookahead);
  return status;
}

enum rvprof_status rvp_translate_block(struct rvp_tracker *tracker, struct rvprof_block *block) {
  const struct rvp_binding *window = &tracker->codes.spaces.window;
  uint32_t flags = block->flags;
  block->flags |= RVP_AT_HOME;
  bool is_usual = rvp_hart_and_flags(&block->hart) == tracker->usual_block &&
                  rvp_binding_holds(window, block->pc);
  enum rvprof_status status = RVPROF_OK;
  if (is_usual || move_window(tracker, block->hart, block->pc, flags, NULL)) {
    uint64_t shift = window->shift;
    block->pc += shift;
    status = rvp_retire_block(tracker, block);
    block->pc -= shift;
    forget_answers(&tracker->lookahead);
  }
  block->flags = flags;
  return status;
}

enum rvprof_status rvp_take_record(struct rvp_tracker *tracker,
                                   const struct rvprof_record *record) {
  enum rvprof_status status = RVPROF_OK;
  if (!rvp_lookahead_holds(&tracker->lookahead)) status = rvp_translate_record(tracker, record);
  return rvp_lookahead_holds(&tracker->lookahead) ? rvp_lookahead_hold_record(tracker, record)
                                                  : status;
}

__attribute__((flatten)) enum rvprof_status rvp_take_block(struct rvp_tracker *tracker,
                                                           struct rvprof_block *block) {
  enum rvprof_status status = RVPROF_OK;
  if (!rvp_lookahead_holds(&tracker->lookahead)) status = rvp_translate_block(tracker, block);
  return rvp_lookahead_holds(&tracker->lookahead) ? rvp_lookahead_hold_block(tracker, block)
                                                  : status;
}
