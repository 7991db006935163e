/* --data: counts loads and stores by what they touch. That is a task's stack, or else a variable,
 * or else a page. */
#pragma once
#include "count/counters.h"
#include "isa/access.h"
#include "profile/data.h"

enum {
  RVP_ADDRESSES_PER_DATUM = 16 /* There is room for one datum to so many of --max-addresses. */
};

/* Why an access has no place. These are the first data, in this order. */
enum rvp_unplaced_cause {
  RVP_UNKNOWN_ADDRESS,
  RVP_VECTOR_ACCESS,
  RVP_CUSTOM_INSTRUCTION,
  RVP_NO_ROOM,
  RVP_UNPLACED_CAUSES
};

struct rvp_datum_counts {
  struct rvp_row row;
  enum rvp_data_kind kind;
  uint64_t id;                 /* By its kind: a variable, a task, an address, or a cause. */
  uint64_t start;              /* Of a variable, at run time. */
  struct rvp_traffic overflow; /* That of accesses which found no row. */
};

/* What one code in one node has done to one datum. */
struct rvp_access_counts {
  struct rvp_row row;
  uint32_t node, code; /* The code is RVP_NONE if it has no site. */
  uint32_t datum;
  bool is_cut; /* It ran under the node's [truncated]. */
  struct rvp_traffic traffic;
};

/* As much of a task's stack as it has used. It is empty until sp first steps down. */
struct rvp_stack_extent {
  uint64_t lowest, top;
  uint32_t thread; /* A program's runs share a task, and each has its stack elsewhere. */
};

/* What a site did last. Most sites touch one datum all the time, and need nothing more. */
struct rvp_site_memo {
  uint64_t lowest, size; /* The addresses for which `traffic` is the place to count. */
  struct rvp_traffic *traffic;
  uint32_t version, task; /* They hold while these are the table's version and the running task. */
  struct rvp_access access;
  bool is_decoded;
  bool is_inert; /* It is decoded, and has no access. */
};

struct rvp_data_table {
  struct rvp_table data, accesses;
  const char *sites;               /* The counters' rows. */
  char *memos;                     /* At the same offsets as the sites. */
  struct rvp_stack_extent *stacks; /* For each task. */
  uint32_t stack_count;
  uint32_t version; /* Changes whenever a stack grows, and so takes addresses from other data. */
  const struct rvp_space *process; /* That which the latest hart has paged in, or NULL. */
  uint32_t thread;                 /* Its running one. */
  struct rvp_tally overflows;
  struct rvp_counters *counters;
  const struct rvp_codes *codes;
};

/* NULL without memory. The counters and their tasks must be open. */
struct rvp_data_table *rvp_data_open(struct rvp_counters *counters, const struct rvp_codes *codes,
                                     struct rvp_arena *arena);

/* The rest are of the latest hart. */

/* Its addresses are now those of this process, which may be NULL. */
static inline void rvp_data_enter(struct rvp_data_table *table, const struct rvp_space *process) {
  uint32_t thread = table->counters->hart->stack->thread;
  table->version += process != table->process || thread != table->thread;
  table->process = process;
  table->thread = thread;
}

/* What the latest instruction, `code`, does to memory. */
struct rvp_access rvp_data_access_of(struct rvp_data_table *table, const struct rvp_code *code);

/* Counts the latest instruction's access. Its base register held `base`, which may be unknown. */
void rvp_data_count(struct rvp_data_table *table, const struct rvp_code *code,
                    const struct rvp_access *access, uint64_t base,
                    const struct rvp_traffic *traffic);

/* The running task has used a stack from `top` down to `lowest`. Only the first that it uses is
 * its own: a handler's, or that of the task which it switches to, has another top. */
void rvp_data_note_stack(struct rvp_data_table *table, uint64_t lowest, uint64_t top);

static inline struct rvp_site_memo *rvp_data_memo(const struct rvp_data_table *table,
                                                  const struct rvp_site *site) {
  return (struct rvp_site_memo *)(table->memos + ((const char *)site - table->sites));
}

/* Whether a task, or RVP_NONE, is known to have used its stack down to this address. */
static inline bool rvp_data_stack_holds(const struct rvp_data_table *table, uint32_t task,
                                        uint64_t address) {
  return task < table->stack_count && table->stacks[task].lowest <= address &&
         address <= table->stacks[task].top;
}

/* Whether a site's access with this base goes where its last one did. */
static inline bool rvp_data_memo_holds(const struct rvp_data_table *table,
                                       const struct rvp_site_memo *memo, uint64_t base,
                                       uint32_t task) {
  return base + (uint64_t)(int64_t)memo->access.offset - memo->lowest < memo->size &&
         memo->version == table->version && memo->task == task;
}
