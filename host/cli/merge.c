/* rvprof merge: many profiles into one. */
#include "profile/merge.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/command.h"
#include "export/folder.h"
#include "profile/json.h"

static int merge_all(struct rvp_merger *merger, struct rvp_words paths, const char *folder,
                     struct rvp_folder *out) {
  struct rvp_error error;
  uint32_t merged = 0;
  for (uint32_t i = 0; i < paths.count; i++) {
    struct rvp_profile *input = rvp_profile_load(paths.items[i], &error);
    if (!input) {
      (void)rvp_complain(RVP_EXIT_FAILED, "left out %s", error.text);
      continue;
    }
    bool added = rvp_merger_add(merger, input, &error);
    rvp_profile_free(input);
    if (!added)
      return rvp_complain(RVP_EXIT_FAILED, "cannot merge %s: %s", paths.items[i], error.text);
    merged++;
  }
  if (!merged) return rvp_complain(RVP_EXIT_FAILED, "no profile could be read");
  struct rvp_profile *sum = rvp_merger_finish(merger);
  if (!sum) return rvp_complain(RVP_EXIT_FAILED, "out of memory");
  if (!rvp_folder_open(out, folder, RVP_REFUSE, &error) ||
      !rvp_folder_write(out, sum, true, &error))
    return rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  rvp_report_warnings(sum, folder);
  if (merged == paths.count) return RVP_EXIT_DONE;
  return rvp_complain(RVP_EXIT_FAILED, "%s holds only %" PRIu32 " of the %" PRIu32 " profiles",
                      folder, merged, paths.count);
}

static int run(const struct rvp_arguments *arguments) {
  const char *folder = rvp_flag_value(arguments, "out");
  if (!folder || !*folder)
    return rvp_complain(RVP_EXIT_USAGE, "merge needs an output folder: -o DIR");
  /* If it exists, it is locked before anything is read, since it may be one of the inputs. A script
   * reads the folder that it named, and can merge again, so no other folder will do. */
  struct rvp_folder out = {.no_source = rvp_flag_value(arguments, "no-source") != NULL};
  struct rvp_error error;
  if (access(folder, F_OK) == 0 && !rvp_folder_open(&out, folder, RVP_REFUSE, &error))
    return rvp_complain(RVP_EXIT_FAILED, "%s", error.text);
  struct rvp_merger *merger = rvp_merger_new();
  int status = merger ? merge_all(merger, arguments->operands, folder, &out)
                      : rvp_complain(RVP_EXIT_FAILED, "out of memory");
  if (merger) rvp_merger_free(merger);
  rvp_folder_close(&out);
  return status;
}

static const struct rvp_flag flags[] = {
    {"out", 'o', "DIR", "the folder for the sum; it may be one of the inputs", NULL},
    {"no-source", 0, NULL, "leave the text of source lines out of profile.html", NULL}};

const struct rvp_command rvp_merge_command = {
    .name = "merge",
    .summary = "add profiles up, exactly",
    .synopsis = "PROFILE... -o DIR",
    .description =
        "Adds profiles up into an ordinary output folder. The result is the same in any\n"
        "order or grouping, so sums can be merged again. Functions match by name and\n"
        "source file. Runs with and without cycles cannot be mixed. A profile that cannot\n"
        "be read is left out, and makes the exit status 1.\n",
    .examples = "  rvprof merge runs/* -o all\n"
                "  rvprof merge machine1/all machine2/all -o nightly\n",
    .flags = flags,
    .flag_count = RVP_LENGTH(flags),
    .least_operands = 1,
    .most_operands = UINT32_MAX,
    .run = run};
