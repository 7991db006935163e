#include "profiler/task_names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "count/tasks.h"
#include "image/demangle.h"
#include "image/variables.h"
#include "profiler/names.h"

struct namer {
  const struct rvp_tracker *tracker;
  struct rvp_task_names *names;
  struct rvp_map stacks;  /* By a variable's address: the one task in it, or MANY. */
  struct rvp_map entries; /* By entry function: its tasks so far. */
  struct rvp_map taken;   /* By a hash of each name: how often it was asked for. */
};

#define MANY (RVP_NONE - 1)

static const struct rvp_task_counts *task_at(const struct namer *namer, uint32_t index) {
  return rvp_task_at(&namer->tracker->counters, index);
}

/* A task's first sp lies just past its stack, so an address that it has used is better. */
static struct rvp_variable stack_of(const struct namer *namer, const struct rvp_task_counts *task) {
  uint64_t address = task->stack_address != RVP_UNKNOWN ? task->stack_address : task->start_sp - 1;
  if (task->is_many || address == RVP_UNKNOWN - 1) return (struct rvp_variable){0};
  return rvp_image_variable(namer->tracker->codes.image, address);
}

static bool note_stack(struct namer *namer, uint32_t index) {
  struct rvp_variable stack = stack_of(namer, task_at(namer, index));
  if (!stack.name) return true;
  uint32_t *owner = rvp_map_slot(&namer->stacks, stack.address, 0);
  if (!owner) return false;
  bool is_alone = *owner == RVP_NONE || (*owner != MANY && task_at(namer, *owner)->start_sp ==
                                                               task_at(namer, index)->start_sp);
  *owner = is_alone ? index : MANY;
  return true;
}

/* The next of a series that counts from 1, or 0 without memory. */
static uint32_t count_up(struct rvp_map *map, uint64_t key) {
  uint32_t *count = rvp_map_slot(map, key, 0);
  return count ? *count = (*count == RVP_NONE ? 0 : *count) + 1 : 0;
}

/* Takes over `stem`. Either may be NULL for lack of memory. */
static char *with_suffix(char *stem, const char *suffix) {
  char *text = NULL;
  if (stem && asprintf(&text, "%s%s", stem, suffix) < 0) text = NULL;
  free(stem);
  return text;
}

static bool is_idle(const struct namer *namer, const struct rvp_task_counts *task) {
  const struct rvp_codes *codes = &namer->tracker->codes;
  const char *stack = stack_of(namer, task).name;
  return (stack && rvp_kernel_idles_in(stack)) ||
         (task->entry < codes->symbol_count &&
          rvp_kernel_idles_in(rvp_image_symbol(codes->image, task->entry)->name));
}

static char *thread_name(const struct namer *namer, const struct rvp_task_counts *task) {
  char suffix[32] = "";
  if (task->thread_number > 1)
    (void)snprintf(suffix, sizeof suffix, "/%" PRIu32 "%s", task->thread_number,
                   task->is_many ? "+" : "");
  return with_suffix(strdup(rvp_program_name(namer->tracker, task->first_program)), suffix);
}

static char *own_name(struct namer *namer, const struct rvp_task_counts *task) {
  const struct rvp_image *image = namer->tracker->codes.image;
  struct rvp_variable stack = stack_of(namer, task);
  uint32_t number = count_up(&namer->entries, task->entry);
  const char *given =
      task->name == RVP_UNKNOWN ? NULL : rvp_image_constant_string(image, task->name);
  if ((!given || !*given) && stack.name) given = rvp_kernel_task_of_stack(stack.name);
  if ((!given || !*given) && is_idle(namer, task)) given = "idle";
  if (!number) return NULL;
  if (given && *given) return strdup(given);
  if (task->thread_number) return thread_name(namer, task);
  if (task->function != RVP_NONE) return rvp_function_name(namer->tracker, task->function);
  char suffix[32] = "#others";
  if (stack.name) {
    bool is_shared = rvp_map_get(&namer->stacks, stack.address, 0) == MANY;
    (void)snprintf(suffix, sizeof suffix, "+0x%" PRIx64, task->start_sp - stack.address);
    return with_suffix(rvp_demangle(stack.name),
                       is_shared && task->start_sp != RVP_UNKNOWN ? suffix : "");
  }
  if (!task->is_many) (void)snprintf(suffix, sizeof suffix, "#%" PRIu32, number);
  return with_suffix(rvp_function_name(namer->tracker, task->entry), suffix);
}

/* Takes over `name`. A later task with an earlier one's name gets a number after it. */
static char *make_unique(struct namer *namer, char *name) {
  for (uint32_t number; name && (number = count_up(&namer->taken, rvp_hash_text(name))) != 1;) {
    char suffix[16];
    (void)snprintf(suffix, sizeof suffix, "#%" PRIu32, number);
    name = with_suffix(name, suffix);
    if (number) continue;
    free(name);
    return NULL;
  }
  return name;
}

/* `pair` is OLD=NEW. False without memory. */
static bool rename_task(struct namer *namer, const char *pair) {
  size_t length = strcspn(pair, "=");
  for (uint32_t i = 0; i < namer->names->count; i++) {
    struct rvp_task_name *name = &namer->names->items[i];
    if (strncmp(name->text, pair, length) != 0 || name->text[length]) continue;
    if (!pair[length + 1] || strcmp(name->text, pair + length + 1) == 0) return true;
    free(name->text);
    name->text = make_unique(namer, strdup(pair + length + 1));
    name->is_idle |= strcmp(pair + length + 1, "idle") == 0;
    return name->text;
  }
  namer->names->unused_renaming = pair;
  return true;
}

bool rvp_task_names_find(struct rvp_task_names *names, const struct rvp_tracker *tracker,
                         uint32_t count) {
  *names = (struct rvp_task_names){.items = calloc((size_t)count + 1, sizeof *names->items)};
  struct namer namer = {.tracker = tracker, .names = names};
  bool ok = names->items;
  for (uint32_t i = 0; ok && i < count; i++) ok = note_stack(&namer, i);
  for (uint32_t i = 0; ok && i < count; i++) {
    const struct rvp_task_counts *task = task_at(&namer, i);
    names->items[names->count++] =
        (struct rvp_task_name){make_unique(&namer, own_name(&namer, task)), is_idle(&namer, task)};
    ok = names->items[i].text;
  }
  for (uint32_t i = 0; ok && i < tracker->options->task_names.count; i++)
    ok = rename_task(&namer, tracker->options->task_names.items[i]);
  rvp_map_free(&namer.stacks);
  rvp_map_free(&namer.entries);
  rvp_map_free(&namer.taken);
  return ok;
}

void rvp_task_names_free(struct rvp_task_names *names) {
  for (uint32_t i = 0; i < names->count; i++) free(names->items[i].text);
  free(names->items);
}
