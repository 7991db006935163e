/* Counting a part of the run. */
#include <stdio.h>
#include <stdlib.h>

#include "helpers/machine.h"
#include "helpers/script.h"

/* f0 calls f1, which runs f2, f3 and f4 in turn, twice. Each of those is ten instructions. */
static void run_rounds(struct script *script, const char *options) {
  script_begin(script, options);
  script_call(script, 1);
  for (uint32_t call = 0; call < 6; call++) {
    script_call(script, 2 + call % 3);
    script_idle(script, 9);
    script_return(script);
  }
  script_idle(script, 1);
}

static void start_and_stop_work_each_time(void **state) {
  (void)state;
  struct script script;
  run_rounds(&script, "start=f2 stop=f4");
  assert_int_equal(script_figures(&script, "f2")->calls, 2);
  assert_int_equal(script_figures(&script, "f3")->latency.count, 2);
  assert_int_equal(script_figures(&script, "f4")->calls, 0);
  assert_int_equal(script_figures(&script, "f0")->total[RVP_INSTRUCTIONS], 2 * 22);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_INSTRUCTIONS], 0);
  script_end(&script);
}

static void only_counts_a_function_with_its_callers_above_it(void **state) {
  (void)state;
  struct script script;
  run_rounds(&script, "only=f3");
  assert_int_equal(script_figures(&script, "f1")->total[RVP_INSTRUCTIONS], 20);
  assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 20);
  assert_int_equal(script_figures(&script, "f3")->latency.sum, 20);
  script_end(&script);
}

static void a_region_that_is_never_reached_is_warned_of(void **state) {
  (void)state;
  struct script script;
  run_rounds(&script, "start=f5");
  script_figures(&script, "");
  assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 0);
  assert_true(toy_warns(script.profile, "region"));
  assert_int_equal(rvprof_write(script.profiler), RVPROF_OK);
  script_end(&script);
}

static void a_call_across_a_pause_has_no_latency(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "paused");
  script_call(&script, 1);
  script_call(&script, 2);
  rvprof_resume(script.profiler);
  script_idle(&script, 5);
  rvprof_pause(script.profiler);
  script_idle(&script, 70);
  rvprof_resume(script.profiler);
  script_return(&script);
  script_idle(&script, 2);
  assert_int_equal(script_figures(&script, "f2")->self[RVP_CYCLES], 6);
  assert_int_equal(script_figures(&script, "f2")->latency.count, 0);
  assert_int_equal(script_figures(&script, "f0")->total[RVP_CYCLES], 8);
  script_end(&script);
}

static void a_window_cuts_a_sleep_at_its_edges(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "from=100 to=350cycles");
  script_call(&script, 1);
  script_run(&script, WFI, 1);
  script_run(&script, NOP, 1000);
  assert_int_equal(script_figures(&script, "f1")->self[RVP_CYCLES], 250);
  assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 0);
  script_end(&script);
}

static void max_instructions_ends_the_count(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-instructions=1k");
  script_idle(&script, 999);
  assert_int_equal(rvprof_retire(script.profiler, &script.next), RVPROF_DONE);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_INSTRUCTIONS], 1000);
  script_end(&script);
}

/* Runs a generated program, and adds the figures that these options count to `sums`. */
static uint64_t add_window(const char *options, uint32_t metric, struct machine_figures *sums) {
  struct machine *machine = calloc(1, sizeof *machine);
  assert_non_null(machine);
  machine->seed = machine->call_depth = 9;
  machine->reports_traps = machine->nests_tail_calls = true;
  machine_generate(machine);
  rvprof *profiler = toy_open(machine->words, MACHINE_FUNCTIONS, options);
  for (int step = 0; step < 30000; step++) {
    struct rvprof_record record = machine_step(machine);
    rvprof_retire(profiler, &record);
  }
  struct rvp_profile *profile = toy_snapshot(profiler);
  for (uint32_t i = 0; i < MACHINE_NAMES; i++) {
    const struct rvp_function *function = toy_function(profile, machine_name(i));
    sums[i].calls += function->calls;
    sums[i].self_instructions += function->self[RVP_INSTRUCTIONS];
    sums[i].total_cycles += function->total[RVP_CYCLES];
    sums[MACHINE_NAMES + i] = machine->figures[i];
  }
  uint64_t total = profile->totals[metric];
  rvp_profile_free(profile);
  toy_close(profiler);
  free(machine);
  return total;
}

static void windows_that_tile_a_run_add_up_to_it(void **state) {
  (void)state;
  for (uint32_t metric = RVP_INSTRUCTIONS; metric <= RVP_CYCLES; metric++) {
    struct machine_figures sums[2 * MACHINE_NAMES] = {0}, *truth = &sums[MACHINE_NAMES];
    char options[64], unit = metric == RVP_CYCLES ? 'c' : 'i';
    for (int from = 0; from < 3 * 7001; from += 7001) {
      (void)snprintf(options, sizeof options, "from=%d%c to=%d%c", from, unit, from + 7001, unit);
      assert_int_equal(add_window(options, metric, sums), 7001);
    }
    (void)snprintf(options, sizeof options, "from=%d%c", 3 * 7001, unit);
    add_window(options, metric, sums);
    for (uint32_t i = 0; i < MACHINE_NAMES; i++) {
      assert_int_equal(sums[i].calls, truth[i].calls);
      assert_int_equal(sums[i].self_instructions, truth[i].self_instructions);
      assert_int_equal(sums[i].total_cycles, truth[i].total_cycles);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(start_and_stop_work_each_time),
      cmocka_unit_test(only_counts_a_function_with_its_callers_above_it),
      cmocka_unit_test(a_region_that_is_never_reached_is_warned_of),
      cmocka_unit_test(a_call_across_a_pause_has_no_latency),
      cmocka_unit_test(a_window_cuts_a_sleep_at_its_edges),
      cmocka_unit_test(max_instructions_ends_the_count),
      cmocka_unit_test(windows_that_tile_a_run_add_up_to_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
