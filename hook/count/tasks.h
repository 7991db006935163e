/* Tells tasks apart, and counts for each. A task is its entry, the sp that it starts with, and the
 * name that it was created with. So one that is deleted and created again keeps its row. A Zephyr
 * thread starts in a stub, again in its entry, and again if it enters user mode: all of that is one
 * task, whose entry is the latest. A process's thread is its entry, its program and its number, so
 * all runs of one program share their rows. */
#pragma once
#include "count/counters.h"

struct rvp_task_counts {
  struct rvp_row row;
  uint32_t root;          /* Its hart's if `start_sp` is not known, as at a reset; else 0. */
  uint64_t start_sp;      /* This and the next four may be RVP_UNKNOWN. */
  uint64_t first_name;    /* The address of its name, at its start. */
  uint64_t handle;        /* What its kernel knows it by. */
  uint32_t thread_number; /* In its process, from 1. 0 if it is no process's. */
  uint32_t first_program; /* The file that its process ran at its start, or RVP_NONE. */
  uint32_t program; /* For a dynamic loader, the only program that it has loaded; else that. */
  uint32_t other_threads; /* The row of `threads` for those that found no room, plus one. */
  bool has_loaded;
  bool owns_stack; /* Whatever starts on its stack is this task, so its entry may change. */
  /* The thread that streams the history reads these four while they may change. */
  _Atomic uint32_t entry;
  _Atomic uint32_t function;      /* A kernel thread's own, or RVP_NONE. */
  _Atomic uint64_t name;          /* The address of its name now. */
  _Atomic uint64_t stack_address; /* The first that it used. */
  uint64_t starts, resumes;
  int64_t peak_stack;
  bool is_many; /* It stands for all tasks of its entry for which there was no room. */
};

/* A task as its kernel has created it. Any of these may be RVP_UNKNOWN. */
struct rvp_creation {
  uint64_t name, handle;
  uint64_t lowest_sp, highest_sp; /* That it may start with. */
  uint32_t task; /* Its row once it has started, if it has a handle; or RVP_NONE. */
};

struct rvp_task_table {
  struct rvp_table rows; /* struct rvp_task_counts */
  uint32_t limit;        /* Of the rows that stand for one task each, and of `creations`. */
  struct rvp_creation *creations; /* A ring of the latest. */
  uint64_t creation_count;
  uint64_t *pending_names; /* For each stack: the name of the task that it is creating, or 0. */
};

/* The row of a task that starts, or that only goes on from another entry. */
uint32_t rvp_tasks_identify(struct rvp_counters *counters, uint32_t entry, uint64_t sp,
                            bool *has_started_before);

/* The same for a process's thread. */
uint32_t rvp_tasks_identify_thread(struct rvp_counters *counters, uint32_t entry, uint32_t program,
                                   uint32_t number);

/* The running task, if it is a kernel thread, turns out to be for this function. */
void rvp_tasks_note_function(struct rvp_counters *counters, uint32_t function);

/* The running task calls its kernel, with these registers. */
void rvp_tasks_note_kernel_call(struct rvp_counters *counters, const struct rvp_kernel_call *call,
                                const uint64_t *x);

/* The stack of the task in this row, or of none, has reached a depth in bytes. */
void rvp_tasks_note_peak(struct rvp_counters *counters, uint32_t index, int64_t bytes, uint64_t sp);

static inline struct rvp_task_counts *rvp_task_at(const struct rvp_counters *counters,
                                                  uint32_t index) {
  return (struct rvp_task_counts *)counters->tasks->rows.rows + index;
}
