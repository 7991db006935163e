/* Shortcuts: what the rules made of a site's successor, kept so that the next time needs a few
 * comparisons. Each is a guard in front of the same moves that the rules would make. To add one,
 * list what else the rules read on their way to that transfer, and guard all of it. */
#pragma once
#include "count/timeline.h"
#include "stack/flow.h"
#include "stack/moves_inline.h"
#include "track/state.h"

enum { RVP_TRANSFERS = RVP_TRANSFER_REENTRY + 1 };

/* Row 0 of the links is that of every site without one, and row 1 that of every return. */
enum { RVP_NO_LINK, RVP_RETURN_LINK, RVP_SHARED_LINKS };

/* Where a link or a call's return leads, and the arc that counts each pass. */
struct rvp_destination {
  struct rvp_site *site;
  struct rvp_passes *passes;
  struct rvp_run
      *run; /* The site's, or row 0. Each block waits for it, and this is one load less. */
};

/* Retires a usual record, by the latest site's link if that holds. */
typedef enum rvprof_status rvp_link_follower(struct rvp_tracker *tracker,
                                             const struct rvprof_record *record,
                                             struct rvp_tracked_hart *hart,
                                             const struct rvp_link *link);

/* One for each way, and one for all of them. retire.c has the code. */
extern rvp_link_follower *const rvp_link_followers[], rvp_follow_any_link;

struct rvp_link {
  rvp_link_follower *follow; /* That of its way, for records. */
  uint32_t way;              /* Its transfer, plus RVP_TRANSFERS if the history is on. */
  uint32_t function;         /* The one that it enters. */
  struct rvp_destination target;
  struct rvp_destination returned; /* Where the call was last seen to return to. */
  const struct rvp_code *jump;     /* NULL if its target is fixed. */
  uint64_t *calls;                 /* Those of the node that it enters. */
  struct rvp_known_push push;
};

/* Keeps what the rules have just done, in going from `previous` to the hart's site. `top` is what
 * the top frame's index was. */
void rvp_shortcuts_learn(struct rvp_tracker *tracker, struct rvp_site *previous,
                         enum rvp_transfer transfer, uint32_t top, struct rvp_passes *passes);

/* Drops them all. */
void rvp_shortcuts_forget(struct rvp_tracker *tracker);

static RVP_ALWAYS_INLINE bool rvp_link_leads_to(const struct rvp_hart_state *hart,
                                                const struct rvp_link *link, uint64_t pc) {
  return link->target.site->pc == pc &&
         (!RVP_UNLIKELY(link->jump) || rvp_flow_jump_target(hart, link->jump) == pc);
}

/* What a tail call and a re-entry have in common. */
static RVP_ALWAYS_INLINE bool rvp_link_may_tail_call(struct rvp_mover on,
                                                     const struct rvp_link *link, uint64_t pc) {
  if (!rvp_link_leads_to(on.hart, link, pc) || on.stack->depth >= on.rules->max_depth) return false;
  if (RVP_UNLIKELY(on.stack->traps) && rvp_chain_first(on.hart)->kind == RVP_FRAME_HANDLER)
    return false;
  return !RVP_UNLIKELY(link->jump) ||
         (!rvp_calls_is_return(on.hart, pc) && !rvp_calls_left_stack(on.hart));
}

/* Whether the site is one that counts in this frame. */
static RVP_ALWAYS_INLINE bool rvp_frame_has_site(const struct rvp_counted_frame *frame,
                                                 const struct rvp_site *site) {
  return frame->node == site->node && frame->is_inside;
}

/* Whether a transfer is of the commonest kind: direct, and with at most one frame to look at. Code
 * that has asked this first is compiled without the guard's loops, and so needs few registers. */
static RVP_ALWAYS_INLINE bool rvp_shortcut_is_simple(struct rvp_mover on,
                                                     const struct rvp_link *link,
                                                     enum rvp_transfer transfer) {
  const struct rvp_frame *top = on.hart->top;
  switch (transfer) {
  case RVP_TRANSFER_CALL:
    return !link->jump && top->sp != on.hart->x[RVP_SP] && top->segment == on.stack->segment;
  case RVP_TRANSFER_RETURN: return top->kind != RVP_FRAME_TAIL && top->sp == on.hart->x[RVP_SP];
  case RVP_TRANSFER_TAIL_CALL: return !link->jump && top->kind == RVP_FRAME_CALL;
  case RVP_TRANSFER_REENTRY:
    return !link->jump && top->kind == RVP_FRAME_TAIL && top->function != link->function &&
           top[-1].function == link->function && !on.stack->traps;
  default: return true;
  }
}

/* Where the link leads this time, if that is to `pc`; NULL if the rules must be asked. */
static RVP_ALWAYS_INLINE const struct rvp_destination *
rvp_shortcut_guard(struct rvp_mover on, const struct rvp_link *link, enum rvp_transfer transfer,
                   bool is_simple, uint64_t pc) {
  const struct rvp_hart_state *hart = on.hart;
  const struct rvp_frame *frame = hart->top;
  const struct rvp_counted_frame *counted = rvp_counted_top(on.counts);
  const struct rvp_destination *to = &link->target;
  bool holds = false;
  switch (transfer) {
  case RVP_TRANSFER_OTHER: break;
  case RVP_TRANSFER_STAY: holds = to->site->pc == pc; break;
  case RVP_TRANSFER_LOCAL_JUMP:
    holds = rvp_link_leads_to(hart, link, pc) && !rvp_calls_is_return(hart, pc) &&
            !rvp_code_is_entry(on.rules->codes, rvp_code_at(on.rules->codes, to->site->code));
    break;
  case RVP_TRANSFER_CALL: {
    uint64_t return_address;
    memcpy(&return_address, link->push.frame + offsetof(struct rvp_frame, return_address),
           sizeof return_address);
    holds = rvp_link_leads_to(hart, link, pc) && on.stack->depth < on.rules->max_depth &&
            (is_simple || !rvp_calls_overwritten(hart, return_address));
    break;
  }
  case RVP_TRANSFER_RETURN:
    if (!rvp_calls_is_return(hart, pc) || !frame->link) break;
    to = &frame->link->returned;
    for (; !is_simple && frame->kind == RVP_FRAME_TAIL; frame--, counted--)
      if (!rvp_count_is_usual_pop(on.counters, on.counts, counted, on.now)) return NULL;
    holds = to->site->pc == pc && rvp_frame_has_site(counted - 1, to->site) &&
            rvp_count_is_usual_pop(on.counters, on.counts, counted, on.now);
    break;
  case RVP_TRANSFER_TAIL_CALL:
    holds = rvp_link_may_tail_call(on, link, pc) && !rvp_chain_find(hart, link->function) &&
            !(link->jump && rvp_calls_indirect_tail(hart));
    break;
  case RVP_TRANSFER_REENTRY:
    if (is_simple) {
      holds = to->site->pc == pc && on.stack->depth < on.rules->max_depth &&
              rvp_frame_has_site(counted - 1, to->site) &&
              rvp_count_is_usual_pop(on.counters, on.counts, counted, on.now);
      break;
    }
    for (; frame->function != link->function && frame->kind == RVP_FRAME_TAIL; frame--, counted--)
      if (!rvp_count_is_usual_pop(on.counters, on.counts, counted, on.now)) return NULL;
    holds = frame->function == link->function && rvp_link_may_tail_call(on, link, pc) &&
            rvp_frame_has_site(counted, to->site);
    break;
  }
  return RVP_UNLIKELY(!holds) ? NULL : to;
}

static RVP_ALWAYS_INLINE struct rvp_mover
rvp_mover_of(struct rvp_tracker *tracker, struct rvp_tracked_hart *hart, bool has_history) {
  return (struct rvp_mover){&tracker->rules,    &hart->state,  hart->state.stack,
                            &tracker->counters, &hart->counts, hart->time_offset + *tracker->ticks,
                            has_history};
}

/* Makes the moves of a link whose guard holds. */
static RVP_ALWAYS_INLINE void rvp_shortcut_take(struct rvp_mover on, const struct rvp_link *link,
                                                enum rvp_transfer transfer, bool is_simple) {
  if (transfer == RVP_TRANSFER_STAY || transfer == RVP_TRANSFER_LOCAL_JUMP) return;
  RVP_NEXT_STEP();
  rvp_timeline_charge(on.counters, on.counts, true, on.now);
  if (transfer == RVP_TRANSFER_RETURN) {
    while (!is_simple && on.hart->top->kind == RVP_FRAME_TAIL) rvp_pop_known(on);
    rvp_rewind_use(on, on.hart->top);
    RVP_NEXT_STEP();
    rvp_pop_known(on);
    return;
  }
  ++*link->calls;
  if (transfer == RVP_TRANSFER_REENTRY) {
    rvp_push_and_pop_known(on, link->function);
    RVP_NEXT_STEP();
    if (is_simple) rvp_pop_known(on);
    while (!is_simple && on.hart->top->function != link->function) rvp_pop_known(on);
  } else {
    bool is_call = transfer == RVP_TRANSFER_CALL;
    struct rvp_frame *frame =
        rvp_push_known(on, &link->push, is_call ? RVP_EVENT_CALL : RVP_EVENT_TAIL_CALL);
    if (!is_call) rvp_calls_share_return(frame, frame - 1);
    rvp_timeline_note_depth(on.counters, on.stack->depth);
  }
}

/* These make a table with a function for each transfer, and then for each with the history on.
 * Each is `by_link` inlined for that case alone, so that it does nothing for the others. */
#define RVP_BY_LINK(transfer, by_link, parameters, ...)                                            \
  static enum rvprof_status by_link##_##transfer parameters {                                      \
    return by_link(__VA_ARGS__, RVP_TRANSFER_##transfer, false);                                   \
  }                                                                                                \
  static enum rvprof_status by_link##_##transfer##_heard parameters {                              \
    return by_link(__VA_ARGS__, RVP_TRANSFER_##transfer, true);                                    \
  }
#define RVP_BY_LINK_ROW(transfer, by_link)                                                         \
  [RVP_TRANSFER_##transfer] = by_link##_##transfer,                                                \
  [RVP_TRANSFERS + RVP_TRANSFER_##transfer] = by_link##_##transfer##_heard,
#define RVP_EACH_TRANSFER(each, ...)                                                               \
  each(OTHER, __VA_ARGS__) each(STAY, __VA_ARGS__) each(LOCAL_JUMP, __VA_ARGS__)                   \
      each(CALL, __VA_ARGS__) each(RETURN, __VA_ARGS__) each(TAIL_CALL, __VA_ARGS__)               \
          each(REENTRY, __VA_ARGS__)
