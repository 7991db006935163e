/* Says where the tracker had to guess or cut. */
#include <inttypes.h>

#include "profiler/snapshot.h"

/* A run of fewer says little about its ELF, since it may all be a boot ROM's. */
enum { BOOT_ROM_INSTRUCTIONS = 1000 };

static bool warn_of_difference(const struct rvp_tracker *tracker, uint32_t file,
                               struct rvp_profile *profile) {
  static const struct {
    const char *code, *before, *after;
  } verdicts[] = {
      [RVP_ELF_PATCHED] =
          {"code-patched", "a few instructions differ from those in",
           ", as after a patch, a breakpoint or a small rebuild; names and lines should hold"},
      [RVP_ELF_OVERLAID] = {"code-overlaid", "an overlay ran at addresses that other code has in",
                            ", and was given that code's names; profile one overlay at a time"},
      [RVP_ELF_OVERWRITTEN] = {"code-overwritten", "the firmware overwrote code of",
                               ", and what it put there has the old code's names"},
      [RVP_ELF_WRONG] = {"wrong-elf", "WRONG ELF?",
                         " does not match the code that ran, so names and lines may be wrong"}};
  const struct rvp_elf_match *match = &tracker->codes.matches[file];
  enum rvp_elf_verdict verdict = rvp_elf_match_verdict(match);
  return verdict == RVP_ELF_MATCHES ||
         rvp_profile_warn(
             profile,
             (struct rvp_doubt){verdicts[verdict].code, match->differing,
                                rvp_untagged(match->first_pc)},
             "%s %s%s: first at 0x%" PRIx64 ", where the run has 0x%" PRIx32
             " and the ELF 0x%" PRIx32 " (addresses that differ: %" PRIu64 " of %" PRIu64 ")",
             verdicts[verdict].before, rvp_image_file(tracker->codes.image, file)->path,
             verdicts[verdict].after, rvp_untagged(match->first_pc), match->first_word,
             rvp_image_place(tracker->codes.image, match->first_pc).word, match->differing,
             match->ran);
}

#define IF_MOVED "; if code was moved, and the input gives no instruction words, give FILE@OFFSET"

static bool warn_of_elfs(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  bool has_run = tracker->codes.has_named_code;
  for (uint32_t file = 0; file < rvp_image_file_count(tracker->codes.image); file++) {
    if (!warn_of_difference(tracker, file, profile)) return false;
    has_run |= tracker->codes.matches[file].ran != 0;
  }
  if (has_run) return rvp_snapshot_outside_warning(tracker, profile);
  if (!profile->elf_count || !tracker->harts.count) return true;
  uint64_t first_pc = ((const struct rvp_tracked_hart *)tracker->harts.rows)->state.first_pc;
  struct rvp_doubt doubt = {"elf-never-ran", 1, first_pc};
  if (tracker->retired < BOOT_ROM_INSTRUCTIONS)
    return rvp_profile_warn(profile, doubt,
                            "the run ended before any code of %s ran, perhaps in a boot ROM. The "
                            "first address was 0x%" PRIx64 IF_MOVED,
                            profile->elfs[0].path, first_pc);
  return rvp_profile_warn(
      profile, doubt,
      "WRONG ELF? %s does not match the run: none of its code ran. The first address was 0x%" PRIx64
          IF_MOVED,
      profile->elfs[0].path, first_pc);
}

#define CHECK_IT                                                                                   \
  "; stacks from there on may be wrong. Check the ELF, and look there with --trace-calls"

static bool warn_of_guesses(const struct rvp_doubts *doubts, struct rvp_profile *profile) {
  static const struct {
    enum rvp_doubt_kind kind;
    const char *code, *text;
  } guesses[] = {
      {RVP_DOUBT_PC_STUCK, "pc-stuck",
       "the pc stood still while instructions retired, so neither counts nor stacks hold; check "
       "rvfi_pc_rdata, or what else gives the pc"},
      {RVP_DOUBT_VALID_HELD, "valid-held",
       "an instruction that does not jump to itself came twice in a row, and was counted twice; "
       "rvfi_valid must be high for one cycle of the monitor's clk for each instruction"},
      {RVP_DOUBT_TRAP_STUCK, "trap-stuck",
       "record after record trapped while the program ran on, and none of them counts as an "
       "instruction; check rvfi_trap, which must mark only an instruction that traps"},
      {RVP_DOUBT_INTR_STUCK, "intr-stuck",
       "record after record began a handler, so those stacks are wrong; check rvfi_intr, which "
       "must mark only a handler's first instruction"},
      {RVP_DOUBT_OUT_OF_ORDER, "out-of-order",
       "an instruction came after those that follow it, so traps were made up; rvfi_valid must "
       "present instructions in the order of rvfi_order, the oldest of a cycle on channel 0"},
      {RVP_DOUBT_STACK_LOST, "stack-lost",
       "the stack was lost, and what followed stands under [unknown]"},
      {RVP_DOUBT_NO_SP, "no-sp",
       "the input reports no register writes, so without sp tasks cannot be told apart: trap "
       "returns and jumps were matched by address alone"},
      {RVP_DOUBT_UNSEEN_CODE, "unseen-code",
       "jumps came from code that neither the input nor an ELF gives, so "
       "calls there cannot be seen"},
      {RVP_DOUBT_FOUND_LATE, "found-late",
       "code proved to be another ELF's only after it had begun to run, so its first instructions "
       "have the wrong names"},
      {RVP_DOUBT_FOUND_TWICE, "found-twice",
       "code fitted several files or functions equally well, and got the names of the first"},
      {RVP_DOUBT_CLOCK_BACKWARDS, "clock-backwards",
       "the input's clock ran backwards or restarted, and each such record was charged 1"},
      {RVP_DOUBT_CLOCK_STALLED, "clock-stalled",
       "the input's clock stood still for more instructions than a core retires at once, so their "
       "cycles are missing; give a clock that always runs"},
      {RVP_DOUBT_ODD_TRAP, "odd-trap",
       "a surprising pc was taken for a trap, but it looks like no handler and never returned; "
       "records may be missing or out of order, or an instruction that rvprof does not know may "
       "jump"},
      {RVP_DOUBT_TRAP_UNRETURNED, "trap-unreturned",
       "a trap ended without a trap return, so some of what stands under it may not be its "
       "handler's; look there with --trace-calls"},
      {RVP_DOUBT_TRAP_MISSED, "trap-missed",
       "a trap return came with no trap open, so a handler was counted as part of what it "
       "interrupted; if the core marks handlers, connect rvfi_intr"},
      {RVP_DOUBT_CALL_MISSED, "call-missed",
       "a function returned from a call that was not seen as one" CHECK_IT},
      {RVP_DOUBT_RETURN_MISSED, "return-missed",
       "an ordinary return left calls open that had not been seen to end" CHECK_IT},
      {RVP_DOUBT_FROM_NOWHERE, "from-nowhere",
       "the run carried on in the middle of a function that was not on the stack" CHECK_IT},
      {RVP_DOUBT_TASK_RESTARTS, "task-restarts",
       "a task was started again and again, and never resumed; it may be part of the code that "
       "jumped to it, on another stack"},
      {RVP_DOUBT_STACK_GROWS, "stack-grows",
       "the stack grew while sp stood still, so those calls or traps had probably ended "
       "unseen" CHECK_IT}};
  for (size_t i = 0; i < RVP_LENGTH(guesses); i++) {
    const struct rvp_tally *tally = &doubts->tallies[guesses[i].kind];
    if (tally->count &&
        !rvp_profile_warn(profile,
                          (struct rvp_doubt){guesses[i].code, tally->count, tally->first_pc},
                          "%s (%" PRIu64 " time%s at 0x%" PRIx64 ")", guesses[i].text, tally->count,
                          tally->count == 1 ? "," : "s, first", tally->first_pc))
      return false;
  }
  return true;
}

static bool warn_of_full_tables(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  const struct rvp_tally *tallies = tracker->doubts.tallies;
  const struct rvp_options *options = tracker->options;
  const struct {
    enum rvp_doubt_kind kind;
    const char *code, *text, *option;
    uint64_t limit;
  } tables[] = {
      {RVP_DOUBT_TREE_FULL, "tree-full",
       "calls found the call tree full, and went under [truncated]", "max-contexts",
       options->max_contexts},
      {RVP_DOUBT_STACK_FULL, "stack-full", "calls found the stack full, and went under [truncated]",
       "max-depth", options->max_depth},
      {RVP_DOUBT_ADDRESSES_FULL, "addresses-full",
       "instructions found no room in the table of addresses, and have no line or inlining",
       "max-addresses", options->max_addresses},
      {RVP_DOUBT_TASKS_FULL, "tasks-full", "waiting stacks were dropped for lack of room",
       "max-tasks", options->max_tasks},
      {RVP_DOUBT_ARCS_FULL, "branches-full",
       "times a taken branch or a jump went uncounted, and its wait has the wrong cause",
       "max-addresses", options->max_addresses},
      {RVP_DOUBT_UNNAMED_FULL, "unnamed-full",
       "calls to functions without a symbol went to [unknown]", "max-unnamed",
       options->max_unnamed},
      {RVP_DOUBT_HARTS_FULL, "harts-full", "records of further harts were not counted", "max-harts",
       options->max_harts}};
  for (size_t i = 0; i < RVP_LENGTH(tables); i++) {
    const struct rvp_tally *tally = &tallies[tables[i].kind];
    /* Deleted tasks never return, so dropping stacks does no harm until one is missed. */
    bool is_harmless =
        tables[i].kind == RVP_DOUBT_TASKS_FULL && !tallies[RVP_DOUBT_STACK_LOST].count;
    /* One warning is enough for one option. */
    bool is_said = tables[i].kind == RVP_DOUBT_ARCS_FULL && tallies[RVP_DOUBT_ADDRESSES_FULL].count;
    if (tally->count && !is_harmless && !is_said &&
        !rvp_profile_warn(profile,
                          (struct rvp_doubt){tables[i].code, tally->count, tally->first_pc},
                          "%" PRIu64 " %s; raise --%s from %" PRIu64, tally->count, tables[i].text,
                          tables[i].option, tables[i].limit))
      return false;
  }
  return true;
}

static bool warn_of_frozen_clock(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  return tracker->has_cycles == tracker->reports_cycles ||
         rvp_profile_warn(profile, rvp_doubt_of("clock-frozen", 1),
                          "the input's clock never moved, so this profile is by instructions; "
                          "check what gives the cycle");
}

bool rvp_snapshot_warnings(const struct rvp_tracker *tracker, struct rvp_profile *profile) {
  bool missed_region = tracker->retired && !profile->context_count;
  return warn_of_elfs(tracker, profile) && warn_of_frozen_clock(tracker, profile) &&
         warn_of_guesses(&tracker->doubts, profile) && warn_of_full_tables(tracker, profile) &&
         (!missed_region ||
          rvp_profile_warn(profile, rvp_doubt_of("region-not-reached", 1),
                           "nothing was counted: the run has not reached the region"));
}
