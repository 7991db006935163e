#include "track/shortcuts.h"

#include "track/calls.h"
#include "track/flow.h"
#include "track/frames.h"
#include "track/retire.h"
#include "track/timeline.h"
#include "track/tree.h"

/* Whether going from one to the other always leaves the stack alone. */
static bool is_plain(const struct rvp_code *from, const struct rvp_code *to) {
  bool falls_through = to->pc == rvp_code_next(from);
  if (from->function != to->function) return false;
  switch (from->instruction.flow) {
  case RVP_FLOW_NEXT:
  case RVP_FLOW_CUSTOM: return falls_through;
  case RVP_FLOW_BRANCH: return falls_through || to->pc == from->target;
  case RVP_FLOW_JUMP: return to->pc == from->target && to->function != RVP_NONE;
  default: return falls_through && from->instruction.may_be_plain && !to->is_entry;
  }
}

/* The link of a jump that has pushed or popped a frame, in the counted region. */
static enum rvp_link link_of_jump(struct rvp_tracker *tracker, struct rvp_site *previous,
                                  const struct rvp_code *from, uint32_t depth_before) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_frame *top = hart->top;
  if (from->instruction.flow == RVP_FLOW_RETURN) {
    /* The frame above the top is the one just popped, unless the return went elsewhere. */
    struct rvp_site *caller = hart->stack->depth < depth_before ? top[1].caller : NULL;
    if (caller && caller->context == hart->site->context &&
        rvp_code_next(rvp_code_at(tracker, caller->code)) == hart->site->pc)
      caller->next = hart->site;
    return RVP_LINK_RETURN;
  }
  bool is_fixed = from->instruction.flow <= RVP_FLOW_JUMP;
  if (tracker->marks[top->function] & (RVP_MARK_START | RVP_MARK_STOP)) return RVP_LINK_HINT;
  if (tracker->latest_reentry) {
    bool is_own = rvp_node_at(tracker, tracker->latest_reentry)->parent == previous->context;
    return is_fixed && is_own && from->function != RVP_NONE && hart->stack->depth < depth_before
               ? RVP_LINK_REENTRY
               : RVP_LINK_HINT;
  }
  if (hart->stack->depth != depth_before + 1 || top->call_site != from->index ||
      top[-1].node != previous->context)
    return RVP_LINK_HINT;
  if (top->kind == RVP_FRAME_CALL) {
    top->caller = previous;
    return RVP_LINK_CALL;
  }
  return top->kind == RVP_FRAME_TAIL && is_fixed ? RVP_LINK_TAIL_CALL : RVP_LINK_HINT;
}

void rvp_shortcuts_learn(struct rvp_tracker *tracker, struct rvp_site *previous,
                         uint32_t depth_before, const struct rvprof_record *record) {
  struct rvp_site *site = tracker->hart->site;
  if (previous == tracker->no_site || site == tracker->no_site) return;
  const struct rvp_code *from = rvp_code_at(tracker, previous->code);
  const struct rvp_code *to = rvp_code_at(tracker, site->code);
  /* Of a Zcmp instruction, the fast path needs only that its record gives sp. */
  bool is_simple = !to->needs_slow_path || (to->moves_sp && record->rd == RVP_SP && !to->is_reset);
  enum rvp_link link = RVP_LINK_HINT;
  if (is_simple && previous->context == site->context && is_plain(from, to)) {
    link = RVP_LINK_PLAIN;
  } else if (is_simple && previous->context != RVP_UNCOUNTED_NODE && tracker->hart->is_counting &&
             !tracker->observer) {
    link = link_of_jump(tracker, previous, from, depth_before);
  }
  if (link == RVP_LINK_REENTRY) {
    /* The jump never runs in its target's function, so this site is free. */
    struct rvp_site *counter = rvp_tree_site(tracker, tracker->latest_reentry, from);
    if (counter == tracker->no_site) return;
    counter->next = site;
    site = counter;
  }
  if (link == RVP_LINK_PLAIN && (previous->next == tracker->no_site || previous->next == site)) {
    previous->next = site;
  } else {
    previous->other = site;
    previous->link = (uint8_t)link;
  }
}

static enum rvprof_status branch(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  if (!rvp_site_matches(hart->site->other, record)) return rvp_retire_by_rules(tracker, record);
  return rvp_retire_at(tracker, hart, hart->site->other, record);
}

/* Pushes the frame that `site` runs in. The top frame has a site, so it is not cut. */
static RVP_ALWAYS_INLINE struct rvp_frame *enter(struct rvp_tracker *tracker,
                                                 struct rvp_hart_state *hart,
                                                 const struct rvp_site *site,
                                                 enum rvp_frame_kind kind) {
  struct rvp_frame *frame = hart->top + 1;
  uint64_t now = rvp_hart_time(tracker);
  rvp_timeline_charge_counted(tracker, now);
  rvp_frame_open(hart, frame, now);
  struct rvp_node *node = rvp_node_at(tracker, frame->node = site->context);
  node->calls++;
  frame->counts = node->counts;
  frame->function = node->function;
  frame->call_site = hart->site->code;
  frame->epoch = tracker->region.epoch;
  frame->kind = (uint8_t)kind;
  frame->is_inside = true;
  frame->is_indirect = frame->starts_path = frame->is_cut = false;
  hart->top = frame;
  rvp_timeline_note_depth(tracker, hart->stack->placed = ++hart->stack->depth);
  return frame;
}

/* Completes the frames above `kept`, which are all calls and tail calls on its path. */
static RVP_ALWAYS_INLINE void leave(struct rvp_tracker *tracker, struct rvp_hart_state *hart,
                                    const struct rvp_frame *kept) {
  uint64_t now = rvp_hart_time(tracker);
  rvp_timeline_charge_counted(tracker, now);
  now -= hart->stack->time_away;
  do {
    struct rvp_frame *frame = hart->top--;
    hart->stack->placed = --hart->stack->depth;
    rvp_frame_note_stack_use(frame, frame->deepest);
    if (frame->deepest > frame[-1].deepest) frame[-1].deepest = frame->deepest;
    if (frame->epoch == tracker->region.epoch)
      rvp_latency_add(tracker, &frame->counts->latency, now - frame->start);
  } while (hart->top != kept);
}

static enum rvprof_status call(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_site *site = hart->site->other;
  const struct rvp_code *from = rvp_code_at(tracker, hart->site->code);
  if (!rvp_site_matches(site, record) || hart->stack->depth >= tracker->max_depth ||
      (from->target != record->pc && rvp_flow_jump_target(hart, from) != record->pc) ||
      (hart->stack->segment != hart->top->segment &&
       (hart->top->kind == RVP_FRAME_CALL || hart->top->kind == RVP_FRAME_TAIL)))
    return rvp_retire_by_rules(tracker, record);
  struct rvp_frame *frame = hart->top + 1;
  frame->return_address = rvp_code_next(from);
  frame->moves_sp = from->instruction.rd == RVP_T0;
  frame->caller = hart->site;
  enter(tracker, hart, site, RVP_FRAME_CALL);
  return rvp_retire_at(tracker, hart, site, record);
}

static enum rvprof_status tail_call(struct rvp_tracker *tracker,
                                    const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_site *site = hart->site->other;
  if (!rvp_site_matches(site, record) || hart->stack->depth >= tracker->max_depth ||
      rvp_chain_find(hart->top, rvp_node_at(tracker, site->context)->function))
    return rvp_retire_by_rules(tracker, record);
  struct rvp_frame *frame = enter(tracker, hart, site, RVP_FRAME_TAIL);
  rvp_frame_share_return(frame, frame - 1);
  return rvp_retire_at(tracker, hart, site, record);
}

static enum rvprof_status reenter(struct rvp_tracker *tracker, const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  struct rvp_node *node = rvp_node_at(tracker, hart->site->other->context);
  struct rvp_site *site = hart->site->other->next;
  const struct rvp_frame *kept = rvp_chain_find(hart->top, node->function);
  if (!rvp_site_matches(site, record) || !kept || kept->node != site->context || !kept->is_inside)
    return rvp_retire_by_rules(tracker, record);
  node->calls++;
  leave(tracker, hart, kept);
  return rvp_retire_at(tracker, hart, site, record);
}

static enum rvprof_status return_to_caller(struct rvp_tracker *tracker,
                                           const struct rvprof_record *record) {
  struct rvp_hart_state *hart = tracker->hart;
  const struct rvp_frame *called = hart->top;
  while (called->kind == RVP_FRAME_TAIL) called--;
  struct rvp_site *site = called->caller->next;
  if (!rvp_site_matches(site, record) || site->context != called[-1].node ||
      !called[-1].is_inside || !rvp_calls_is_return(hart, record->pc) ||
      hart->stack->segment != called->segment)
    return rvp_retire_by_rules(tracker, record);
  leave(tracker, hart, called - 1);
  return rvp_retire_at(tracker, hart, site, record);
}

rvp_shortcut *const rvp_shortcuts[RVP_LINKS] = {[RVP_LINK_HINT] = rvp_retire_by_rules,
                                                [RVP_LINK_PLAIN] = branch,
                                                [RVP_LINK_CALL] = call,
                                                [RVP_LINK_RETURN] = return_to_caller,
                                                [RVP_LINK_TAIL_CALL] = tail_call,
                                                [RVP_LINK_REENTRY] = reenter};
