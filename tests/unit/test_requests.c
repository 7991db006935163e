/* Interrupt latency, on records and request lines that are written out by hand. */
#include "helpers/script.h"

enum { TIMER = 7, EXTERNAL = 11, HANDLER = 5 };
enum { MASK = 0x30047073, UNMASK = 0x30046073 }; /* csrci and csrsi mstatus, 8 */

static void request(struct script *script, uint64_t lines) {
  rvprof_request_interrupts(script->profiler, 0, lines, script->next.cycle);
}

/* The handler's first instruction retires `cycles` after the last. Gives the pc to return to. */
static uint64_t interrupt(struct script *script, uint32_t cause, uint64_t cycles) {
  uint64_t pc = script->next.pc;
  script->next.pc = toy_entry(HANDLER);
  script->next.flags |= RVPROF_INTR | (cause ? RVPROF_HAS_CAUSE : 0);
  script->next.cause = UINT64_C(1) << 63 | cause;
  script_run(script, NOP, cycles);
  script->next.flags = RVPROF_HAS_CYCLE;
  return pc;
}

static void leave_handler(struct script *script, uint64_t pc) {
  script_run(script, MRET, 1);
  script->next.pc = pc;
}

static const struct rvp_request_line *line_of(struct script *script, uint32_t line) {
  script_figures(script, "f0");
  for (uint32_t i = 0; i < script->profile->request_line_count; i++)
    if (script->profile->request_lines[i].line == line) return &script->profile->request_lines[i];
  return NULL;
}

static void a_request_waits_for_its_own_handler(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  script_run(&script, UNMASK, 1);
  script_call(&script, 1);
  script_run(&script, MASK, 1);
  script_call(&script, 2);
  script_idle(&script, 1);
  uint64_t raised = script.next.cycle;
  request(&script, 1 << TIMER | 1 << EXTERNAL);
  script_idle(&script, 20);
  script_return(&script);
  script_run(&script, UNMASK, 1);
  uint64_t pc = interrupt(&script, EXTERNAL, 3);
  request(&script, 1 << TIMER);
  script_idle(&script, 9);
  leave_handler(&script, pc);
  leave_handler(&script, interrupt(&script, TIMER, 3));
  script_idle(&script, 1);

  assert_int_equal(line_of(&script, EXTERNAL)->latency.max, 20 + 1 + 1 + 3);
  const struct rvp_request_line *timer = line_of(&script, TIMER);
  assert_int_equal(timer->latency.count, 1);
  assert_int_equal(timer->latency.max, 25 + 9 + 1 + 3);
  assert_int_equal(timer->latency.max_at.moment, raised);
  assert_string_equal(script.profile->functions[timer->masker].name, "f1");
  assert_int_equal(timer->depth, 3);
  assert_string_equal(script.profile->functions[timer->stack[2]].name, "f2");
  script_end(&script);
}

static void without_a_cause_a_line_is_served_by_the_handler_in_which_it_falls(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  request(&script, 1 << 0 | 1 << 1);
  script_idle(&script, 4);
  uint64_t pc = interrupt(&script, 0, 2);
  request(&script, 1 << 1);
  leave_handler(&script, pc);
  script_idle(&script, 4);
  request(&script, 0); /* This one was polled. */
  assert_int_equal(line_of(&script, 0)->latency.max, 4 + 2);
  assert_null(line_of(&script, 1));
  script_end(&script);
}

static void sleep_with_interrupts_masked_is_no_part_of_the_stretch(void **state) {
  (void)state;
  struct script script;
  script_begin(&script, "");
  script_run(&script, UNMASK, 1);
  script_run(&script, MASK, 1);
  script_run(&script, WFI, 1);
  script_run(&script, UNMASK, 5000);
  script_figures(&script, "f0");
  assert_int_equal(script.profile->interrupts_off_count, 1);
  assert_int_equal(script.profile->interrupts_off[0].longest, 2);
  script_end(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_request_waits_for_its_own_handler),
      cmocka_unit_test(without_a_cause_a_line_is_served_by_the_handler_in_which_it_falls),
      cmocka_unit_test(sleep_with_interrupts_masked_is_no_part_of_the_stretch)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
