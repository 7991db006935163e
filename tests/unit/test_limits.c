/* What happens when a table is full, and that counting never allocates. */
#include <stdlib.h>

#include "helpers/machine.h"
#include "helpers/script.h"

static volatile size_t allocations;

#ifdef __SANITIZE_ADDRESS__
void __sanitizer_malloc_hook(void *memory, size_t size);
void __sanitizer_malloc_hook(void *memory, size_t size) { (void)memory, (void)size, allocations++; }
#else
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *malloc(size_t size) { return allocations++, __libc_malloc(size); }
void *calloc(size_t count, size_t size) { return allocations++, __libc_calloc(count, size); }
void *realloc(void *memory, size_t size) { return allocations++, __libc_realloc(memory, size); }
#endif

static void counting_never_allocates(void **state) {
  (void)state;
  const char *const options[] = {"counters=a", "max-contexts=9 max-addresses=99 max-depth=1"};
  for (size_t i = 0; i < RVP_LENGTH(options); i++) {
    struct machine *machine = calloc(1, sizeof *machine);
    assert_non_null(machine);
    machine->seed = machine->call_depth = 12;
    machine_generate(machine);
    size_t before_open = allocations;
    rvprof *profiler = toy_open(machine->words, MACHINE_FUNCTIONS, options[i]);
    size_t before = allocations;
    assert_true(before > before_open);
    for (int step = 0; step < 200000; step++) {
      struct rvprof_record record = machine_step(machine);
      rvprof_retire(profiler, &record);
      rvprof_count(profiler, 0, 1);
    }
    assert_int_equal(allocations, before);
    toy_close(profiler);
    free(machine);
  }
}

/* f1 and f2 call each other. Each runs five instructions, and the innermost four. */
static void recurse(struct script *script, uint32_t depth, bool with_sp) {
  for (uint32_t level = 0; level < depth; level++) {
    script_call(script, 1 + level % 2);
    script_write(script, addi(SP, SP, -16), with_sp ? SP : ZERO, script->sp -= 16);
    script_idle(script, 1);
  }
}

static void come_back(struct script *script, uint32_t depth, bool with_sp) {
  while (depth--) {
    script_write(script, addi(SP, SP, 16), with_sp ? SP : ZERO, script->sp += 16);
    script_return(script);
  }
}

static void a_full_stack_keeps_self_costs_and_calls(void **state) {
  (void)state;
  for (int with_sp = 0; with_sp <= 1; with_sp++) {
    struct script script;
    script_begin(&script, "max-depth=4");
    script.next.flags |= with_sp ? 0 : RVPROF_RD_UNKNOWN;
    script_write(&script, load(SP), SP, script.sp);
    recurse(&script, 500, with_sp);
    come_back(&script, 498, with_sp);
    script_idle(&script, 1);
    script_assert_stack(&script, "f0;f1;f2");
    assert_int_equal(script_figures(&script, "f1")->calls, 250);
    assert_int_equal(script_figures(&script, "f1")->self[RVP_INSTRUCTIONS], 250 * 5 - 2);
    assert_int_equal(script_figures(&script, "f2")->self[RVP_INSTRUCTIONS], 250 * 5 - 2);
    assert_int_equal(script.profile->warning_count, 1);
    assert_true(toy_warns(script.profile, "--max-depth"));
    script_end(&script);
  }
}

static void longjmp_lands_inside_and_below_a_full_stack(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-depth=4");
  recurse(&script, 500, true);
  script_call(&script, 7);
  script_land(&script, SCRIPT_SP - 16 * 200, script.returns[script.depth = 200]);
  come_back(&script, 100, true);
  script_call(&script, 7);
  script_land(&script, SCRIPT_SP - 16 * 2, script.returns[2]);
  script_idle(&script, 1);
  script_assert_stack(&script, "f0;f1;f2");
  assert_int_equal(script_figures(&script, "f1")->calls, 250);
  assert_int_equal(script.profile->warning_count, 1);
  script_end(&script);
}

/* Starts `count` tasks in turn, each from a call of the last, and then resumes the first. */
static void start_tasks_and_go_back(struct script *script, uint32_t count) {
  for (uint32_t task = 1; task <= count; task++) {
    script_call(script, 7);
    script_land(script, SCRIPT_SP + task * 0x1000, toy_entry(1));
  }
  script_figures(script, "");
  assert_int_equal(script->profile->warning_count, 0);
  script_call(script, 7);
  script_land(script, SCRIPT_SP, script->returns[0]);
  script_idle(script, 1);
}

static void call_fib(struct script *script, unsigned n) {
  script_call(script, 1);
  script_move_sp(script, -16);
  script_run(script, skip_if_zero(T2, 12), 1);
  if (n < 2) {
    script->next.pc += 8;
  } else {
    call_fib(script, n - 1);
    call_fib(script, n - 2);
  }
  script_move_sp(script, 16);
  script_return(script);
}

static void the_defaults_hold_fib_30_in_a_node_for_each_level(void **state) {
  (void)state;
  enum { FIB_31 = 1346269 };
  struct script script;
  script_begin(&script, "");
  call_fib(&script, 30);
  assert_int_equal(script_figures(&script, "f1")->calls, 2 * FIB_31 - 1);
  assert_int_equal(script.profile->context_count, 1 + 30);
  assert_int_equal(script.profile->warning_count, 0);
  script_end(&script);
}

static void the_defaults_hold_64_tasks(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  start_tasks_and_go_back(&script, 64);
  script_assert_stack(&script, "f0");
  assert_int_equal(script.profile->warning_count, 0);
  script_end(&script);
}

static void only_a_failed_resume_is_a_loss(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-tasks=3");
  start_tasks_and_go_back(&script, 5);
  script_assert_stack(&script, "[unknown];f0");
  assert_true(toy_warns(script.profile, "--max-tasks"));
  script_end(&script);
}

static void a_full_tree_cuts_under_the_deepest_known_ancestor(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-contexts=2");
  script_call(&script, 1);
  script_call(&script, 2);
  script_call(&script, 3);
  script_idle(&script, 9);
  assert_int_equal(script_figures(&script, "f2")->total[RVP_INSTRUCTIONS], 10);
  const struct rvp_profile *profile = script.profile;
  const struct rvp_context *cut = &profile->contexts[2];
  assert_int_equal(profile->context_count, 3);
  assert_string_equal(profile->functions[cut->function].name, "[truncated]");
  assert_string_equal(profile->functions[profile->contexts[cut->parent].function].name, "f1");
  assert_int_equal(rvp_sample_cost(profile, cut->first_sample)[RVP_INSTRUCTIONS], 10);
  script_end(&script);
}

static void further_unnamed_functions_are_unknown(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-unnamed=1");
  script_call(&script, 100);
  script_call(&script, 101);
  script_idle(&script, 1);
  script_assert_stack(&script, "f0;0x1c800;[unknown]");
  assert_true(toy_warns(script.profile, "--max-unnamed"));
  script_end(&script);
}

static void further_harts_are_refused(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "max-harts=1");
  struct rvprof_record other = script.next;
  other.hart = 1;
  assert_int_equal(rvprof_retire(script.profiler, &other), RVPROF_USAGE);
  script_idle(&script, 2);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_INSTRUCTIONS], 3);
  assert_true(toy_warns(script.profile, "--max-harts"));
  script_end(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(counting_never_allocates),
      cmocka_unit_test(a_full_stack_keeps_self_costs_and_calls),
      cmocka_unit_test(longjmp_lands_inside_and_below_a_full_stack),
      cmocka_unit_test(the_defaults_hold_fib_30_in_a_node_for_each_level),
      cmocka_unit_test(the_defaults_hold_64_tasks),
      cmocka_unit_test(only_a_failed_resume_is_a_loss),
      cmocka_unit_test(a_full_tree_cuts_under_the_deepest_known_ancestor),
      cmocka_unit_test(further_unnamed_functions_are_unknown),
      cmocka_unit_test(further_harts_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
