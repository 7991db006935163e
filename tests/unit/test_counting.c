/* What an instruction costs, and the figures that follow. Expected values are arithmetic. */
#include "helpers/script.h"

static void a_call_is_the_callers_and_a_return_the_callees(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  script_call(&script, 1);
  script_run(&script, NOP, 7);
  script_return(&script);
  script_run(&script, NOP, 3);
  const struct rvp_function *callee = script_figures(&script, "f1");
  assert_int_equal(callee->self[RVP_CYCLES], 8);
  assert_int_equal(callee->self[RVP_INSTRUCTIONS], 2);
  assert_int_equal(callee->latency.max, 8);
  assert_int_equal(callee->mix[RVP_CLASS_JUMP], 1);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_CYCLES], 5);
  script_end(&script);
}

static void sleep_belongs_to_the_wfi(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  for (int round = 0; round < 3; round++) {
    script.next.pc = TOY_BASE + 4;
    script_run(&script, WFI, 1);
    script.next.pc = toy_entry(2);
    script.next.flags |= RVPROF_INTR;
    script_run(&script, MRET, 1000);
  }
  assert_int_equal(script_figures(&script, "f2")->self[RVP_CYCLES], 3);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_CYCLES], 1 + 3 * 1000);
  script_end(&script);
}

static void a_trapping_call_costs_cycles_and_calls_nothing(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  script.next.flags |= RVPROF_TRAP;
  script_run(&script, jal(RA, TOY_BASE + 4, toy_entry(1)), 5);
  script.next.pc = toy_entry(2);
  script_run(&script, NOP, 4);
  script_assert_stack(&script, "f0;[exception];f2");
  assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 2);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_CYCLES], 6);
  script_end(&script);
}

static void micro_operations_are_one_instruction(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  for (int round = 0; round < 3; round++) {
    script.next.pc = TOY_BASE + 4;
    script_call(&script, 1);
    const uint32_t push[] = {0xfe112e23, 0xfe812c23, addi(T1, SP, 0)};
    for (size_t i = 0; i < RVP_LENGTH(push); i++, script.next.pc -= 4)
      script_run(&script, push[i], 2);
    script.next.pc += 2;
    script_run(&script, load(T1), 2);
    script.next.pc -= 4;
    script_return(&script);
    script_run(&script, jal(ZERO, TOY_BASE + 8, TOY_BASE + 4), 1);
  }
  script_assert_stack(&script, "f0");
  const struct rvp_function *callee = script_figures(&script, "f1");
  assert_int_equal(callee->self[RVP_INSTRUCTIONS], 3 * 2);
  assert_int_equal(callee->self[RVP_CYCLES], 3 * 9);
  script_end(&script);
}

static void computing_a_new_sp_uses_no_stack(void **state) {
  (void)state;
  enum { LUI_SP = 0x00070137, SLLI_SP = 0x00411113 };
  struct script script;
  script_begin(&script, "");
  script_move_sp(&script, -2048); /* A hart's offset. */
  script_call(&script, 1);
  script_write(&script, LUI_SP, SP, 0x70000);
  script_write(&script, SLLI_SP, SP, 0x700000);
  script.sp = 0x700000;
  script_move_sp(&script, -1024);
  script_call(&script, 2);
  script_move_sp(&script, -16);
  assert_int_equal(script_figures(&script, "f0")->max_stack, 16);
  script_end(&script);
}

static void a_hardware_loop_is_no_trap(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  for (uint64_t length = 1; length <= 2; length++) {
    for (int round = 0; round < 5; round++, script.next.pc -= 4 * length)
      for (uint64_t i = 0; i < length; i++) script_run(&script, NOP, 1);
    script.next.pc += 4 * length;
  }
  script_assert_stack(&script, "f0");
  assert_int_equal(script.profile->totals[RVP_INSTRUCTIONS], 1 + 5 + 10);
  script_end(&script);
}

static void a_cores_own_trap_return_can_switch_tasks(void **state) {
  (void)state;
  enum { RETIRQ = 0x0400000b };
  struct script script;
  script_begin(&script, "");
  const uint32_t stacks[] = {SCRIPT_SP, SCRIPT_SP / 2, SCRIPT_SP};
  const uint32_t targets[] = {TOY_BASE + 4, toy_entry(3), TOY_BASE + 8};
  const char *const names[] = {"f0", "f3", "f0"};
  for (size_t i = 0; i < RVP_LENGTH(stacks); i++) {
    script.next.pc = toy_entry(2);
    script_write(&script, load(SP), SP, stacks[i]);
    script_run(&script, RETIRQ, 1);
    script.next.pc = targets[i];
    script_run(&script, NOP, 1);
    script_assert_stack(&script, names[i]);
  }
  assert_int_equal(script.profile->warning_count, 0);
  script_end(&script);
}

static void a_32_bit_clock_wraps_and_counts_pass_2_to_the_32(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  for (int i = 0; i < 10; i++) {
    script.next.cycle = (uint32_t)(script.next.cycle + 1000000000);
    script_run(&script, NOP, 0);
  }
  assert_int_equal(script_figures(&script, "f0")->self[RVP_CYCLES], 10000000001);
  assert_int_equal(script.profile->warning_count, 0);
  script.next.cycle = script.next.cycle - 100;
  script_run(&script, NOP, 0);
  assert_int_equal(script_figures(&script, "f0")->self[RVP_CYCLES], 10000000002);
  assert_true(toy_warns(script.profile, "backwards"));
  script_end(&script);
}

static void percentiles_are_within_3_percent(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  for (uint64_t call = 1; call <= 1000; call++) {
    script.next.pc = TOY_BASE + 4;
    script_call(&script, 1);
    script_run(&script, NOP, call * call - 1);
    script_return(&script);
    script_run(&script, jal(ZERO, TOY_BASE + 8, TOY_BASE + 4), 1);
  }
  const struct rvp_latency *latency = &script_figures(&script, "f1")->latency;
  assert_int_equal(latency->min, 1);
  assert_int_equal(latency->max, 1000000);
  assert_int_equal(latency->sum, 1000ULL * 1001 * 2001 / 6);
  for (unsigned percent = 1; percent <= 100; percent++) {
    uint64_t exact = 100 * percent * percent;
    assert_in_range(rvp_latency_percentile(latency, percent), exact * 97 / 100, exact * 103 / 100);
  }
  script_end(&script);
}

static void counters_are_attributed_like_cycles(void **state) {
  (void)state;
  const char *const options[] = {"counters=misses,stalls", "counters=misses,stalls max-contexts=1"};
  for (size_t i = 0; i < RVP_LENGTH(options); i++) {
    struct script script;
    script_begin(&script, options[i]);
    script_call(&script, 1);
    rvprof_count(script.profiler, 0, 3);
    script_idle(&script, 4);
    rvprof_count(script.profiler, 1, 5);
    rvprof_count(script.profiler, 2, 99);
    assert_int_equal(script_figures(&script, "f1")->total[RVP_FIRST_COUNTER + 1], 5);
    const struct rvp_function *root = script_figures(&script, "f0");
    assert_int_equal(root->self[RVP_FIRST_COUNTER], 3);
    assert_int_equal(root->self[RVP_FIRST_COUNTER + 1], 0);
    assert_int_equal(root->total[RVP_FIRST_COUNTER + 1], 5);
    script_end(&script);
  }
}

static void stack_use_follows_alloca_and_its_release(void **state) {
  (void)state;
  enum { SUB_T1_SP_T2 = 0x40710333, S0 = 8 };
  struct script script;
  script_begin(&script, "");
  script_call(&script, 1);
  script_move_sp(&script, -32);
  for (uint32_t size = 100; size <= 300; size += 100) {
    script_write(&script, SUB_T1_SP_T2, T1, script.sp - size);
    script_write(&script, addi(SP, T1, 0), SP, script.sp - size);
    script_write(&script, addi(SP, S0, 0), SP, script.sp);
  }
  assert_int_equal(script_figures(&script, "f1")->max_stack, 332);
  assert_int_equal(script.profile->harts[0].peak_stack, 332);
  script_end(&script);
}

static void a_task_that_moves_to_another_hart_keeps_its_stack(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  script_call(&script, 1);
  script_move_sp(&script, -16);
  script_call(&script, 7);
  uint32_t sp = script.sp, resume_pc = script.returns[1];
  script_land(&script, SCRIPT_SP / 2, toy_entry(2));
  script_idle(&script, 1);
  script.next.hart = 1;
  script.next.pc = toy_entry(3);
  script_land(&script, sp, resume_pc);
  script_idle(&script, 10);
  assert_int_equal(script_figures(&script, "f0")->total[RVP_INSTRUCTIONS], 6 + 10);
  assert_int_equal(script.profile->harts[1].cost[RVP_INSTRUCTIONS], 2 + 10);
  assert_int_equal(script.profile->warning_count, 0);
  script_end(&script);
}

static void the_timeline_doubles_and_knows_what_was_hottest(void **state) {
  (void)state;
  enum { PHASE = 1 << 17 };
  struct script script;
  script_begin(&script, "");
  script_call(&script, 1);
  script_idle(&script, PHASE - 3);
  script_call(&script, 2);
  script_idle(&script, PHASE / 2 + 5);
  script_figures(&script, "");
  const struct rvp_profile *profile = script.profile;
  assert_int_equal(profile->period_count, 192 + 1);
  for (uint32_t i = 0; i < profile->period_count; i++) {
    const struct rvp_period *period = &profile->timeline[i];
    assert_int_equal(period->instructions, i < 192 ? 1024 : 5);
    assert_int_equal(period->cycles, period->instructions);
    assert_int_equal(period->max_depth, i < 128 ? 2 : 3);
    assert_string_equal(profile->functions[period->hottest].name, i < 128 ? "f1" : "f2");
  }
  script_end(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_call_is_the_callers_and_a_return_the_callees),
      cmocka_unit_test(sleep_belongs_to_the_wfi),
      cmocka_unit_test(a_trapping_call_costs_cycles_and_calls_nothing),
      cmocka_unit_test(micro_operations_are_one_instruction),
      cmocka_unit_test(computing_a_new_sp_uses_no_stack),
      cmocka_unit_test(a_hardware_loop_is_no_trap),
      cmocka_unit_test(a_cores_own_trap_return_can_switch_tasks),
      cmocka_unit_test(a_32_bit_clock_wraps_and_counts_pass_2_to_the_32),
      cmocka_unit_test(percentiles_are_within_3_percent),
      cmocka_unit_test(counters_are_attributed_like_cycles),
      cmocka_unit_test(stack_use_follows_alloca_and_its_release),
      cmocka_unit_test(a_task_that_moves_to_another_hart_keeps_its_stack),
      cmocka_unit_test(the_timeline_doubles_and_knows_what_was_hottest),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
