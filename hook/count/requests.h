/* Interrupt latency: the time from a request line's rise to its handler's first instruction.
 *
 * An interrupt with a known cause serves the line of that number. One without serves each line that
 * was raised at its entry and falls before it returns. */
#pragma once
#include "count/counters.h"

enum { RVP_REQUEST_LINES = 64 };

/* What was going on when a line rose. */
struct rvp_raised_line {
  uint64_t raised_at;
  uint32_t node;   /* Of the running code. */
  uint32_t masker; /* The function that had interrupts masked, or RVP_NONE. */
  uint32_t epoch;  /* As a frame's. */
};

struct rvp_hart_requests {
  uint64_t raised;     /* A bit for each line. */
  uint64_t unserved;   /* Those of them that no handler has answered. */
  uint64_t candidates; /* Those of them that the open interrupt may be for. */
  uint64_t entered_at; /* When its handler's first instruction retired. */
  uint32_t cause;      /* Its cause, as `causes` is indexed, or RVP_NONE. */
  bool is_entering;    /* That instruction is the one being counted. */
  struct rvp_raised_line lines[RVP_REQUEST_LINES];
};

struct rvp_request_table {
  struct rvp_line_counts {
    struct rvp_latency_counts latency;
    struct rvp_raised_line longest;
  } lines[RVP_REQUEST_LINES];
  struct rvp_hart_requests harts[]; /* By their roots. */
};

/* A hart's request lines have come to have these levels. */
void rvp_requests_set(struct rvp_counters *counters, const struct rvp_hart_counts *hart,
                      uint64_t lines, uint64_t now);

/* The rest are of the latest hart. Each does nothing while no line is raised. */
void rvp_requests_note_interrupt(struct rvp_counters *counters);
void rvp_requests_note_cause(struct rvp_counters *counters, uint32_t cause);
void rvp_requests_note_return(struct rvp_counters *counters);

/* A record that the rules followed has retired. */
void rvp_requests_note_retirement(struct rvp_counters *counters, uint64_t now);
