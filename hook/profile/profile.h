/* A finished profile: what every output reads, whether just counted or loaded from profile.json.
 *
 * Parts refer to each other by index. Arrays grow by RVP_APPEND and belong to the profile. Every
 * string comes from rvp_profile_text, so it is never NULL, is printable UTF-8, and equals another
 * only if the pointers are equal. */
#pragma once
#include "isa/class.h"
#include "profile/cycle_cause.h"
#include "profile/event_kind.h"
#include "profile/latency.h"
#include "support/map.h"

/* A cost is an array indexed by metric. The user's counters follow the first two. */
enum { RVP_INSTRUCTIONS, RVP_CYCLES, RVP_FIRST_COUNTER, RVP_MAX_METRICS = RVP_FIRST_COUNTER + 8 };

/* Functions are stored and sorted kind by kind, in this order. */
enum rvp_function_kind {
  RVP_OUT_OF_LINE, /* Also 0xADDR and [unknown]. The self costs of these sum to the totals. */
  RVP_INLINED,     /* Appears only in lines. */
  RVP_PSEUDO       /* [trap], [ecall N], [syscall NAME], [exception], [signal], [truncated] */
};

/* Where runs disagree about a function, a merge takes the later of these. */
enum rvp_category { RVP_USER, RVP_LIBRARY, RVP_RUNTIME, RVP_TRAP_HANDLER, RVP_CATEGORY_COUNT };

enum { RVP_MOST_NAMESAKES = 1 << 28 };

/* Where a function stands among all of its name in its program, whether they ran or not. */
struct rvp_standing {
  uint32_t count;      /* Of them all, or 0 if unknown. */
  uint32_t position;   /* By address. */
  uint32_t path_parts; /* How many at the end tell its file from theirs, or 0 if none do. */
};

struct rvp_function {
  const char *name;       /* Demangled. Two functions may share one. */
  const char *symbol;     /* As in the ELF. */
  const char *file;       /* Of its declaration, or "". */
  const char *short_name; /* For tables, or NULL to show `name`; see short_names.h. */
  uint32_t line;
  uint32_t namesake; /* Its rank by path among those with its name and its file's base name. */
  struct rvp_standing standing;
  const char *const
      *aliases; /* Its other names, sorted. NULL if from release 1, which kept none. */
  uint32_t alias_count;
  uint32_t elf; /* Or RVP_NONE. */
  /* Either may be NULL: its ELF's base name, and "NAME (ELF)" if another ELF has its name. */
  const char *elf_name, *qualified_name;
  uint64_t address, size;
  enum rvp_function_kind kind;
  enum rvp_category category;

  /* These stay exact where the tree was cut to [truncated], so they can exceed what it shows. */
  uint64_t calls, primitive_calls;
  uint64_t self[RVP_MAX_METRICS], total[RVP_MAX_METRICS];
  uint64_t mix[RVP_CLASS_COUNT]; /* Sums to its self instructions. */
  struct rvp_latency latency;
  uint64_t max_elapsed; /* Its longest call, with interrupts and other tasks; see `has_elapsed`. */
  struct rvp_stamp max_elapsed_at;
  uint64_t max_interrupts_off; /* The longest stretch that it or its callees began. */
  uint64_t max_stack; /* Bytes below its caller's sp, callees included; see `has_stack_use`. */
};

/* A source line in a function. In an inlined function, `outer` is the line it was inlined at. */
struct rvp_line {
  const char *file; /* Or "". */
  uint32_t number;  /* Or 0. */
  uint32_t function;
  uint32_t outer; /* An earlier line, or RVP_NONE if `function` is out of line. */
};

/* One instruction of one function. */
struct rvp_location {
  uint64_t address; /* As linked, plus any @OFFSET. Outside every ELF, as it ran. */
  uint32_t word;    /* 16 bits if compressed; 0 if unknown. */
  uint32_t line;    /* The innermost. Its outermost is in the function of the context. */
  enum rvp_class instruction_class;
};

/* A conditional branch that ran. One whose outcomes are not known has no row. */
struct rvp_branch {
  uint32_t location;
  uint64_t executed, taken;
  uint64_t cycles; /* Of the stalls that it caused, its own and the next instruction's. */
};

/* The part of a location's cycles that has one cause. What no row has is RVP_ON_RETIRING. */
struct rvp_stall {
  uint32_t location;
  enum rvp_cycle_cause cause;
  uint64_t cycles;
};

/* One place that an indirect jump or call led to. Returns have none. */
struct rvp_target {
  uint32_t location; /* Of the jump. */
  uint32_t function; /* At the address, or RVP_NONE if the profile has no cost of it. */
  uint64_t address, count;
};

/* Loads and stores, and the instructions that made them with their cycles. */
struct rvp_traffic {
  uint64_t loads, stores, instructions, cycles;
};

/* A variable, a task's stack, a page of other memory, or a sort of access that has no place. */
struct rvp_datum {
  const char *name;
  const char *kind; /* One of rvp_data_kind_names; see data.h. */
  /* These four are a variable's, and otherwise empty. */
  const char *symbol, *section; /* As in the ELF. */
  const char *file;             /* The base name of its source, if it is static. */
  uint32_t namesake;            /* Its rank among those with its symbol and file. */
  uint64_t address, size;       /* At run time, or RVP_NO_ADDRESS and 0. */
  struct rvp_traffic traffic;   /* The sum of its accesses. */
};

/* What one instruction in one context has done to one datum. */
struct rvp_data_access {
  uint32_t location, context; /* Either may be RVP_NONE where the tables were full. */
  uint32_t datum;
  struct rvp_traffic traffic;
};

/* How often one instruction ran in one ELF; see executions.h. */
struct rvp_execution {
  uint32_t elf, location;
  uint64_t executed, taken; /* Only a branch is taken, and only as far as `branches` knows. */
};

enum rvp_privilege {
  RVP_PRIVILEGE_UNKNOWN,
  RVP_PRIVILEGE_USER,
  RVP_PRIVILEGE_SUPERVISOR,
  RVP_PRIVILEGE_MACHINE,
  RVP_PRIVILEGES
};

/* A node of the call tree. Siblings may share a function, and even a call site. */
struct rvp_context {
  uint32_t parent;    /* An earlier context, or RVP_NONE for a root. */
  uint32_t function;  /* Never an inlined one. */
  uint32_t call_site; /* A location in the parent's function, or RVP_NONE. */
  uint32_t hart;      /* An index into `harts`; the same as the parent's. */
  uint64_t calls;     /* May be 0 with a cost (never seen entered), or more with none. */
  uint32_t first_sample, sample_count; /* Its self cost. */
  uint32_t task; /* In a root, one of `task_instances` if it is a task's. Otherwise RVP_NONE. */
  enum rvp_privilege mode; /* Of its own instructions. Unknown if the run showed only one. */
};

struct rvp_elf {
  const char *path, *build_id;
  unsigned xlen;
  const char *arch;  /* "rv32i2p1_m2p0_zbb1p0", for objdump; or "". */
  bool is_stripped;  /* Its code ran, and no symbol table named it. */
  bool is_loaded;    /* It is a process's program, a library or an overlay; see match.h. */
  uint32_t checksum; /* Of its code, or 0 in a profile of release 1. */
  uint64_t offset;   /* Its @OFFSET. */
};

struct rvp_hart {
  uint32_t id;
  uint64_t cost[RVP_MAX_METRICS];
  uint64_t peak_stack;
  uint64_t last_pc;
  uint32_t *last_stack; /* Functions, root first, with trap frames where they struck. Owned. */
  uint32_t last_depth;  /* 0 in a merged profile. */
};

/* All tasks that share an entry function. Their cost leaves out what stands under root [trap]. */
struct rvp_task {
  uint32_t entry;
  uint64_t starts, resumes;
  uint64_t cost[RVP_MAX_METRICS];
  uint64_t peak_stack;
};

/* One task. Its cost is that of the stacks under its roots, without interrupts. */
struct rvp_task_instance {
  const char *name;    /* No other task of its run has it. */
  const char *program; /* Of the processes whose threads share it, or "". */
  uint32_t entry;
  bool is_idle; /* It is a kernel's idle task. */
  uint64_t starts, resumes;
  uint64_t cost[RVP_MAX_METRICS];
  uint64_t peak_stack;
};

/* One thread of one process. Its stacks are those of a task, which all of the program's runs share.
 * A dynamic loader's start-up has another task, but is part of the thread's cost. */
struct rvp_thread {
  const char *program;
  uint32_t process; /* Among the program's, from 1. 0 stands for all that found no room. */
  uint32_t number;  /* In its process, from 1; or 0 likewise. */
  uint32_t task;
  uint64_t cost[RVP_FIRST_COUNTER]; /* Without interrupts. */
};

/* The function that traps enter, looking through a vector table's jump. */
struct rvp_handler {
  uint32_t function;
  uint64_t count;
  struct rvp_latency latency; /* From the trap to its return. */
};

struct rvp_trap_cause {
  bool is_interrupt;
  uint64_t cause, count;      /* The cause is mcause without the interrupt bit. */
  struct rvp_latency latency; /* From the trap to its return. */
};

/* The stretches for which one function has masked interrupts. A trap's masking is its handler's. */
struct rvp_interrupts_off {
  uint32_t function;
  uint64_t count, total, longest;
  struct rvp_stamp longest_at;
  uint32_t *stack, depth; /* Functions, root first, where the longest began. Owned. */
};

/* Their order, for qsort. */
int rvp_longest_first(const void *a, const void *b);

/* One interrupt request line. */
struct rvp_request_line {
  uint32_t line;              /* Its bit in mip, and so its cause. */
  struct rvp_latency latency; /* From its rise to its handler's first instruction. */
  /* When the longest began: who had interrupts masked, or RVP_NONE, and what ran. Owned. */
  uint32_t masker, *stack, depth;
};

/* One step of the history. In each lane, those that open and close frames nest, and all are closed.
 */
struct rvp_history_event {
  uint64_t moment; /* As --from takes it. It never falls within a lane. */
  enum rvp_event_kind kind;
  uint32_t function;
  uint32_t task; /* One of `task_instances`, or RVP_NONE. */
  uint32_t hart; /* An index into `harts`. */
  uint32_t lane; /* One stack. Another task may get it once all its frames are closed. */
};

/* A part of a period's time, in the default metric. */
struct rvp_period_share {
  uint32_t period;
  uint32_t task; /* One of `task_instances`. With none and neither flag, it is all other tasks'. */
  bool is_interrupts, is_sleep;
  uint64_t time;
};

/* A stretch of the run. All but the last hold the same number of instructions. */
struct rvp_period {
  uint64_t instructions, cycles;
  uint32_t max_depth;
  uint32_t hottest; /* A function, or RVP_NONE. */
};

/* A counter's events whose instructions never retired. No cost includes them. */
struct rvp_unretired {
  const char *counter;
  uint64_t count;
};

struct rvp_label {
  const char *key, *value;
};

#define RVP_NO_ADDRESS UINT64_MAX

/* Why a figure may be off. Its code never changes meaning, so scripts can rely on it. */
struct rvp_doubt {
  const char *code;  /* One of those in docs/warnings.md. */
  uint64_t count;    /* How often it happened. */
  uint64_t first_pc; /* Or RVP_NO_ADDRESS. */
};

struct rvp_warning {
  const char *text;
  struct rvp_doubt doubt;
};

/* How a run ended, from best to worst: a merge has the greatest. Release 1 stored none. */
enum rvp_ending {
  RVP_ENDING_UNSTATED,
  RVP_ENDING_FINISHED,
  RVP_ENDING_LIMIT,
  RVP_ENDING_SIGNAL,
  RVP_ENDING_SNAPSHOT,
  RVP_ENDING_FAILED,
  RVP_ENDING_COUNT
};

/* As in profile.json. The first is "". */
extern const char *const rvp_ending_names[RVP_ENDING_COUNT];

struct rvp_profile {
  bool has_cycles;    /* If not, all cycle costs are 0 and no output mentions them. */
  bool has_stack_use; /* The source reported sp. If not, stack figures are unknown, not 0. */
  bool has_elapsed;   /* Every run timed its functions' longest calls; release 1 did not. */
  bool has_masking;   /* Every run could see when interrupts were masked. */
  bool has_branches;  /* Every run kept `branches` and `targets`. */
  bool has_data;      /* Every run had --data. */
  bool has_causes;    /* Every run had cycles, and kept `stalls`. */
  bool mixes_elfs;    /* It is a sum that has joined functions of ELFs with different names. */
  uint32_t metric_count;
  const char *metric_names[RVP_MAX_METRICS];
  uint64_t totals[RVP_MAX_METRICS];
  uint64_t clock_hz; /* Or 0. */
  uint64_t runs;     /* 1 unless merged. */
  enum rvp_ending ending;

  struct rvp_function *functions;
  struct rvp_line *lines;
  struct rvp_location *locations;
  struct rvp_context *contexts;
  uint32_t function_count, line_count, location_count, context_count;

  /* Samples: a cost at a location, or at RVP_NONE where only the context is known. Millions of
   * samples have only a few costs between them, so they share rows; see rvp_sample_cost. */
  uint32_t *sample_locations, *sample_cost_rows;
  uint64_t *costs; /* metric_count for each row. */
  uint32_t sample_count, cost_row_count;
  uint32_t recent_cost_rows[256]; /* By a hash of the cost. */

  /* These belong to locations, whatever the stack; see locations.h. */
  struct rvp_branch *branches;
  struct rvp_target *targets; /* Those of one jump stand together, commonest first. */
  struct rvp_stall *stalls;   /* Those of one location stand together. */
  uint32_t branch_count, target_count, stall_count;

  struct rvp_datum *data; /* Busiest first. */
  struct rvp_data_access *accesses;
  uint32_t datum_count, access_count;

  struct rvp_execution *executions; /* Only in a sum of several ELFs. */
  uint32_t execution_count;

  struct rvp_thread *threads;
  uint32_t thread_count;

  struct rvp_unretired *unretired; /* One for each counter, or none if that is not known. */
  uint32_t unretired_count;

  struct rvp_elf *elfs;
  struct rvp_hart *harts; /* Ascending ids. With several, outputs put [hart N] above each root. */
  struct rvp_task *tasks;
  struct rvp_handler *handlers;
  struct rvp_period *timeline;        /* Empty in a merged profile. */
  struct rvp_trap_cause *trap_causes; /* Of those traps whose source gave one. */
  struct rvp_task_instance *task_instances;
  struct rvp_interrupts_off *interrupts_off; /* Longest first. */
  struct rvp_request_line *request_lines;
  struct rvp_period_share *period_shares; /* Empty where one task has all the time. */
  struct rvp_history_event *history;      /* Empty in a merged profile. */
  uint32_t task_instance_count, interrupts_off_count, request_line_count, period_share_count,
      event_count;
  struct rvp_label *labels;
  struct rvp_warning *warnings;
  uint32_t elf_count, hart_count, task_count, handler_count, period_count, trap_cause_count,
      label_count, warning_count;

  struct rvp_view *view; /* Or NULL; see rvp_view_keep. */

  /* In a sum that joined functions of differing builds: the sum before that, for later merges to
   * start from. Owned, or NULL. It has none of its own. */
  struct rvp_profile *unjoined;

  const char ***alias_lists; /* Those that functions point to. */
  uint32_t alias_list_count;
  char **texts;
  uint32_t text_count;
  struct rvp_map text_index;
};

/* An empty profile of one run with the first two metrics, or NULL without memory. */
struct rvp_profile *rvp_profile_new(void);
void rvp_profile_free(struct rvp_profile *profile);

/* FNV-1a, as a key for a map. */
uint64_t rvp_hash_text(const char *text);

/* The profile's own copy of a text, with control characters and bytes that are not UTF-8 spelt
 * \xNN. NULL without memory. */
const char *rvp_profile_text(struct rvp_profile *profile, const char *text);

/* Both are false without memory. A sample goes to the last context, and needs the final
 * metric_count. */
bool rvp_profile_add_sample(struct rvp_profile *profile, uint32_t location, const uint64_t *cost);
bool rvp_profile_warn(struct rvp_profile *profile, struct rvp_doubt doubt, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A doubt about the run as a whole, which has no address. */
static inline struct rvp_doubt rvp_doubt_of(const char *code, uint64_t count) {
  struct rvp_doubt doubt = {code, count, RVP_NO_ADDRESS};
  return doubt;
}

static inline uint64_t *rvp_cost_row(const struct rvp_profile *profile, uint32_t row) {
  return &profile->costs[(size_t)row * profile->metric_count];
}

static inline const uint64_t *rvp_sample_cost(const struct rvp_profile *profile, uint32_t sample) {
  return rvp_cost_row(profile, profile->sample_cost_rows[sample]);
}

static inline uint64_t rvp_unretired_events(const struct rvp_profile *profile, uint32_t metric) {
  for (uint32_t i = 0; i < profile->unretired_count; i++)
    if (profile->unretired[i].counter == profile->metric_names[metric])
      return profile->unretired[i].count;
  return 0;
}

static inline const char *rvp_shown_name(const struct rvp_function *function) {
  if (function->qualified_name) return function->qualified_name;
  return function->short_name ? function->short_name : function->name;
}

static inline uint32_t rvp_default_metric(const struct rvp_profile *profile) {
  return profile->has_cycles ? RVP_CYCLES : RVP_INSTRUCTIONS;
}

static inline void rvp_cost_add(uint64_t *sum, const uint64_t *cost, uint32_t metric_count) {
  for (uint32_t metric = 0; metric < metric_count; metric++) sum[metric] += cost[metric];
}

static inline bool rvp_costs_equal(const uint64_t *a, const uint64_t *b, uint32_t metric_count) {
  for (uint32_t metric = 0; metric < metric_count; metric++)
    if (a[metric] != b[metric]) return false;
  return true;
}
