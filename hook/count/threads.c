#include "count/threads.h"

#include "count/tasks.h"

static uint32_t add(struct rvp_counters *counters, struct rvp_thread_counts thread) {
  struct rvp_task_counts *task = rvp_task_at(counters, thread.task);
  if (counters->threads.count >= RVP_MOST_THREADS) {
    if (task->other_threads) return task->other_threads - 1;
    task->other_threads = counters->threads.count + 1;
    thread.process = RVP_NONE;
    thread.number = 0;
  }
  if (thread.process == RVP_NONE) thread.process = counters->threads.count;
  *rvp_thread_at(counters, counters->threads.count) = thread;
  return counters->threads.count++;
}

/* A loader's call paths can be its program's only while it has loaded no other. */
static void note_loaded(struct rvp_task_counts *loader, uint32_t program) {
  loader->program =
      !loader->has_loaded || loader->program == program ? program : loader->first_program;
  loader->has_loaded = true;
}

void rvp_threads_start(struct rvp_counters *counters, struct rvp_newborn newborn) {
  struct rvp_counted_stack *stack = counters->hart->stack;
  struct rvp_thread_counts thread = {RVP_NONE, newborn.program, .number = 1, .thread_count = 1};
  struct rvp_thread_counts *parent =
      newborn.parent == RVP_NONE ? NULL : rvp_thread_at(counters, newborn.parent);
  enum rvp_birth birth = parent ? newborn.birth : RVP_BY_EXEC;
  if (birth != RVP_BY_EXEC && birth != RVP_BY_LOADER) thread.program = parent->program;
  if (birth == RVP_BY_CLONE) {
    thread.process = parent->process;
    thread.number = ++rvp_thread_at(counters, parent->process)->thread_count;
  }
  stack->task = thread.task =
      rvp_tasks_identify_thread(counters, newborn.entry, thread.program, thread.number);
  /* These two begin in mid-function, so no push counts their start. */
  if (birth == RVP_BY_FORK || birth == RVP_BY_CLONE)
    rvp_task_at(counters, thread.task)->starts += counters->hart->is_gate_open;
  if (birth == RVP_BY_LOADER) note_loaded(rvp_task_at(counters, parent->task), thread.program);
  bool goes_on = birth == RVP_BY_COROUTINE || (birth == RVP_BY_LOADER && parent->number);
  stack->thread = goes_on ? newborn.parent : add(counters, thread);
  if (birth != RVP_BY_LOADER || !goes_on) return;
  parent->program = thread.program;
  parent->task = thread.task;
}
