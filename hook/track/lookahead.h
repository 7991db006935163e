/* Holds records back while a question about the first of them is open, and answers it from those
 * that follow. So an instruction is counted only once it is known whose it is. Questions are rare:
 * they come with code that no ELF has at its address, and with a kernel's traps in a log. */
#pragma once
#include "code/search.h"
#include "isa/decode.h"
#include "rvprof.h"

struct rvp_tracker;

struct rvp_deferred_arguments {
  uint64_t items[5];
};

/* Something other than a record that must keep its place among them. */
typedef void rvp_deferred_call(struct rvp_tracker *tracker,
                               const struct rvp_deferred_arguments *arguments);

/* A hart's registers and page table after its latest record that is held. */
struct rvp_hart_ahead {
  uint64_t x[RVP_REGISTERS], root;
  uint64_t hold; /* The one that they are of. */
};

struct rvp_lookahead {
  uint8_t *entries; /* In use from `head` up to `tail`. */
  size_t head, tail;
  size_t scanned;   /* The open question has seen the entries before this. */
  uint64_t retired; /* The tracker's will be at most this, once all entries are counted. */
  uint64_t holds;
  /* The registers of the latest block to be released, and to be held. An entry has what changed. */
  uint64_t head_x[RVP_REGISTERS], tail_x[RVP_REGISTERS];

  enum { RVP_NO_QUESTION, RVP_WHICH_CODE, RVP_WHICH_CAUSE } question;
  struct rvp_search *search;
  uint32_t hart, waited; /* Whose trap's cause is wanted, and its records since. */
  enum rvp_level level;

  /* What has been asked about the record at hand, which is not asked twice. */
  bool has_asked_code, has_asked_cause;
  bool has_cause;
  uint64_t cause; /* As in a record. */
};

void rvp_lookahead_open(struct rvp_lookahead *lookahead, struct rvp_arena *arena);

/* Each opens a question. The record at hand must then be held, and not counted. */
void rvp_lookahead_ask_code(struct rvp_tracker *tracker, struct rvp_space *space, uint64_t pc);
void rvp_lookahead_ask_cause(struct rvp_tracker *tracker, uint32_t hart, enum rvp_level level);

/* Each copies what it is given, as the source gave it, and counts whatever that releases. */
enum rvprof_status rvp_lookahead_hold_record(struct rvp_tracker *tracker,
                                             const struct rvprof_record *record);
enum rvprof_status rvp_lookahead_hold_block(struct rvp_tracker *tracker,
                                            const struct rvprof_block *block);

/* Makes the call once all that is held has been counted, which may be at once. */
void rvp_lookahead_call(struct rvp_tracker *tracker, rvp_deferred_call *call,
                        const struct rvp_deferred_arguments *arguments);

/* Counts all that is held. */
void rvp_lookahead_flush(struct rvp_tracker *tracker);

static inline bool rvp_lookahead_holds(const struct rvp_lookahead *lookahead) {
  return lookahead->question != RVP_NO_QUESTION;
}
