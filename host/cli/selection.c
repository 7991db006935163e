#include "cli/selection.h"

#include <stdlib.h>
#include <strings.h>

#include "cli/mnemonics.h"
#include "options/values.h"
#include "profile/breakdown.h"
#include "profile/json.h"
#include "profile/lookup.h"

int rvp_read_filter(const struct rvp_arguments *arguments, struct rvp_filter *filter) {
  struct rvp_words focus = rvp_flag_values(arguments, "focus");
  struct rvp_words ignore = rvp_flag_values(arguments, "ignore");
  struct rvp_words harts = rvp_flag_values(arguments, "hart");
  struct rvp_words tasks = rvp_flag_values(arguments, "task");
  struct rvp_words programs = rvp_flag_values(arguments, "process");
  struct rvp_words modes = rvp_flag_values(arguments, "mode");
  struct rvp_words elfs = rvp_flag_values(arguments, "in-elf");
  *filter = (struct rvp_filter){.focus = focus.items,
                                .focus_count = focus.count,
                                .ignore = ignore.items,
                                .ignore_count = ignore.count,
                                .tasks = tasks.items,
                                .task_count = tasks.count,
                                .programs = programs.items,
                                .program_count = programs.count,
                                .elfs = elfs.items,
                                .elf_count = elfs.count,
                                .no_inlines = rvp_flag_value(arguments, "no-inlines")};
  for (uint32_t i = 0; i < modes.count; i++) {
    unsigned mode = RVP_PRIVILEGE_USER;
    while (mode < RVP_PRIVILEGES && strcasecmp(modes.items[i], rvp_privilege_names[mode]) != 0)
      mode++;
    if (mode == RVP_PRIVILEGES)
      return rvp_complain(RVP_EXIT_USAGE, "--mode takes user, supervisor or machine, not '%s'",
                          modes.items[i]);
    filter->modes |= 1U << mode;
  }
  for (uint32_t i = 0; i < harts.count; i++) {
    uint64_t id;
    if (!rvp_parse_flag_count("hart", harts.items[i], UINT32_MAX, &id)) return RVP_EXIT_USAGE;
    if (!RVP_APPEND(filter->harts, filter->hart_count, &(uint32_t){(uint32_t)id}))
      return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  }
  return RVP_EXIT_DONE;
}

struct rvp_profile *rvp_load_filtered(const char *path, const struct rvp_filter *filter,
                                      struct rvp_error *error) {
  struct rvp_profile *profile = rvp_profile_load(path, error);
  if (!profile || rvp_filter_apply(profile, filter, error)) return profile;
  rvp_profile_free(profile);
  rvp_error_set(error, "%s: %s", path, error->text);
  return NULL;
}

static int load(struct rvp_selection *selection, const struct rvp_arguments *arguments,
                const struct rvp_filter *filter) {
  struct rvp_error error;
  struct rvp_profile *profile = selection->profile = rvp_profile_load(selection->path, &error);
  if (!profile) return rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  bool ok =
      rvp_find_metric(profile, rvp_flag_value(arguments, "metric"), &selection->metric, &error);
  if (ok) selection->whole = profile->totals[selection->metric];
  ok = ok && rvp_filter_apply(profile, filter, &error);
  if (!ok) return rvp_complain(RVP_EXIT_FAILED, "%s: %s", selection->path, error.text);
  if (rvp_flag_value(arguments, "mnemonics") &&
      !rvp_add_mnemonics(profile, rvp_flag_value(arguments, "objdump"), &error))
    return rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  return RVP_EXIT_DONE;
}

int rvp_select(struct rvp_selection *selection, const struct rvp_arguments *arguments) {
  *selection = (struct rvp_selection){.path = arguments->operands.items[0]};
  const char *rate = rvp_flag_value(arguments, "clock");
  uint64_t clock_hz = 0;
  if (rate && !(rvp_parse_frequency(rate, &clock_hz) && clock_hz))
    return rvp_complain(RVP_EXIT_USAGE, "--clock takes a rate such as 100MHz, not '%s'", rate);
  struct rvp_filter filter;
  int status = rvp_read_filter(arguments, &filter);
  if (!status) status = load(selection, arguments, &filter);
  free(filter.harts);
  if (status || !rate) return status;
  selection->profile->clock_hz = clock_hz;
  if (selection->profile->has_cycles) return status;
  return rvp_complain(status, "%s: --clock adds no times, since the run counted only instructions",
                      selection->path);
}
