#include "track/retire.h"

#include "track/code.h"
#include "track/flow.h"
#include "track/harts.h"
#include "track/region.h"
#include "track/timeline.h"
#include "track/tree.h"

/* Ends the fast path's run at the next instruction or cycle where something is due. */
static void set_checkpoint(struct rvp_tracker *tracker) {
  enum { GAP_NEAR_AN_EDGE = 64 };
  const struct rvp_timeline *timeline = &tracker->timeline;
  uint64_t retired = tracker->retired, limit = tracker->options->max_instructions;
  uint64_t steps =
      (uint64_t)rvp_window_next_edge(tracker->region.instructions, (int64_t)retired) - retired;
  if (limit && limit - retired < steps) steps = limit - retired;
  uint64_t room = timeline->period_length - timeline->open.instructions;
  if (tracker->hart->is_counting && room < steps) steps = room;

  int64_t now = (int64_t)rvp_hart_time(tracker);
  int64_t edge = rvp_window_next_edge(tracker->region.cycles, now - 1);
  tracker->longest_gap = edge == INT64_MAX ? INT32_MAX : GAP_NEAR_AN_EDGE;
  if (edge != INT64_MAX && (uint64_t)(edge - now) / GAP_NEAR_AN_EDGE < steps)
    steps = (uint64_t)(edge - now) / GAP_NEAR_AN_EDGE;

  tracker->checkpoint = retired + steps;
}

/* Makes `code`, in the top frame, the place that is charged. */
static inline void seat(struct rvp_tracker *tracker, const struct rvp_code *code) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_stack *stack = hart->stack;
  bool is_counting = rvp_region_holds(hart);
  if (RVP_UNLIKELY(is_counting != hart->is_counting)) {
    rvp_timeline_settle(tracker);
    hart->is_counting = is_counting;
    rvp_leave_fast_path(tracker);
  }

  hart->siteless_code = code;
  uint32_t node = RVP_UNCOUNTED_NODE;
  if (is_counting) {
    if (RVP_UNLIKELY(stack->placed < stack->depth)) rvp_tree_place_frames(tracker, stack);
    rvp_timeline_note_function(tracker);
    rvp_timeline_note_depth(tracker, stack->depth);
    node = hart->top->node;
    if (RVP_UNLIKELY(hart->top->is_cut)) {
      hart->site = tracker->no_site;
      return;
    }
  }
  struct rvp_site *hint = hart->site->other;
  bool is_hinted = hint->context == node && hint->code == code->index;
  hart->site = is_hinted ? hint : rvp_tree_site(tracker, node, code);
}

static inline const struct rvp_code *code_of(struct rvp_tracker *tracker,
                                             const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_site *hint = hart->site->other;
  if (rvp_site_matches(hint, record)) return rvp_code_at(tracker, hint->code);
  struct rvp_code *spare = &hart->spare_codes[hart->siteless_code == &hart->spare_codes[0]];
  return rvp_code_find(tracker, record->pc, record->insn, !(record->flags & RVPROF_TRAP), spare);
}

enum rvprof_status rvp_retire_sp_load(struct rvp_tracker *tracker, uint64_t sp) {
  rvp_registers_write_sp(tracker, rvp_code_at(tracker, tracker->hart->site->code), sp);
  return RVPROF_OK;
}

enum rvprof_status rvp_retire_by_rules(struct rvp_tracker *tracker,
                                       const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_site *previous = hart->site;
  const struct rvp_code *from = rvp_latest_code(tracker, hart);
  if (RVP_UNLIKELY(from->instruction.flow == RVP_FLOW_WFI || from->pc == record->pc))
    return rvp_retire_any(tracker, record);
  const struct rvp_code *to = code_of(tracker, record);
  tracker->now = rvp_hart_time(tracker);
  rvp_timeline_charge(tracker, tracker->now);
  uint32_t depth = hart->stack->depth;
  tracker->latest_reentry = 0;
  rvp_flow_follow(tracker, from, to, 0);
  seat(tracker, to);
  rvp_shortcuts_learn(tracker, previous, depth, record);

  if (tracker->has_cycles)
    rvp_tree_charge(tracker, RVP_CYCLES, record->cycle - hart->reported_cycle);
  rvp_tree_charge(tracker, RVP_INSTRUCTIONS, 1);
  hart->reported_cycle = record->cycle;
  tracker->retired++;
  rvp_registers_apply(tracker, to, record);
  return RVPROF_OK;
}

/* Charges cycles to the latest record. A window may open or close midway. */
static void spend(struct rvp_tracker *tracker, uint64_t cycles) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_window window = tracker->region.cycles;
  while (cycles) {
    int64_t now = (int64_t)rvp_hart_time(tracker);
    if (hart->in_cycle_window != rvp_window_holds(window, now)) {
      hart->in_cycle_window = !hart->in_cycle_window;
      rvp_region_update_gate(tracker);
      seat(tracker, rvp_latest_code(tracker, hart));
    }
    uint64_t to_edge = (uint64_t)rvp_window_next_edge(window, now) - (uint64_t)now;
    uint64_t part = to_edge && to_edge < cycles ? to_edge : cycles;
    rvp_tree_charge(tracker, RVP_CYCLES, part);
    hart->time_offset += part;
    cycles -= part;
  }
}

/* Later records at one pc are micro-operations of one instruction, unless it jumps to itself or is
 * the whole of a hardware loop. */
static bool is_micro_operation(const struct rvp_tracker *tracker, const struct rvp_code *from,
                               const struct rvp_code *to, uint32_t flags) {
  if (!from || from->pc != to->pc || tracker->hart->trapped || (flags & RVPROF_INTR)) return false;
  enum rvp_effect effect = to->instruction.effect;
  return from->reported != to->reported || effect == RVP_EFFECT_PUSH || effect == RVP_EFFECT_POP;
}

/* A damaged record is the instruction that was to come next, as far as that is known. */
static const struct rvp_code *code_of_damaged(struct rvp_tracker *tracker,
                                              const struct rvp_code *from) {
  struct rvp_hart_state *hart = tracker->hart;
  uint64_t pc = hart->trapped || hart->after_gap ? RVP_UNKNOWN : rvp_flow_likely_pc(tracker, from);
  if (pc == RVP_UNKNOWN) return NULL;
  return code_of(tracker, &(struct rvprof_record){.pc = pc});
}

static void forget_written_registers(struct rvp_tracker *tracker, const struct rvp_code *code) {
  struct rvp_hart_state *hart = tracker->hart;
  uint64_t sp = hart->x[RVP_SP];
  rvp_registers_forget(hart);
  hart->overwritten_base = RVP_UNKNOWN;
  if (code && code->word && code->instruction.rd != RVP_SP && !code->moves_sp) hart->x[RVP_SP] = sp;
}

/* Follows the stack to the record, and returns whether it is one more instruction. */
static bool arrive(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_site *previous = hart->site;
  const struct rvp_code *from = rvp_latest_code(tracker, hart);
  bool is_damaged = record->flags & RVPROF_DAMAGED;
  bool is_usual =
      !(record->flags & ~(uint32_t)RVPROF_HAS_CYCLE) && !hart->trapped && !hart->after_gap;
  uint32_t depth = hart->stack->depth;
  if (record->flags & RVPROF_AFTER_GAP && !hart->after_gap) {
    hart->after_gap = true;
    forget_written_registers(tracker, NULL);
  }
  const struct rvp_code *to =
      is_damaged ? code_of_damaged(tracker, from) : code_of(tracker, record);
  bool is_micro = to && !is_damaged && is_micro_operation(tracker, from, to, record->flags);

  tracker->now = rvp_hart_time(tracker);
  rvp_timeline_charge(tracker, tracker->now);
  tracker->latest_reentry = 0;
  if (is_micro)
    rvp_code_shorten(to);
  else if (to)
    rvp_flow_follow(tracker, from, to, record->flags);
  seat(tracker, to ? to : from);
  if (to && !is_micro && is_usual) rvp_shortcuts_learn(tracker, previous, depth, record);

  hart->after_gap = is_damaged;
  hart->trapped = !is_damaged && (record->flags & RVPROF_TRAP);
  if (is_damaged)
    forget_written_registers(tracker, to);
  else if (!hart->trapped)
    rvp_registers_apply(tracker, to, record);
  return !is_micro && !hart->trapped;
}

/* Lets the latest hart's next record take the fast path, unless its last one left something
 * to do. */
static void open_fast_path(struct rvp_tracker *tracker) {
  const struct rvp_hart_state *hart = tracker->hart;
  tracker->open_counters = tracker->options->counters.count;
  set_checkpoint(tracker);
  if (!hart->trapped && !hart->after_gap)
    tracker->usual = rvp_record_kind(&(struct rvprof_record){
        .hart = hart->id, .flags = tracker->has_cycles ? RVPROF_HAS_CYCLE : 0});
}

/* The cores of one testbench take turns record by record. True if that is all that is unusual. */
static bool takes_its_turn(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  const struct rvp_hart_state *hart = tracker->hart;
  rvp_region_update_gate(tracker);
  if (rvp_region_holds(hart) != hart->is_counting) return false;
  if (hart->is_counting) rvp_timeline_note_depth(tracker, hart->stack->depth);
  open_fast_path(tracker);
  if (rvp_record_is_usual(tracker, record)) return true;
  rvp_leave_fast_path(tracker);
  return false;
}

static enum rvprof_status refuse(struct rvp_tracker *tracker, const char *reason) {
  tracker->refusal = reason;
  return RVPROF_USAGE;
}

enum rvprof_status rvp_retire_any(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  rvp_leave_fast_path(tracker);
  tracker->open_counters = 0;
  if (!tracker->no_site) return refuse(tracker, "the profiler is not open");
  if (record->size < sizeof *record) return refuse(tracker, "a record's size is not set");
  uint64_t limit = tracker->options->max_instructions;
  if (limit && tracker->retired >= limit) return RVPROF_DONE;
  const struct rvp_hart_state *previous = tracker->hart;
  if (previous) rvp_timeline_settle(tracker);
  if (!rvp_harts_select(tracker, record)) return refuse(tracker, "too many harts; raise max-harts");
  struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_code *from = rvp_latest_code(tracker, hart);
  if (!from && (record->flags & RVPROF_DAMAGED)) return RVPROF_OK;
  if (from && hart != previous && takes_its_turn(tracker, record))
    return rvp_retire(tracker, record);

  uint64_t gap = rvp_harts_take_gap(tracker, record);
  if (from && from->instruction.flow == RVP_FLOW_WFI && !hart->trapped && gap > 1) {
    spend(tracker, gap - 1);
    rvp_timeline_settle(tracker);
    gap = 1;
  }
  rvp_timeline_advance(tracker);
  rvp_region_update_gate(tracker);
  bool is_instruction = arrive(tracker, record);
  spend(tracker, gap);
  if (is_instruction) rvp_tree_charge(tracker, RVP_INSTRUCTIONS, 1);
  tracker->retired += is_instruction;
  tracker->uncounted_records += !is_instruction;
  rvp_timeline_settle(tracker);
  open_fast_path(tracker);
  return RVPROF_OK;
}
