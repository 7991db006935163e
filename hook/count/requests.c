#include "count/requests.h"

#include "count/latencies.h"

static struct rvp_hart_requests *latest_hart(const struct rvp_counters *counters) {
  return &counters->requests->harts[counters->hart->root];
}

static void serve(struct rvp_counters *counters, struct rvp_hart_requests *hart, uint64_t lines) {
  hart->unserved &= ~lines;
  for (; lines; lines &= lines - 1) {
    const struct rvp_raised_line *request = &hart->lines[__builtin_ctzll(lines)];
    struct rvp_line_counts *line = &counters->requests->lines[__builtin_ctzll(lines)];
    if (request->epoch == counters->epoch && hart->entered_at >= request->raised_at &&
        rvp_latency_add(counters, &line->latency, hart->entered_at - request->raised_at,
                        request->raised_at))
      line->longest = *request;
  }
}

void rvp_requests_set(struct rvp_counters *counters, const struct rvp_hart_counts *hart,
                      uint64_t lines, uint64_t now) {
  struct rvp_hart_requests *requests = &counters->requests->harts[hart->root];
  uint64_t risen = lines & ~requests->raised;
  serve(counters, requests, requests->candidates & ~lines);
  requests->candidates &= lines;
  requests->unserved = (requests->unserved & lines) | risen;
  requests->raised = lines;
  for (; risen; risen &= risen - 1)
    requests->lines[__builtin_ctzll(risen)] = (struct rvp_raised_line){
        now, rvp_counted_top(hart)->node, hart->stretch.epoch ? hart->stretch.function : RVP_NONE,
        hart->is_counting ? counters->epoch : 0};
}

static void serve_by_cause(struct rvp_counters *counters, struct rvp_hart_requests *hart) {
  if (hart->cause == RVP_NONE) return;
  uint32_t line = hart->cause - RVP_CAUSE_CODES;
  if (line < RVP_REQUEST_LINES) serve(counters, hart, hart->candidates & UINT64_C(1) << line);
  hart->candidates = 0;
}

void rvp_requests_note_interrupt(struct rvp_counters *counters) {
  struct rvp_hart_requests *hart = latest_hart(counters);
  if (!hart->unserved) return;
  hart->is_entering = true;
  hart->candidates = 0;
  hart->cause = RVP_NONE;
}

void rvp_requests_note_cause(struct rvp_counters *counters, uint32_t cause) {
  struct rvp_hart_requests *hart = latest_hart(counters);
  if (!hart->unserved) return;
  hart->cause = cause;
  serve_by_cause(counters, hart);
}

void rvp_requests_note_return(struct rvp_counters *counters) {
  if (latest_hart(counters)->candidates) latest_hart(counters)->candidates = 0;
}

void rvp_requests_note_retirement(struct rvp_counters *counters, uint64_t now) {
  struct rvp_hart_requests *hart = latest_hart(counters);
  if (!hart->is_entering) return;
  hart->is_entering = false;
  hart->entered_at = now;
  hart->candidates = hart->unserved;
  serve_by_cause(counters, hart);
}
