#include "track/shortcuts.h"

static struct rvp_link *link_at(const struct rvp_tracker *tracker, uint32_t index) {
  return (struct rvp_link *)tracker->links.rows + index;
}

void rvp_shortcuts_forget(struct rvp_tracker *tracker) {
  struct rvp_site *none = tracker->counters.no_site;
  for (uint32_t index = 0; index < tracker->counters.sites.count; index++) {
    struct rvp_site *site = rvp_table_row(&tracker->counters.sites, index);
    site->next = none;
    /* Open frames may point to a site's own link, so that stays in its place. */
    if (!site->link || site->link < link_at(tracker, RVP_SHARED_LINKS))
      site->link = link_at(tracker, RVP_NO_LINK);
    *site->link = (struct rvp_link){rvp_link_followers[RVP_TRANSFER_OTHER], .target.site = none,
                                    .returned.site = none};
  }
  link_at(tracker, RVP_RETURN_LINK)->target.site = none;
  tracker->codes.has_changed = false;
}

/* Whether the rules read nothing but the two codes, where they made no move. */
static bool always_stays(const struct rvp_code *from, const struct rvp_code *to) {
  enum rvp_flow flow = from->instruction.flow;
  bool falls_through = to->pc == rvp_code_next(from);
  if (flow == RVP_FLOW_CALL)
    return falls_through && (from->instruction.may_be_plain || from->instruction.links_itself);
  if (flow == RVP_FLOW_JUMP) return to->pc == from->target;
  return flow == RVP_FLOW_NEXT || flow == RVP_FLOW_BRANCH ||
         (flow == RVP_FLOW_CUSTOM && !rvp_may_return_from_trap(&from->instruction));
}

/* Whether the guard for this transfer covers all that the rules read. */
static bool can_guard(const struct rvp_tracker *tracker, const struct rvp_site *previous,
                      enum rvp_transfer transfer) {
  const struct rvp_hart_counts *hart = &tracker->hart->counts;
  const struct rvp_code *from = rvp_code_at(&tracker->codes, previous->code);
  const struct rvp_code *to = rvp_code_at(&tracker->codes, hart->site->code);
  enum rvp_flow flow = from->instruction.flow;
  bool is_sequence =
      from->instruction.micro_operations && (from->pc == to->pc || tracker->rules.repeats_words);
  if (to->is_reset || to->watches || is_sequence || flow == RVP_FLOW_OPAQUE || flow == RVP_FLOW_WFI)
    return false;
  /* Outside the region, all functions share one node. */
  bool is_counted = previous->node != RVP_UNCOUNTED_NODE && hart->site->node != RVP_UNCOUNTED_NODE;
  bool stays = previous->node == hart->site->node && from->function == to->function &&
               (is_counted || !to->is_entry);
  const struct rvp_function_counts *entered = rvp_counted_top(hart)->counts;
  bool is_plain_entry =
      is_counted && transfer != RVP_TRANSFER_STAY && transfer != RVP_TRANSFER_RETURN &&
      !rvp_code_is_scheduler(&tracker->codes, to) && !entered->starts_region &&
      !entered->stops_region &&
      rvp_counted_top(hart)->function != rvp_bracketed(&tracker->codes, RVP_UNKNOWN_FRAME);
  switch (transfer) {
  case RVP_TRANSFER_STAY: return stays && always_stays(from, to);
  case RVP_TRANSFER_LOCAL_JUMP: return stays;
  case RVP_TRANSFER_CALL: return is_plain_entry && flow == RVP_FLOW_CALL;
  case RVP_TRANSFER_RETURN: return is_counted && !from->instruction.may_be_plain;
  case RVP_TRANSFER_TAIL_CALL:
  case RVP_TRANSFER_REENTRY:
    return is_plain_entry && (flow == RVP_FLOW_INDIRECT || always_stays(from, to)) &&
           (to->function != RVP_NONE || rvp_code_is_entry(&tracker->codes, to));
  default: return false;
  }
}

/* The link that a site is to use for a transfer. NULL if there is no room for one. */
static struct rvp_link *link_for(struct rvp_tracker *tracker, const struct rvp_site *site,
                                 enum rvp_transfer transfer) {
  if (site->link >= link_at(tracker, RVP_SHARED_LINKS)) return site->link;
  if (transfer == RVP_TRANSFER_RETURN) return link_at(tracker, RVP_RETURN_LINK);
  if (tracker->links.count == tracker->links.limit) return NULL;
  struct rvp_link *link = link_at(tracker, tracker->links.count++);
  link->returned.site = tracker->counters.no_site;
  return link;
}

void rvp_shortcuts_learn(struct rvp_tracker *tracker, struct rvp_site *previous,
                         enum rvp_transfer transfer, uint32_t top, struct rvp_passes *passes) {
  struct rvp_tracked_hart *hart = tracker->hart;
  struct rvp_site *site = hart->counts.site, *none = tracker->counters.no_site;
  if (tracker->codes.has_changed) rvp_shortcuts_forget(tracker);
  if (previous == none || site == none || !passes || tracker->has_no_shortcuts ||
      !can_guard(tracker, previous, transfer))
    return;
  const struct rvp_code *to = rvp_code_at(&tracker->codes, site->code);
  site->has_effect = to->has_effect;
  site->steps_sp = to->steps_sp;
  if (transfer == RVP_TRANSFER_STAY && !site->has_effect && passes == &tracker->no_arc &&
      (previous->next == none || previous->next == site)) {
    previous->next = site;
    return;
  }
  /* A re-entry has popped its own frames again, but they still stand there. */
  struct rvp_frame *pushed = &hart->state.stack->frames[top + 1];
  const struct rvp_counted_frame *counted = &hart->counts.stack->frames[top + 1];
  bool has_pushed = transfer == RVP_TRANSFER_CALL || transfer == RVP_TRANSFER_TAIL_CALL ||
                    transfer == RVP_TRANSFER_REENTRY;
  if (has_pushed && (top + 1 >= tracker->rules.max_depth || counted->is_cut)) return;
  struct rvp_link *link = link_for(tracker, previous, transfer);
  if (!link) return;
  previous->link = link;
  link->way = transfer + (tracker->rules.history.ring.first ? RVP_TRANSFERS : 0);
  /* Only the general code looks for a target's effect. Returns share one link, so theirs
   * must too. */
  link->follow =
      site->has_effect && transfer != RVP_TRANSFER_RETURN && transfer != RVP_TRANSFER_STAY
          ? rvp_follow_any_link
          : rvp_link_followers[link->way];
  if (transfer == RVP_TRANSFER_RETURN) {
    struct rvp_link *call = hart->state.top[1].link; /* That frame was just popped. */
    if (call) call->returned = (struct rvp_destination){site, passes, tracker->runs.rows};
    return;
  }
  const struct rvp_code *jump = rvp_code_at(&tracker->codes, previous->code);
  link->target = (struct rvp_destination){site, passes, tracker->runs.rows};
  link->jump = jump->target == site->pc || always_stays(jump, to) ? NULL : jump;
  if (!has_pushed) return;
  if (transfer == RVP_TRANSFER_CALL) pushed->link = link;
  link->function = pushed->function;
  link->calls = &rvp_node_at(&tracker->counters, counted->node)->calls;
  memcpy(link->push.frame, pushed, sizeof link->push.frame);
  memcpy(link->push.counts, counted, sizeof link->push.counts);
}
