/* Copies the processes and their threads, and says which program each task is of. */
#include "count/tasks.h"
#include "count/threads.h"
#include "image/identity.h"
#include "profiler/names.h"
#include "profiler/snapshot.h"

static const char *program_name(const struct rvp_symbolizer *symbolizer, uint32_t file) {
  return rvp_profile_text(symbolizer->profile, rvp_program_name(symbolizer->tracker, file));
}

/* `numbers` holds, by a program's name, its processes so far; and by a first thread, its number. */
static uint32_t number_process(struct rvp_map *numbers, const char *program, uint32_t first) {
  uint32_t *count = rvp_map_slot(numbers, (uintptr_t)program, RVP_NONE);
  if (!count) return RVP_NONE;
  uint32_t known = rvp_map_get(numbers, (uintptr_t)program, first);
  if (known != RVP_NONE) return known;
  uint32_t number = *count = (*count == RVP_NONE ? 0 : *count) + 1;
  uint32_t *slot = rvp_map_slot(numbers, (uintptr_t)program, first);
  return slot ? *slot = number : RVP_NONE;
}

static bool add_thread(struct rvp_symbolizer *symbolizer, struct rvp_map *numbers,
                       const struct rvp_thread_counts *counts) {
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_thread thread = {
      .program = program_name(symbolizer, counts->program),
      .number = counts->number,
      .cost = {counts->cost[RVP_INSTRUCTIONS], profile->has_cycles ? counts->cost[RVP_CYCLES] : 0}};
  if (counts->number) thread.process = number_process(numbers, thread.program, counts->process);
  if (!thread.program || thread.process == RVP_NONE) return false;
  if (!thread.cost[RVP_INSTRUCTIONS] && !thread.cost[RVP_CYCLES]) return true;
  thread.task = rvp_symbolize_task(symbolizer, counts->task);
  return !symbolizer->failed && RVP_APPEND(profile->threads, profile->thread_count, &thread);
}

bool rvp_snapshot_processes(struct rvp_symbolizer *symbolizer) {
  const struct rvp_counters *counters = &symbolizer->tracker->counters;
  struct rvp_profile *profile = symbolizer->profile;
  struct rvp_map numbers = {0};
  bool ok = true;
  for (uint32_t i = 0; ok && i < counters->threads.count; i++)
    ok = add_thread(symbolizer, &numbers, rvp_thread_at(counters, i));
  rvp_map_free(&numbers);
  for (uint32_t i = 0; ok && i < counters->tasks->rows.count; i++) {
    const struct rvp_task_counts *task = rvp_task_at(counters, i);
    uint32_t index = rvp_map_get(&symbolizer->tasks, i, 0);
    if (index == RVP_NONE) continue;
    ok = (profile->task_instances[index].program = task->thread_number
                                                       ? program_name(symbolizer, task->program)
                                                       : rvp_profile_text(profile, ""));
  }
  return ok;
}

bool rvp_is_loaded(const struct rvp_tracker *tracker, uint32_t index) {
  const struct rvp_image *image = tracker->codes.image;
  const struct rvp_image_file *file = rvp_image_file(image, index);
  bool is_loaded = file->is_offered || file->is_library;
  for (uint32_t i = 0; !is_loaded && i < file->code.count; i++)
    is_loaded =
        rvp_image_is_contested(image, file->code.items[i].start + rvp_image_offset(image, index));
  for (uint32_t i = 0; !is_loaded && i < tracker->counters.tasks->rows.count; i++) {
    const struct rvp_task_counts *task = rvp_task_at(&tracker->counters, i);
    is_loaded = task->thread_number && task->first_program == index;
  }
  return is_loaded;
}
