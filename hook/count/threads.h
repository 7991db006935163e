/* Processes and their threads. Each thread has a cost of its own, but shares a task, and so its
 * call paths, with its like in the program's other runs. */
#pragma once
#include "count/counters.h"

/* Beyond these, the threads of each task share one row. */
enum { RVP_MOST_THREADS = 4096 };

struct rvp_thread_counts {
  uint32_t process; /* The row of its process's first thread. */
  uint32_t program; /* A file, or RVP_NONE. */
  uint32_t task;
  uint32_t number;                  /* In its process, from 1. 0 if it stands for many. */
  uint32_t thread_count;            /* In a first thread: its process's so far. */
  uint64_t cost[RVP_FIRST_COUNTER]; /* Without interrupts, as a task's. */
};

/* How a stack came to be a thread's. */
enum rvp_birth {
  RVP_BY_EXEC,     /* It is a new process. */
  RVP_BY_FORK,     /* So it is, but runs its parent's program. */
  RVP_BY_CLONE,    /* It is a further thread of its parent's process. */
  RVP_BY_LOADER,   /* It is its parent, whose dynamic loader has handed over to the program. */
  RVP_BY_COROUTINE /* It is a further stack of its parent. */
};

struct rvp_newborn {
  enum rvp_birth birth;
  uint32_t parent;  /* A thread, or RVP_NONE. */
  uint32_t entry;   /* Its first frame's function. */
  uint32_t program; /* The file that it starts in, or RVP_NONE. */
};

/* Gives the hart's empty stack its thread and its task. */
void rvp_threads_start(struct rvp_counters *counters, struct rvp_newborn newborn);

/* The thread that the hart's time goes to, or RVP_NONE. */
static inline uint32_t rvp_running_thread(const struct rvp_hart_counts *hart) {
  return hart->stack->interrupts ? RVP_NONE : hart->stack->thread;
}

static inline struct rvp_thread_counts *rvp_thread_at(const struct rvp_counters *counters,
                                                      uint32_t index) {
  return (struct rvp_thread_counts *)counters->threads.rows + index;
}
