/* The public API when it is misused, and the option table behind it. */
#include <stdlib.h>
#include <string.h>

#include "helpers/script.h"

static void assert_refused(rvprof *profiler, enum rvprof_status status, enum rvprof_status expected,
                           const char *words) {
  assert_int_equal(status, expected);
  if (!strstr(rvprof_error(profiler), words)) fail_msg("%s", rvprof_error(profiler));
}

static void a_handle_that_is_null_or_not_open_is_harmless(void **state) {
  (void)state;
  rvprof *unopened = rvprof_new();
  assert_int_equal(rvprof_set(unopened, "elf", "/no/such.elf"), RVPROF_OK);
  assert_refused(unopened, rvprof_open(unopened), RVPROF_FAILED, "/no/such.elf");
  rvprof *handles[] = {NULL, unopened};
  for (size_t i = 0; i < RVP_LENGTH(handles); i++) {
    struct rvprof_record record = {.size = sizeof record};
    assert_int_not_equal(rvprof_retire(handles[i], &record), RVPROF_OK);
    rvprof_count(handles[i], 0, 1);
    rvprof_pause(handles[i]);
    rvprof_resume(handles[i]);
    assert_int_not_equal(rvprof_write(handles[i]), RVPROF_OK);
    assert_string_not_equal(rvprof_error(handles[i]), "");
    rvprof_free(handles[i]);
  }
}

static void records_are_read_by_their_size(void **state) {
  (void)state;
  rvprof *profiler = toy_open(NULL, 1, "");
  struct {
    struct rvprof_record known;
    uint64_t later;
  } record = {{.pc = TOY_BASE}, 1};
  assert_refused(profiler, rvprof_open(profiler), RVPROF_USAGE, "already");
  assert_refused(profiler, rvprof_retire(profiler, &record.known), RVPROF_USAGE, "size");
  record.known.size = sizeof record;
  assert_int_equal(rvprof_retire(profiler, &record.known), RVPROF_OK);
  assert_refused(profiler, rvprof_set(profiler, "top", NULL), RVPROF_USAGE, "before rvprof_open");
  toy_close(profiler);
}

static void a_short_record_has_no_cause(void **state) {
  (void)state;
  rvprof *profiler = toy_open(NULL, 2, "");
  struct rvprof_record record = {.size = sizeof record, .insn = NOP, .pc = TOY_BASE};
  assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
  record = (struct rvprof_record){offsetof(struct rvprof_record, cause), NOP,
                                  .flags = RVPROF_INTR | RVPROF_HAS_CAUSE, .pc = toy_entry(1),
                                  .cause = 2};
  assert_int_equal(rvprof_retire(profiler, &record), RVPROF_OK);
  struct rvp_profile *profile = toy_snapshot(profiler);
  assert_int_equal(toy_function(profile, "[trap]")->calls, 1);
  rvp_profile_free(profile);
  toy_close(profiler);
}

static void wrong_blocks_are_refused(void **state) {
  (void)state;
  const uint32_t code[] = {NOP, NOP};
  const struct rvprof_block good = {
      sizeof good, sizeof code, .pc = TOY_BASE, .next_pc = TOY_BASE + 8, .code = code, .xlen = 32};
  struct rvprof_block wrong[] = {good, good, good, good, good};
  wrong[0].size = 8;
  wrong[1].length = 3;
  wrong[2].length = RVPROF_LONGEST_BLOCK + 2;
  wrong[3].code = NULL;
  wrong[4].xlen = 0;
  assert_int_equal(rvprof_retire_block(NULL, &good), RVPROF_FAILED);
  rvprof *profiler = toy_open(NULL, 1, "max-instructions=1");
  for (size_t i = 0; i < RVP_LENGTH(wrong); i++)
    assert_refused(profiler, rvprof_retire_block(profiler, &wrong[i]), RVPROF_USAGE, "block");
  assert_int_equal(rvprof_retire_block(profiler, &good), RVPROF_DONE);
  assert_int_equal(rvp_profiler_progress(profiler).instructions, 1);
  toy_close(profiler);
}

static void wrong_options_are_named(void **state) {
  (void)state;
  const char *const wrong[][3] = {{"max-dept", "1", "did you mean max-depth"},
                                  {"max-depth", "0", "from 1 to"},
                                  {"max-depth", "-5", "'-5'"},
                                  {"max-depth", "1.5", "whole number"},
                                  {"max-instructions", "99999999999999999999", "whole number"},
                                  {"max-depth", NULL, "max-depth"},
                                  {"tail-calls", "nes", "nest|replace"},
                                  {"clock", "fast", "100MHz"},
                                  {"label", "nothing", "KEY=VALUE"},
                                  {"counters", "cycles", "names"},
                                  {"counters", "a,b,c,d,e,f,g,h,i", "eight"},
                                  {"from", "5 minutes", "cycles"},
                                  {"quiet", "maybe", "0, 1"}};
  rvprof *profiler = rvprof_new();
  for (size_t i = 0; i < RVP_LENGTH(wrong); i++)
    assert_refused(profiler, rvprof_set(profiler, wrong[i][0], wrong[i][1]), RVPROF_USAGE,
                   wrong[i][2]);
  assert_int_equal(rvp_profiler_options(profiler)->max_depth, 4096);
  assert_int_equal(rvp_profiler_options(profiler)->counters.count, 0);
  rvprof_free(profiler);
}

static void an_unknown_function_suggests_near_ones(void **state) {
  (void)state;
  rvprof *profiler = rvprof_new();
  rvprof_set(profiler, "elf", FIXTURES "/corpus/data/calls-rv32-O2.elf");
  rvprof_set(profiler, "only", "dispach");
  assert_refused(profiler, rvprof_open(profiler), RVPROF_USAGE, "dispatch");
  rvprof_free(profiler);
}

static void values_take_units(void **state) {
  (void)state;
  const char *const settings[][2] = {{"clock", "32.768kHz"},     {"snapshot-every", "1.5m"},
                                     {"MAX_CONTEXTS", "2.5e3"},  {"max-addresses", "0x100"},
                                     {"from", "2Minstructions"}, {"traps", "Nested"}};
  rvprof *profiler = rvprof_new();
  for (size_t i = 0; i < RVP_LENGTH(settings); i++)
    assert_int_equal(rvprof_set(profiler, settings[i][0], settings[i][1]), RVPROF_OK);
  const struct rvp_options *options = rvp_profiler_options(profiler);
  assert_int_equal(options->clock_hz, 32768);
  assert_int_equal(options->snapshot_milliseconds, 90000);
  assert_int_equal(options->max_contexts, 2500);
  assert_int_equal(options->max_addresses, 256);
  assert_int_equal(options->from.count, 2000000);
  assert_int_equal(options->from.unit, RVP_IN_INSTRUCTIONS);
  assert_true(options->nest_traps);
  rvprof_free(profiler);
}

static void flags_win_over_the_environment(void **state) {
  (void)state;
  struct rvp_options options;
  struct rvp_error error;
  assert_true(rvp_options_init(&options));
  assert_int_equal(setenv("RVPROF_ELF", "a.elf,b.elf", 1) | setenv("RVPROF_MAX_DEPTH", "7", 1), 0);
  assert_int_equal(rvp_options_from_environment(&options, &error), RVPROF_OK);
  assert_int_equal(unsetenv("RVPROF_ELF") | unsetenv("RVPROF_MAX_DEPTH"), 0);
  assert_int_equal(options.max_depth, 7);
  assert_int_equal(options.elfs.count, 2);
  assert_int_equal(rvp_options_set(&options, "elf", "c,d.elf", RVP_AS_FLAG, &error), RVPROF_OK);
  assert_int_equal(options.elfs.count, 1);
  assert_string_equal(options.elfs.items[0], "c,d.elf");
  rvp_options_free(&options);
}

static void a_bad_variable_does_not_hide_the_others(void **state) {
  (void)state;
  struct rvp_options options;
  struct rvp_error error;
  assert_true(rvp_options_init(&options));
  assert_int_equal(setenv("RVPROF_LABEL", "x", 1) | setenv("RVPROF_MAX_TASKS", "7", 1), 0);
  assert_int_equal(rvp_options_from_environment(&options, &error), RVPROF_USAGE);
  assert_int_equal(unsetenv("RVPROF_LABEL") | unsetenv("RVPROF_MAX_TASKS"), 0);
  assert_non_null(strstr(error.text, "RVPROF_LABEL"));
  assert_int_equal(options.max_tasks, 7);
  rvp_options_free(&options);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_handle_that_is_null_or_not_open_is_harmless),
      cmocka_unit_test(records_are_read_by_their_size),
      cmocka_unit_test(a_short_record_has_no_cause),
      cmocka_unit_test(wrong_blocks_are_refused),
      cmocka_unit_test(wrong_options_are_named),
      cmocka_unit_test(an_unknown_function_suggests_near_ones),
      cmocka_unit_test(values_take_units),
      cmocka_unit_test(flags_win_over_the_environment),
      cmocka_unit_test(a_bad_variable_does_not_hide_the_others),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
