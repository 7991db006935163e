#include "profile/filter_parts.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "profile/breakdown.h"
#include "profile/elf_names.h"
#include "support/suggest.h"

/* A file goes by its base name, since its path depends on where one stands: the guest has its own.
 */
static bool answers(const char *name, const char *typed) {
  return strcmp(rvp_path_tail(typed, 1), name) == 0 || fnmatch(typed, name, 0) == 0;
}

static bool is_program(const struct rvp_profile *profile, const char *name, size_t length) {
  for (uint32_t i = 0; length && i < profile->task_instance_count; i++) {
    const char *program = profile->task_instances[i].program;
    if (strncmp(program, name, length) == 0 && !program[length]) return true;
  }
  return false;
}

/* The threads know what a program cost in all, and its tasks what the filter will keep. */
static bool warn_of_loader(struct rvp_profile *profile, const struct rvp_filter *filter,
                           const bool *kept) {
  uint64_t of_threads = 0, of_tasks = 0;
  for (uint32_t i = 0; i < profile->task_instance_count; i++)
    if (kept[i]) of_tasks += profile->task_instances[i].cost[RVP_INSTRUCTIONS];
  for (uint32_t i = 0; i < profile->thread_count; i++) {
    bool is_named = false;
    for (uint32_t j = 0; j < filter->program_count; j++)
      is_named |= answers(profile->threads[i].program, filter->programs[j]);
    if (is_named) of_threads += profile->threads[i].cost[RVP_INSTRUCTIONS];
  }
  return of_threads <= of_tasks ||
         rvp_profile_warn(profile, rvp_doubt_of("filter-loader", 1),
                          "--process leaves out the dynamic loader's start-up, since the programs "
                          "that it loaded share its stacks; name the loader too, to add all of it");
}

static bool choose_program(const struct rvp_profile *profile, const char *name, bool *kept,
                           struct rvp_error *error) {
  struct rvp_suggester near = {.typed = name};
  bool found = false;
  for (uint32_t i = 0; i < profile->task_instance_count; i++) {
    const char *program = profile->task_instances[i].program;
    if (*program && answers(program, name)) found = kept[i] = true;
    if (*program) rvp_suggest_offer(&near, program);
  }
  if (found) return true;
  if (!rvp_has_processes(profile)) return rvp_fail(error, "no process ran in this profile");
  if (strcmp(name, "[no process]") == 0 || strcmp(name, "[interrupts]") == 0)
    return rvp_fail(error,
                    "%s is no program; give --task for one of the kernel's threads, or "
                    "--focus='[trap]' for interrupts",
                    name);
  int stem = (int)strcspn(name, "#/");
  if (is_program(profile, name, (size_t)stem))
    return rvp_fail(error,
                    "--process takes all runs of a program, since they share their stacks; give "
                    "--process=%.*s",
                    stem, name);
  return rvp_fail(error, "no process ran a program named %s%s", name, rvp_suggest_text(&near, ""));
}

bool rvp_choose_processes(struct rvp_profile *profile, const struct rvp_filter *filter,
                          bool *kept_tasks, struct rvp_error *error) {
  memset(kept_tasks, !filter->program_count, profile->task_instance_count);
  for (uint32_t i = 0; i < filter->program_count; i++)
    if (!choose_program(profile, filter->programs[i], kept_tasks, error)) return false;
  return warn_of_loader(profile, filter, kept_tasks) || rvp_fail_memory(error);
}

/* The very path of an ELF picks it from others of its name. A file that was given but never ran is
 * no error. */
static bool choose_elf(const struct rvp_profile *profile, const char *name, bool *kept,
                       struct rvp_error *error) {
  struct rvp_suggester near = {.typed = name};
  bool found = false, is_path = false;
  for (uint32_t i = 0; i < profile->elf_count; i++)
    is_path |= strchr(name, '/') && strcmp(profile->elfs[i].path, name) == 0;
  for (uint32_t i = 0; i < profile->elf_count; i++) {
    const struct rvp_elf *elf = &profile->elfs[i];
    rvp_suggest_offer(&near, rvp_elf_name(elf));
    if (is_path ? strcmp(elf->path, name) != 0 : !answers(rvp_elf_name(elf), name)) continue;
    if (profile->mixes_elfs && !elf->is_loaded)
      return rvp_fail(error, "this sum has joined the functions of several ELFs, so --in-elf "
                             "cannot part them; filter each run before the merge");
    found = kept[i] = true;
  }
  return found || rvp_fail(error, "no ELF is named %s%s", name, rvp_suggest_text(&near, ""));
}

static bool choose_modes(struct rvp_profile *profile, const struct rvp_filter *filter, bool *kept,
                         struct rvp_error *error) {
  memset(kept, !filter->modes, profile->function_count);
  if (!filter->modes) return true;
  if (!rvp_has_modes(profile))
    return rvp_fail(error, "this profile has no modes: its run showed none below machine mode, its "
                           "input began late or lacks register writes, or an earlier rvprof "
                           "counted it");
  bool is_any_unknown = false;
  for (uint32_t i = 0; i < profile->context_count; i++) {
    const struct rvp_context *context = &profile->contexts[i];
    kept[context->function] |= rvp_keeps_mode(filter, context->mode);
    is_any_unknown |= !context->mode && context->sample_count;
  }
  return !is_any_unknown ||
         rvp_profile_warn(profile, rvp_doubt_of("filter-mode", 1),
                          "--mode leaves out what has no known mode: [truncated], or a merged run "
                          "without modes") ||
         rvp_fail_memory(error);
}

static bool warn_of_cuts(struct rvp_profile *profile) {
  for (uint32_t i = 0; i < profile->context_count; i++)
    if (profile->contexts[i].sample_count &&
        profile->functions[profile->contexts[i].function].kind == RVP_PSEUDO)
      return rvp_profile_warn(profile, rvp_doubt_of("filter-truncated", 1),
                              "--in-elf cannot see into [truncated], and leaves out its cost");
  return true;
}

bool rvp_choose_code(struct rvp_profile *profile, const struct rvp_filter *filter,
                     bool *kept_functions, struct rvp_error *error) {
  if (!choose_modes(profile, filter, kept_functions, error)) return false;
  if (!filter->elf_count) return true;
  bool *elfs = calloc((size_t)profile->elf_count + 1, sizeof *elfs);
  bool ok = (elfs && warn_of_cuts(profile)) || rvp_fail_memory(error);
  for (uint32_t i = 0; ok && i < filter->elf_count; i++)
    ok = choose_elf(profile, filter->elfs[i], elfs, error);
  for (uint32_t i = 0; ok && i < profile->function_count; i++)
    kept_functions[i] &= profile->functions[i].elf != RVP_NONE && elfs[profile->functions[i].elf];
  free(elfs);
  return ok;
}
