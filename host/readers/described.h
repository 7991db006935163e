/* The one reader of all formats that are described as data: a pattern for each kind of line, and
 * what such a line means. */
#pragma once
#include "readers/unmarked_trap.h"

enum rvp_meaning {
  RVP_LINE_INSTRUCTION,
  RVP_LINE_INVALID,   /* An instruction that the tracer does not know, so it may have trapped. */
  RVP_LINE_RESULT,    /* The value that an earlier instruction wrote. */
  RVP_LINE_EXCEPTION, /* At this pc, which may be that of the latest line. */
  RVP_LINE_INTERRUPT,
  RVP_LINE_CANCEL, /* The latest instruction, at this pc, did not run after all. */
  RVP_LINE_REMARK, /* Part of the trace, but of no use. */
  RVP_LINE_DAMAGED,
  RVP_LINE_REFUSED
};

struct rvp_line_kind {
  enum rvp_meaning meaning;
  enum rvp_likeness likeness;
  const char *pattern; /* See pattern.h. */
  const char *refusal;
};

struct rvp_description {
  struct rvp_trace_format format;
  const struct rvp_line_kind *lines; /* The first that matches counts. A zeroed one ends them. */
  bool has_writes;                   /* So a write that a line leaves out is an unknown value. */
  bool has_late_results;             /* A later line may give that value. */
  bool has_amendments;               /* A later line may change or cancel the latest instruction. */
  bool has_micro_operations;         /* An instruction may take several lines, at one pc. */
  bool has_narrow_pcs;               /* They have 40 bits, of which the rest are copies. */
};

enum { RVP_DESCRIBED_HARTS = 1024, RVP_MOST_WAITING = 64 };

/* A record waits, and so do those behind it, while a later line may still complete it. */
struct rvp_waiting_record {
  struct rvprof_record record;
  bool lacks_result, lacks_cycle, is_invalid;
};

struct rvp_described_hart {
  struct rvp_suspect suspect;
  uint32_t next_flags;
  uint64_t next_cause, latest_cycle;
  uint64_t name; /* A hash, where harts have names; 0 while the hart is free. */
  bool has_cycles;
  unsigned first, count;
  struct rvp_waiting_record waiting[RVP_MOST_WAITING];
};

struct rvp_described {
  uint64_t hart_count, latest_hart;
  bool has_threads, has_shared_cancel;
  struct rvp_described_hart harts[RVP_DESCRIBED_HARTS];
};

/* The members of a described format's `struct rvp_trace_format` that all have alike. */
#define RVP_DESCRIBED                                                                              \
  .state_size = sizeof(struct rvp_described), .recognise = rvp_recognise_described,                \
  .read = rvp_read_described, .finish = rvp_finish_described

enum rvp_likeness rvp_recognise_described(const struct rvp_trace_format *format,
                                          struct rvp_text line);
const char *rvp_read_described(struct rvp_reading *reading, struct rvp_text line);
void rvp_finish_described(struct rvp_reading *reading);

/* For `recognise_pair`, where a hart in front of a line could also be a time stamp. */
bool rvp_returns_to_hart_0(const struct rvp_trace_format *format, struct rvp_text previous,
                           struct rvp_text line);
