#include "count/tasks.h"

/* How far a task's first sp may lie from the top that its kernel gave, for alignment and such. */
enum { BELOW_TOP = 128, ABOVE_TOP = 16 };

/* The creation that was `age` before the latest, or NULL. */
static struct rvp_creation *creation_at(const struct rvp_task_table *tasks, uint64_t age) {
  return age < tasks->creation_count && age < tasks->limit
             ? &tasks->creations[(tasks->creation_count - 1 - age) % tasks->limit]
             : NULL;
}

/* The latest creation that may start with this sp, or NULL. */
static struct rvp_creation *creation_of(const struct rvp_task_table *tasks, uint64_t sp) {
  struct rvp_creation *creation;
  for (uint64_t age = 0; sp != RVP_UNKNOWN && (creation = creation_at(tasks, age)); age++)
    if (creation->lowest_sp <= sp && sp <= creation->highest_sp) return creation;
  return NULL;
}

static uint32_t lasting_entry(const struct rvp_task_counts *task) {
  return task->owns_stack ? RVP_NONE : task->entry;
}

/* Adds it only if `may_add`. RVP_NONE if it is not there. */
static uint32_t find(struct rvp_counters *counters, struct rvp_task_counts task, bool may_add) {
  struct rvp_table *rows = &counters->tasks->rows;
  uint32_t hash =
      rvp_hash(rvp_pair(lasting_entry(&task), task.root), task.start_sp ^ task.first_name << 1);
  RVP_EACH_CANDIDATE(index, rows, hash) {
    const struct rvp_task_counts *known = rvp_task_at(counters, index);
    if (lasting_entry(known) == lasting_entry(&task) && known->root == task.root &&
        known->start_sp == task.start_sp && known->first_name == task.first_name &&
        known->thread_number == task.thread_number && known->first_program == task.first_program)
      return index;
  }
  struct rvp_task_counts *added = may_add ? rvp_table_add(rows, hash) : NULL;
  if (!added) return RVP_NONE;
  task.row = added->row;
  task.name = task.first_name;
  task.stack_address = RVP_UNKNOWN;
  task.function = RVP_NONE;
  task.program = task.first_program;
  *added = task;
  return rows->count - 1;
}

/* Each task has a tree of its own, so new ones share a row before they could fill the tables. */
static bool has_room(const struct rvp_counters *counters) {
  return counters->tasks->rows.count < counters->tasks->limit &&
         counters->nodes.count < counters->nodes.limit / 2 &&
         counters->sites.count < counters->sites.limit / 2;
}

static uint32_t find_others(struct rvp_counters *counters, uint32_t entry) {
  struct rvp_task_counts others = {.entry = entry,
                                   .start_sp = RVP_UNKNOWN,
                                   .first_name = RVP_UNKNOWN,
                                   .handle = RVP_UNKNOWN,
                                   .first_program = RVP_NONE,
                                   .is_many = true};
  return find(counters, others, true);
}

uint32_t rvp_tasks_identify(struct rvp_counters *counters, uint32_t entry, uint64_t sp,
                            bool *has_started_before) {
  struct rvp_creation *creation = creation_of(counters->tasks, sp);
  *has_started_before = creation && creation->task != RVP_NONE;
  if (*has_started_before) {
    struct rvp_task_counts *known = rvp_task_at(counters, creation->task);
    if (known->owns_stack) known->entry = entry;
    return creation->task;
  }
  uint64_t handle = creation ? creation->handle : RVP_UNKNOWN;
  struct rvp_task_counts task = {.entry = entry,
                                 .root = sp == RVP_UNKNOWN ? counters->hart->root : 0,
                                 .start_sp = sp,
                                 .first_name = creation ? creation->name : RVP_UNKNOWN,
                                 .first_program = RVP_NONE,
                                 .owns_stack = handle != RVP_UNKNOWN};
  uint32_t index = find(counters, task, has_room(counters));
  if (index == RVP_NONE)
    index = find_others(counters, entry);
  else
    rvp_task_at(counters, index)->handle = handle;
  if (creation && task.owns_stack) creation->task = index;
  return index;
}

uint32_t rvp_tasks_identify_thread(struct rvp_counters *counters, uint32_t entry, uint32_t program,
                                   uint32_t number) {
  enum { MOST_APART = 16 };
  struct rvp_task_counts task = {.entry = entry,
                                 .start_sp = RVP_UNKNOWN,
                                 .first_name = RVP_UNKNOWN,
                                 .handle = RVP_UNKNOWN,
                                 .thread_number = number < MOST_APART ? number : MOST_APART,
                                 .first_program = program,
                                 .is_many = number >= MOST_APART};
  /* A program's runs share these rows already, so they cannot multiply as other tasks can. */
  uint32_t index = find(counters, task, counters->tasks->rows.count < counters->tasks->limit);
  return index == RVP_NONE ? find_others(counters, entry) : index;
}

void rvp_tasks_note_function(struct rvp_counters *counters, uint32_t function) {
  uint32_t task = counters->hart->stack->task;
  if (task != RVP_NONE && !rvp_task_at(counters, task)->is_many)
    rvp_task_at(counters, task)->function = function;
}

/* A handle of 0 is the running task. */
static void rename_task(struct rvp_counters *counters, uint64_t handle, uint64_t name) {
  uint32_t task = handle ? RVP_NONE : counters->hart->stack->task;
  struct rvp_creation *creation;
  for (uint64_t age = 0; handle && (creation = creation_at(counters->tasks, age)); age++) {
    if (creation->handle != handle) continue;
    creation->name = name;
    break;
  }
  for (uint32_t i = 0; handle && i < counters->tasks->rows.count; i++)
    if (rvp_task_at(counters, i)->handle == handle) task = i;
  if (task != RVP_NONE && !rvp_task_at(counters, task)->is_many)
    rvp_task_at(counters, task)->name = name;
}

static uint64_t argument(const uint64_t *x, uint8_t reg) { return reg ? x[reg] : RVP_UNKNOWN; }

void rvp_tasks_note_kernel_call(struct rvp_counters *counters, const struct rvp_kernel_call *call,
                                const uint64_t *x) {
  struct rvp_task_table *tasks = counters->tasks;
  uint64_t *pending = &tasks->pending_names[counters->hart->stack - counters->stacks];
  uint64_t handle = argument(x, call->handle), top = argument(x, call->stack_top);
  uint64_t base = argument(x, call->stack_base), size = argument(x, call->stack_size);
  if (call->name) *pending = x[call->name];
  if (!call->stack_top && !call->stack_base && !call->handle) return;
  uint64_t name = *pending ? *pending : RVP_UNKNOWN;
  *pending = 0;
  if (top != RVP_UNKNOWN || (base != RVP_UNKNOWN && size != RVP_UNKNOWN)) {
    /* An earlier task with this handle was deleted, and is not to get the new one's name. */
    for (uint32_t i = 0; handle != RVP_UNKNOWN && i < tasks->rows.count; i++)
      if (rvp_task_at(counters, i)->handle == handle)
        rvp_task_at(counters, i)->handle = RVP_UNKNOWN;
    struct rvp_creation made = {name, handle, top - BELOW_TOP, top + ABOVE_TOP, RVP_NONE};
    if (base != RVP_UNKNOWN) {
      made.lowest_sp = base + 1;
      made.highest_sp = call->stack_top ? top : base + size;
    }
    tasks->creations[tasks->creation_count++ % tasks->limit] = made;
  } else if (call->name && handle != RVP_UNKNOWN) {
    rename_task(counters, handle, name);
  }
}

void rvp_tasks_note_peak(struct rvp_counters *counters, uint32_t index, int64_t bytes,
                         uint64_t sp) {
  struct rvp_hart_counts *hart = counters->hart;
  if (bytes > hart->peak_stack) hart->peak_stack = bytes;
  if (index == RVP_NONE) return;
  struct rvp_task_counts *task = rvp_task_at(counters, index);
  if (bytes > task->peak_stack) task->peak_stack = bytes;
  if (task->stack_address == RVP_UNKNOWN) task->stack_address = sp;
}
