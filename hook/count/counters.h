/* The counting part: the call tree, costs, latencies, tasks, the timeline and the region. It is
 * told when a frame opens or closes, and never why. */
#pragma once
#include "code/functions.h"
#include "code/masking.h"
#include "isa/mode.h"
#include "options/options.h"
#include "profile/profile.h"

/* The counters of one code in one node. */
struct rvp_site {
  struct rvp_row row;
  uint64_t pc;
  uint32_t reported, node;
  /* The tracker keeps what it has learnt of the site here; see track/shortcuts.h. */
  struct rvp_site *next; /* The site that it falls through to, with no move between. */
  struct rvp_link *link; /* Any other way on. */
  uint32_t code;
  unsigned steps_sp : 1;   /* Its write to sp, if any, is a plain step along the stack. */
  unsigned has_effect : 1; /* As its code's. */
  unsigned run : 30;       /* The straight run that starts here, or 0; see track/blocks.h. */
  uint64_t cost[];         /* One for each metric. */
};

/* One path of calls. It becomes a context of the profile. */
struct rvp_node {
  struct rvp_row row;
  uint32_t parent, function;
  uint32_t key;       /* The call's code; RVP_ANY_CALL in recursion; in a root, its task. */
  uint32_t call_site; /* The call's code, or RVP_NONE if there is none or there are several. */
  uint32_t depth;
  uint32_t distinct; /* Itself, or in recursion the nearest above whose function was new there. */
  uint64_t calls;
  struct rvp_function_counts *counts; /* Its function's. */
  uint64_t longest_masking;           /* The longest stretch that began in it or below it. */
  enum rvp_mode mode;                 /* That its own instructions run in. */
};

#define RVP_ANY_CALL (RVP_NONE - 1)

/* Node 0 takes whatever runs outside the region. Each hart's root follows it. */
enum { RVP_UNCOUNTED_NODE = 0 };

struct rvp_latency_counts {
  uint64_t sum;
  uint64_t ceiling;                /* The greatest value plus one, or 0. */
  uint64_t *exact;                 /* Its first two rows, whose buckets hold one value each. */
  uint64_t min;                    /* Of the values beyond those, or 0. */
  uint64_t max_at;                 /* The moment at which the greatest began. */
  uint32_t rows[RVP_LATENCY_ROWS]; /* Rows of `latency_rows`, or 0. */
};

struct rvp_trap_counts {
  uint64_t count;
  struct rvp_latency_counts duration;
};

/* Traps by cause: exceptions first, and then as many interrupts. */
enum { RVP_CAUSE_CODES = 4096, RVP_CAUSES = 2 * RVP_CAUSE_CODES };

/* The stretches for which one function has masked interrupts. */
struct rvp_masking_counts {
  uint64_t count, total, longest, longest_at;
  uint32_t node;           /* Where the longest began. */
  uint64_t longest_within; /* Of those that its callees began, too. */
};

struct rvp_function_counts {
  uint64_t period_cost; /* In the timeline's open period. */
  int64_t max_stack;
  struct rvp_latency_counts latency;
  struct rvp_trap_counts traps; /* Those that it handled. */
  uint64_t max_elapsed, max_elapsed_at;
  struct rvp_masking_counts masking;
  bool is_on_timeline, starts_region, stops_region, is_only;
  bool is_followed; /* By --history=slowest. */

  /* What the tree and its sites cannot show, once their tables are full. */
  uint64_t cut_calls, cut_primitive_calls;
  uint64_t cut_self[RVP_MAX_METRICS], cut_total[RVP_MAX_METRICS];
  uint64_t siteless_mix[RVP_CLASS_COUNT];
};

/* What turns a hart's time into the two other clocks. */
struct rvp_clock_offsets {
  uint64_t time_away; /* Less this, it is the running stack's clock, which interrupts stop. */
  uint64_t skew;      /* Plus this, it is a moment: a time as --from takes it. */
};

/* What is counted for an open frame. All before `start` is the same for each call from one site. */
struct rvp_counted_frame {
  struct rvp_function_counts *counts;
  uint32_t function, call_site;
  uint32_t node;    /* If it is cut, the deepest node that the tree has of its path. */
  bool starts_path; /* It stands at the root of the tree. */
  bool is_inside;   /* It is within --only, or that is not given. */
  bool is_cut;      /* The tree had no room for it. */
  bool is_trap;
  uint64_t start; /* The hart's time, and its offsets then. */
  struct rvp_clock_offsets offsets;
  uint32_t epoch;          /* The region's when it was entered, or 0 if that was not counted. */
  uint32_t handler, cause; /* Of a trap frame; either may be RVP_NONE. */
  uint8_t mode;            /* For its node, while it has none. */
  bool is_outermost;       /* It is cut, and the first frame of its function on the path. */
};

/* Each has the same index as the stack that it counts for. */
struct rvp_counted_stack {
  struct rvp_counted_frame *frames;
  struct rvp_counted_frame *end; /* Behind its top frame. A running stack's is in its hart. */
  uint64_t *cut_costs; /* For each cut frame and metric: cost not yet added to its function. */
  uint32_t unplaced;   /* So many frames at the top get their node only once they are counted. */
  uint32_t task;       /* Its row of `tasks`, or RVP_NONE if its start was not seen. */
  uint32_t thread;     /* Its row of `threads`, or RVP_NONE if it is no process's. */
  uint32_t interrupts; /* Its [trap] frames. */
  uint32_t root;       /* The node of the hart that ran it last. */
  uint64_t parked_at;  /* By its own clock. */
  uint64_t resumed_at; /* By its hart's. */
  uint64_t skew;       /* Its hart's, when it was parked. */
};

struct rvp_hart_counts {
  struct rvp_site *site; /* The latest instruction's, or `no_site`. */
  struct rvp_counted_stack *stack;
  struct rvp_counted_frame *end; /* Behind the top frame. */
  struct rvp_clock_offsets offsets;
  uint32_t root;
  uint32_t owner;                /* Of its time, on the timeline. */
  uint32_t thread;               /* Whose time it is, or RVP_NONE. */
  enum rvp_class siteless_class; /* The latest instruction's, if it has no site. */
  bool is_in_window;             /* --from, --to and pausing allow counting. */
  bool is_gate_open;             /* So do --start and --stop. */
  bool is_counting;              /* So did --only, for the latest instruction. */
  int64_t peak_stack;
  enum rvp_masking masking;
  struct rvp_stretch {
    uint64_t start, at; /* Its start as a time, which sleep moves on, and as a moment. */
    uint32_t function, node;
    uint32_t epoch; /* As a frame's. */
  } stretch;        /* The one that is open while interrupts are masked. */
};

enum { RVP_PERIODS = 256, RVP_PERIOD_LEADERS = 16 };

/* Whom a period's time goes to. The first tasks follow these, in the order of their rows. */
enum { RVP_TO_OTHERS, RVP_TO_INTERRUPTS, RVP_TO_SLEEP, RVP_TO_FIRST_TASK, RVP_PERIOD_OWNERS = 32 };

struct rvp_period_counts {
  uint64_t instructions, cycles;
  uint64_t owned[RVP_PERIOD_OWNERS];
  uint32_t max_depth;
  struct rvp_leader {
    uint64_t cost;
    uint32_t function;
  } leaders[RVP_PERIOD_LEADERS]; /* Costliest first. */
};

struct rvp_timeline {
  uint64_t charged_until; /* Functions have their share of the time up to here. */
  uint64_t period_length;
  uint32_t *charged, charged_count; /* The functions that have been counted. */
  uint32_t count;
  struct rvp_period_counts open, closed[RVP_PERIODS];
};

struct rvp_counters {
  struct rvp_hart_counts *hart; /* The latest instruction's. */
  struct rvp_table sites, nodes;
  struct rvp_site *no_site; /* Matches no record, and leads only to itself. */
  struct rvp_function_counts *functions;
  struct rvp_trap_counts *causes;
  struct rvp_table arcs;                /* See arcs.h. */
  struct rvp_archive *archive;          /* See archive.h. */
  struct rvp_task_table *tasks;         /* See tasks.h. */
  struct rvp_pool threads;              /* See threads.h. */
  struct rvp_request_table *requests;   /* See requests.h. */
  uint64_t *cut_costs, *siteless_costs; /* For each node and metric. */
  uint64_t (*latency_rows)[RVP_LATENCY_ROW];
  uint32_t latency_row_count;
  uint32_t metric_count, max_depth;
  uint32_t interrupt; /* The function [trap]. */
  uint32_t epoch; /* Changes whenever counting stops, so that a call across a pause is not timed. */
  bool is_started;      /* By --start and --stop. */
  bool has_slower_call; /* A followed function has just had its longest call so far. */

  struct rvp_counted_stack *stacks;
  struct rvp_counted_frame *frames; /* `stack_size` for each stack. */
  uint64_t *frame_costs;
  uint32_t stack_size;

  const struct rvp_options *options;
  struct rvp_doubts *doubts;
  struct rvp_timeline timeline;
};

static inline struct rvp_node *rvp_node_at(const struct rvp_counters *counters, uint32_t index) {
  return (struct rvp_node *)counters->nodes.rows + index;
}

static inline struct rvp_counted_frame *rvp_counted_top(const struct rvp_hart_counts *hart) {
  return hart->end - 1;
}

static inline uint32_t rvp_counted_depth(const struct rvp_hart_counts *hart) {
  return (uint32_t)(hart->end - hart->stack->frames);
}
