#include "track/retire.h"

#include "count/masking.h"
#include "count/region.h"
#include "count/requests.h"
#include "count/tree.h"
#include "stack/events.h"
#include "track/clock.h"
#include "track/eviction.h"
#include "track/inspect.h"
#include "track/notes.h"
#include "track/tracker.h"
#include "track/translate.h"

/* Makes `code`, in the top frame, the latest instruction and the place that is charged. */
static void seat(struct rvp_tracker *tracker, const struct rvp_code *code) {
  struct rvp_tracked_hart *hart = tracker->hart;
  if (rvp_region_holds(&hart->counts) != hart->counts.is_counting) {
    rvp_clock_settle(tracker);
    hart->counts.is_counting = !hart->counts.is_counting;
    rvp_leave_fast_path(tracker);
  }
  hart->state.latest = code;
  /* After a change of mode the caller needs another node too, which only the rules would find. */
  enum rvp_mode mode = hart->state.status.mode;
  if (rvp_count_mode(&tracker->counters, mode) || !rvp_is_seated_in(&tracker->counters, mode))
    hart->state.top->link = NULL;
  rvp_tree_seat(&tracker->counters, code);
}

static const struct rvp_code *code_of(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record) {
  struct rvp_tracked_hart *hart = tracker->hart;
  const struct rvp_code *latest = hart->state.latest;
  return rvp_code_find(&tracker->codes, record, latest,
                       &hart->spare_codes[latest == &hart->spare_codes[0]]);
}

static void check_wiring(struct rvp_tracker *tracker, const struct rvp_code *to, uint32_t flags) {
  const struct rvp_hart_state *hart = &tracker->hart->state;
  struct rvp_wiring_step step = {hart->latest, to, flags, tracker->retired,
                                 hart->has_trapped || hart->is_after_gap};
  rvp_wiring_check(&tracker->hart->wiring, &step, &tracker->doubts);
}

/* Brings the stack to `to` by the rules, and keeps what they did if the record is a usual one.
 * Gives the passes that its cycles belong to. */
static struct rvp_passes *follow(struct rvp_tracker *tracker, const struct rvp_code *to,
                                 bool is_usual, bool has_trapped) {
  struct rvp_tracked_hart *hart = tracker->hart;
  rvp_evict_sites_if_due(tracker);
  struct rvp_site *previous = hart->counts.site;
  const struct rvp_code *from = hart->state.latest;
  bool was_counting = hart->counts.is_counting;
  uint32_t top = from ? hart->state.stack->depth - 1 : 0;
  uint64_t now = tracker->rules.now = rvp_hart_time(tracker);
  rvp_timeline_charge(&tracker->counters, &hart->counts, was_counting, now);
  hart->state.taken.code = RVP_NONE;
  hart->state.has_entered_trap = false;
  enum rvp_transfer transfer = rvp_flow_follow(&tracker->rules, to);
  rvp_doubt_if(&tracker->doubts, RVP_DOUBT_FROM_NOWHERE,
               !rvp_code_is_in(&tracker->codes, to, hart->state.top->function) &&
                   !hart->state.stack->folded);
  if (tracker->counters.has_slower_call) {
    rvp_history_keep(&tracker->rules, now + hart->counts.offsets.skew);
    tracker->rules.history.has_slowest_call = true;
    tracker->counters.has_slower_call = false;
  }
  if (from && to->is_entry) rvp_note_thread_function(tracker, from, to);
  if (hart->counts.owner != rvp_timeline_owner(&hart->counts) ||
      hart->counts.thread != rvp_running_thread(&hart->counts)) {
    rvp_clock_settle(tracker);
    hart->counts.thread = rvp_running_thread(&hart->counts);
    hart->counts.owner = rvp_timeline_owner(&hart->counts);
  }
  if (to->watches) rvp_note_watches(tracker, to);
  seat(tracker, to);
  if (transfer == RVP_TRANSFER_OTHER) rvp_note_masking_by_trap(tracker);
  struct rvp_passes *passes =
      rvp_note_arc(tracker, from, was_counting, transfer == RVP_TRANSFER_RETURN, has_trapped);
  rvp_shortcuts_learn(tracker, previous, is_usual ? transfer : RVP_TRANSFER_OTHER, top, passes);
  return passes ? passes : &tracker->no_arc;
}

/* Ends a record that the rules have followed. */
static void finish(struct rvp_tracker *tracker) {
  struct rvp_hart_state *hart = &tracker->hart->state;
  rvp_note_masking(tracker);
  if (hart->has_entered_trap)
    rvp_requests_note_retirement(&tracker->counters, rvp_hart_time(tracker));
  hart->was_reset = hart->restarts = false;
}

static bool raises_question(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  return rvp_translate_is_strange(tracker, record->pc, record->insn, record->flags) &&
         rvp_translate_ask(tracker, record->pc, record->flags);
}

/* Ends a record that a question was asked about. */
static enum rvprof_status put_by(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  return rvp_is_held_by_caller(tracker, record->flags) ? RVPROF_OK
                                                       : rvp_lookahead_hold_record(tracker, record);
}

/* What follows a change of mode or of satp may belong to another node, or to another space. */
static void apply(struct rvp_tracker *tracker, const struct rvp_code *code,
                  const struct rvprof_record *record) {
  const struct rvp_status *status = &tracker->hart->state.status;
  uint8_t mode = status->mode;
  rvp_registers_apply(&tracker->rules, code, record);
  if (status->mode != mode || code->instruction.effect == RVP_EFFECT_SET_SATP)
    rvp_leave_fast_path(tracker);
}

/* Out of line, so that the code of each link needs no stack frame. */
__attribute__((noinline)) enum rvprof_status rvp_retire_effect(struct rvp_tracker *tracker,
                                                               const struct rvprof_record *record) {
  apply(tracker, rvp_code_at(&tracker->codes, tracker->hart->counts.site->code), record);
  rvp_note_masking(tracker);
  return RVPROF_OK;
}

/* Retires a usual record that no link explains. */
__attribute__((noinline)) static enum rvprof_status by_rules(struct rvp_tracker *tracker,
                                                             const struct rvprof_record *record) {
  struct rvp_tracked_hart *hart = tracker->hart;
  const struct rvp_code *from = hart->state.latest = rvp_latest_code(tracker, hart);
  if (from->instruction.flow == RVP_FLOW_WFI || from->pc == record->pc)
    return rvp_retire_any(tracker, record);
  if (raises_question(tracker, record)) return put_by(tracker, record);
  tracker->doubts.pc = rvp_untagged(record->pc);
  const struct rvp_code *to = code_of(tracker, record);
  check_wiring(tracker, to, 0);
  struct rvp_passes *passes = follow(tracker, to, true, false);
  uint64_t gap = tracker->reports_cycles ? record->cycle - hart->cycle : 0;
  if (hart->state.was_reset && gap > 1) { /* Like a hart's first record, it costs one cycle. */
    rvp_clock_skip(tracker, gap - 1);
    hart->time_offset -= gap - 1;
    gap = 1;
  }
  passes->cycles += gap;
  rvp_tree_charge(&tracker->counters, RVP_CYCLES, gap);
  rvp_tree_charge(&tracker->counters, RVP_INSTRUCTIONS, !hart->state.restarts);
  hart->cycle = record->cycle;
  tracker->retired += !hart->state.restarts;
  tracker->shares_cycle &= !hart->state.restarts;
  apply(tracker, to, record);
  finish(tracker);
  return RVPROF_OK;
}

static RVP_ALWAYS_INLINE enum rvprof_status
by_guard(struct rvp_tracker *tracker, const struct rvprof_record *record,
         struct rvp_tracked_hart *hart, const struct rvp_link *link, enum rvp_transfer transfer,
         bool has_history, bool is_simple) {
  struct rvp_mover on = rvp_mover_of(tracker, hart, has_history);
  const struct rvp_destination *to = rvp_shortcut_guard(on, link, transfer, is_simple, record->pc);
  if (RVP_UNLIKELY(!to || to->site->reported != record->insn)) return by_rules(tracker, record);
  rvp_shortcut_take(on, link, transfer, is_simple);
  RVP_NEXT_STEP();
  to->passes->count++;
  to->passes->cycles += record->cycle - hart->cycle;
  bool may_have_effect =
      !is_simple || transfer == RVP_TRANSFER_RETURN || transfer == RVP_TRANSFER_STAY;
  return rvp_retire_at(tracker, hart, to->site, record, may_have_effect && to->site->has_effect);
}

__attribute__((noinline)) enum rvprof_status rvp_follow_any_link(struct rvp_tracker *tracker,
                                                                 const struct rvprof_record *record,
                                                                 struct rvp_tracked_hart *hart,
                                                                 const struct rvp_link *link) {
  bool has_history = link->way >= RVP_TRANSFERS;
  return by_guard(tracker, record, hart, link, link->way - (has_history ? RVP_TRANSFERS : 0),
                  has_history, false);
}

static RVP_ALWAYS_INLINE enum rvprof_status by_link(struct rvp_tracker *tracker,
                                                    const struct rvprof_record *record,
                                                    struct rvp_tracked_hart *hart,
                                                    const struct rvp_link *link,
                                                    enum rvp_transfer transfer, bool has_history) {
  if (RVP_UNLIKELY(!rvp_shortcut_is_simple(rvp_mover_of(tracker, hart, false), link, transfer)))
    return rvp_follow_any_link(tracker, record, hart, link);
  return by_guard(tracker, record, hart, link, transfer, has_history, true);
}

RVP_EACH_TRANSFER(RVP_BY_LINK, by_link,
                  (struct rvp_tracker * tracker, const struct rvprof_record *record,
                   struct rvp_tracked_hart *hart, const struct rvp_link *link),
                  tracker, record, hart, link)
rvp_link_follower *const rvp_link_followers[] = {RVP_EACH_TRANSFER(RVP_BY_LINK_ROW, by_link)};

static bool is_within_limits(const struct rvp_tracker *tracker,
                             const struct rvprof_record *record) {
  return tracker->retired != tracker->next_check &&
         record->cycle - tracker->hart->cycle <= tracker->longest_gap;
}

__attribute__((noinline)) static enum rvprof_status
retire_in_same_cycle(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  tracker->shares_cycle = true;
  enum rvprof_status status = rvp_retire_usual(tracker, record);
  if (tracker->shares_cycle) rvp_note_shared_cycle(tracker);
  tracker->shares_cycle = false;
  return status;
}

enum rvprof_status rvp_retire_checked(struct rvp_tracker *tracker,
                                      const struct rvprof_record *record) {
  if (RVP_UNLIKELY(!is_within_limits(tracker, record))) return rvp_retire_any(tracker, record);
  if (tracker->reports_cycles) {
    /* Each record up to the deadline takes a cycle at least, so there cannot be too many. */
    uint64_t steps = tracker->next_check - tracker->retired - 1;
    tracker->deadline =
        record->cycle + (steps < tracker->longest_gap ? steps : tracker->longest_gap);
    if (record->cycle == tracker->hart->cycle) return retire_in_same_cycle(tracker, record);
  }
  return rvp_retire_usual(tracker, record);
}

/* Charges cycles to the latest record. A window may open or close midway. */
static void spend(struct rvp_tracker *tracker, uint64_t cycles) {
  struct rvp_tracked_hart *hart = tracker->hart;
  while (cycles) {
    int64_t now = (int64_t)rvp_hart_time(tracker);
    if (hart->is_in_cycle_window != rvp_window_holds(tracker->cycle_window, now)) {
      hart->is_in_cycle_window = !hart->is_in_cycle_window;
      rvp_clock_update_window(tracker);
      seat(tracker, hart->state.latest);
    }
    uint64_t to_edge = (uint64_t)rvp_window_next_edge(tracker->cycle_window, now) - (uint64_t)now;
    uint64_t part = to_edge && to_edge < cycles ? to_edge : cycles;
    rvp_tree_charge(&tracker->counters, RVP_CYCLES, part);
    hart->time_offset += part;
    cycles -= part;
  }
}

/* Charges the cycles that a wfi has waited. */
static void sleep_for(struct rvp_tracker *tracker, uint64_t cycles) {
  struct rvp_hart_counts *hart = &tracker->hart->counts;
  hart->owner = RVP_TO_SLEEP;
  spend(tracker, cycles);
  rvp_clock_settle(tracker);
  hart->owner = rvp_timeline_owner(hart);
  rvp_count_sleep(hart, cycles);
}

/* A damaged record is the instruction that was to come next, as far as that is known. */
static void arrive_damaged(struct rvp_tracker *tracker) {
  struct rvp_hart_state *hart = &tracker->hart->state;
  uint64_t pc = hart->has_trapped || hart->is_after_gap
                    ? RVP_UNKNOWN
                    : rvp_flow_likely_pc(&tracker->rules, hart->latest);
  const struct rvp_code *code =
      pc == RVP_UNKNOWN ? NULL : code_of(tracker, &(struct rvprof_record){.pc = pc});
  if (code)
    (void)follow(tracker, code, false, false);
  else
    seat(tracker, hart->latest);
  uint64_t sp = hart->x[RVP_SP];
  rvp_registers_forget(hart);
  if (code && code->word && code->instruction.rd != RVP_SP && !code->steps_sp) hart->x[RVP_SP] = sp;
  hart->micro_operations = 0;
  hart->has_trapped = false;
  hart->is_after_gap = true;
}

static struct rvp_arrival arrival_of(const struct rvprof_record *record,
                                     const struct rvp_lookahead *lookahead) {
  bool has_cause = record->flags & RVPROF_HAS_CAUSE && record->flags & RVPROF_INTR &&
                   record->size >= sizeof *record;
  uint64_t cause = has_cause ? record->cause : lookahead->has_cause ? lookahead->cause : 0;
  return (struct rvp_arrival){record->flags & RVPROF_INTR, has_cause || lookahead->has_cause,
                              cause >> 63, cause & INT64_MAX};
}

/* Gives the passes that the record's cycles belong to. */
static struct rvp_passes *arrive(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = &tracker->hart->state;
  bool is_usual = !(record->flags & ~(RVPROF_HAS_CYCLE | RVP_AT_HOME)) && !hart->has_trapped &&
                  !hart->is_after_gap;
  const struct rvp_code *to = code_of(tracker, record);
  check_wiring(tracker, to, record->flags);
  struct rvp_passes *passes = &tracker->no_arc;
  if (rvp_flow_continues(&tracker->rules, to)) {
    hart->micro_operations++;
    seat(tracker, to);
    if (tracker->codes.has_changed) rvp_shortcuts_forget(tracker);
  } else {
    passes = follow(tracker, to, is_usual && !hart->micro_operations, record->flags & RVPROF_TRAP);
    hart->micro_operations = 0;
  }
  hart->is_after_gap = false;
  hart->has_trapped = record->flags & RVPROF_TRAP;
  if (!hart->has_trapped) rvp_registers_apply(&tracker->rules, to, record);
  return passes;
}

/* Lets the latest hart's next record take the fast path, unless its last left something to do. */
static void open_fast_path(struct rvp_tracker *tracker) {
  const struct rvp_hart_state *hart = &tracker->hart->state;
  tracker->open_counters = tracker->options->counters.count;
  rvp_clock_set_next_check(tracker);
  if (!hart->has_trapped && !hart->is_after_gap && !hart->micro_operations &&
      !tracker->hart->has_stale_registers &&
      rvp_is_seated_in(&tracker->counters, hart->status.mode) &&
      tracker->has_clock == tracker->reports_cycles)
    tracker->usual_record = rvp_hart_and_flags(
        (uint32_t[]){hart->id, (tracker->reports_cycles ? RVPROF_HAS_CYCLE : 0) |
                                   (hart->spaces->translates ? RVP_AT_HOME : 0)});
}

/* The cores of one testbench take turns record by record. True if that is all that is unusual. */
static bool takes_its_turn(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  const struct rvp_hart_counts *hart = &tracker->hart->counts;
  if (tracker->lookahead.has_cause) return false;
  rvp_clock_update_window(tracker);
  if (rvp_region_holds(hart) != hart->is_counting) return false;
  if (hart->is_counting) rvp_timeline_note_depth(&tracker->counters, rvp_counted_depth(hart));
  open_fast_path(tracker);
  if (rvp_record_has_usual_flags(tracker, record) && is_within_limits(tracker, record)) return true;
  rvp_leave_fast_path(tracker);
  return false;
}

/* Release 1's record ended before `cause`. */
static bool is_sized(const struct rvprof_record *record) {
  return record->size >= offsetof(struct rvprof_record, cause);
}

__attribute__((noinline)) static enum rvprof_status
retire_slowly(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  rvp_leave_fast_path(tracker);
  tracker->open_counters = 0;
  tracker->shares_cycle = false;
  if (!tracker->options) return rvp_tracker_refuse(tracker, "the profiler is not open");
  if (!is_sized(record)) return rvp_tracker_refuse(tracker, "a record's size is not set");
  uint64_t limit = tracker->options->max_instructions;
  if (limit && tracker->retired >= limit) return RVPROF_DONE;
  if (raises_question(tracker, record)) return put_by(tracker, record);
  tracker->doubts.pc = rvp_untagged(record->pc);
  const struct rvp_tracked_hart *previous = tracker->hart;
  if (previous) rvp_clock_settle(tracker);
  if (!rvp_tracker_select_hart(tracker, record))
    return rvp_tracker_refuse(tracker, "too many harts; raise max-harts");
  struct rvp_tracked_hart *hart = tracker->hart;
  struct rvp_hart_state *state = &hart->state;
  const struct rvp_code *from = state->latest = rvp_latest_code(tracker, hart);
  if (!from && (record->flags & RVPROF_DAMAGED)) return RVPROF_OK;
  if (from && hart != previous && takes_its_turn(tracker, record))
    return rvp_retire(tracker, record);

  uint64_t gap = rvp_clock_take_gap(tracker, record);
  if (from && from->instruction.flow == RVP_FLOW_WFI && !state->has_trapped && gap > 1) {
    sleep_for(tracker, gap - 1);
    gap = 1;
  }
  rvp_timeline_advance(&tracker->counters);
  rvp_clock_update_window(tracker);
  if (hart->has_stale_registers) rvp_registers_forget_all_but_sp(state);
  hart->has_stale_registers = false;
  if (record->flags & RVPROF_AFTER_GAP && !state->is_after_gap) {
    state->is_after_gap = true;
    rvp_registers_forget(state);
  }
  tracker->rules.arrival = arrival_of(record, &tracker->lookahead);
  struct rvp_passes *passes = &tracker->no_arc;
  if (record->flags & RVPROF_DAMAGED)
    arrive_damaged(tracker);
  else
    passes = arrive(tracker, record);
  if (state->was_reset && gap > 1) {
    rvp_clock_skip(tracker, gap - 1);
    gap = 1;
  }
  spend(tracker, gap);
  passes->cycles += gap;
  bool is_instruction = !state->has_trapped && !state->micro_operations && !state->restarts;
  rvp_tree_charge(&tracker->counters, RVP_INSTRUCTIONS, is_instruction);
  tracker->retired += is_instruction;
  tracker->uncounted_records += !is_instruction;
  tracker->rules.arrival = (struct rvp_arrival){0};
  if (!gap && is_instruction && tracker->reports_cycles) rvp_note_shared_cycle(tracker);
  finish(tracker);
  state->next_pc = RVP_UNKNOWN;
  rvp_clock_settle(tracker);
  if (tracker->reports_cycles && !tracker->has_clock && from && is_instruction)
    rvp_clock_tick_without_cycles(tracker);
  open_fast_path(tracker);
  return RVPROF_OK;
}

enum rvprof_status rvp_retire_any(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  if (tracker->codes.spaces.translates && !(record->flags & RVP_AT_HOME) && is_sized(record))
    return rvp_take_record(tracker, record);
  return tracker->inspection.is_due ? rvp_inspect_record(tracker, record)
                                    : retire_slowly(tracker, record);
}
