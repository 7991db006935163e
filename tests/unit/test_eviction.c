/* Evicting sites changes no figure, and --max-addresses stays exact. test_wild_programs.c has it
 * meet every stack rule. */
#include "count/archive.h"
#include "helpers/script.h"
#include "profiler/handle.h"

enum { MOST_SITES = 1000, BODY = 0x20000 };

static void jump_to_body(struct script *script, uint64_t cycles) {
  script_run(script, jal(ZERO, (uint32_t)script->next.pc, BODY), cycles);
  script->next.pc = BODY;
}

static struct rvp_tracker *begin(struct script *script, const char *options) {
  script_begin(script, options);
  jump_to_body(script, 1);
  script->profiler->tracker.eviction.most_sites = MOST_SITES;
  return &script->profiler->tracker;
}

/* One turn of a loop, of which each instruction takes its own number of cycles. */
static void run_body(struct script *script, uint32_t length, uint64_t (*cycles_of)(uint32_t)) {
  for (uint32_t i = 0; i + 1 < length; i++) script_run(script, NOP, cycles_of(i));
  jump_to_body(script, cycles_of(length - 1));
}

static uint64_t in_spans(uint32_t index) { return 1 + index / 7 % 300; }

/* These pack badly. */
static uint64_t all_different(uint32_t index) { return (UINT64_C(1) << 36) + index; }

/* Gives the number of the body's addresses that have a cost. */
static uint32_t assert_costs(struct script *script, uint64_t turns,
                             uint64_t (*cycles_of)(uint32_t)) {
  script_figures(script, "f0");
  const struct rvp_profile *profile = script->profile;
  uint32_t count = 0;
  for (uint32_t i = 0; i < profile->sample_count; i++) {
    uint32_t location = profile->sample_locations[i];
    if (location == RVP_NONE || profile->locations[location].address < BODY) continue;
    uint32_t index = (uint32_t)(profile->locations[location].address - BODY) / 4;
    assert_int_equal(index, count++);
    assert_int_equal(rvp_sample_cost(profile, i)[RVP_INSTRUCTIONS], turns);
    assert_int_equal(rvp_sample_cost(profile, i)[RVP_CYCLES], turns * cycles_of(index));
  }
  return count;
}

static void code_that_runs_once_leaves_the_table(void **state) {
  (void)state;
  struct script script;
  const struct rvp_tracker *tracker = begin(&script, "");
  run_body(&script, 50 * MOST_SITES, in_spans);
  assert_in_range(tracker->counters.sites.count, 1, MOST_SITES + 1);
  assert_in_range(tracker->counters.archive->size, 1, 50 * MOST_SITES);
  assert_int_equal(assert_costs(&script, 1, in_spans), 50 * MOST_SITES);
  script_end(&script);
}

static void the_table_grows_to_hold_what_is_in_use(void **state) {
  (void)state;
  enum { LENGTH = 10 * MOST_SITES, TURNS = 20 };
  struct script script;
  const struct rvp_tracker *tracker = begin(&script, "");
  for (int turn = 0; turn < TURNS / 2; turn++) run_body(&script, LENGTH, in_spans);
  uint32_t evictions = tracker->eviction.count;
  for (int turn = 0; turn < TURNS / 2; turn++) run_body(&script, LENGTH, in_spans);
  assert_int_equal(tracker->eviction.count, evictions);
  assert_in_range(tracker->eviction.most_sites, LENGTH, 2 * LENGTH);
  assert_int_equal(assert_costs(&script, TURNS, in_spans), LENGTH);
  script_end(&script);
}

static void snapshots_do_not_grow_the_table(void **state) {
  (void)state;
  struct script script;
  const struct rvp_tracker *tracker = begin(&script, "");
  run_body(&script, 2 * MOST_SITES, in_spans);
  for (int turn = 0; turn < 5; turn++) {
    script_figures(&script, "f0");
    run_body(&script, MOST_SITES / 2, in_spans);
  }
  assert_int_equal(tracker->eviction.most_sites, MOST_SITES);
  script_end(&script);
}

static void the_limit_counts_archived_sites_once(void **state) {
  (void)state;
  enum { LIMIT = 20000 }; /* f0 has two of them. */
  for (uint32_t length = LIMIT - 2; length < LIMIT; length++) {
    struct script script;
    const struct rvp_tracker *tracker = begin(&script, "max-addresses=20000");
    run_body(&script, length, in_spans);
    run_body(&script, length, in_spans);
    assert_in_range(tracker->eviction.count, 3, 10);
    assert_int_equal(assert_costs(&script, 2, in_spans), LIMIT - 2);
    assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 2 + 2 * length);
    assert_int_equal(toy_warns(script.profile, "--max-addresses"), length > LIMIT - 2);
    script_end(&script);
  }
}

static void the_limit_counts_sites_outside_the_region(void **state) {
  (void)state;
  enum { LENGTH = 6000 };
  for (int has_snapshot = 0; has_snapshot <= 1; has_snapshot++) {
    struct script script;
    const struct rvp_tracker *tracker = begin(&script, "max-addresses=20000");
    rvprof_pause(script.profiler);
    run_body(&script, LENGTH, in_spans);
    rvprof_resume(script.profiler);
    assert_in_range(tracker->eviction.count, 3, 6);
    if (has_snapshot) script_figures(&script, "f0");
    run_body(&script, 3 * LENGTH, in_spans);
    assert_int_equal(assert_costs(&script, 1, in_spans), 20000 - 2 - LENGTH);
    script_end(&script);
  }
}

static void tasks_share_a_row_from_half_the_limit(void **state) {
  (void)state;
  for (uint32_t length = 9900; length <= 10000; length += 100) {
    struct script script;
    const struct rvp_tracker *tracker = begin(&script, "max-addresses=20000");
    run_body(&script, length, in_spans);
    assert_in_range(tracker->eviction.count, 3, 10);
    for (uint32_t task = 1; task <= 3; task++) {
      script_call(&script, 7);
      script_land(&script, SCRIPT_SP + task * 0x1000, toy_entry(1));
      script_idle(&script, 1);
    }
    script_figures(&script, "f0");
    assert_int_equal(script.profile->task_instance_count, length < 10000 ? 1 + 3 : 1 + 1);
    script_end(&script);
  }
}

static void a_full_archive_loses_nothing(void **state) {
  (void)state;
  enum { LENGTH = 45000 };
  struct script script;
  const struct rvp_tracker *tracker = begin(&script, "max-addresses=200000");
  tracker->counters.archive->capacity = 200000;
  run_body(&script, LENGTH, all_different);
  assert_in_range(tracker->eviction.count, 10, 25);
  assert_int_equal(assert_costs(&script, 1, all_different), LENGTH);
  script_end(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(code_that_runs_once_leaves_the_table),
      cmocka_unit_test(the_table_grows_to_hold_what_is_in_use),
      cmocka_unit_test(snapshots_do_not_grow_the_table),
      cmocka_unit_test(the_limit_counts_archived_sites_once),
      cmocka_unit_test(the_limit_counts_sites_outside_the_region),
      cmocka_unit_test(tasks_share_a_row_from_half_the_limit),
      cmocka_unit_test(a_full_archive_loses_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
