/* Everything that is kept while counting. docs/architecture.md shows how the parts fit. */
#pragma once
#include "image/image.h"
#include "isa/decode.h"
#include "options/options.h"
#include "profile/profile.h"
#include "track/event.h"
#include "track/table.h"

/* A register or address that is not known. No real pc or sp is odd. */
#define RVP_UNKNOWN UINT64_C(0x6b3f9d1c52e78a45)

#define RVP_ALWAYS_INLINE inline __attribute__((always_inline))
#define RVP_UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* One instruction at one address, decoded when it first runs. */
struct rvp_code {
  struct rvp_row row;
  uint64_t pc;
  uint64_t target; /* Of a direct jump or branch, or a constant for mtvec; else RVP_UNKNOWN. */
  uint32_t reported, word; /* The record's `insn`, and the instruction that it stands for. */
  uint32_t function;       /* RVP_NONE if no symbol covers it. */
  uint32_t index;          /* RVP_NONE if the table was full. */
  struct rvp_instruction instruction;
  uint8_t xlen;
  bool is_entry, is_reset;
  bool needs_slow_path; /* Its record holds more than the fast path looks at. */
  bool moves_sp;        /* If it writes sp, then by an amount, and not to another stack. */
};

/* How a site's `other` came to follow it. */
enum rvp_link {
  RVP_LINK_HINT, /* By the rules, which must be asked again; `other` may save them a search. */
  RVP_LINK_PLAIN,
  RVP_LINK_CALL,
  RVP_LINK_RETURN,
  RVP_LINK_TAIL_CALL,
  RVP_LINK_REENTRY, /* `other` lies in the node that counts the call; its `next` is where
                     * it leads. */
  RVP_LINKS
};

/* The counters of one code in one context. `next` and `other` are the sites that last followed it,
 * so that the usual instruction needs no decoding and no search. */
struct rvp_site {
  struct rvp_row row;
  uint64_t pc;
  uint32_t reported, context;
  struct rvp_site *next; /* In the same frame. After a call, where that returns to. */
  struct rvp_site *other;
  uint32_t code;
  uint8_t link;    /* enum rvp_link */
  bool steps_sp;   /* All that it does to the registers is to add to sp. */
  uint64_t cost[]; /* One for each metric. */
};

/* A node of the call tree: a context of the profile. */
struct rvp_node {
  struct rvp_row row;
  uint32_t parent, function;
  uint32_t key;       /* The call's code; RVP_ANY_CALL in recursion; in a root, its task. */
  uint32_t call_site; /* The call's code, or RVP_NONE if there is none or there are several. */
  uint32_t depth;
  uint64_t calls;
  struct rvp_function_counts *counts; /* Its function's. */
};

#define RVP_ANY_CALL (RVP_NONE - 1)

/* Node 0 takes whatever runs outside the counted region. Each hart's root follows it. */
enum { RVP_UNCOUNTED_NODE = 0 };

struct rvp_latency_counts {
  uint64_t sum, min, max;
  uint64_t latest, *latest_bucket;
  uint32_t rows[RVP_LATENCY_ROWS]; /* In `latency_rows`, or 0. */
};

enum rvp_mark { RVP_MARK_START = 1, RVP_MARK_STOP = 2, RVP_MARK_ONLY = 4, RVP_MARK_RESTORE = 8 };

struct rvp_function_counts {
  uint64_t period_cost;
  int64_t max_stack;
  struct rvp_latency_counts latency;

  bool is_on_timeline;
  uint64_t traps_handled;
  struct rvp_latency_counts trap_latency;
  uint64_t task_starts, task_resumes;
  int64_t task_peak;

  /* What the tree and its sites do not show. */
  uint64_t cut_calls, cut_primitive_calls;
  uint64_t cut_self[RVP_MAX_METRICS], cut_total[RVP_MAX_METRICS];
  uint64_t siteless_mix[RVP_CLASS_COUNT];
};

/* Functions are numbered: the symbols, then these, then those known only by address. */
enum rvp_bracketed {
  RVP_TRAP_FRAME,
  RVP_EXCEPTION_FRAME,
  RVP_TRUNCATED_FRAME,
  RVP_ECALL_FRAME,
  RVP_NUMBERED_ECALL_FRAME,
  RVP_ECALL_NUMBERS = 1024,
  RVP_UNKNOWN_FRAME = RVP_NUMBERED_ECALL_FRAME + RVP_ECALL_NUMBERS,
  RVP_BRACKETED_COUNT
};

struct rvp_address {
  struct rvp_row row;
  uint64_t address;
};

enum rvp_frame_kind {
  RVP_FRAME_ROOT, /* Nothing is known of its caller. */
  RVP_FRAME_CALL,
  RVP_FRAME_TRAP, /* [trap], [ecall N] or [exception] */
  RVP_FRAME_HANDLER,
  RVP_FRAME_TAIL /* Shares the return of the nearest frame below that is no tail call. */
};

/* What a trap put off, for when it returns. */
struct rvp_interruption {
  uint32_t jump;  /* The code of a jump whose target was not seen, or RVP_NONE. */
  uint32_t cause; /* The frame of an exception whose handler had not begun, or RVP_NONE. */
};

struct rvp_frame {
  uint64_t return_address; /* In a trap frame, the pc that was expected. Either may be unknown. */
  uint64_t sp;             /* At the call. */
  uint64_t tail_sp;        /* At the tail call that entered it, or 0. */
  uint64_t start;          /* By the stack's clock. */
  int64_t used, deepest;   /* The stack's `used` at the call, and its greatest since. */
  struct rvp_function_counts *counts; /* Its function's. */
  struct rvp_site *caller;            /* The call's site, or `no_site`: a hint for the return. */
  uint32_t segment;                   /* The stack's, at the call. */
  uint32_t function;
  uint32_t call_site; /* A code, or RVP_NONE. */
  uint32_t node;      /* If `is_cut`, the deepest that the tree has of its path. */
  uint32_t epoch;     /* The region's when it was entered, or 0 if that was not counted. */
  uint8_t kind;       /* enum rvp_frame_kind */
  bool starts_path;   /* It stands at the root of the tree. */
  bool is_inside;     /* Within --only, if that is given. */
  bool is_cut;
  bool is_outermost; /* Cut, and the first frame of its function on the path. */
  bool moves_sp;     /* Called through x5, as millicode is. */
  bool is_indirect;
  /* Trap frames only: */
  uint32_t handler, vector; /* A function, and the code of its first instruction or its slot. */
  struct rvp_interruption interruption;
};

/* Frames that a stack keeps beyond --max-depth, so that the innermost calls still follow the rules.
 * When they run out, the oldest are folded into the first of them, which then stands for many. */
enum { RVP_SPARE_FRAMES = 32 };

struct rvp_stack {
  struct rvp_frame *frames;
  uint64_t *cut_costs; /* For each cut frame and metric: cost not yet added to its function. */
  uint32_t depth;
  uint32_t placed; /* Frames below this have their node. Others get it when counting needs it. */
  uint32_t folded; /* Calls that frames[max_depth] stands for, besides its own. */
  uint32_t traps;  /* Trap frames on it. */
  uint32_t task;   /* Its entry function, or RVP_NONE. */
  bool is_lost;
  struct rvp_hart_state *hart;
  uint64_t time_away; /* The hart's time less this is the stack's clock. */
  struct rvp_interruption interruption;

  /* Stack use. `used` runs on across a change of stack, such as a handler's to its own. */
  int64_t used, peak;
  uint32_t segment;      /* Changes whenever sp is loaded rather than moved. */
  uint32_t task_segment; /* The segment that the outermost trap interrupted. */
  bool is_loading_sp;    /* Between the halves of `la sp`. */

  /* While parked: */
  uint64_t wait_sp;
  uint32_t wait_depth;
  bool may_share_sp;  /* The trap struck code that had loaded sp, such as an idling scheduler. */
  uint64_t parked_at; /* By its clock. */

  struct rvp_stack *next_free;
};

struct rvp_hart_state {
  struct rvp_site *site;   /* The latest record's, or the tracker's `no_site`. */
  uint64_t reported_cycle; /* The latest record's. */
  uint64_t x[RVP_REGISTERS + 1];
  struct rvp_stack *stack;
  struct rvp_frame *top; /* The stack's innermost frame. */
  uint64_t time_offset;  /* See rvp_hart_time. */
  bool is_gate_open;     /* Every condition of the region but --only holds. */
  bool is_counting;      /* The latest record was inside the region. */
  bool in_cycle_window;
  bool trapped, after_gap;
  uint32_t id, root;

  const struct rvp_code *siteless_code; /* The latest record's, when it has no site. */
  struct rvp_code spare_codes[2];       /* Used in turn once the code table is full. */
  uint64_t overwritten_base;            /* rs1 of a jump that links through the same register. */
  uint64_t below_sp;                    /* The latest address computed for an alloca. */
  uint64_t epc[RVP_LEVELS];             /* As software wrote it since the latest trap. */
  bool wrote_epc;
  uint64_t vector[RVP_LEVELS], vector_end[RVP_LEVELS];
  uint64_t first_pc;
  int64_t peak_stack;
};

enum { RVP_PERIODS = 256, RVP_PERIOD_LEADERS = 16, RVP_LEARNT_VECTORS = 512 };

struct rvp_period_counts {
  uint64_t instructions, cycles;
  uint32_t max_depth;
  struct rvp_leader {
    uint64_t cost;
    uint32_t function;
  } leaders[RVP_PERIOD_LEADERS]; /* Costliest first. */
};

struct rvp_timeline {
  uint64_t charged_until;                      /* Functions have their share up to this time. */
  uint64_t settled_instructions, settled_time; /* `open` has its share up to these. */
  uint64_t period_length;
  uint32_t *charged, charged_count; /* The functions that have been counted. */
  uint32_t count;
  struct rvp_period_counts open, closed[RVP_PERIODS];
};

/* What lies after `from` and up to `to` is counted. */
struct rvp_window {
  int64_t from, to;
};

struct rvp_region {
  uint32_t epoch; /* Changes whenever counting stops, so that a call across a pause is not timed. */
  bool is_started;
  struct rvp_window instructions, cycles;
};

/* Where the tracker had to guess or cut. */
struct rvp_doubts {
  uint64_t losses, evictions, guesses_without_sp;
  uint64_t paths_cut, too_deep, siteless, unnamed_refused, harts_refused;
  uint64_t opaque_jumps, clock_jumps;
  uint64_t codes_in_elf, mismatched_codes;
  uint64_t first_mismatch_pc;
  uint32_t first_mismatch_word;
};

struct rvp_tracker {
  /* What the fast path reads. */
  struct rvp_hart_state *hart; /* The latest record's. */
  uint64_t usual;              /* The hart and flags of a record that it may take. */
  uint64_t longest_gap;        /* In cycles, likewise. */
  uint64_t retired;            /* Instructions, on all harts. */
  uint64_t checkpoint;         /* It stops at this many. */

  const uint64_t *ticks;   /* The latest hart's reported cycle, or else `retired`. */
  uint32_t latest_reentry; /* The node of the tail call back into its chain that was just counted,
                              or 0. */
  uint64_t now;            /* The hart's time before the record that is being followed. */
  uint64_t uncounted_records;
  bool has_cycles, has_sp;
  uint32_t metric_count, max_depth;
  uint32_t open_counters; /* The user's counters, or 0 if the latest record was not taken. */
  const char *refusal;    /* Why a record was refused, or NULL. */

  const struct rvp_image *image;
  const struct rvp_options *options;
  struct rvp_table codes, sites, nodes, unnamed, vectors;
  struct rvp_site *no_site;
  uint64_t *cut_costs, *siteless_costs; /* For each node and metric. */

  uint32_t symbol_count;
  uint8_t *marks; /* For each function: enum rvp_mark. */
  struct rvp_function_counts *functions;
  uint64_t (*latency_rows)[RVP_LATENCY_ROW];
  uint32_t latency_row_count, latency_row_limit;

  struct rvp_hart_state *harts;
  struct rvp_stack *stacks, **parked, *free_stacks; /* `parked` has the longest-parked first. */
  struct rvp_frame *frames;
  uint64_t *frame_costs;
  uint32_t hart_count, stack_count, parked_count;

  struct rvp_region region;
  struct rvp_doubts doubts;
  rvp_observer *observer;
  void *observer_context;
  struct rvp_timeline timeline;
};

/* The latest hart's unwrapped cycle, or the instructions that it has retired. */
static inline uint64_t rvp_hart_time(const struct rvp_tracker *tracker) {
  return tracker->hart->time_offset + *tracker->ticks;
}

static inline uint32_t rvp_bracketed(const struct rvp_tracker *tracker, uint32_t which) {
  return tracker->symbol_count + which;
}

static inline uint32_t rvp_function_count(const struct rvp_tracker *tracker) {
  return rvp_bracketed(tracker, RVP_BRACKETED_COUNT) + tracker->unnamed.count;
}

static inline uint64_t rvp_register(const struct rvp_hart_state *hart, unsigned reg) {
  return reg ? hart->x[reg] : 0;
}

static inline const struct rvp_code *rvp_code_at(const struct rvp_tracker *tracker,
                                                 uint32_t index) {
  return (const struct rvp_code *)tracker->codes.rows + index;
}

static inline struct rvp_node *rvp_node_at(const struct rvp_tracker *tracker, uint32_t index) {
  return (struct rvp_node *)tracker->nodes.rows + index;
}

/* The code of a hart's latest record; NULL before its first. */
static inline const struct rvp_code *rvp_latest_code(const struct rvp_tracker *tracker,
                                                     const struct rvp_hart_state *hart) {
  return hart->site == tracker->no_site ? hart->siteless_code
                                        : rvp_code_at(tracker, hart->site->code);
}

/* Sends the next record down the slow path, which looks at everything afresh. */
static inline void rvp_leave_fast_path(struct rvp_tracker *tracker) {
  tracker->usual = RVP_UNKNOWN;
}
