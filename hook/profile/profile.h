/* A finished profile: what every output reads, whether just counted or loaded from profile.json.
 *
 * Parts refer to each other by index. Arrays grow by RVP_APPEND and belong to the profile. Every
 * string comes from rvp_profile_text, so it is never NULL, is printable UTF-8, and equals another
 * only if the pointers are equal. */
#pragma once
#include "isa/class.h"
#include "profile/latency.h"
#include "support/map.h"

/* A cost is an array indexed by metric. The user's counters follow the first two. */
enum { RVP_INSTRUCTIONS, RVP_CYCLES, RVP_FIRST_COUNTER, RVP_MAX_METRICS = RVP_FIRST_COUNTER + 8 };

enum rvp_function_kind {
  RVP_OUT_OF_LINE, /* Also 0xADDR and [unknown]. The self costs of these sum to the totals. */
  RVP_INLINED,     /* Appears only in lines. */
  RVP_PSEUDO       /* [trap], [ecall N], [exception], [truncated] */
};

enum rvp_category { RVP_USER, RVP_LIBRARY, RVP_RUNTIME, RVP_TRAP_HANDLER, RVP_CATEGORY_COUNT };

enum { RVP_MOST_NAMESAKES = 1 << 28 };

struct rvp_function {
  const char *name;   /* Demangled. Two functions may share one. */
  const char *symbol; /* As in the ELF. */
  const char *file;   /* Of its declaration, or "". */
  uint32_t line;
  uint32_t namesake; /* Its rank in its program, among functions that ran or not; see catalog.h. */
  uint32_t elf;      /* Or RVP_NONE. */
  uint64_t address, size;
  enum rvp_function_kind kind;
  enum rvp_category category;

  /* These stay exact where the tree was cut to [truncated], so they can exceed what it shows. */
  uint64_t calls, primitive_calls;
  uint64_t self[RVP_MAX_METRICS], total[RVP_MAX_METRICS];
  uint64_t mix[RVP_CLASS_COUNT]; /* Sums to its self instructions. */
  struct rvp_latency latency;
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
  uint64_t address; /* At run time. */
  uint32_t word;    /* 16 bits if compressed; 0 if unknown. */
  uint32_t line;    /* The innermost. Its outermost is in the function of the context. */
  enum rvp_class instruction_class;
};

/* A node of the call tree. Siblings may share a function, and even a call site. */
struct rvp_context {
  uint32_t parent;    /* An earlier context, or RVP_NONE for a root. */
  uint32_t function;  /* Never an inlined one. */
  uint32_t call_site; /* A location in the parent's function, or RVP_NONE. */
  uint32_t hart;      /* An index into `harts`; the same as the parent's. */
  uint64_t calls;     /* May be 0 with a cost (never seen entered), or more with none. */
  uint32_t first_sample, sample_count; /* Its self cost. */
};

struct rvp_elf {
  const char *path, *build_id;
  unsigned xlen;
  const char *arch; /* "rv32i2p1_m2p0_zbb1p0", for objdump; or "". */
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

/* The function that traps enter, looking through a vector table's jump. */
struct rvp_handler {
  uint32_t function;
  uint64_t count;
  struct rvp_latency latency; /* From the trap to its return. */
};

/* A stretch of the run. All but the last hold the same number of instructions. */
struct rvp_period {
  uint64_t instructions, cycles;
  uint32_t max_depth;
  uint32_t hottest; /* A function, or RVP_NONE. */
};

struct rvp_label {
  const char *key, *value;
};

struct rvp_profile {
  bool has_cycles;    /* If not, all cycle costs are 0 and no output mentions them. */
  bool has_stack_use; /* The source reported sp. If not, stack figures are unknown, not 0. */
  uint32_t metric_count;
  const char *metric_names[RVP_MAX_METRICS];
  uint64_t totals[RVP_MAX_METRICS];
  uint64_t clock_hz; /* Or 0. */
  uint64_t runs;     /* 1 unless merged. */

  struct rvp_function *functions;
  struct rvp_line *lines;
  struct rvp_location *locations;
  struct rvp_context *contexts;
  uint32_t function_count, line_count, location_count, context_count;

  /* Samples: a cost at a location, or at RVP_NONE where only the context is known. */
  uint32_t *sample_locations;
  uint64_t *sample_costs; /* metric_count for each; see rvp_sample_cost. */
  uint32_t sample_count;

  struct rvp_elf *elfs;
  struct rvp_hart *harts; /* Ascending ids. With several, outputs put [hart N] above each root. */
  struct rvp_task *tasks;
  struct rvp_handler *handlers;
  struct rvp_period *timeline; /* Empty in a merged profile. */
  struct rvp_label *labels;
  const char **warnings;
  uint32_t elf_count, hart_count, task_count, handler_count, period_count, label_count,
      warning_count;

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
bool rvp_profile_warn(struct rvp_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

static inline uint64_t *rvp_sample_cost(const struct rvp_profile *profile, uint32_t sample) {
  return &profile->sample_costs[(size_t)sample * profile->metric_count];
}

static inline uint32_t rvp_default_metric(const struct rvp_profile *profile) {
  return profile->has_cycles ? RVP_CYCLES : RVP_INSTRUCTIONS;
}

static inline void rvp_cost_add(uint64_t *sum, const uint64_t *cost, uint32_t metric_count) {
  for (uint32_t metric = 0; metric < metric_count; metric++) sum[metric] += cost[metric];
}
