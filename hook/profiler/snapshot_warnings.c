/* Says where the tracker had to guess or cut. */
#include <inttypes.h>

#include "profiler/snapshot.h"

static bool warn_of_wrong_elf(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_doubts *doubts = &tracker->doubts;
  if (doubts->mismatched_codes) {
    struct rvp_place place = rvp_image_place(tracker->image, doubts->first_mismatch_pc);
    return rvp_profile_warn(
        profile,
        "WRONG ELF? %s does not match the code that ran, so names and lines may be wrong: first at "
        "0x%" PRIx64 ", where the run has 0x%" PRIx32 " and the ELF 0x%" PRIx32
        " (addresses that differ: %" PRIu64 ")",
        rvp_image_file(tracker->image, place.file)->path, doubts->first_mismatch_pc,
        doubts->first_mismatch_word, place.word, doubts->mismatched_codes);
  }
  if (doubts->codes_in_elf || !profile->elf_count || !tracker->hart_count) return true;
  return rvp_profile_warn(profile,
                          "WRONG ELF? %s does not match the run: none of its code ran. The first "
                          "address was 0x%" PRIx64 "; for code that was moved, give FILE@OFFSET",
                          profile->elfs[0].path, tracker->harts[0].first_pc);
}

static bool warn_of_guesses(const struct rvp_doubts *doubts, struct rvp_profile *profile) {
  const struct {
    uint64_t count;
    const char *text;
  } guesses[] = {
      {doubts->losses, "the stack was lost, and what followed stands under [unknown]"},
      {doubts->guesses_without_sp,
       "the input reports no register writes, so without sp tasks cannot be told apart: trap "
       "returns and jumps were matched by address alone"},
      {doubts->opaque_jumps, "jumps came from code that neither the input nor an ELF gives, so "
                             "calls there cannot be seen"},
      {doubts->clock_jumps, "the input's clock ran backwards, and each such record was charged 1"}};
  for (size_t i = 0; i < RVP_LENGTH(guesses); i++)
    if (guesses[i].count && !rvp_profile_warn(profile, "%s (%" PRIu64 " time%s)", guesses[i].text,
                                              guesses[i].count, guesses[i].count == 1 ? "" : "s"))
      return false;
  return true;
}

static bool warn_of_full_tables(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_doubts *doubts = &tracker->doubts;
  const struct rvp_options *options = tracker->options;
  const struct {
    uint64_t count;
    const char *text, *option;
    uint64_t limit;
  } tables[] = {{doubts->paths_cut, "calls found the call tree full, and went under [truncated]",
                 "max-contexts", options->max_contexts},
                {doubts->too_deep, "calls found the stack full, and went under [truncated]",
                 "max-depth", options->max_depth},
                {doubts->siteless,
                 "instructions found no free counter, and lost their line and inlining",
                 "max-addresses", options->max_addresses},
                {doubts->losses ? doubts->evictions : 0,
                 "waiting stacks were dropped for lack of room", "max-tasks", options->max_tasks},
                {doubts->unnamed_refused, "calls to functions without a symbol went to [unknown]",
                 "max-unnamed", options->max_unnamed},
                {doubts->harts_refused, "records of further harts were not counted", "max-harts",
                 options->max_harts}};
  for (size_t i = 0; i < RVP_LENGTH(tables); i++)
    if (tables[i].count &&
        !rvp_profile_warn(profile, "%" PRIu64 " %s; raise --%s from %" PRIu64, tables[i].count,
                          tables[i].text, tables[i].option, tables[i].limit))
      return false;
  return true;
}

bool rvp_snapshot_warnings(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  bool missed_region = tracker->retired && !profile->context_count;
  return warn_of_wrong_elf(tracker, profile) && warn_of_guesses(&tracker->doubts, profile) &&
         warn_of_full_tables(tracker, profile) &&
         (!missed_region ||
          rvp_profile_warn(profile, "nothing was counted: the run has not reached the region"));
}
